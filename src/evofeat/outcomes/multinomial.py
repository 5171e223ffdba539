"""Three or more classes."""

from dataclasses import dataclass

import numpy as np

from evofeat.arrays import Floats
from evofeat.outcomes.family import Family, Likelihood, gram, row_blocks


@dataclass(frozen=True)
class Multinomial(Family):
    """log L = sum of w * y_k * ln softmax(s)_k, with a score for every class.

    `shares` holds y, shape (classes, rows). Adding a number to all of a row's scores changes
    nothing, so only a prior pins the coefficients down.
    """

    name = "multinomial"
    shares: Floats
    weights: Floats

    @property
    def n_scores(self) -> int:  # type: ignore[override]
        return len(self.shares)

    def start(self) -> Floats:
        logs = np.log(np.maximum(self.shares @ self.weights, 1e-300))
        return logs - logs.mean()

    def at(self, scores: Floats) -> Likelihood:
        shifted = scores - scores.max(axis=0)
        proba = np.exp(np.maximum(shifted, -100.0))
        totals = proba.sum(axis=0)
        proba /= totals
        log = self.weights @ (np.einsum("kn,kn->n", self.shares, shifted) - np.log(totals))
        gradient = self.weights * (self.shares - proba)
        return Likelihood(float(log), gradient, self.weights * proba * (1 - proba), proba)

    def information(self, design: Floats, likelihood: Likelihood) -> Floats:
        proba, n_classes, width = likelihood.detail, self.n_scores, len(design)
        total = np.zeros((n_classes * width, n_classes * width))
        for rows in row_blocks(design.shape[1]):
            scaled = (proba[:, rows] * np.sqrt(self.weights[rows]))[:, None] * design[:, rows]
            flat = scaled.reshape(len(total), -1)
            total -= flat @ flat.T
        by_class = total.reshape(n_classes, width, n_classes, width)
        for label in range(n_classes):
            by_class[label, :, label] = gram(design, likelihood.curvature[label])
        return total

    def hessian_times(self, likelihood: Likelihood, change: Floats) -> Floats:
        proba = likelihood.detail
        return self.weights * proba * (change - np.einsum("kn,kn->n", proba, change))
