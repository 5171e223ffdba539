"""A measured value with noise of one size: least squares."""

from dataclasses import dataclass

import numpy as np

from evofeat.arrays import Floats
from evofeat.outcomes.dispersed import Dispersed

_WIDEST = 1e100


@dataclass(frozen=True)
class Gaussian(Dispersed):
    """Deviance (y - s)^2. `values` are standardised, so that one prior suits every unit."""

    name = "squared_error"
    has_fixed_curvature = True
    origin: float = 0.0
    unit: float = 1.0
    is_mostly_tied: bool = False

    @staticmethod
    def of(values: Floats, weights: Floats) -> "Gaussian":
        low, origin, high = np.quantile(values, [0.05, 0.5, 0.95], method="nearest")
        # The middle 90% of a normal distribution spans 3.3 standard deviations.
        unit = high / 3.3 - low / 3.3 or values.max() / 3.3 - values.min() / 3.3 or 1.0
        with np.errstate(over="ignore"):
            standard = np.clip((values - origin) / unit, -_WIDEST, _WIDEST)
        is_tied = bool(np.mean(values == origin) > 0.5)
        return Gaussian(standard, weights, 1.0, 1.0, float(origin), float(unit), is_tied)

    def start(self) -> Floats:
        return np.array([np.average(self.values, weights=self.weights * self.trust)])

    def by_row(self, score: Floats) -> tuple[Floats, Floats, float]:
        residuals = self.values - score
        return residuals * residuals, residuals, 1.0

    def log_density(self, scores: Floats) -> Floats:
        """Of each outcome in the user's unit."""
        deviance = np.minimum(self.by_row(scores[0])[0] / self.dispersion, 50.0)
        return -(deviance + np.log(2 * np.pi * self.dispersion)) / 2 - np.log(self.unit)

    def _trust(self, deviance: Floats, score: Floats) -> Floats | float:
        # Where most outcomes are one value, as with costs of 0, the others are the signal.
        return 1.0 if self.is_mostly_tied else super()._trust(deviance, score)
