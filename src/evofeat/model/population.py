"""What a model keeps of its training rows: counts in a few bands, and quartiles."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np

from evofeat.arrays import Floats
from evofeat.model.scorers.base import require
from evofeat.rounding import short_between, significant

_MOST_BANDS = 10
_LEAST_IN_A_BAND = 10
_MOST_LEVELS = 20
_FEW_VALUES = 5
_DIGITS = 9


class Tally(NamedTuple):
    """The distinct values of some rows in ascending order, and the weight of each."""

    values: Floats
    weights: Floats
    missing: float

    @classmethod
    def of(cls, values: Floats, weights: Floats) -> "Tally":
        is_known = np.isfinite(values)
        missing = float(weights[~is_known].sum())
        if (weights == weights[0]).all():  # Several times faster.
            distinct, counts = np.unique(values[is_known], return_counts=True)
            return cls(distinct, counts * weights[0], missing)
        distinct, positions = np.unique(values[is_known], return_inverse=True)
        return cls(distinct, np.bincount(positions, weights[is_known]).astype(float), missing)

    def without(self, values: Collection[float]) -> "Tally":
        if not values:
            return self
        kept = ~np.isin(self.values, list(values))
        return Tally(self.values[kept], self.weights[kept], self.missing)

    def reaching(self, shares: Floats) -> np.ndarray:
        """The position of the value at which each share of the weight is reached."""
        below = self.weights.cumsum()
        return np.searchsorted(below, shares * below[-1]).clip(max=len(below) - 1)

    def quartiles(self) -> tuple[float, ...]:
        """Where one falls between two rows, it is their mean."""
        if not len(self.values):
            return ()
        shares = np.array([0.25, 0.5, 0.75])
        low, high = (self.values[self.reaching(shares + side)] for side in (-1e-12, 1e-12))
        return tuple(significant(value, _DIGITS) for value in low / 2 + high / 2)

    def cuts(self, slack: float) -> tuple[float, ...]:
        """Near the deciles. A cut may move by that share of the rows, to be a shorter number."""
        if len(values := self.values) < 2:
            return ()
        count = int(np.clip(self.weights.sum() // _LEAST_IN_A_BAND, 2, _MOST_BANDS))
        shares = np.arange(1, count) / count - 1e-12
        lows, highs = (values[self.reaching(shares + side)] for side in (-slack, slack))
        # Values that differ only by rounding error stay together.
        above = np.searchsorted(values, highs + (highs / 1e9 - values[0] / 1e9), side="right")
        lows, highs = np.minimum(lows, values[-2]), values[above.clip(max=len(values) - 1)]
        return tuple(sorted(set(map(short_between, lows.tolist(), highs.tolist()))))


class Distribution(msgspec.Struct, frozen=True, omit_defaults=True):
    """`rows` is the weight in each band, then at each of `values`, and last of the missing.

    There is one more band than `cuts`, and each includes its upper end. `values` are counted
    apart: levels, codes, or the few numbers of a flag. `quartiles` are of the rows in the bands.
    """

    rows: tuple[float, ...]
    cuts: tuple[float, ...] = ()
    values: tuple[float, ...] = ()
    quartiles: tuple[float, ...] = ()

    @classmethod
    def of_levels(cls, tally: Tally, most: int = _MOST_LEVELS) -> "Distribution":
        """The commonest levels; the others share the one band."""
        commonest = np.sort(np.argsort(-tally.weights, kind="stable")[:most])
        return cls((), (), tuple(tally.values[commonest].tolist())).counting(tally, False)

    @classmethod
    def of_numbers(cls, tally: Tally, codes: Sequence[float] = ()) -> "Distribution":
        quantities = tally.without(codes)
        n_values, weight = len(quantities.values), quantities.weights.sum()
        if n_values <= _FEW_VALUES and weight >= 2 * n_values:
            return cls((), (), (*quantities.values.tolist(), *codes)).counting(tally, False)
        return cls((), quantities.cuts(0.01), tuple(codes)).counting(tally, True)

    def counting(self, tally: Tally, has_quartiles: bool | None = None) -> "Distribution":
        """Other rows in the same bands."""
        banded = tally.without(self.values)
        bands = np.searchsorted(self.cuts, banded.values)
        apart = [tally.weights[tally.values == value].sum() for value in self.values]
        rows = (*np.bincount(bands, banded.weights, len(self.cuts) + 1), *apart, tally.missing)
        has_quartiles = bool(self.quartiles) if has_quartiles is None else has_quartiles
        return Distribution(
            tuple(significant(weight, _DIGITS) for weight in rows),
            self.cuts,
            self.values,
            banded.quartiles() if has_quartiles else (),
        )

    def unbanded(self) -> "Distribution":
        """All bands as one."""
        n_bands = len(self.cuts) + 1
        rows = (sum(self.rows[:n_bands]), *self.rows[n_bands:])
        return Distribution(rows, (), self.values, self.quartiles)

    def check(self, n_levels: int = 0) -> None:
        is_whole = len(self.rows) == len(self.cuts) + len(self.values) + 2
        require(is_whole and len(self.quartiles) in (0, 3), "a distribution is cut short")
        is_counted = min(self.rows) >= 0 and 0 < sum(self.rows) < 1e150
        require(is_counted, "a distribution's rows are not valid")
        require(all(a <= b for a, b in pairwise(self.cuts)), "a distribution is out of order")
        are_known = not n_levels or all(value in range(n_levels) for value in self.values)
        require(are_known, "a distribution names an unknown level")


class Population(msgspec.Struct, frozen=True, omit_defaults=True):
    """Some rows, of which there are `n_rows` whatever their weights.

    `columns` is by position in the schema, and `formulas` by feature. `by_class` holds the columns
    within each of two classes. `outcome` is of the classes, the amounts, or the follow-up times,
    of which a weight of `events` end in the event. `prediction` is of the score if there are no
    classes, and else of the second class's probability or, with `values`, of the likeliest class.
    """

    n_rows: int
    outcome: Distribution
    prediction: Distribution
    columns: dict[int, Distribution]
    formulas: dict[int, Distribution] = msgspec.field(default_factory=dict)
    by_class: tuple[dict[int, Distribution], ...] = ()
    events: float | None = None

    @property
    def weight(self) -> float:
        return sum(self.outcome.rows)

    def check(self, n_levels: Sequence[int], n_classes: int) -> None:
        """Raise `ValueError` unless it suits a schema's columns and that many classes."""
        require(0 < self.n_rows < 2**63, "the number of training rows is not valid")
        require(len(self.by_class) in (0, n_classes), "a class has no columns")
        for distribution in self.formulas.values():
            distribution.check()
        for distribution in (self.outcome, self.prediction):
            require(n_classes or not distribution.values, "a distribution names an unknown class")
            distribution.check(n_classes)
        require(not self.by_class or len(self.outcome.values) == n_classes, "a class has no rows")
        for part in (self.columns, *self.by_class):
            require(part.keys() == self.columns.keys(), "a class has other columns")
            for column, distribution in part.items():
                require(0 <= column < len(n_levels), "a distribution is of an unknown column")
                distribution.check(n_levels[column])
                require(distribution.values == self.columns[column].values, "levels differ")

    def check_use(self, columns: Collection[int], formulas: Collection[int]) -> None:
        are_used = set(self.columns) <= set(columns) and set(self.formulas) <= set(formulas)
        require(are_used, "a distribution is of something that the model does not use")


class Recalibration(msgspec.Struct, frozen=True):
    """The scores are `slope` times those first fitted, with an intercept from `n_rows` others."""

    slope: float
    n_rows: int
