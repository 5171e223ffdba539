"""Standard errors, intervals and tests."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
from scipy import stats

from evofeat.arrays import Floats

_QUANTILE = 0.975
_ROUNDING_NOISE = 1e-12


class Interval(msgspec.Struct, frozen=True):
    """A value and its 95% interval, which is None where the rows are too few to give one."""

    value: float
    low: float | None = None
    high: float | None = None


class Difference(Interval, frozen=True):
    """One model's score less another's, with the two-sided p-value of there being none."""

    p_value: float | None = None


@dataclass(frozen=True)
class Spread:
    """A value, its standard error, and the degrees of freedom of that error."""

    value: float
    error: float = 0.0
    freedom: int = 0

    @property
    def is_known(self) -> bool:
        return self.freedom > 0 and self.error > _ROUNDING_NOISE

    @property
    def margin(self) -> float:
        return float(stats.t.ppf(_QUANTILE, self.freedom)) * self.error

    def interval(self, least: float = -math.inf, most: float = math.inf) -> Interval:
        if not self.is_known:
            return Interval(self.value)
        return Interval(
            self.value, max(least, self.value - self.margin), min(most, self.value + self.margin)
        )

    def ratio_interval(self) -> Interval:
        """Symmetric on the scale of logarithms, so that it stays above 0."""
        if not self.is_known or self.value <= 0:
            return Interval(self.value)
        factor = math.exp(min(self.margin / self.value, 100))
        return Interval(self.value, self.value / factor, self.value * factor)

    def difference(self, most: float = math.inf) -> Difference:
        """`most` is the largest difference that the metric allows, either way."""
        if self.is_known:
            p_value = float(2 * stats.t.sf(abs(self.value) / self.error, self.freedom))
            low, high = max(-most, self.value - self.margin), min(most, self.value + self.margin)
            return Difference(self.value, low, high, p_value)
        is_tie = self.freedom > 0 and abs(self.value) <= _ROUNDING_NOISE
        return Difference(0.0, 0.0, 0.0, 1.0) if is_tie else Difference(self.value)

    def equivalent_count(self) -> float:
        """How many independent rows would give a share with this margin."""
        return self.value * (1 - self.value) * (stats.norm.ppf(_QUANTILE) / self.margin) ** 2


def across_folds(scores: Floats, test_to_train: float) -> Spread:
    """The mean of folds' scores, with Nadeau and Bengio's allowance for their shared rows."""
    count = len(scores)
    if count < 2:
        return Spread(float(scores[0]) if count else math.nan)
    variance = scores.var(ddof=1) * (1 / count + test_to_train)
    return Spread(float(scores.mean()), math.sqrt(variance), count - 1)


def jackknife(value: float, replicates: Floats) -> Spread:
    """Each replicate is the value with one block of rows left out."""
    count = len(replicates)
    if count < 2:
        return Spread(value)
    return Spread(value, math.sqrt((count - 1) * replicates.var()), count - 1)


def wilson(share: float, count: float) -> Interval:
    """An interval for a share of `count` rows that is sound near 0 and 1 too."""
    if count <= 0:
        return Interval(share)
    pseudo = float(stats.norm.ppf(_QUANTILE) ** 2 / count)
    centre = (share + pseudo / 2) / (1 + pseudo)
    half = math.sqrt(pseudo * max(0.0, share * (1 - share)) + pseudo**2 / 4) / (1 + pseudo)
    low, high = max(0.0, centre - half), min(1.0, centre + half)
    return Interval(share, min(low, share), max(high, share))


def signed_rank_p(differences: Floats) -> float:
    """Wilcoxon's two-sided test that paired differences centre on 0."""
    untied = differences[differences != 0]
    return float(stats.wilcoxon(untied).pvalue) if len(untied) else 1.0


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values, raised to allow for their number."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()
