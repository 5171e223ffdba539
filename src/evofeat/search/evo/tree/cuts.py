"""The best threshold on a formula, or the best grouping of a column's levels, at one node."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import Formula, column
from evofeat.rounding import short_between
from evofeat.search.evo.atoms import is_atom
from evofeat.search.evo.tree import tuning
from evofeat.search.evo.tree.nodes import Split, Subtree
from evofeat.search.evo.tree.rows import TreeRows
from evofeat.search.evo.tree.scan import ordered_gains

SAME_VALUE = 1e-12
"""Values that differ by less than this share have been parted only by rounding."""


class ScoredSplit(NamedTuple):
    gain: float
    split: Split


class NodeRows:
    """A node's rows, to be parted between two new leaves or between the subtrees of `kept`.

    The second is called `routing`. `stats` are what `scan` needs for either.
    """

    def __init__(self, table: TreeRows, rows: Ints, kept: Subtree | None = None) -> None:
        self.table = table
        self.rows = rows
        self.routing = kept is not None
        self._kept = kept

    @cached_property
    def stats(self) -> Floats:
        if self._kept is None:
            return self.table.stats.take(self.rows, axis=0)
        return self._preferences(self._kept)[:, None]

    @cached_property
    def data(self) -> Floats:
        is_whole = len(self.rows) == len(self.table.rows)
        return self.table.data if is_whole else self.table.data.T.take(self.rows, axis=1).T

    @cached_property
    def evaluator(self) -> Evaluator:
        return Evaluator(self.data, self.table.space.fills)

    def sample(self, size: int, rng: np.random.Generator) -> "NodeRows":
        if len(self.rows) <= size:
            return self
        rows = np.sort(rng.choice(self.rows, size, replace=False, shuffle=False))
        return NodeRows(self.table, rows, self._kept)

    def preferences(self, split: Split) -> Floats:
        """How much less each row loses on side 1, of the kept subtrees or else of the split."""
        if self.routing:
            return self.stats[:, 0]
        return self._preferences(self.table.stump(split, self.rows))

    def scored(self, split: Split) -> ScoredSplit:
        sides = split.sides(self.table.values(split.formula, self.rows))
        sums = np.array([~sides, sides], dtype=np.float64) @ self.stats
        return ScoredSplit(float(ordered_gains(np.arange(2), sums, self.routing)[0]), split)

    def cut(self, formula: Formula) -> ScoredSplit | None:
        """The shortest threshold among those that gain nearly the most, if the values differ."""
        values = self.table.values(formula, self.rows)
        order = values.argsort()
        ordered = values.take(order)
        steps = ordered[1:] / 2 - ordered[:-1] / 2
        places = np.flatnonzero(steps > SAME_VALUE * abs(ordered[1:]))
        if not len(places):
            return None
        gains = ordered_gains(order, self.stats, self.routing).take(places)
        tolerance = tuning.ROUNDING_LOSS * max(1.0, self.table.node_price)
        first, last = _plateau(gains, tolerance)
        threshold = short_between(float(ordered[places[first]]), float(ordered[places[last] + 1]))
        chosen = first + np.searchsorted(ordered[places[first:last] + 1], threshold, "right")
        # A formula with few values, such as `a > c`, has only moved the choice inside itself.
        length = math.log(len(places) if is_atom(formula) else len(self.rows)) / 2
        return ScoredSplit(float(gains[chosen]), Split(formula, length, threshold))

    def grouping(self, index: int, preferences: Floats) -> ScoredSplit | None:
        """The best cut of a column's levels, in the order of their mean preferences.

        Rare levels and missing values are pooled, and the split names the levels on the other side.
        """
        common = self.table.space.common_levels[index]
        codes = _codes(self.table.values(column(index), self.rows), common)
        pooled = len(common)
        weights = np.bincount(codes, self.table.weights[self.rows], pooled + 1)
        present = np.flatnonzero(weights)
        if len(present) < 2:
            return None
        means = np.bincount(codes, preferences, pooled + 1)[present] / weights[present]
        order = present[np.argsort(means, kind="stable")]
        sums = np.column_stack([np.bincount(codes, stat, pooled + 1) for stat in self.stats.T])
        gains = ordered_gains(order, sums.astype(np.float64), self.routing)
        groups = np.split(order, [gains.argmax() + 1])
        named = min(groups, key=lambda group: (pooled in group, weights[group].sum()))
        levels = tuple(sorted(common[code] for code in named))
        length = math.log(2) * (len(present) - 2)
        return ScoredSplit(float(gains.max()), Split(column(index), length, levels=levels))

    def _preferences(self, branch: Subtree) -> Floats:
        low, high = (self.table.row_losses(child, self.rows) for child in branch.children)
        return low - high


def _plateau(gains: Floats, tolerance: float) -> tuple[int, int]:
    """The first and last of the run of gains around the best that are within tolerance of it."""
    best = int(gains.argmax())
    poor = np.flatnonzero(gains < gains[best] - tolerance)
    after = int(np.searchsorted(poor, best))
    first = poor[after - 1] + 1 if after else 0
    return first, poor[after] - 1 if after < len(poor) else len(gains) - 1


def _codes(values: Floats, common: list[int]) -> Ints:
    """Each level's position among the common ones; one more for the others and the missing."""
    beyond = max(common) + 1
    code_of = np.full(beyond + 1, len(common))
    code_of[common] = np.arange(len(common))
    return code_of[np.fmin(values, beyond).astype(np.int64)]
