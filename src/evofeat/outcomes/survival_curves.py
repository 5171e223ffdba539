"""Survival over time, from right-censored rows."""

import math
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Bools, Floats

_ROUND_STEPS = (1, 2, 3, 5)


class RiskSets:
    """The rows that are still followed at each distinct time, `times`."""

    def __init__(self, times: Floats) -> None:
        self.times, self.period = np.unique(times, return_inverse=True)

    def ending(self, values: np.ndarray) -> Floats:
        """At each time, the sum of the values of the rows that end then."""
        return np.bincount(self.period, values, len(self.times)).astype(np.float64)

    def followed(self, values: Floats) -> Floats:
        """At each time, the sum of the values of the rows that end then or later."""
        return self.ending(values)[::-1].cumsum()[::-1]

    def hazards(self, events: Floats, risks: Floats) -> Floats:
        """At each time, the weight of its events over the risk of the rows that are followed."""
        return share(self.ending(events), self.followed(risks))


class StepCurve(NamedTuple):
    """A share that is 1 before the first of `times`, and steps to `values` at each."""

    times: Floats
    values: Floats

    def at(self, times: np.ndarray | float) -> Floats:
        return np.append(1.0, self.values)[np.searchsorted(self.times, times, side="right")]


def kaplan_meier(times: Floats, events: Bools, weights: Floats) -> StepCurve:
    sets = RiskSets(times)
    return StepCurve(sets.times, np.cumprod(1 - sets.hazards(weights * events, weights)).clip(0))


def breslow(times: Floats, events: Bools, weights: Floats, scores: Floats) -> tuple[Floats, Floats]:
    """The distinct times, and the cumulative hazard up to each of a row whose score is 0."""
    sets = RiskSets(times)
    risks = weights * np.exp(np.clip(scores, -100, 100))
    return sets.times, sets.hazards(weights * events, risks).cumsum()


def round_horizons(times: Floats) -> tuple[float, ...]:
    """Three round times, to the last of which about a tenth of the rows or more were followed."""
    longest = float(np.quantile(times, 0.9) or times.max())
    if not longest:
        return (0.0,)
    power = math.floor(math.log10(longest / 3))
    steps = (float(f"{digit}e{power}") for digit in _ROUND_STEPS)
    step = max((s for s in steps if 3 * s <= longest), default=longest / 3)
    multiples = (1, 2, max(3, math.floor(longest / step)))
    return tuple(min(float(f"{step * multiple:.3g}"), longest) for multiple in multiples)


def share(parts: Floats, wholes: Floats) -> Floats:
    """0 where the whole is."""
    return np.divide(parts, wholes, out=np.zeros(len(parts)), where=wholes > 0)
