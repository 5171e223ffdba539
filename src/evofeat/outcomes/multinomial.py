"""Three or more classes."""

from dataclasses import dataclass

import numpy as np

from evofeat.arrays import Floats
from evofeat.outcomes.family import MOST_JOINT_SCORES, Family, Likelihood, row_blocks

_NEGLIGIBLE = 1e-12
_FAR = 0.1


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
        curvature = self.weights * proba * (1 - proba)
        if self.n_scores > MOST_JOINT_SCORES:
            # Most rows are far from most classes, and products can leave them out.
            curvature *= curvature > _FAR * curvature.mean(axis=1, keepdims=True)
        return Likelihood(float(log), gradient, curvature, proba)

    def information(self, design: Floats, likelihood: Likelihood) -> Floats:
        n_classes, width = self.n_scores, len(design)
        # Single precision is twice as fast, and the Hessian only steers the steps.
        roots = (likelihood.detail * np.sqrt(self.weights / self.weights.max())).astype(np.float32)
        roots[roots < _NEGLIGIBLE] = 0
        total = np.zeros((n_classes * width, n_classes * width))
        for rows in row_blocks(design.shape[1], len(total)):
            flat = (roots[:, None, rows] * design[:, rows].astype(np.float32)).reshape(
                len(total), -1
            )
            total -= flat @ flat.T
        # The blocks of each class add up to 0, which gives the diagonal ones.
        by_class, labels = total.reshape(n_classes, width, n_classes, width), np.arange(n_classes)
        by_class[labels, :, labels] = 0
        by_class[labels, :, labels] = -by_class.sum(axis=2)
        return total * self.weights.max()

    def hessian_times(self, likelihood: Likelihood, change: Floats) -> Floats:
        proba = likelihood.detail
        return self.weights * proba * (change - np.einsum("kn,kn->n", proba, change))
