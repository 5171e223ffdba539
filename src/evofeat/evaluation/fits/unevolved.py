"""A search's own learner, fitted without the search."""

from typing import Any

import numpy as np

from evofeat.arrays import Floats
from evofeat.estimators.c45 import C45Classifier
from evofeat.estimators.training import Training, prepare
from evofeat.evaluation.rows import Rows, widened
from evofeat.model.model import Solution
from evofeat.search.problem import Problem
from evofeat.table.frames import as_frame

WITHOUT_EVOLUTION = "without evolution"


def training_for(estimator: Any, rows: Rows) -> Training:
    class_weight = rows.own_class_weight(getattr(estimator, "class_weight", None))
    return prepare(as_frame(rows.X), rows.y, rows.weights, rows.inner_groups, class_weight)


def solve_plainly(estimator: Any, problem: Problem) -> Solution:
    """The fitted estimator's learner on all the problem's columns; C4.5 for an evolved tree."""
    learner = estimator if estimator._has_plain_form() else C45Classifier()
    return learner._solve_plainly(problem, np.random.default_rng(0))


def unevolved_proba(estimator: Any, train: Rows, test: Rows) -> Floats:
    """Shape (test rows, test classes), from the learner on the original columns."""
    training = training_for(estimator, train)
    model = training.model(WITHOUT_EVOLUTION, solve_plainly(estimator, training.problem))
    return widened(model.predict_proba(as_frame(test.X)), model.classes, test.classes)
