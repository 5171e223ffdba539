"""Harrell's C: how often, of two rows, the one with the higher risk has its event first."""

import numpy as np

from evofeat.arrays import Bools, Floats, Ints


class Concordance:
    """A pair counts if one row has its event while the other is still followed.

    A row that is censored at the very time of an event outlived it. Equal risks count a half, and
    a pair weighs the product of its rows' weights. Each call takes n log n steps.
    """

    def __init__(self, times: Floats, events: Bools, risks: Floats) -> None:
        # Latest first, and the censored before the events of their time: those who outlived an
        # event are then all the rows before the first event of that time.
        self._order = np.lexsort((events, -times))
        times, events = times[self._order], events[self._order]
        self._ranks = np.unique(risks, return_inverse=True)[1][self._order]
        self._events = np.flatnonzero(events)
        self._ends = self._events[np.searchsorted(-times[self._events], -times[self._events])]

    def __call__(self, weights: Floats) -> float:
        """NaN if no pair counts."""
        weights = weights[self._order]
        own = weights[self._events]
        pairs = own @ _running(weights)[self._ends]
        if not pairs > 0:
            return np.nan
        below, equal = _below_and_equal(self._ranks, weights, self._ends, self._ranks[self._events])
        return float(np.clip(own @ (below + equal / 2) / pairs, 0, 1))


def _below_and_equal(
    ranks: Ints, weights: Floats, ends: Ints, bounds: Ints
) -> tuple[Floats, Floats]:
    """For each end and bound: the weight of the rows before that end with a lower or equal rank.

    This walks a wavelet matrix. The rows are partitioned by one bit of their rank after another,
    and each query follows the stretch of rows that agree with its bound so far.
    """
    starts, below = np.zeros_like(ends), np.zeros(len(ends))
    for bit in reversed(range(int(ranks.max()).bit_length())):
        is_zero, is_above = (ranks >> bit) & 1 == 0, (bounds >> bit) & 1 == 1
        zeros, zero_weights = _running(is_zero), _running(weights * is_zero)
        below += is_above * (zero_weights[ends] - zero_weights[starts])
        starts, ends = (
            np.where(is_above, zeros[-1] + at - zeros[at], zeros[at]) for at in (starts, ends)
        )
        order = np.concatenate([np.flatnonzero(is_zero), np.flatnonzero(~is_zero)])
        ranks, weights = ranks[order], weights[order]
    total = _running(weights)
    return below, total[ends] - total[starts]


def _running(values: np.ndarray) -> np.ndarray:
    """The sum of the first 0, 1, 2 ... values."""
    return np.concatenate([[0], np.cumsum(values)])
