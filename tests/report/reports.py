"""Reports on models built by hand, with a made-up held-out estimate."""

import numpy as np

from evofeat import C45Classifier
from evofeat.evaluation.estimate import Estimate, Evidence, HeldOutRows
from evofeat.evaluation.rows import Rows
from evofeat.evaluation.scores.statistics import Difference, Interval
from evofeat.evaluation.tasks.classes.target import Classes
from evofeat.report.page import report_html


def estimator_of(model):
    return C45Classifier()._adopt(model)


def rows_of(model, X, y, weights=None):
    return Rows(X, Classes.of_new_rows(y, model.classes), weights)


def estimate_for(model, X, y):
    target = Classes.of_new_rows(y, model.classes)
    scores = {"accuracy": Interval(0.9, 0.85, 0.95), "log_loss": Interval(0.25)}
    return Estimate(
        design="5-fold cross-validation",
        n_folds=5,
        model="evo",
        reference="without evolution",
        metric="accuracy",
        verdict="better",
        sentence="The sentence of the verdict.",
        scores={"evo": scores, "without evolution": {"accuracy": Interval(0.8, 0.7, 0.85)}},
        differences={"without evolution": {"accuracy": Difference(0.1, 0.02, 0.18, 0.01)}},
        evidence=[
            Evidence(f, model.text(f), 4 * (f == 0), 0.032, is_optimistic=f > 0)
            for f in model.scorer.used_features()
        ],
        metric_set=target.metric_set(None, model),
        held_out=HeldOutRows(target, target.model_answers(model, X), np.ones(len(X))),
        notes=["A note on the estimate."],
    )


def report_on(model, X, y=None, weights=None, **arguments):
    y = np.resize(model.classes, len(X)) if y is None else y
    if "estimate" not in arguments:
        arguments["estimate"] = estimate_for(model, X, y)
    return report_html(estimator_of(model), rows_of(model, X, y, weights), **arguments)
