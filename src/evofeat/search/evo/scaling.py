"""Clipping and standardising features, so that one prior or one distance suits them all."""

from typing import NamedTuple

import numpy as np

from evofeat.arrays import Floats

_TAIL = 0.01
_LEAST_SCALE = 0.15
"""As a share of the central range. A rare event would be blown up, and escape the ridge."""

_LARGEST = 1e150
_QUANTILE_ROWS = 512


class Scaling(NamedTuple):
    """Each field has an entry a feature. One that does not vary has an infinite `scale`."""

    lower: Floats
    upper: Floats
    centre: Floats
    scale: Floats

    @staticmethod
    def of(values: Floats, weights: Floats, margin: float = 0.0) -> "Scaling":
        """For `values` of shape (rows, features).

        The bounds lie beyond the central 98% of the values by `margin` times their range.
        """
        ordered = np.sort(values[:: 1 + len(values) // _QUANTILE_ROWS], axis=0)
        outside = int(_TAIL * len(ordered))
        ends = ordered[[outside, -1 - outside]]
        if (is_rare := ends[0] == ends[1]).any():
            ends[:, is_rare] = values[:, is_rare].min(axis=0), values[:, is_rare].max(axis=0)
        low, high = ends.clip(-_LARGEST, _LARGEST)
        central, shares = high - low, weights / weights.sum()
        lower, upper = low - margin * central, high + margin * central
        clipped = values.clip(lower, upper)
        centre = shares @ clipped
        clipped -= centre
        scale = np.maximum(np.sqrt(shares @ np.square(clipped)), _LEAST_SCALE * central)
        # Rounding error is all that varies in, say, (a + b) - b - a.
        varies = central > np.maximum(1e-11 * np.maximum(-low, high), 1 / _LARGEST)
        return Scaling(lower, upper, centre, np.where(varies, scale, np.inf))

    def applied(self, values: Floats) -> Floats:
        return (values.clip(self.lower, self.upper) - self.centre) / self.scale
