"""Flexible classifiers that advise the search. None of them is part of the final model."""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np
from sklearn import config_context

from evofeat.arrays import Floats, Ints
from evofeat.fitting.logistic import Targets, fit_logistic
from evofeat.formula.formula import Formula
from evofeat.search.evo.opening import ridge_model
from evofeat.search.evo.workbench import Workbench
from evofeat.search.problem import Problem
from evofeat.search.run import Run

_N_PARTS = 5
_N_TREES = 30
_VOTE_SMOOTHING = 0.05

Placer = Callable[[Floats], Floats]
"""From encoded rows to standardised values, shape (rows, features)."""


class Adviser(NamedTuple):
    """Scores have shape (classes, rows), and act as log probabilities up to a factor.

    `held_out` scores each training row without its fold; `scores` takes encoded rows.
    """

    held_out: Floats
    scores: Callable[[Floats], Floats]


def ridge_adviser(bench: Workbench, terms: tuple[Formula, ...], folds: Ints, run: Run) -> Adviser:
    """The logistic model with every term in every class."""
    full = ridge_model(bench, terms).posterior
    held_out = np.empty_like(bench.targets.proba)
    for part in np.unique(folds % _N_PARTS):
        run.check()
        inside = folds % _N_PARTS != part
        targets = Targets(bench.targets.proba[:, inside], bench.targets.weights[inside])
        start = full.active, full.coefficients, full.prior
        refitted = fit_logistic(full.design[:, inside], targets, *start, tolerance=0.1)
        held_out[:, ~inside] = refitted.coefficients @ full.design[:, ~inside]
    standardised = bench.standardiser(terms)
    intercepts, slopes = np.split(full.coefficients, [1], axis=1)
    return Adviser(held_out, lambda data: intercepts + slopes @ standardised(data).T)


def forest_adviser(
    problem: Problem, placed: Placer, folds: Ints, rng: np.random.Generator, run: Run
) -> tuple[Adviser, Floats]:
    """Extremely randomised trees that each leave some folds out, and the features' importances."""
    # Importing it takes a noticeable part of the time before a search starts.
    from sklearn.tree import ExtraTreeRegressor

    values = np.ascontiguousarray(placed(problem.data), dtype=np.float32)
    weights = problem.weights / problem.weights.mean()
    # Squared error on the indicators is Gini impurity, and a regressor checks its input less.
    indicators = np.eye(problem.n_classes)[problem.labels]
    trees, votes = [], np.zeros(indicators.shape)
    random_state = np.random.RandomState(rng.integers(2**32))
    for _ in range(_N_TREES // _N_PARTS):
        parts = rng.permutation(folds.max() + 1)[folds] % _N_PARTS
        for part in np.unique(parts):
            run.check()
            outside = parts == part
            tree = ExtraTreeRegressor(max_features="sqrt", random_state=random_state)
            with config_context(skip_parameter_validation=True):
                tree.fit(values, indicators, weights * ~outside, check_input=False)
            votes[outside] += tree.predict(values[outside], check_input=False)
            trees.append(tree)

    def scores(data: Floats) -> Floats:
        rows = np.ascontiguousarray(placed(data), dtype=np.float32)
        return _log_shares(
            reduce(np.add, (tree.predict(rows, check_input=False) for tree in trees))
        )

    importances = np.mean([tree.feature_importances_ for tree in trees], axis=0)
    return Adviser(_log_shares(votes), scores), importances


def _log_shares(votes: Floats) -> Floats:
    return np.log(votes.T / np.maximum(votes.sum(axis=1), 1e-12) + _VOTE_SMOOTHING)
