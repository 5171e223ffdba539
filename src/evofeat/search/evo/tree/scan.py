"""What cutting a node's rows in two would gain, in nats.

`stats` has shape (rows, classes), and the gain is the fall in entropy. Where a node keeps its
subtrees (`routing`), `stats` has shape (rows, 1) and holds how much less each row loses in the
second. The gain is then over sending each row half to either, with the subtrees either way round.
"""

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.jit.compiled import kernel

_BINS = 64
_LANDMARKS = 15


def binned_gains(values: Floats, stats: Floats, routing: bool) -> Floats:
    """A close lower bound on the best gain of each feature; `values` is (features, rows)."""
    gains = np.empty(len(values))
    _scan_features(np.ascontiguousarray(values, dtype=np.float64), stats, routing, gains)
    return gains


def ordered_gains(order: Ints, stats: Floats, routing: bool) -> Floats:
    """The gain of a cut after each row but the last, with the rows in that order."""
    gains = np.empty(len(order) - 1)
    _scan(order, stats, routing, np.empty((3, stats.shape[1])), gains)
    return gains


@kernel
def _scan_features(values: Floats, stats: Floats, routing: bool, best: Floats) -> None:
    bins = np.empty(values.shape[1], np.uint32)
    histogram, scratch = np.empty((_BINS, stats.shape[1])), np.empty((3, stats.shape[1]))
    filled, gains, landmarks = np.empty(_BINS, np.int64), np.empty(_BINS), np.empty(_LANDMARKS)
    for feature in range(len(values)):
        centre, spread = _centre_and_spread(values[feature], landmarks)
        _assign_bins(values[feature], centre, spread, bins)
        n_filled = _fill(bins, stats, histogram, filled)
        _scan(filled[:n_filled], histogram, routing, scratch, gains)
        best[feature] = 0.0
        for position in range(n_filled - 1):
            best[feature] = max(best[feature], gains[position])


@kernel
def _centre_and_spread(values: Floats, landmarks: Floats) -> tuple[float, float]:
    """The median of a few values, and a typical distance from it of those that differ."""
    for count in range(_LANDMARKS):
        value, slot = values[count * len(values) // _LANDMARKS], count
        while slot and landmarks[slot - 1] > value:
            landmarks[slot] = landmarks[slot - 1]
            slot -= 1
        landmarks[slot] = value
    centre = landmarks[_LANDMARKS // 2]
    for outer in range(2, -1, -1):
        spread = landmarks[_LANDMARKS - 1 - outer] / 2 - landmarks[outer] / 2
        if spread > 0:
            return centre, spread
    for value in values:
        if value != centre:
            return centre, abs(value - centre)
    return centre, 1.0


@kernel
def _assign_bins(values: Floats, centre: float, spread: float, bins: np.ndarray) -> None:
    """Bins widen away from the centre, so that wild tails do not crowd the rest into one."""
    for row in range(len(values)):
        offset = values[row] - centre
        place = (offset / (abs(offset) + spread) + 1) * (_BINS / 2)
        # Written so that an overflow's NaN lands in a bin too.
        place = place if place > 0.0 else 0.0
        bins[row] = np.int32(place if place < _BINS - 1.0 else _BINS - 1.0)


@kernel
def _fill(bins: np.ndarray, stats: Floats, histogram: Floats, filled: Ints) -> int:
    """Sum the rows by bin, list the bins that hold something, and return their number."""
    width = stats.shape[1]
    histogram[:] = 0.0
    # The usual widths have loops of their own, which are several times as fast.
    if width == 1:
        for row in range(len(bins)):
            histogram[bins[row], 0] += stats[row, 0]
    elif width == 2:
        for row in range(len(bins)):
            histogram[bins[row], 0] += stats[row, 0]
            histogram[bins[row], 1] += stats[row, 1]
    else:
        for row in range(len(bins)):
            target = bins[row]
            for label in range(width):
                histogram[target, label] += stats[row, label]
    n_filled = 0
    for index in range(_BINS):
        mass = 0.0
        for label in range(width):
            mass += abs(histogram[index, label])
        filled[n_filled] = index
        n_filled += mass > 0
    return n_filled


@kernel
def _scan(order: Ints, stats: Floats, routing: bool, scratch: Floats, gains: Floats) -> None:
    scratch[:] = 0.0
    totals = scratch[0]
    for row in order:
        for label in range(len(totals)):
            totals[label] += stats[row, label]
    if routing:
        low = 0.0
        for position in range(len(order) - 1):
            low += stats[order[position], 0]
            gains[position] = abs(low - totals[0] / 2)
    else:
        _scan_entropy(order, stats, totals, scratch[1], scratch[2], gains)


@kernel
def _scan_entropy(
    order: Ints, stats: Floats, totals: Floats, lows: Floats, changes: Floats, gains: Floats
) -> None:
    """A class's term is worked out anew only when a row has some of it."""
    total = low = before = 0.0
    for label in range(len(totals)):
        total += totals[label]
        changes[label] = _x_log_x(totals[label])
        before -= changes[label]
    before += _x_log_x(total)
    for position in range(len(order) - 1):
        gain = before
        for label in range(len(totals)):
            weight = stats[order[position], label]
            if weight > 0:
                low += weight
                lows[label] += weight
                changes[label] = _x_log_x(lows[label]) + _x_log_x(totals[label] - lows[label])
            gain += changes[label]
        gains[position] = gain - _x_log_x(low) - _x_log_x(total - low)


@kernel
def _x_log_x(x: float) -> float:
    return x * np.log(x) if x > 0 else 0.0
