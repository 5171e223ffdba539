"""Reports on models built by hand, with a made-up held-out estimate."""

import numpy as np

from evofeat import C45Classifier
from evofeat.evaluation.estimate import Estimate, Evidence, Predictions
from evofeat.evaluation.scores.statistics import Difference, Interval
from evofeat.report.page import report_html


def estimator_of(model):
    return C45Classifier()._adopt(model)


def estimate_for(model, X, y, verdict="better"):
    proba, n_classes = model.predict_proba(X), len(model.classes)
    labels = np.array([model.classes.tolist().index(label) for label in y])
    scores = {"accuracy": Interval(0.9, 0.85, 0.95), "log_loss": Interval(0.25)}
    return Estimate(
        design="5-fold cross-validation",
        n_folds=5,
        model="evo",
        reference="without evolution",
        metric="accuracy",
        verdict=verdict,
        sentence="The sentence of the verdict.",
        scores={"evo": scores, "without evolution": {"accuracy": Interval(0.8, 0.7, 0.85)}},
        differences={"without evolution": {"accuracy": Difference(0.1, 0.02, 0.18, 0.01)}},
        evidence=[
            Evidence(f, model.text(f), 4 * (f == 0), 0.032, is_optimistic=f > 0)
            for f in model.scorer.used_features()
        ],
        classes=model.class_names,
        positive=1 if n_classes == 2 else None,
        predictions=Predictions(labels, proba, model.decide(proba), np.ones(len(labels))),
        notes=["A note on the estimate."],
    )


def report_on(model, X, y=None, **arguments):
    y = np.resize(model.classes, len(X)) if y is None else y
    if "estimate" not in arguments:
        arguments["estimate"] = estimate_for(model, X, y)
    return report_html(estimator_of(model), X, y, **arguments)
