"""Making up plausible rows near the real ones, for the committee to label."""

import numpy as np

from evofeat.arrays import Bools, Floats, Ints
from evofeat.search.evo.teacher.kernel_adviser import squared_distances
from evofeat.search.problem import Problem

_N_ROWS = 1200
_NEIGHBOURS = 4
_CHANCE_OF_A_STRANGER = 0.35
_REACH = 0.6
_SPREAD = 0.5
_CHANCE_TO_BORROW_A_CELL = 0.2


def made_up_rows(problem: Problem, points: Floats, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """Rows on the way from a real row to a neighbour, and the real row that each starts from.

    Each also steps along the direction to another neighbour: new rows lie around the training
    rows, not only between them.
    """
    n_rows, data = problem.n_rows, problem.data
    sources = rng.permutation(max(n_rows, _N_ROWS))[:_N_ROWS] % n_rows
    partners, others = _two_neighbours(points, sources, rng)
    strangers = rng.random(_N_ROWS) < _CHANCE_OF_A_STRANGER
    partners[strangers] = rng.integers(n_rows, size=strangers.sum())
    start, end = data[sources], data[partners]
    way = rng.random((_N_ROWS, 1)) * _REACH
    with np.errstate(all="ignore"):
        aside = rng.normal(0, _SPREAD, way.shape) * (data[others] - start)
        moved = (start + way * (end - start) + aside).clip(
            np.fmin.reduce(data), np.fmax.reduce(data)
        )
    either = np.where(rng.random(start.shape) < way, end, start)
    rows = np.where(_is_discrete(problem) | np.isnan(moved), either, moved)
    return np.where(rng.random(rows.shape) < _CHANCE_TO_BORROW_A_CELL, end, rows), sources


def _two_neighbours(points: Floats, rows: Ints, rng: np.random.Generator) -> Ints:
    """For each of the rows, two draws from its nearest others, shape (2, rows)."""
    distinct, position = np.unique(rows, return_inverse=True)
    distances = squared_distances(points[distinct], points)
    distances[np.arange(len(distinct)), distinct] = np.inf
    count = min(_NEIGHBOURS, len(points) - 1)
    nearest = np.sort(np.argpartition(distances, count - 1, axis=1)[:, :count], axis=1)
    return nearest[position, rng.integers(count, size=(2, len(rows)))]


def _is_discrete(problem: Problem) -> Bools:
    """The columns with nothing between their values: levels, and numbers that take only two."""
    data = problem.data
    lowest, highest = np.fmin.reduce(data), np.fmax.reduce(data)
    return (problem.n_levels > 0) | ~((lowest < data) & (data < highest)).any(axis=0)
