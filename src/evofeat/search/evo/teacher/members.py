"""Two of the teacher's members: logistic regression and a forest."""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np
from sklearn import config_context

from evofeat.arrays import Floats, Ints
from evofeat.fitting.newton import Posterior, Prior, fit
from evofeat.outcomes.families import of_labels
from evofeat.search.evo.teacher import tuning
from evofeat.search.evo.teacher.inputs import Inputs, indicators
from evofeat.search.problem import Problem
from evofeat.search.run import Run

_INTERCEPT_PRECISION = 1e-3
_RIDGES = (1e-5, 100.0)
_TOLERANCE = 1.0


class TeacherMember(NamedTuple):
    """A classifier whose scores, shape (classes, rows), are log probabilities up to a factor.

    `held_out` scores each training row without its fold; `scores` takes encoded rows.
    """

    held_out: Floats
    scores: Callable[[Floats], Floats]


def logistic_member(problem: Problem, inputs: Inputs, folds: Ints, run: Run) -> TeacherMember:
    """With the ridge that the evidence favours."""
    axes = _main_axes(inputs.values, problem)
    design = np.vstack([np.ones(problem.n_rows), (inputs.values @ axes).T])

    def fitted(rows: Ints, ridge: float, start: Floats | None) -> Posterior:
        run.check()
        family = of_labels(problem.labels[rows], problem.n_classes, problem.weights[rows])
        prior = Prior(np.diag([_INTERCEPT_PRECISION] + [ridge] * (len(design) - 1)))
        start = np.zeros((family.n_scores, len(design))) if start is None else start
        return fit(design[:, rows], family, prior, start, _TOLERANCE)

    every_row, ridge = np.arange(problem.n_rows), 1.0
    full = fitted(every_row, ridge, None)
    for _ in range(tuning.RIDGE_UPDATES):
        ridge = _updated_ridge(full, ridge)
        full = fitted(every_row, ridge, full.coefficients)
    held_out, parts = np.empty_like(full.scores), folds % tuning.N_PARTS
    for part in np.unique(parts):
        without = fitted(every_row[parts != part], ridge, full.coefficients)
        held_out[:, parts == part] = without.coefficients @ design[:, parts == part]
    intercepts, slopes = full.coefficients[:, :1], full.coefficients[:, 1:] @ axes.T
    return TeacherMember(
        _by_class(held_out), lambda data: _by_class(intercepts + slopes @ inputs.read(data).T)
    )


def _main_axes(values: Floats, problem: Problem) -> Floats:
    """The features themselves or, of too many to fit quickly, their first principal axes."""
    count = max(tuning.FEWEST_INPUTS, tuning.MOST_COEFFICIENTS // problem.n_classes)
    if values.shape[1] <= count:
        return np.eye(values.shape[1])
    shares = problem.weights / problem.weights.sum()
    return np.linalg.eigh(values.T * shares @ values)[1][:, -count:]


def _updated_ridge(fitted: Posterior, ridge: float) -> float:
    """MacKay's update. One imagined coefficient of size 1 steadies it where there are few."""
    variances = np.square(fitted.whiteners).sum(axis=1).reshape(fitted.coefficients.shape)
    determined = (1 - ridge * variances[:, 1:]).sum()
    squares = np.square(fitted.coefficients[:, 1:]).sum()
    return float(np.clip((determined + 1) / (squares + 1), *_RIDGES))


def _by_class(scores: Floats) -> Floats:
    """Of two classes, the first has the score 0."""
    return np.vstack([np.zeros_like(scores), scores]) if len(scores) == 1 else scores


def forest_member(
    problem: Problem, inputs: Inputs, folds: Ints, rng: np.random.Generator, run: Run
) -> tuple[TeacherMember, Floats]:
    """Extremely randomised trees that each leave some folds out, and the inputs' importances."""
    # Importing it takes a noticeable part of the time before a search starts.
    from sklearn.tree import ExtraTreeRegressor

    values = np.ascontiguousarray(inputs.values, dtype=np.float32)
    weights = problem.weights / problem.weights.mean()
    # Squared error on the indicators is Gini impurity, and a regressor checks its input less.
    targets = np.ascontiguousarray(indicators(problem).T)
    trees, votes = [], np.zeros(targets.shape)
    random_state = np.random.RandomState(rng.integers(2**32))
    for _ in range(tuning.TREES_A_PART):
        parts = rng.permutation(folds.max() + 1)[folds] % tuning.N_PARTS
        for part in np.unique(parts):
            run.check()
            outside = parts == part
            tree = ExtraTreeRegressor(max_features="sqrt", random_state=random_state)
            with config_context(skip_parameter_validation=True):
                tree.fit(values, targets, weights * ~outside, check_input=False)
            votes[outside] += tree.predict(values[outside], check_input=False)
            trees.append(tree)

    def scores(data: Floats) -> Floats:
        rows = np.ascontiguousarray(inputs.read(data), dtype=np.float32)
        return _log_shares(
            reduce(np.add, (tree.predict(rows, check_input=False) for tree in trees))
        )

    importances = np.mean([tree.feature_importances_ for tree in trees], axis=0)
    return TeacherMember(_log_shares(votes), scores), np.maximum(importances, 0)


def _log_shares(votes: Floats) -> Floats:
    return np.log(votes.T / np.maximum(votes.sum(axis=1), 1e-12) + tuning.VOTE_SMOOTHING)
