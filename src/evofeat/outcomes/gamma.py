"""A positive amount whose noise grows in proportion to it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from evofeat.arrays import Floats
from evofeat.outcomes.dispersed import Dispersed


@dataclass(frozen=True)
class Gamma(Dispersed):
    """Deviance 2 * (y / m - 1 - ln(y / m)), with the mean m = exp(s). `values` holds ln y."""

    name = "gamma"
    has_fixed_curvature = True
    origin: float = 0.0

    @staticmethod
    def of(values: Floats, weights: Floats) -> "Gamma":
        logs = np.log(values)
        origin = float(np.median(logs))
        return Gamma(logs - origin, weights, origin=origin)

    def start(self) -> Floats:
        ratios = np.exp(np.clip(self.values, -200, 200))
        return np.log([np.average(ratios, weights=self.weights * self.trust)])

    def by_row(self, score: Floats) -> tuple[Floats, Floats, float]:
        logs = np.minimum(self.values - score, 200.0)
        excess = np.expm1(logs)
        return 2 * np.maximum(excess - logs, 0), excess, 1.0

    def log_density(self, scores: Floats) -> Floats:
        """Of each outcome in the user's unit."""
        shape = 1 / self.dispersion
        deviance = np.minimum(self.by_row(scores[0])[0] * shape, 50.0)
        constant = shape * np.log(shape) - shape - gammaln(shape)
        return constant - deviance / 2 - self.values - self.origin
