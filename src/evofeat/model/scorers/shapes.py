"""The shapes of effects: what a feature's value adds to the scores."""

import math
from collections.abc import Sequence
from itertools import pairwise

import msgspec
import numpy as np

from evofeat.arrays import Floats
from evofeat.model.scorers.base import require

LARGEST_AMOUNT = 1e150
_LARGEST_POINT = 8e307


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a point, band, group of levels, code or missing value adds to each score.

    `rows` is the training weight that it holds; a curve's rows are shared between the two points
    around them, so sum(rows * adds) / Additive.rows is the effect's exact training mean. `low` and
    `high` bound, at 95%, how much more it adds than the effect's reference entry; they are empty
    for the reference itself. On a scorecard, `adds` is `points` times the log odds of a point.
    """

    adds: tuple[float, ...]
    rows: float
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    points: int | None = None

    def check(self, n_scores: int) -> None:
        require(len(self.adds) == n_scores, "an effect does not match the classes")
        require(len(self.low) == len(self.high) in (0, n_scores), "an interval is cut short")
        require(max(map(abs, self.adds)) <= LARGEST_AMOUNT, "an effect is too large")
        require(0 <= self.rows <= LARGEST_AMOUNT, "an effect's rows are not valid")


class Curve(msgspec.Struct, frozen=True, tag="curve", tag_field="kind"):
    """Straight between the points `at`, and level beyond the ends. Two points make a line."""

    at: tuple[float, ...]
    entries: tuple[Entry, ...]

    def adds(self, known: Floats) -> Floats:
        """Shape (rows, scores), for values that are not missing."""
        return np.column_stack([np.interp(known, self.at, by) for by in _table(self.entries).T])

    def slopes(self, score: int) -> list[float]:
        points = zip(self.at, (entry.adds[score] for entry in self.entries), strict=True)
        return [(y1 - y0) / (x1 - x0) for (x0, y0), (x1, y1) in pairwise(points)]

    def count_numbers(self) -> int:
        return len(self.at)

    def check(self, n_levels: int) -> None:
        require(0 < len(self.at) == len(self.entries), "a curve does not match its points")
        _check_places(self.at, n_levels)
        slopes = [s for score in range(len(self.entries[0].adds)) for s in self.slopes(score)]
        require(all(map(math.isfinite, slopes)), "a curve is too steep")


class Steps(msgspec.Struct, frozen=True, tag="steps", tag_field="kind"):
    """One more band than `cuts`. A value equal to a cut lies in the band above it."""

    cuts: tuple[float, ...]
    entries: tuple[Entry, ...]

    def adds(self, known: Floats) -> Floats:
        return _table(self.entries)[np.searchsorted(self.cuts, known, side="right")]

    def count_numbers(self) -> int:
        return len(self.cuts)

    def check(self, n_levels: int) -> None:
        require(len(self.cuts) + 1 == len(self.entries), "the bands do not match their cuts")
        _check_places(self.cuts, n_levels)


class Levels(msgspec.Struct, frozen=True, tag="levels", tag_field="kind"):
    """Groups of a categorical column's levels, by their indices. A level in no group adds 0."""

    groups: tuple[tuple[int, ...], ...]
    entries: tuple[Entry, ...]

    def adds(self, known: Floats) -> Floats:
        beyond = 1 + max(map(max, self.groups))
        by_level = np.zeros((beyond + 1, len(self.entries[0].adds)))
        for group, entry in zip(self.groups, self.entries, strict=True):
            by_level[list(group)] = entry.adds
        return by_level[np.minimum(known, beyond).astype(np.int64)]

    def count_numbers(self) -> int:
        return 0

    def check(self, n_levels: int) -> None:
        require(0 < len(self.groups) == len(self.entries), "the groups do not match their entries")
        levels = [level for group in self.groups for level in group]
        require(all(self.groups), "a group of levels is empty")
        require(len(set(levels)) == len(levels), "a level is in two groups")
        require(all(0 <= level < n_levels for level in levels), "an effect names an unknown level")


def _table(entries: Sequence[Entry]) -> Floats:
    return np.array([entry.adds for entry in entries], dtype=np.float64)


def _check_places(places: Sequence[float], n_levels: int) -> None:
    require(n_levels == 0, "a categorical column has a curve or steps")
    in_order = all(a < b for a, b in pairwise((-_LARGEST_POINT, *places, _LARGEST_POINT)))
    require(in_order, "an effect's points are out of order")
