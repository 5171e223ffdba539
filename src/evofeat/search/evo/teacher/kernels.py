"""Two of the teacher's members: kernel ridge regressions on the class indicators."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from evofeat.arrays import Floats, Ints
from evofeat.fitting.linalg import inverse, whitener
from evofeat.search.evo.teacher import tuning
from evofeat.search.evo.teacher.inputs import Reader, indicators
from evofeat.search.evo.teacher.members import TeacherMember
from evofeat.search.problem import Problem
from evofeat.search.run import Run

_JITTER = 1e-6


class _Attempt(NamedTuple):
    loss: float
    width: float
    ridge: float
    held_out: Floats
    coefficients: Floats


def gaussian_member(
    problem: Problem, read: Reader, folds: Ints, rng: np.random.Generator, run: Run
) -> TeacherMember:
    """Smooth in every direction. The width and the ridge follow the held-out error downhill."""
    regression = _KernelRidge(problem, read, squared_distances, folds, rng)
    best = regression.attempt(*tuning.GAUSSIAN_START)
    for wider, stronger in tuning.GAUSSIAN_MOVES:
        for _ in range(tuning.MOST_STEPS_ONE_WAY):
            run.check()
            attempt = regression.attempt(best.width * wider, best.ridge * stronger)
            if attempt.loss >= best.loss:
                break
            best = attempt
    return regression.member(best)


def laplace_member(
    problem: Problem, read: Reader, folds: Ints, rng: np.random.Generator, run: Run
) -> TeacherMember:
    """Bends along the columns as a forest does, and needs no tuning."""
    run.check()
    regression = _KernelRidge(problem, read, _block_distances, folds, rng)
    return regression.member(regression.attempt(tuning.LAPLACE_WIDTH, tuning.LAPLACE_RIDGE))


def squared_distances(points: Floats, others: Floats) -> Floats:
    norms = np.square(points).sum(axis=1)[:, None] + np.square(others).sum(axis=1)
    return np.maximum(norms - 2 * points @ others.T, 0)


def _block_distances(points: Floats, others: Floats) -> Floats:
    return cdist(np.ascontiguousarray(points), np.ascontiguousarray(others), "cityblock")


class _KernelRidge:
    """On many rows, a few landmarks among them bound the cost."""

    def __init__(
        self,
        problem: Problem,
        read: Reader,
        metric: Callable[[Floats, Floats], Floats],
        folds: Ints,
        rng: np.random.Generator,
    ) -> None:
        points = read(problem.data)
        self._is_exact = len(points) <= tuning.MOST_EXACT_ROWS
        count = len(points) if self._is_exact else tuning.LANDMARKS
        self._landmark_rows = np.sort(rng.permutation(len(points))[:count])
        landmarks = points[self._landmark_rows]
        self._distances_of = lambda data: metric(read(data), landmarks)
        self._distances = metric(points, landmarks)
        self._typical = max(float(self._distances.mean()), 1e-12)
        self._weights = problem.weights / problem.weights.mean()
        self._indicators = indicators(problem)
        self._shares = self._indicators @ self._weights / len(points)
        self._centred = self._indicators.T - self._shares
        self._groups = None
        if problem.groups is not None:
            self._groups = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]

    def attempt(self, width: float, ridge: float) -> _Attempt:
        solve = self._solve_exactly if self._is_exact else self._solve_on_landmarks
        coefficients, errors = solve(self._similarity(self._distances, width), ridge)
        held_out = self._indicators - errors.T
        loss = np.square(held_out.clip(0, 1) - self._indicators).sum(axis=0) @ self._weights
        return _Attempt(float(loss), width, ridge, held_out, coefficients)

    def member(self, attempt: _Attempt) -> TeacherMember:
        def scores(data: Floats) -> Floats:
            similarity = self._similarity(self._distances_of(data), attempt.width)
            return (similarity @ attempt.coefficients + self._shares).T

        return TeacherMember(attempt.held_out, scores)

    def _similarity(self, distances: Floats, width: float) -> Floats:
        exponents = distances * (-1 / (self._typical * width**2))
        return np.exp(np.maximum(exponents, -100, out=exponents), out=exponents)

    def _solve_exactly(self, similarity: Floats, ridge: float) -> tuple[Floats, Floats]:
        """The coefficients, and the errors if each row, or fold of groups, were left out."""
        similarity[np.diag_indices_from(similarity)] += ridge / self._weights
        root = whitener(similarity.T)
        coefficients = root.T @ (root @ self._centred)
        if self._groups is None:
            return coefficients, coefficients / np.einsum("ij,ij->j", root, root)[:, None]
        errors = np.empty_like(coefficients)
        for rows in self._groups:
            errors[rows] = inverse(root[:, rows].T @ root[:, rows]) @ coefficients[rows]
        return coefficients, errors

    def _solve_on_landmarks(self, similarity: Floats, ridge: float) -> tuple[Floats, Floats]:
        among_landmarks = similarity[self._landmark_rows] + _JITTER * np.eye(tuning.LANDMARKS)
        roots = np.sqrt(self._weights)[:, None]
        similarity *= roots
        projection = similarity @ inverse(similarity.T @ similarity + ridge * among_landmarks)
        coefficients = projection.T @ (self._centred * roots)
        errors = self._centred * roots - similarity @ coefficients
        if self._groups is None:
            leverage = np.einsum("ij,ij->i", projection, similarity)
            errors /= np.maximum(1 - leverage, _JITTER)[:, None]
        for rows in self._groups or ():
            leverages = projection[rows] @ similarity[rows].T
            errors[rows] = np.linalg.solve(
                (1 + _JITTER) * np.eye(len(rows)) - leverages, errors[rows]
            )
        return coefficients, errors / roots
