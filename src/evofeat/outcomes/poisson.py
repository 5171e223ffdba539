"""Counts, over an exposure."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import xlogy

from evofeat.arrays import Floats
from evofeat.outcomes.dispersed import Dispersed


@dataclass(frozen=True)
class Poisson(Dispersed):
    """Deviance 2 * (y * ln(y / m) - y + m), with the mean m = exp(s + offset).

    A `dispersion` above 1 allows for counts that vary more than a Poisson's.
    """

    name = "poisson"
    least_dispersion = 1.0
    offset: Floats | float = 0.0

    @cached_property
    def _saturated(self) -> Floats:
        return xlogy(self.values, self.values) - self.values

    def start(self) -> Floats:
        weights = self.weights * self.trust
        exposure = float((weights * np.exp(self.offset)).sum())
        return np.log([np.maximum(weights @ self.values, 1e-100) / exposure])

    def by_row(self, score: Floats) -> tuple[Floats, Floats, Floats]:
        logs = np.clip(score + self.offset, -300.0, 300.0)
        means = np.exp(logs)
        deviance = 2 * np.maximum(self._saturated - self.values * logs + means, 0)
        return deviance, self.values - means, means
