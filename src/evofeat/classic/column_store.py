"""Formulas' values, evaluated and sorted once and kept up to a byte limit."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping, Sequence

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.classic.columns import (
    BYTES_OF_A_CELL,
    CELLS_TO_SORT_AT_ONCE,
    empty_columns,
    store_columns,
)
from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import Formula
from evofeat.search.problem import Problem

_MOST_SLOTS = 4096


class ColumnCache:
    """Slots for at least `least_slots` sorted columns. The least recently used gives way.

    Kernels read the columns in place, so this cache hands out slots of fixed arrays, not values.
    """

    def __init__(self, n_rows: int, least_slots: int, most_bytes: int) -> None:
        affordable = most_bytes // (BYTES_OF_A_CELL * n_rows)
        self.capacity = max(least_slots, min(affordable, max(_MOST_SLOTS, 8 * least_slots)))
        self.columns = empty_columns(self.capacity, n_rows)
        self._columns_at_once = max(1, CELLS_TO_SORT_AT_ONCE // n_rows)
        self._slot_of: OrderedDict[Hashable, int] = OrderedDict()
        self._n_stored = 0

    def _load(
        self,
        keys: Sequence[Hashable],
        evaluate: Callable[[list[int]], tuple[Floats, Ints]],
        check: Callable[[], None],
    ) -> Ints:
        """The slots of distinct keys, at most `capacity` of them. Valid until the next call.

        `evaluate` takes positions in `keys`, and gives values of shape (rows, those) and levels.
        """
        absent = []
        for position, key in enumerate(keys):
            if key in self._slot_of:
                self._slot_of.move_to_end(key)
            else:
                absent.append(position)
        for start in range(0, len(absent), self._columns_at_once):
            check()
            part = absent[start : start + self._columns_at_once]
            self._store(np.array([self._claim_slot(keys[p]) for p in part]), *evaluate(part))
        return np.fromiter(map(self._slot_of.__getitem__, keys), np.int64, len(keys))

    def _store(self, slots: Ints, values: Floats, n_levels: Ints) -> None:
        store_columns(self.columns, slots, values, n_levels, self._n_stored)
        self._n_stored += len(slots)

    def _claim_slot(self, key: Hashable) -> int:
        slot = len(self._slot_of)
        if slot == self.capacity:
            _, slot = self._slot_of.popitem(last=False)
        self._slot_of[key] = slot
        return slot


class ColumnStore(ColumnCache):
    """The sorted values of formulas, computed by `Evaluator`."""

    def __init__(
        self, problem: Problem, fills: Mapping[int, float], least_slots: int, most_bytes: int
    ) -> None:
        super().__init__(problem.n_rows, least_slots, most_bytes * 3 // 4)
        self._problem = problem
        self._evaluator = Evaluator(problem.data, fills, most_bytes // 4)

    def load(self, formulas: Sequence[Formula], check: Callable[[], None]) -> Ints:
        """The slots of distinct formulas, at most `capacity` of them. Valid until the next call."""

        def evaluate(positions: list[int]) -> tuple[Floats, Ints]:
            absent = [formulas[position] for position in positions]
            return self._evaluator.matrix(absent), feature_levels(self._problem, absent)

        return self._load(formulas, evaluate, check)


def feature_levels(problem: Problem, formulas: Sequence[Formula]) -> Ints:
    """Shape (formulas,). Only a plain column can have levels."""
    return np.array([0 if f.args or f.is_constant else problem.n_levels[f.index] for f in formulas])
