"""Making up plausible rows near the real ones, for the teacher to label."""

import numpy as np

from evofeat.arrays import Bools, Floats, Ints
from evofeat.search.evo.teacher import tuning
from evofeat.search.evo.teacher.inputs import column_ranks
from evofeat.search.evo.teacher.kernels import squared_distances
from evofeat.search.problem import Problem


def made_up_rows(problem: Problem, points: Floats, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """Rows on the way from a real row to a neighbour, and the real row that each starts from.

    Each also steps along the direction to another neighbour: new rows lie around the training
    rows, not only between them.
    """
    n_rows, data, count = problem.n_rows, problem.data, tuning.N_MADE_UP
    sources = rng.permutation(max(n_rows, count))[:count] % n_rows
    partners, others = _two_neighbours(points, sources, rng)
    is_far = rng.random(count) < tuning.CHANCE_OF_A_FAR_ROW
    partners[is_far] = rng.integers(n_rows, size=is_far.sum())
    start, end = data[sources], data[partners]
    way = rng.random((count, 1)) * tuning.REACH
    with np.errstate(all="ignore"):
        aside = rng.normal(0, tuning.SPREAD, way.shape) * (data[others] - start)
        moved = (start + way * (end - start) + aside).clip(
            np.fmin.reduce(data), np.fmax.reduce(data)
        )
    draws = rng.random((2, *start.shape))[:, :, column_ranks(problem)]
    either = np.where(draws[0] < way, end, start)
    rows = np.where(_is_discrete(problem) | np.isnan(moved), either, moved)
    return np.where(draws[1] < tuning.CHANCE_TO_BORROW_A_CELL, end, rows), sources


def _two_neighbours(points: Floats, rows: Ints, rng: np.random.Generator) -> Ints:
    """For each of the rows, two draws from its nearest others, shape (2, rows)."""
    distinct, position = np.unique(rows, return_inverse=True)
    distances = squared_distances(points[distinct], points)
    distances[np.arange(len(distinct)), distinct] = np.inf
    count = min(tuning.NEIGHBOURS, len(points) - 1)
    nearest = np.sort(np.argpartition(distances, count - 1, axis=1)[:, :count], axis=1)
    return nearest[position, rng.integers(count, size=(2, len(rows)))]


def _is_discrete(problem: Problem) -> Bools:
    """The columns with nothing between their values: levels, and numbers that take only two."""
    data = problem.data
    lowest, highest = np.fmin.reduce(data), np.fmax.reduce(data)
    return (problem.n_levels > 0) | ~((lowest < data) & (data < highest)).any(axis=0)
