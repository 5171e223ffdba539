"""What the families for a measured amount share: a dispersion, and a guard against wild rows."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from evofeat.arrays import Floats
from evofeat.outcomes.family import Family, Likelihood

WILD = 5.0
"""A row whose deviance residual is this many standard deviations counts as if it were no more."""

_START_SHARE, _ITS_NORMAL_VALUE = 0.1, 1.645
_ROUNDS = 4
_FEW_ROWS, _FEW_SHARE = 5, 0.02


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
        trust = self._trust(deviance, scores[0])
        total = float(self.weights.sum())
        # Under a log link a wild row's Pearson residual outgrows its deviance.
        squares = np.where(trust < 1, trust * deviance, gradient * gradient / curvature)
        pearson = float(self.weights @ squares)
        dispersion = pearson / max(total - n_parameters, total / 4)
        return replace(self, dispersion=max(dispersion, self.least_dispersion), trust=trust)

    def _trust(self, deviance: Floats, score: Floats) -> Floats | float:
        variance, shares = _variance(deviance), self.weights / self.weights.sum()
        least = max(self._tail(deviance, score), WILD**2 * self.least_dispersion)
        for _ in range(_ROUNDS):
            bound = max(WILD**2 * variance, least)
            trust = bound / np.maximum(deviance, bound)
            variance = float(shares @ (deviance * trust * trust))
        return trust

    def _tail(self, deviance: Floats, score: Floats) -> float:
        """The deviance at twice the residual that more than a few rows reach.

        Such a tail is real and belongs in the mean, unless it is wild even without any effect.
        """
        few = min(max(_FEW_ROWS, int(_FEW_SHARE * len(deviance))), len(deviance) // 2)
        blank = self.by_row(np.full(len(score), _ranked(score, len(score) // 2)))[0]
        return min(4 * _ranked(deviance, few), WILD**2 * _variance(blank))


def _variance(deviance: Floats) -> float:
    return _ranked(deviance, int(_START_SHARE * len(deviance))) / _ITS_NORMAL_VALUE**2


def _ranked(values: Floats, n_above: int) -> float:
    return float(np.partition(values, -1 - n_above)[-1 - n_above])
