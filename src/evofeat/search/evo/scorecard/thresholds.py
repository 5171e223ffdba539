"""Where a band may end: round numbers between quantiles."""

from decimal import Decimal
from itertools import pairwise

import numpy as np

from evofeat.arrays import Floats
from evofeat.rounding import in_other_precision, roundest

_ROUND_ENOUGH = 0.15
"""A threshold is as round as need be if the next one so round is this share of the rows away."""
_SINGLE_PRECISION = 1e-6
_MOST_FINER = 20


def round_thresholds(values: Floats, weights: Floats, count: int) -> Floats:
    """From distinct ascending values. Each has some of them below it, and some at or above it."""
    edges = values
    if len(values) > count:
        at = np.searchsorted(weights.cumsum(), np.arange(count) / count * weights.sum())
        # The value after a common one is an edge too, so that "none" can be a band.
        common = np.flatnonzero(weights[:-1] > weights.sum() / count)
        edges = values[np.unique([*at, *common, *common + 1, len(values) - 1])]
    return np.array([_roundest_above(low, high) for low, high in pairwise(edges.tolist())])


def off_edges(thresholds: Floats, values: Floats, allows_ties: bool) -> Floats:
    """The thresholds, but no value changes sides by being stored in single precision.

    There 0.7 is 0.69999999, so where 0.7 is a value, a threshold of 0.7 moves into the gap below.
    One that single precision holds, or rounds up, may equal a value if the caller `allows_ties`.
    So may one whose gap is too narrow for a short number: we read a single as the decimal that it
    prints as, and only a cast that was made elsewhere can move it.
    """
    found = []
    for threshold in thresholds.tolist():
        reach = _SINGLE_PRECISION * abs(threshold) or _SINGLE_PRECISION**2 * abs(values).max()
        first, last = np.searchsorted(values, [threshold - reach, threshold + reach])
        is_tie = (values[first:last] == threshold).all() and single(threshold) >= threshold
        if first == last or (allows_ties and is_tie):
            found.append(threshold)
        elif first:
            below, above = values[first - 1 : first + 1].tolist()
            margin = above / 8 - below / 8
            moved = _roundest_above(below + margin, above - margin)
            is_long = _step(moved) < _step(threshold) / _MOST_FINER < np.inf
            is_exact = (values[first:last] == threshold).all()
            found.append(threshold if is_long and is_exact else moved)
    return np.unique(found)


def single(values: Floats | float) -> Floats:
    """As they come back from single precision."""
    with np.errstate(over="ignore"):
        return np.asarray(values, np.float32).astype(np.float64)


def lengths(thresholds: Floats, values: Floats, weights: Floats) -> Floats:
    """The nats that it takes to state each threshold, beyond those of a round one."""
    reach = np.array([_step(threshold) for threshold in thresholds.tolist()]) / 2
    below = np.append(0.0, weights.cumsum()) / weights.sum()
    first = np.searchsorted(values, thresholds - reach)
    last = np.searchsorted(values, thresholds + reach, side="right")
    return -np.log(((below[last] - below[first]) / _ROUND_ENOUGH).clip(0.05, 1))


def _roundest_above(low: float, high: float) -> float:
    low = max(low, min(in_other_precision(low), high))
    threshold = roundest(low + (high - low) * 1e-6, high, low / 2 + high / 2)
    return threshold if low < threshold <= high else high


def _step(threshold: float) -> float:
    """The coarsest of ..., 1, 5, 10, 50, ... of which it is a multiple."""
    if not threshold:
        return np.inf
    _, digits, exponent = Decimal(repr(threshold)).normalize().as_tuple()
    return float(f"{5 if digits[-1] == 5 else 1}e{exponent}")
