"""Small random tables with ties, levels, gaps and weights."""

import numpy as np

from evofeat.search.problem import Problem


def random_problem(seed, n_rows=70, n_columns=4):
    """The seed's three lowest bits turn on levels, gaps and weights."""
    rng = np.random.default_rng(seed)
    n_classes = int(rng.integers(2, 5))
    labels = rng.permutation(n_rows) % n_classes
    data = rng.normal(size=(n_rows, n_columns)) + rng.normal(size=(n_classes, n_columns))[labels]
    data[:, ::2] = data[:, ::2].round(1)
    n_levels = np.zeros(n_columns, np.int64)
    if seed & 1:
        n_levels[-2:] = 3, 6
        data[:, -2:] = np.floor(data[:, -2:]) % n_levels[-2:]
    if seed & 2:
        data[:, 1:][rng.random((n_rows, n_columns - 1)) < 0.15] = np.nan
    weights = rng.uniform(0.3, 2.5, n_rows) if seed & 4 else np.ones(n_rows)
    return Problem(np.asfortranarray(data), n_levels, labels, n_classes, weights)


def arguments(problem):
    """What each learner's fit function takes."""
    return problem.data, problem.n_levels, problem.labels, problem.n_classes, problem.weights


def halves(problem, n_test=15):
    rows = np.arange(problem.n_rows)
    return rows[n_test:], rows[:n_test]
