"""The best model of each size."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.formula.evaluate import Evaluator
from evofeat.model.model import Solution
from evofeat.search.problem import Problem

_BLOCK_ROWS = 16384
_LEAST_PROBABILITY = np.finfo(np.float64).eps

RowScore = Callable[[Floats, Ints], Floats]
"""From probabilities and labels to a score for each row. Higher is better."""


class Point(NamedTuple):
    """A model with its mean log likelihood on the training rows, up to a constant."""

    solution: Solution
    score: float
    family: str = ""
    dispersion: float = 1.0


def log_probability(proba: Floats, labels: Ints) -> Floats:
    return np.log(np.maximum(proba[np.arange(len(labels)), labels], _LEAST_PROBABILITY))


def front_of(solutions: Iterable[Solution], problem: Problem, row_score: RowScore) -> list[Point]:
    """By size, those whose mean score on the training rows beats that of every smaller one.

    Where two solutions fill a column, they fill it alike.
    """
    solutions = list(solutions)
    fills = {column: value for solution in solutions for column, value in solution.fills.items()}
    totals = np.zeros(len(solutions))
    for start in range(0, problem.n_rows, _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        evaluator = Evaluator(problem.data[rows], fills)
        for index, solution in enumerate(solutions):
            proba = solution.scorer.predict_proba(evaluator.matrix(solution.features))
            totals[index] += row_score(proba, problem.labels[rows]) @ problem.weights[rows]
    points = map(Point, solutions, (totals / problem.weights.sum()).tolist())
    front: list[Point] = []
    for point in sorted(points, key=lambda point: (point.solution.size, -point.score)):
        if not front or point.score > front[-1].score:
            front.append(point)
    return front
