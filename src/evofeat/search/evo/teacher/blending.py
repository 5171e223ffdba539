"""Weighing the teacher's members by how well they predict rows that they did not see."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from evofeat.arrays import Floats
from evofeat.outcomes.multinomial import Multinomial
from evofeat.search.evo.teacher import tuning
from evofeat.search.evo.teacher.members import TeacherMember


def calibrated(member: TeacherMember, labels: Multinomial) -> TeacherMember:
    """With its scores scaled to be log probabilities."""
    return _stacked([member], labels, tuning.PULL_TO_NO_CALIBRATION)


def blended(members: Sequence[TeacherMember], labels: Multinomial) -> TeacherMember:
    """A weighted sum of the scores of calibrated members."""
    return _stacked(members, labels, tuning.PULL_TO_EQUAL_VOTES)


def _stacked(members: Sequence[TeacherMember], labels: Multinomial, pull: float) -> TeacherMember:
    held_out = np.array([member.held_out.ravel() for member in members])
    equal = np.full(len(members), 1 / len(members))

    def summed(votes: Floats) -> Floats:
        return (votes @ held_out).reshape(labels.shares.shape)

    def loss(votes: Floats) -> tuple[float, Floats]:
        fit, apart = labels.at(summed(votes)), votes - equal
        return pull * apart @ apart / 2 - fit.log, pull * apart - held_out @ fit.gradient.ravel()

    bounds = [(0, None)] * len(members)
    votes = minimize(loss, equal, jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-4).x

    def scores(data: Floats) -> Floats:
        return np.tensordot(votes, [member.scores(data) for member in members], 1)

    return TeacherMember(summed(votes), scores)
