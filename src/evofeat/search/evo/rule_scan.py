"""Growing conjunctions of thresholds that follow a model's residuals.

A rule has shape (conditions, 3). A condition is a feature, a cut, and 1 if the feature's bin must
be above the cut or 0 if it must not.
"""

from typing import NamedTuple

import numpy as np

from evofeat.arrays import Bools, Floats, Ints
from evofeat.jit.compiled import inlined, kernel

N_BINS = 256


class Binned(NamedTuple):
    """`bins` has shape (rows, features). Not every feature `may_be_low` in a condition."""

    bins: np.ndarray
    may_be_low: Bools


class Residuals(NamedTuple):
    """`rows` has shape (rows, 2): the log likelihood's slope, which sums to 0, and curvature."""

    rows: Floats
    total_curvature: float
    ridge: float


def grow_rule(
    binned: Binned, residuals: Residuals, first: tuple[int, int, bool], length: int
) -> tuple[Ints, Floats]:
    """Rules of 1 to `length` conditions, each grown from the one before, and their gains in nats.

    Rule `k` is `rules[k, : k + 1]`. One that could not be grown has no gain.
    """
    rules, gains = np.zeros((length, length, 3), np.int64), np.zeros(length)
    rules[0, 0] = first
    histogram = np.empty((len(binned.may_be_low), N_BINS, 2))
    _grow(binned, residuals, histogram, rules, gains)
    return rules, gains


@kernel
def _grow(
    binned: Binned, residuals: Residuals, histogram: Floats, rules: Ints, gains: Floats
) -> None:
    for last in range(1, len(rules)):
        rule = rules[last, : last + 1]
        for position in range(last):
            for field in range(3):
                rule[position, field] = rules[last - 1, position, field]
        # The new condition is chosen first, and then each old one anew to suit it.
        for position in range(last, -1, -1):
            _fill(binned.bins, residuals.rows, rule, position, histogram)
            gains[last] = _choose(histogram, binned.may_be_low, residuals, rule[position])
            if not gains[last] > 0:
                return


@kernel
def _fill(bins: np.ndarray, rows: Floats, rule: Ints, open_position: int, sums: Floats) -> None:
    """Sum, by feature and bin, the rows that meet every condition but the open one."""
    sums[:] = 0.0
    for row in range(len(bins)):
        meets = True
        for position in range(len(rule)):
            is_above = bins[row, rule[position, 0]] > rule[position, 1]
            meets &= (position == open_position) | (is_above == rule[position, 2])
        if meets:
            slope, curvature = rows[row, 0], rows[row, 1]
            for feature in range(bins.shape[1]):
                sums[feature, bins[row, feature], 0] += slope
                sums[feature, bins[row, feature], 1] += curvature


@kernel
def _choose(sums: Floats, may_be_low: Bools, residuals: Residuals, condition: Ints) -> float:
    """Set the condition to the best that leaves out some of the summed rows; give its gain."""
    slope = curvature = best = 0.0
    for cut in range(N_BINS):
        slope, curvature = slope + sums[0, cut, 0], curvature + sums[0, cut, 1]
    for feature in range(len(sums)):
        low_slope = low_curvature = 0.0
        for cut in range(N_BINS - 1):
            if sums[feature, cut, 1] == 0:
                continue
            low_slope += sums[feature, cut, 0]
            low_curvature += sums[feature, cut, 1]
            if low_curvature > curvature * (1 - 1e-9):
                break
            high = _gain(slope - low_slope, curvature - low_curvature, residuals)
            low = _gain(low_slope, low_curvature, residuals) if may_be_low[feature] else 0.0
            if max(high, low) > best:
                best = max(high, low)
                condition[0], condition[1], condition[2] = feature, cut, high >= low
    return best


@inlined
def _gain(slope: float, curvature: float, residuals: Residuals) -> float:
    """The score test of a rule, beside an intercept."""
    information = curvature * (1 - curvature / residuals.total_curvature)
    return slope * slope / (information + residuals.ridge) / 2
