"""A search's own learner, fitted without the search."""

from typing import Any

import numpy as np

from evofeat.estimators.c45 import C45Classifier
from evofeat.estimators.evo_base import EvoSearch
from evofeat.evaluation.rows import Rows
from evofeat.model.model import Model

WITHOUT_EVOLUTION = "without evolution"


def plain_model(estimator: Any, rows: Rows) -> Model:
    """The fitted estimator's learner on all the columns; C4.5 for an evolved tree."""
    training = rows.target.training(estimator, rows.X, rows.weights, rows.inner_groups)
    # The default search's tree has no such setting: its leaves are always smoothed.
    plain_tree = C45Classifier(smoothing=getattr(estimator, "smoothing", 1.0))
    learner = estimator if estimator._has_plain_form() else plain_tree
    if isinstance(learner, EvoSearch):
        return learner._plain_model(training)
    solution = learner._solve_plainly(training.problem, np.random.default_rng(0))
    return training.model(WITHOUT_EVOLUTION, solution)
