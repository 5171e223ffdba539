"""Whether an effect on the hazard stays the same over time.

This is the score test of Grambsch and Therneau, "Proportional hazards tests and diagnostics based
on weighted residuals", for one effect at a time and with Breslow's ties. Time is measured by the
share of the events that have happened.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from evofeat.arrays import Bools, Floats
from evofeat.outcomes.survival_curves import RiskSets, share

_LEVEL = 0.01
_LEAST_CHANGE = 0.8


class Trend(NamedTuple):
    """How much an effect's strength, 1 on average, changes from the first event to the last."""

    change: float
    p_value: float

    def is_plain(self, n_effects: int) -> bool:
        """Beyond chance and large too, since with many rows no effect is exactly proportional."""
        return self.p_value * n_effects < _LEVEL and abs(self.change) >= _LEAST_CHANGE


def trends(
    times: Floats, events: Bools, weights: Floats, scores: Floats, effects: Iterable[Floats]
) -> list[Trend]:
    """Each of the `effects` is what one feature adds to the rows' `scores`."""
    sets, risks = RiskSets(times), weights * np.exp(np.clip(scores, -100, 100))
    n_events, at_risk = sets.ending(weights * events), sets.followed(risks)
    clock = (n_events.cumsum() - n_events / 2) / n_events.sum()
    found = []
    for effect in effects:
        means = share(sets.followed(risks * effect), at_risk)
        variances = n_events * (share(sets.followed(risks * effect**2), at_risk) - means**2).clip(0)
        residuals = sets.ending(weights * events * effect) - n_events * means
        centred = clock - clock @ variances / (variances.sum() or 1)
        slope, information = float(centred @ residuals), float(centred**2 @ variances)
        if information > 1e-9:
            found.append(Trend(slope / information, 2 * ndtr(-abs(slope) / information**0.5)))
        else:
            found.append(Trend(0.0, 1.0))
    return found
