"""Weighing advisers by how well they predict rows that they did not see."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from evofeat.arrays import Floats
from evofeat.fitting.logistic import Targets, likelihood
from evofeat.search.evo.teacher.advisers import Adviser

_PULL_TO_EQUAL_VOTES = 15.0
_PULL_TO_NO_CALIBRATION = 0.01


class Blend(NamedTuple):
    """A sum of advisers' scores, and the held-out log likelihood of the labels under it."""

    adviser: Adviser
    log_likelihood: float


def calibrated(adviser: Adviser, targets: Targets) -> Blend:
    """The adviser with its scores scaled to be log probabilities."""
    return _stacked([adviser], targets, _PULL_TO_NO_CALIBRATION)


def blended(members: Sequence[Blend], targets: Targets) -> Blend:
    return _stacked([member.adviser for member in members], targets, _PULL_TO_EQUAL_VOTES)


def _stacked(advisers: Sequence[Adviser], targets: Targets, pull: float) -> Blend:
    held_out = np.array([adviser.held_out.ravel() for adviser in advisers])
    equal = np.full(len(advisers), 1 / len(advisers))

    def summed(votes: Floats) -> Floats:
        return (votes @ held_out).reshape(targets.proba.shape)

    def loss(votes: Floats) -> tuple[float, Floats]:
        fit = likelihood(summed(votes), targets)
        slopes = held_out @ ((targets.proba - fit.softmax) * fit.trust).ravel()
        apart = votes - equal
        return pull * apart @ apart / 2 - fit.log, pull * apart - slopes

    bounds = [(0, None)] * len(advisers)
    votes = minimize(loss, equal, jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-4).x

    def scores(data: Floats) -> Floats:
        return np.tensordot(votes, [adviser.scores(data) for adviser in advisers], 1)

    return Blend(Adviser(summed(votes), scores), likelihood(summed(votes), targets).log)
