"""Candidates' features as sorted columns, without those that tell a learner nothing new."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.classic.column_store import ColumnCache
from evofeat.classic.columns import Columns
from evofeat.classic.gap.fitness.candidates import Candidates
from evofeat.classic.gap.genotypes.flat import flatten
from evofeat.classic.gap.genotypes.values import tree_values
from evofeat.formula.formula import Formula
from evofeat.jit.compiled import entry, inlined
from evofeat.search.problem import Problem

_CONSTANT = 0.0


class CandidateStore(ColumnCache):
    """The sorted features of candidates. `fills` replaces the missing values of some columns."""

    def __init__(
        self, problem: Problem, fills: Mapping[int, float], least_slots: int, most_bytes: int
    ) -> None:
        super().__init__(problem.n_rows, least_slots, most_bytes)
        self._n_levels = problem.n_levels
        self._plain = _filled(problem.data.T, fills)
        self._fingerprints = np.empty(self.capacity)
        self._probe = np.random.default_rng(0).random(problem.n_rows) / problem.n_rows**0.5

    def load(self, candidates: Candidates, check: Callable[[], None]) -> tuple[Ints, Ints] | None:
        """Slots and bounds, where candidate i has `slots[bounds[i]:bounds[i+1]]`, if all fit.

        A constant is left out, and so is a shifted or rescaled copy of one of the candidate's
        earlier features. A candidate of constants keeps its first.
        """
        flat = candidates.flat
        keys, places = np.unique(flat.keys[candidates.trees], return_inverse=True)
        if len(keys) > self.capacity:
            return None
        trees = np.empty_like(keys)
        trees[places] = candidates.trees

        def evaluate(positions: list[int]) -> tuple[Floats, Ints]:
            absent = trees[positions]
            codes = flat.codes[absent]
            n_levels = self._n_levels[np.maximum(codes, 0)] * (codes >= 0)
            return tree_values(flat, absent, self._plain).T, n_levels

        slots = self._load(keys.tolist(), evaluate, check)[places]
        kept, bounds = np.empty_like(slots), np.zeros_like(candidates.bounds)
        _drop_redundant(slots, candidates.bounds, self._fingerprints, kept, bounds)
        return kept[: bounds[-1]], bounds

    def _store(self, slots: Ints, values: Floats, n_levels: Ints) -> None:
        super()._store(slots, values, n_levels)
        _set_fingerprints(self.columns, slots, self._probe, self._fingerprints)


def _filled(columns: Floats, fills: Mapping[int, float]) -> Floats:
    """`columns` has shape (columns, rows), and is copied only if need be."""
    columns = np.require(columns.copy() if fills else columns, requirements=["C", "W"])
    for index, fill in fills.items():
        columns[index, np.isnan(columns[index])] = fill
    return columns


def informative(
    problem: Problem, fills: Mapping[int, float], formulas: Sequence[Formula]
) -> list[Formula]:
    """Those of the distinct formulas that a learner gets, in the order in which it gets them."""
    flat, trees = flatten(formulas)
    order = flat.keys[trees].argsort()
    alone = Candidates(flat, trees[order], np.array([0, len(trees)]), np.zeros(1, np.int64))
    loaded = CandidateStore(problem, fills, len(trees), 0).load(alone, lambda: None)
    assert loaded is not None
    # An empty store hands out its slots in order.
    return [formulas[position] for position in order[loaded[0]]]


@entry
def _drop_redundant(
    slots: Ints, bounds: Ints, fingerprints: Floats, kept: Ints, ends: Ints
) -> None:
    count = 0
    for candidate in range(len(bounds) - 1):
        start = count
        for position in range(bounds[candidate], bounds[candidate + 1]):
            fingerprint, n_alike = fingerprints[slots[position]], 0
            for earlier in range(start, count):
                n_alike += abs(fingerprint - fingerprints[kept[earlier]]) < 1e-10
            kept[count] = slots[position]
            count += n_alike == 0 and fingerprint != _CONSTANT
        count = max(count, start + 1)
        ends[candidate + 1] = count


@entry
def _set_fingerprints(columns: Columns, slots: Ints, probe: Floats, fingerprints: Floats) -> None:
    for slot in slots:
        fingerprint = _fingerprint(columns.values[slot], columns.order[slot], probe)
        # Levels are not numbers, and NaN is like nothing else.
        fingerprints[slot] = (
            np.nan if columns.n_levels[slot] and fingerprint != _CONSTANT else fingerprint
        )


@inlined
def _fingerprint(values: Floats, order: Ints, probe: Floats) -> float:
    """A number that shifting, rescaling or negating the column leaves as it is.

    Values are standardised by quartiles and squashed, so that an outlier hides no difference.
    """
    last, missing = len(order) - 1, 0.0
    while last >= 0 and np.isnan(values[order[last]]):
        missing += probe[order[last]]
        last -= 1
    if last < 0 or (values[order[0]] == values[order[last]] and missing == 0):
        return _CONSTANT
    low, high = values[order[last // 4]] / 4, values[order[last - last // 4]] / 4
    if low == high:
        low, high = values[order[0]] / 4, values[order[last]] / 4
    total = 0.0
    for row in range(len(values)):
        offset = values[row] / 4 - (low + high) / 2
        if abs(offset) > 0:
            total += probe[row] * offset / (abs(offset) + high - low)
    return 1 + abs(total) + missing
