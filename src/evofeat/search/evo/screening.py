"""Estimating what each proposal would add to the evidence, without fitting it.

This is the score test of a new coefficient, class by class, with the class's current terms
projected out. The same products also give the effect of putting it in place of any one term.
"""

from typing import Any, NamedTuple

import numpy as np

from evofeat.arrays import Floats
from evofeat.fitting.logistic import Posterior, class_blocks, factorise, inverse


class Estimates(NamedTuple):
    """added: (proposals, scored classes). swapped: (proposals, 1 + terms)."""

    added: Floats
    swapped: Floats


class Screen:
    """Works in single precision: it only ranks, and every move is confirmed by a fit."""

    def __init__(self, posterior: Posterior) -> None:
        active, (softmax, trust, _) = posterior.active, posterior.likelihood
        classes, terms = np.nonzero(active)
        self.scored_classes = scored = np.flatnonzero(active[:, 0])
        self._class_of = np.searchsorted(scored, classes)
        self._precision = float(posterior.prior.precision)
        # Every gain is a ratio to the ridge, so the units of weight can be chosen not to overflow.
        self._unit = max(1.0, float(trust.mean()))
        curvature = trust * softmax * (1 - softmax) / self._unit
        covariance = np.zeros_like(posterior.hessian)
        for block in class_blocks(active):
            covariance[block, block] = inverse(factorise(posterior.hessian[block, block]))
        weighted = posterior.design[terms] * curvature[classes]
        slopes = posterior.residuals[scored] / self._unit
        self._probes = np.vstack([slopes, weighted], dtype=np.float32).T
        self._curvature = curvature[scored].T.astype(np.float32)
        self._covariance = covariance
        self._variances = covariance.diagonal()
        self._coefficients = posterior.coefficients[active]
        self._by_class = np.eye(len(scored))[self._class_of]
        self._by_term = np.eye(active.shape[1])[terms]
        wald = self._coefficients**2 / self._variances
        self._removal = -(wald + np.log(self._precision * self._variances)) / 2

    def products(self, values: Floats) -> Any:
        """All that `estimate` needs of standardised proposals of shape (proposals, rows)."""
        single = values.astype(np.float32)
        products = single @ self._probes
        single *= single
        return np.hstack([single @ self._curvature, products])

    def estimate(self, products: Any) -> Estimates:
        n_scored = len(self.scored_classes)
        products = products.astype(np.float64) * self._unit
        squares, slopes, overlaps = np.split(products, [n_scored, 2 * n_scored], axis=1)
        regressions = overlaps @ self._covariance
        explained = (regressions * overlaps) @ self._by_class
        information = np.maximum(squares - explained, 1e-5 * squares)
        freed = regressions / self._variances
        swapped = self._removal + self._gain(
            slopes[:, self._class_of] + freed * self._coefficients,
            information[:, self._class_of] + freed * regressions,
        )
        return Estimates(self._gain(slopes, information), swapped @ self._by_term)

    def _gain(self, slopes: Floats, information: Floats) -> Floats:
        posterior_precision = information + self._precision
        return (slopes**2 / posterior_precision - np.log(posterior_precision / self._precision)) / 2
