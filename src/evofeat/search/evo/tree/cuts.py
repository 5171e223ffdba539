"""The best threshold on a formula, or the best grouping of a column's levels, at one node."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.formula.formula import Formula, column
from evofeat.rounding import short_between
from evofeat.search.evo.atoms import is_atom
from evofeat.search.evo.tree.ground import Ground
from evofeat.search.evo.tree.scan import ordered_gains
from evofeat.search.evo.tree.shape import Split, Twig

_ROUNDING_LOSS = 0.2
"""What a shorter threshold may cost, in nats or in nodes' prices, whichever is more."""

_SAME_VALUE = 1e-12


class Offer(NamedTuple):
    gain: float
    split: Split


class Site:
    """A node's rows, to be parted between two new leaves or between the subtrees of `kept`."""

    def __init__(self, ground: Ground, rows: Ints, kept: Twig | None = None) -> None:
        self.ground = ground
        self.rows = rows
        self.routing = kept is not None
        self._kept = kept

    @cached_property
    def stats(self) -> Floats:
        if self._kept is None:
            return self.ground.stats.take(self.rows, axis=0)
        return self._leanings(self._kept)[:, None]

    def sample(self, size: int, rng: np.random.Generator) -> "Site":
        if len(self.rows) <= size:
            return self
        rows = np.sort(rng.choice(self.rows, size, replace=False, shuffle=False))
        return Site(self.ground, rows, self._kept)

    def leanings(self, split: Split) -> Floats:
        """How much less each row loses on side 1, of the kept subtrees or else of the split."""
        if self.routing:
            return self.stats[:, 0]
        return self._leanings(self.ground.stump(split, self.rows))

    def offer(self, split: Split) -> Offer:
        sides = split.sides(self.ground.values(split.formula, self.rows))
        sums = np.array([~sides, sides], dtype=np.float64) @ self.stats
        return Offer(float(ordered_gains(np.arange(2), sums, self.routing)[0]), split)

    def cut(self, formula: Formula) -> Offer | None:
        """The shortest threshold among those that gain nearly the most, if the values differ."""
        values = self.ground.values(formula, self.rows)
        order = values.argsort()
        ordered = values.take(order)
        # No threshold goes between values that only rounding has parted.
        steps = ordered[1:] / 2 - ordered[:-1] / 2
        places = np.flatnonzero(steps > _SAME_VALUE * abs(ordered[1:]))
        if not len(places):
            return None
        gains = ordered_gains(order, self.stats, self.routing).take(places)
        tolerance = _ROUNDING_LOSS * max(1.0, self.ground.node_price)
        first, last = _plateau(gains, tolerance)
        threshold = short_between(float(ordered[places[first]]), float(ordered[places[last] + 1]))
        chosen = first + np.searchsorted(ordered[places[first:last] + 1], threshold, "right")
        # A formula with few values, such as `a > c`, has only moved the choice inside itself.
        length = math.log(len(places) if is_atom(formula) else len(self.rows)) / 2
        return Offer(float(gains[chosen]), Split(formula, length, threshold))

    def grouping(self, index: int, leanings: Floats) -> Offer | None:
        """The best cut of a column's levels, in the order of their mean leanings.

        Rare levels and gaps are pooled, and the split names the levels on the other side.
        """
        common = self.ground.common_levels[index]
        codes = _codes(self.ground.values(column(index), self.rows), common)
        pooled = len(common)
        weights = np.bincount(codes, self.ground.bench.shares[self.rows], pooled + 1)
        present = np.flatnonzero(weights)
        if len(present) < 2:
            return None
        means = np.bincount(codes, leanings, pooled + 1)[present] / weights[present]
        order = present[np.argsort(means, kind="stable")]
        sums = np.column_stack([np.bincount(codes, stat, pooled + 1) for stat in self.stats.T])
        gains = ordered_gains(order, sums.astype(np.float64), self.routing)
        groups = np.split(order, [gains.argmax() + 1])
        named = min(groups, key=lambda group: (pooled in group, weights[group].sum()))
        levels = tuple(sorted(common[code] for code in named))
        length = math.log(2) * (len(present) - 2)
        return Offer(float(gains.max()), Split(column(index), length, levels=levels))

    def _leanings(self, branch: Twig) -> Floats:
        low, high = (self.ground.row_losses(child, self.rows) for child in branch.children)
        return low - high


def _plateau(gains: Floats, tolerance: float) -> tuple[int, int]:
    """The first and last of the run of gains around the best that are within tolerance of it."""
    best = int(gains.argmax())
    poor = np.flatnonzero(gains < gains[best] - tolerance)
    after = int(np.searchsorted(poor, best))
    first = poor[after - 1] + 1 if after else 0
    return first, poor[after] - 1 if after < len(poor) else len(gains) - 1


def _codes(values: Floats, common: list[int]) -> Ints:
    """Each level's position among the common ones; one more for the others and for gaps."""
    beyond = max(common) + 1
    code_of = np.full(beyond + 1, len(common))
    code_of[common] = np.arange(len(common))
    return code_of[np.fmin(values, beyond).astype(np.int64)]
