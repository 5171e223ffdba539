"""Two classes."""

from dataclasses import dataclass

import numpy as np

from evofeat.arrays import Floats
from evofeat.outcomes.family import Family, Likelihood


@dataclass(frozen=True)
class Binomial(Family):
    """log L = sum of w * (y * s - ln(1 + exp(s))), where s is the log odds of the second class.

    `shares` holds y: 0 or 1, or a probability.
    """

    name = "binomial"
    shares: Floats
    weights: Floats

    def start(self) -> Floats:
        events, others = self.weights @ self.shares, self.weights @ (1 - self.shares)
        return np.log([np.maximum(events, 1e-300) / np.maximum(others, 1e-300)])

    def at(self, scores: Floats) -> Likelihood:
        score = scores[0]
        odds = np.exp(-np.minimum(abs(score), 300.0))
        likelier = 1 / (1 + odds)
        log = self.weights @ (self.shares * score - np.maximum(score, 0) + np.log(likelier))
        proba = 0.5 + np.copysign(likelier - 0.5, score)
        gradient = self.weights * (self.shares - proba)
        curvature = self.weights * odds * likelier * likelier
        return Likelihood(float(log), gradient[None], curvature[None])
