"""Gaussian kernel ridge regression on the class indicators, as an adviser."""

from typing import NamedTuple

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.fitness.problem import Problem
from evofeat.learners.logistic import Targets, factorise, inverse
from evofeat.search.evo.advisers import Adviser, Placer
from evofeat.search.run import Run

_LANDMARKS = 400
_JITTER = 1e-6
# Factors on the width and the ridge. A wider kernel needs a weaker ridge.
_DIRECTIONS = ((1.0, 0.1), (1.0, 10.0), (2.0, 1 / 3), (0.5, 3.0))
_MOST_STEPS_ONE_WAY = 2


class _Attempt(NamedTuple):
    loss: float
    width: float
    ridge: float
    held_out: Floats
    coefficients: Floats


def kernel_adviser(
    problem: Problem, placed: Placer, folds: Ints, rng: np.random.Generator, run: Run
) -> Adviser:
    """The width and the ridge follow the held-out error downhill. Landmark rows bound the cost."""
    regression = _Regression(problem, placed(problem.data), folds, rng)
    best = regression.attempt(width=1.0, ridge=0.1)
    for wider, stronger in _DIRECTIONS:
        for _ in range(_MOST_STEPS_ONE_WAY):
            run.check()
            attempt = regression.attempt(best.width * wider, best.ridge * stronger)
            if attempt.loss >= best.loss:
                break
            best = attempt
    return Adviser(best.held_out, lambda data: regression.predict(placed(data), best))


def squared_distances(points: Floats, others: Floats) -> Floats:
    norms = np.square(points).sum(axis=1)[:, None] + np.square(others).sum(axis=1)
    return np.maximum(norms - 2 * points @ others.T, 0)


class _Regression:
    def __init__(
        self, problem: Problem, points: Floats, folds: Ints, rng: np.random.Generator
    ) -> None:
        self._landmark_rows = np.sort(rng.permutation(len(points))[:_LANDMARKS])
        self._landmarks = points[self._landmark_rows]
        self._distances = squared_distances(points, self._landmarks)
        self._typical = max(float(self._distances.mean()), 1e-12)
        self._weights = problem.weights / problem.weights.mean()
        self._indicators = Targets.of_labels(problem.labels, problem.n_classes, self._weights).proba
        self._shares = self._indicators @ self._weights / len(points)
        self._group_folds = None if problem.groups is None else folds

    def attempt(self, width: float, ridge: float) -> _Attempt:
        similarity = self._similarity(self._distances, width)
        among_landmarks = similarity[self._landmark_rows] + _JITTER * np.eye(len(self._landmarks))
        roots = np.sqrt(self._weights)[:, None]
        similarity *= roots
        projection = similarity @ inverse(
            factorise(similarity.T @ similarity + ridge * among_landmarks)
        )
        centred = (self._indicators.T - self._shares) * roots
        coefficients = projection.T @ centred
        errors = self._held_out(centred - similarity @ coefficients, projection, similarity)
        held_out = self._indicators - (errors / roots).T
        loss = np.square(held_out.clip(0, 1) - self._indicators).sum(axis=0) @ self._weights
        return _Attempt(float(loss), width, ridge, held_out, coefficients)

    def predict(self, points: Floats, attempt: _Attempt) -> Floats:
        similarity = self._similarity(squared_distances(points, self._landmarks), attempt.width)
        return (similarity @ attempt.coefficients + self._shares).T

    def _similarity(self, distances: Floats, width: float) -> Floats:
        return np.exp(np.maximum(distances / (-self._typical * width**2), -100))

    def _held_out(self, errors: Floats, projection: Floats, similarity: Floats) -> Floats:
        """The errors if each row, or each fold of groups, were left out: exact, by leverage."""
        if self._group_folds is None:
            leverage = np.einsum("ij,ij->i", projection, similarity)
            return errors / np.maximum(1 - leverage, _JITTER)[:, None]
        for fold in np.unique(self._group_folds):
            rows = np.flatnonzero(self._group_folds == fold)
            leverages = projection[rows] @ similarity[rows].T
            errors[rows] = np.linalg.solve(
                (1 + _JITTER) * np.eye(len(rows)) - leverages, errors[rows]
            )
        return errors
