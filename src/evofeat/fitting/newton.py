"""Penalised maximum likelihood by Newton's method, and Laplace's approximation of the evidence."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Bools, Floats
from evofeat.fitting.linalg import whitener, with_signs
from evofeat.outcomes.family import MOST_JOINT_SCORES, Family, Likelihood, gram

_MOST_STEPS = 60
_MOST_HALVINGS = 20
_MOST_CONJUGATE_STEPS = 25


class Prior(NamedTuple):
    """A normal prior round 0, alike for every score, of that `precision` and its log determinant.

    A coefficient keeps to its entry of `signs` where that is 1 or -1; that needs a single score.
    Those that are not `free`, shape (scores, columns), are 0.
    """

    precision: Floats
    log_determinant: float = 0.0
    signs: Floats | None = None
    free: Bools | None = None


@dataclass(frozen=True)
class Posterior:
    """The likeliest coefficients, shape (scores, columns), and the normal approximation there.

    `whiteners` holds one W for all the scores together, or one for each of many scores: the
    covariance is W.T @ W.
    """

    coefficients: Floats
    scores: Floats
    likelihood: Likelihood
    whiteners: Floats
    log_evidence: float

    @cached_property
    def covariances(self) -> Floats:
        return self.whiteners.transpose(0, 2, 1) @ self.whiteners

    def marginal(self, columns: slice) -> tuple[Floats, Floats]:
        """The means and covariances of some columns' coefficients, one for each whitener."""
        n_parts, (n_scores, width) = len(self.whiteners), self.coefficients.shape
        each = n_scores // n_parts
        own = self.coefficients[:, columns]
        means = own.reshape(n_parts, each * own.shape[1])
        covariances = self.covariances.reshape(n_parts, each, width, each, width)
        chosen = covariances[:, :, columns, :, columns]
        return means, chosen.reshape(n_parts, means.shape[1], means.shape[1])


def fit(
    design: Floats, family: Family, prior: Prior, start: Floats, tolerance: float = 0.1
) -> Posterior:
    """`design` has shape (columns, rows). It stops after a step worth under `tolerance` nats."""
    coefficients = start if prior.free is None else start * prior.free
    if prior.signs is not None:
        coefficients = np.where(prior.signs * coefficients < 0, 0.0, coefficients)
    point = _Point.at(coefficients, design, family, prior)
    whiteners = _whiteners(design, family, point.likelihood, prior)
    for _ in range(_MOST_STEPS):
        slope = point.likelihood.gradient @ design.T - point.coefficients @ prior.precision
        step = _step(point, slope, whiteners, design, family, prior)
        before = point
        for halvings in range(_MOST_HALVINGS):
            trial = _Point.at(before.coefficients + step / 2**halvings, design, family, prior)
            if trial.objective >= before.objective:
                point = trial
                break
            if np.vdot(slope, step) / 2**halvings < tolerance:
                break
        if point.objective - before.objective < tolerance:
            break
        if not family.has_fixed_curvature:
            whiteners = _whiteners(design, family, point.likelihood, prior)
    diagonals = whiteners.diagonal(axis1=1, axis2=2)
    occam = np.log(diagonals[diagonals > 0]).sum() + family.n_scores * prior.log_determinant / 2
    evidence = point.objective + float(occam)
    return Posterior(point.coefficients, point.scores, point.likelihood, whiteners, evidence)


def separate_whiteners(design: Floats, likelihood: Likelihood, precision: Floats) -> Floats:
    """For each score, as if the others were known, and from the curvature alone."""
    whiteners = []
    for curvature in likelihood.curvature:
        rows = np.flatnonzero(curvature)
        is_sparse = len(rows) < len(curvature) / 2
        own = (design.take(rows, axis=1), curvature[rows]) if is_sparse else (design, curvature)
        whiteners.append(whitener(gram(*own) + precision))
    return np.array(whiteners)


class _Point(NamedTuple):
    coefficients: Floats
    scores: Floats
    likelihood: Likelihood
    objective: float

    @staticmethod
    def at(coefficients: Floats, design: Floats, family: Family, prior: Prior) -> "_Point":
        scores = coefficients @ design
        likelihood = family.at(scores)
        penalty = np.vdot(coefficients @ prior.precision, coefficients) / 2
        return _Point(coefficients, scores, likelihood, likelihood.log - float(penalty))


def _whiteners(design: Floats, family: Family, likelihood: Likelihood, prior: Prior) -> Floats:
    if family.n_scores > MOST_JOINT_SCORES:
        return separate_whiteners(design, likelihood, prior.precision)
    hessian, width = family.information(design, likelihood), len(design)
    for start in range(0, len(hessian), width):
        hessian[start : start + width, start : start + width] += prior.precision
    if prior.free is None:
        return whitener(hessian)[None]
    free = np.ix_(*[prior.free.ravel()] * 2)
    padded = np.zeros_like(hessian)
    padded[free] = whitener(hessian[free])
    return padded[None]


def _step(
    point: _Point, slope: Floats, whiteners: Floats, design: Floats, family: Family, prior: Prior
) -> Floats:
    def solved(vector: Floats) -> Floats:
        whitened = whiteners @ vector.reshape(len(whiteners), -1, 1)
        return (whiteners.transpose(0, 2, 1) @ whitened).reshape(vector.shape)

    if len(whiteners) == 1:
        step = solved(slope)
        if prior.signs is None:
            return step
        target = (point.coefficients + step)[0]
        return with_signs(target, whiteners[0].T @ whiteners[0], prior.signs) - point.coefficients
    # Conjugate gradients make up for the parts of the Hessian that were left out.
    step, rest = np.zeros_like(slope), slope
    direction = solved(rest)
    first = size = np.vdot(rest, direction)
    for _ in range(_MOST_CONJUGATE_STEPS):
        if size <= 0.003 * first:
            break
        change = family.hessian_times(point.likelihood, direction @ design) @ design.T
        change += direction @ prior.precision
        length = size / np.vdot(direction, change)
        step, rest = step + length * direction, rest - length * change
        preferred, before = solved(rest), size
        size = np.vdot(rest, preferred)
        direction = preferred + size / before * direction
    return step
