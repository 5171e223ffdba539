"""A search's own learner, fitted without the search."""

from typing import Any

import numpy as np

from evofeat.arrays import Floats
from evofeat.estimators.c45 import C45Classifier
from evofeat.estimators.training import Training, prepare
from evofeat.evaluation.rows import Rows, widened
from evofeat.fitness.problem import Problem
from evofeat.formula.formula import column
from evofeat.model.model import Solution
from evofeat.table.frames import as_frame

WITHOUT_EVOLUTION = "without evolution"


def training_for(estimator: Any, rows: Rows) -> Training:
    class_weight = getattr(estimator, "class_weight", None)
    return prepare(as_frame(rows.X), rows.y, rows.weights, None, class_weight)


def solve_plainly(estimator: Any, problem: Problem) -> Solution:
    """The fitted estimator's learner on all the problem's columns; C4.5 for an evolved tree."""
    from evofeat.learners.c45 import C45Settings, fit_c45

    if estimator._has_plain_form():
        return estimator._solve_plainly(problem, np.random.default_rng(0))
    c45 = estimator if isinstance(estimator, C45Classifier) else C45Classifier()
    settings = C45Settings(c45.confidence, c45.min_leaf, c45.prune)
    tree = fit_c45(
        problem.data, problem.n_levels, problem.labels, problem.n_classes, problem.weights, settings
    )
    return Solution(tuple(map(column, range(problem.n_columns))), tree)


def unevolved_proba(estimator: Any, train: Rows, test: Rows) -> Floats:
    """Shape (test rows, test classes), from the learner on the original columns."""
    training = training_for(estimator, train)
    model = training.model(WITHOUT_EVOLUTION, solve_plainly(estimator, training.problem))
    return widened(model.predict_proba(as_frame(test.X)), model.classes, test.classes)
