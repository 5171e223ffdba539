"""Where a curve may bend: round numbers near quantiles."""

import numpy as np

from evofeat.arrays import Floats
from evofeat.rounding import roundest

_TAIL_QUANTILES = (0.05, 0.95)
_END_REACH = 0.04
_INNER_REACH = 0.3


def quantile_knots(values: Floats, weights: Floats, intervals: int, tail: float) -> Floats:
    """From distinct ascending values. The ends are within `tail` spreads of the middle 90%.

    A value counts for no more than one interval, so where most rows share one, the knots go
    among the others.
    """
    if len(values) <= 2:
        return values
    ranks = _ranks(weights, intervals)
    low, high = values[np.searchsorted(ranks, _TAIL_QUANTILES)]
    margin = tail * (high - low) if low < high else np.inf
    first, last = max(values[0], low - margin), min(values[-1], high + margin)
    inner = values[np.searchsorted(ranks, np.arange(1, intervals) / intervals)]
    if len(values) <= intervals + 1:
        inner = values
    knots = np.unique([first, *inner[(first < inner) & (inner < last)], last])
    return _rounded(knots, values, len(values) > 2 * intervals)


def finer_knots(values: Floats, weights: Floats, knots: Floats, intervals: int) -> Floats:
    """The knots, and further ones between and beyond them."""
    finer = quantile_knots(values, weights, intervals, np.inf)
    if len(values) <= 2 * intervals:
        finer = np.union1d(finer, _rounded(values, values, False))
    return np.union1d(finer, knots)


def _ranks(weights: Floats, intervals: int) -> Floats:
    for _ in range(4):
        weights = np.minimum(weights, weights.sum() / intervals)
    ranks = weights.cumsum()
    return ranks / ranks[-1]


def _rounded(knots: Floats, values: Floats, may_move: bool) -> Floats:
    """Ends move outwards, but never to 0 or past it unless that is near."""
    points, widths = knots.tolist(), np.diff(knots).tolist()
    reach = _INNER_REACH if may_move else _END_REACH
    if not widths:
        return knots
    inner = [
        roundest(point - reach * min(before, after), point + reach * min(before, after), point)
        for point, before, after in zip(points[1:-1], widths, widths[1:], strict=False)
    ]
    outward = _END_REACH * (points[-1] - points[0]) * (1 if may_move else 0.01)
    inward = [0.0 if points[0] == values[0] else reach * widths[0]]
    inward.append(0.0 if points[-1] == values[-1] else reach * widths[-1])
    first = roundest(points[0] - min(outward, widths[0]), points[0] + inward[0], points[0])
    last = roundest(points[-1] - inward[1], points[-1] + min(outward, widths[-1]), points[-1])
    return np.unique([first, *inner, last])
