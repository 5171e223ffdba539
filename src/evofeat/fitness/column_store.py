"""Formulas' values, evaluated and sorted once and kept up to a byte limit."""

from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.fitness.problem import Problem
from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import Formula
from evofeat.learners.columns import (
    BYTES_OF_A_CELL,
    CELLS_TO_SORT_AT_ONCE,
    Columns,
    empty_columns,
    store_columns,
)
from evofeat.learners.inlined import entry, inlined

_MOST_SLOTS = 4096
_CONSTANT = 0.0


class ColumnStore:
    """Slots for at least `least_slots` formulas. The least recently used gives way."""

    def __init__(
        self, problem: Problem, fills: Mapping[int, float], least_slots: int, most_bytes: int
    ) -> None:
        affordable = most_bytes * 3 // 4 // (BYTES_OF_A_CELL * problem.n_rows)
        self.capacity = max(least_slots, min(affordable, max(_MOST_SLOTS, 8 * least_slots)))
        self.columns = empty_columns(self.capacity, problem.n_rows)
        self._problem = problem
        self._evaluator = Evaluator(problem.data, fills, most_bytes // 4)
        self._slot_of: OrderedDict[Formula, int] = OrderedDict()
        self._shapes = np.empty(self.capacity)
        self._probe = np.random.default_rng(0).random(problem.n_rows) / problem.n_rows**0.5
        self._n_stored = 0

    def load(self, formulas: Sequence[Formula], check: Callable[[], None]) -> Ints:
        """The slots of distinct formulas, at most `capacity` of them. Valid until the next call."""
        absent = []
        for formula in formulas:
            if formula in self._slot_of:
                self._slot_of.move_to_end(formula)
            else:
                absent.append(formula)
        step = max(1, CELLS_TO_SORT_AT_ONCE // self._problem.n_rows)
        for start in range(0, len(absent), step):
            check()
            self._store(absent[start : start + step])
        return np.fromiter(map(self._slot_of.__getitem__, formulas), np.int64, len(formulas))

    def _store(self, formulas: Sequence[Formula]) -> None:
        values = self._evaluator.matrix(formulas)
        slots = np.array([self._claim_slot(formula) for formula in formulas])
        n_levels = feature_levels(self._problem, formulas)
        store_columns(self.columns, slots, values, n_levels, self._n_stored)
        self._n_stored += len(formulas)
        _measure_shapes(self.columns, slots, self._probe, self._shapes)

    def _claim_slot(self, formula: Formula) -> int:
        slot = len(self._slot_of)
        if slot == self.capacity:
            _, slot = self._slot_of.popitem(last=False)
        self._slot_of[formula] = slot
        return slot

    def drop_redundant(self, slots: Ints, bounds: Ints) -> tuple[Ints, Ints]:
        """The candidates `slots[bounds[i]:bounds[i+1]]`, without what tells a learner nothing new.

        That is a constant, or a shifted or rescaled copy of one of the candidate's earlier
        features. A candidate of constants keeps its first.
        """
        kept, new_bounds = np.empty_like(slots), np.zeros_like(bounds)
        _drop_redundant(slots, bounds, self._shapes, kept, new_bounds)
        return kept[: new_bounds[-1]], new_bounds


def feature_levels(problem: Problem, formulas: Sequence[Formula]) -> Ints:
    """Shape (formulas,). Only a plain column can have levels."""
    return np.array([0 if f.args or f.is_constant else problem.n_levels[f.index] for f in formulas])


def informative(problem: Problem, fills: Mapping[int, float], formulas: Sequence[Formula]) -> Ints:
    """The positions of the distinct formulas that `drop_redundant` keeps."""
    store = ColumnStore(problem, fills, len(formulas), 0)
    slots = store.load(formulas, lambda: None)
    return store.drop_redundant(slots, np.array([0, len(slots)]))[0]


@entry
def _drop_redundant(slots: Ints, bounds: Ints, shapes: Floats, kept: Ints, ends: Ints) -> None:
    count = 0
    for candidate in range(len(bounds) - 1):
        start = count
        for position in range(bounds[candidate], bounds[candidate + 1]):
            shape, n_alike = shapes[slots[position]], 0
            for earlier in range(start, count):
                n_alike += abs(shape - shapes[kept[earlier]]) < 1e-10
            kept[count] = slots[position]
            count += n_alike == 0 and shape != _CONSTANT
        count = max(count, start + 1)
        ends[candidate + 1] = count


@entry
def _measure_shapes(columns: Columns, slots: Ints, probe: Floats, shapes: Floats) -> None:
    for slot in slots:
        shape = _shape(columns.values[slot], columns.order[slot], probe)
        # Levels are not numbers, and NaN is like nothing else.
        shapes[slot] = np.nan if columns.n_levels[slot] and shape != _CONSTANT else shape


@inlined
def _shape(values: Floats, order: Ints, probe: Floats) -> float:
    """A number that shifting, rescaling or negating the column leaves as it is.

    Values are standardised by quartiles and squashed, so that an outlier hides no difference.
    """
    last, gaps = len(order) - 1, 0.0
    while last >= 0 and np.isnan(values[order[last]]):
        gaps += probe[order[last]]
        last -= 1
    if last < 0 or (values[order[0]] == values[order[last]] and gaps == 0):
        return _CONSTANT
    low, high = values[order[last // 4]] / 4, values[order[last - last // 4]] / 4
    if low == high:
        low, high = values[order[0]] / 4, values[order[last]] / 4
    total = 0.0
    for row in range(len(values)):
        offset = values[row] / 4 - (low + high) / 2
        if abs(offset) > 0:
            total += probe[row] * offset / (abs(offset) + high - low)
    return 1 + abs(total) + gaps
