"""Clipping and standardising features, so that one prior suits them all."""

from typing import NamedTuple

import numpy as np

from evofeat.arrays import Floats
from evofeat.jit.compiled import kernel

_TAIL = 0.01
_LEAST_SCALE = 0.15
"""As a share of the central range. A rare event would be blown up, and escape the ridge."""

_LARGEST = 1e150
_QUANTILE_ROWS = 512


class Scaling(NamedTuple):
    """A feature that does not vary has an infinite `scale`."""

    lower: float
    upper: float
    centre: float
    scale: float

    def applied(self, values: Floats) -> Floats:
        return (values.clip(self.lower, self.upper) - self.centre) / self.scale


def standardise(values: Floats, shares: Floats, margin: float = 0.0) -> Floats:
    """Clip and standardise each row of `values` in place. `shares` are weights that sum to 1.

    The bounds lie beyond the central 98% of the values by `margin` times their range.
    Returns the fields of each row's `Scaling`, shape (features, 4).
    """
    scalings = np.empty((len(values), 4))
    _standardise_all(values, shares, margin, scalings)
    return scalings


@kernel
def _standardise_all(values: Floats, shares: Floats, margin: float, scalings: Floats) -> None:
    stride = 1 + values.shape[1] // _QUANTILE_ROWS
    extremes = np.empty(1 + int(_TAIL * values.shape[1] / stride))
    for feature in range(len(values)):
        row = values[feature]
        lower = _kth_least(row, 1.0, stride, extremes)
        upper = -_kth_least(row, -1.0, stride, extremes)
        if lower == upper:
            lower = _kth_least(row, 1.0, 1, extremes[:1])
            upper = -_kth_least(row, -1.0, 1, extremes[:1])
        lower, upper = min(max(lower, -_LARGEST), _LARGEST), min(max(upper, -_LARGEST), _LARGEST)
        central = upper - lower
        lower, upper = lower - margin * central, upper + margin * central
        centre, scale = _standardise_one(row, shares, lower, upper, _LEAST_SCALE * central)
        scalings[feature, 0], scalings[feature, 1] = lower, upper
        scalings[feature, 2], scalings[feature, 3] = centre, scale


@kernel
def _kth_least(row: Floats, sign: float, stride: int, least: Floats) -> float:
    """The `len(least)`-th least of every `stride`-th value times `sign`; `least` is scratch."""
    least[:] = np.inf
    bar = np.inf
    for position in range(0, len(row), stride):
        value = sign * row[position]
        if value < bar:
            slot = len(least) - 1
            while slot and least[slot - 1] > value:
                least[slot] = least[slot - 1]
                slot -= 1
            least[slot] = value
            bar = least[-1]
    return bar


@kernel
def _standardise_one(
    row: Floats, shares: Floats, lower: float, upper: float, least_scale: float
) -> tuple[float, float]:
    total = squares = 0.0
    for position in range(len(row)):
        offset = min(max(row[position], lower), upper) - lower
        row[position] = offset
        total += shares[position] * offset
        squares += shares[position] * offset * offset
    width = upper - lower
    # Rounding error is all that varies in, say, (a + b) - b - a.
    varies = width > max(1e-11 * max(abs(lower), abs(upper)), 1 / _LARGEST)
    scale = max(np.sqrt(max(squares - total * total, 0.0)), least_scale)
    factor = 1 / scale if varies else 0.0
    for position in range(len(row)):
        row[position] = (row[position] - total) * factor
    return lower + total, scale if varies else np.inf
