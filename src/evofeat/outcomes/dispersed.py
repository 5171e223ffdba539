"""What the families for a measured amount share: a dispersion, and a guard against wild rows."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from evofeat.arrays import Floats
from evofeat.outcomes.family import Family, Likelihood

WILD = 5.0
"""A row whose deviance residual is this many standard deviations counts as if it were no more."""

_START_QUANTILE, _ITS_NORMAL_VALUE = 0.9, 1.645
_ROUNDS = 4


@dataclass(frozen=True)
class Dispersed(Family):
    """A quasi-likelihood: log L = -sum of w * trust * deviance / (2 * dispersion).

    `trust` is below 1 for a wild row, so that it can neither bend a model nor pay for an effect.
    """

    least_dispersion: ClassVar[float] = 1e-9
    values: Floats
    weights: Floats
    dispersion: float = 1.0
    trust: Floats | float = 1.0

    def by_row(self, score: Floats) -> tuple[Floats, Floats, Floats | float]:
        """Each row's deviance, and its gradient and expected curvature at a dispersion of 1."""
        raise NotImplementedError

    def at(self, scores: Floats) -> Likelihood:
        deviance, gradient, curvature = self.by_row(scores[0])
        weights = self.weights * (self.trust / self.dispersion)
        log = -float(weights @ deviance) / 2
        return Likelihood(log, (weights * gradient)[None], (weights * curvature)[None])

    def refitted(self, scores: Floats, n_parameters: float) -> Self:
        deviance, gradient, curvature = self.by_row(scores[0])
        trust = self._trust(deviance)
        total = float(self.weights.sum())
        # Under a log link a wild row's Pearson residual outgrows its deviance.
        squares = np.where(trust < 1, trust * deviance, gradient * gradient / curvature)
        pearson = float(self.weights @ squares)
        dispersion = pearson / max(total - n_parameters, total / 4)
        return replace(self, dispersion=max(dispersion, self.least_dispersion), trust=trust)

    def _trust(self, deviance: Floats) -> Floats | float:
        variance = float(np.quantile(deviance, _START_QUANTILE)) / _ITS_NORMAL_VALUE**2
        shares = self.weights / self.weights.sum()
        for _ in range(_ROUNDS):
            bound = WILD**2 * max(variance, self.least_dispersion)
            trust = bound / np.maximum(deviance, bound)
            variance = float(shares @ (deviance * trust * trust))
        return trust
