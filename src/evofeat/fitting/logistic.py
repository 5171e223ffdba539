"""Fitting a sparse ridge logistic model that allows for wrong labels, by Newton's method.

Arrays hold a row for each term or class and a column for each training row.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from evofeat.arrays import Bools, Floats, Ints

_INTERCEPT_PRECISION = 1e-3
_MOST_STEPS = 30
_MOST_HALVINGS = 12
_LOWEST_SCORE = -200.0
_BLOCK_ROWS = 4096
_GAIN_WORTH_NEW_CURVATURE = 1.0


@dataclass(frozen=True)
class Targets:
    """Each row's probability of each class, shape (classes, rows), and its weight."""

    proba: Floats
    weights: Floats

    @staticmethod
    def of_labels(labels: Ints, n_classes: int, weights: Floats) -> "Targets":
        return Targets((labels == np.arange(n_classes)[:, None]) * 1.0, weights)

    @property
    def n_classes(self) -> int:
        return len(self.proba)

    @cached_property
    def weighted(self) -> Floats:
        return self.proba * self.weights

    def all_active(self, n_terms: int) -> Bools:
        """Every coefficient that can be free. With two classes, the first one's score is 0."""
        active = np.ones((self.n_classes, 1 + n_terms), dtype=np.bool_)
        active[0] = self.n_classes > 2
        return active


class Prior(NamedTuple):
    """`precision` is the ridge strength. `floor`, a class's least probability, needs labels."""

    precision: float
    floor: float = 0.0


class Likelihood(NamedTuple):
    """`trust` is each row's weight times the chance that its label follows the softmax."""

    softmax: Floats
    trust: Floats
    log: float


@dataclass(frozen=True)
class Posterior:
    """The most probable coefficients, and the Gaussian that approximates their uncertainty.

    design: (1 + terms, rows), starting with a row of ones.
    active, coefficients: (classes, 1 + terms).
    hessian, cholesky: over the active coefficients, class by class.
    """

    design: Floats
    targets: Targets
    prior: Prior
    active: Bools
    coefficients: Floats
    likelihood: Likelihood
    hessian: Floats
    cholesky: Floats

    @cached_property
    def log_evidence(self) -> float:
        """The Laplace approximation of the targets' log probability."""
        precisions = _precisions(self.active, self.prior)
        penalty = precisions @ self.coefficients[self.active] ** 2 / 2
        occam = np.log(self.cholesky.diagonal() / np.sqrt(precisions)).sum()
        return float(self.likelihood.log - penalty - occam)

    @cached_property
    def covariance(self) -> Floats:
        return inverse(self.cholesky)

    @cached_property
    def residuals(self) -> Floats:
        return _residuals(self.likelihood, self.targets)


def fit_logistic(
    design: Floats,
    targets: Targets,
    active: Bools,
    start: Floats,
    prior: Prior,
    tolerance: float = 0.03,
) -> Posterior:
    """Step from `start` until a step promises less than `tolerance` in log probability."""
    precisions = _precisions(active, prior)
    coefficients = start * active
    current = likelihood(coefficients @ design, targets, prior.floor)
    promise = np.inf
    for _ in range(_MOST_STEPS):
        if promise > _GAIN_WORTH_NEW_CURVATURE:
            hessian = _hessian(design, active, current) + np.diag(precisions)
            cholesky = factorise(hessian)
        free = coefficients[active]
        gradient = (_residuals(current, targets) @ design.T)[active] - precisions * free
        step = lapack.dpotrs(cholesky, gradient, lower=True)[0]
        promise = step @ gradient / 2
        if promise < tolerance:
            break
        to_beat = current.log - precisions @ free**2 / 2
        for _ in range(_MOST_HALVINGS):
            moved = coefficients.copy()
            moved[active] += step
            outcome = likelihood(moved @ design, targets, prior.floor)
            if outcome.log - precisions @ moved[active] ** 2 / 2 >= to_beat:
                break
            step /= 2
        else:
            break
        coefficients, current = moved, outcome
    return Posterior(design, targets, prior, active, coefficients, current, hessian, cholesky)


def likelihood(scores: Floats, targets: Targets, floor: float = 0.0) -> Likelihood:
    shifted = np.maximum(scores - scores.max(axis=0), _LOWEST_SCORE)
    softmax = np.exp(shifted)
    totals = softmax.sum(axis=0)
    softmax /= totals
    if not floor:
        log = np.vdot(targets.weighted, shifted) - targets.weights @ np.log(totals)
        return Likelihood(softmax, targets.weights, float(log))
    followed = (softmax * targets.proba).sum(axis=0) * (1 - targets.n_classes * floor)
    proba = followed + floor
    trust = targets.weights * followed / proba
    return Likelihood(softmax, trust, float(targets.weights @ np.log(proba)))


def factorise(matrix: Floats) -> Floats:
    """The lower Cholesky factor. The diagonal is raised where rounding left it too small."""
    lift = 1e-9
    cholesky, failed = lapack.dpotrf(matrix, lower=True)
    while failed and lift < 1e9:
        lifted = matrix + np.diag(matrix.diagonal() * lift)
        cholesky, failed = lapack.dpotrf(lifted, lower=True)
        lift *= 100
    return cholesky


def inverse(cholesky: Floats) -> Floats:
    root = lapack.dtrtri(cholesky, lower=True)[0]
    return root.T @ root


def class_blocks(active: Bools) -> list[slice]:
    """Where the coefficients of each class that has any lie among the active ones."""
    ends = np.cumsum(active.sum(axis=1)).tolist()
    return [slice(start, end) for start, end in zip([0, *ends], ends, strict=False) if end > start]


def _precisions(active: Bools, prior: Prior) -> Floats:
    return np.where(np.nonzero(active)[1] == 0, _INTERCEPT_PRECISION, prior.precision)


def _residuals(current: Likelihood, targets: Targets) -> Floats:
    return (targets.proba - current.softmax) * current.trust


def _hessian(design: Floats, active: Bools, current: Likelihood) -> Floats:
    """The likelihood's curvature, with the trust in each row held still."""
    classes, terms = np.nonzero(active)
    hessian = np.zeros((len(terms), len(terms)))
    blocks = class_blocks(active)
    for start in range(0, design.shape[1], _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        softmax, trust = current.softmax[:, rows], current.trust[rows]
        values = design[terms, rows]
        part = _between_classes(values, softmax * np.sqrt(trust), classes, blocks)
        spread = np.sqrt(trust * softmax * (1 - softmax))
        for block in blocks:
            own = values[block]
            own *= spread[classes[block.start]]
            part[block, block] = own @ own.T
        hessian += part
    return hessian


def _between_classes(values: Floats, scales: Floats, classes: Ints, blocks: list[slice]) -> Floats:
    if len(blocks) == 1:
        return np.empty((len(values), len(values)))
    scaled = np.empty_like(values)
    for block in blocks:
        np.multiply(values[block], scales[classes[block.start]], out=scaled[block])
    return -(scaled @ scaled.T)
