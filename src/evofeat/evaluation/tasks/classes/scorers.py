"""scikit-learn's scorers, aimed at any class and applied to predictions that are already made."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import metrics

from evofeat.arrays import Floats, Ints
from evofeat.estimators.parameters import check_choice
from evofeat.evaluation.tasks.base import Answers
from evofeat.replay import Replay

_OF_DECISIONS = ("f1", "jaccard", "precision", "recall")


def check_scoring(scoring: Any) -> None:
    if scoring is not None and not callable(scoring):
        check_choice("scoring", scoring, metrics.get_scorer_names())


@dataclass(frozen=True)
class ClassScorer:
    """Scores the class `label` against the rest. None is the second of two classes."""

    name: str
    label: Any = None

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        classes = np.asarray(estimator.classes_)
        label = classes[1] if self.label is None else self.label
        if self.name in _OF_DECISIONS:
            answers = estimator.predict(X) == label
        else:
            answers = estimator.predict_proba(X)[:, classes == label].sum(axis=1)
        metric = getattr(metrics, f"{self.name}_score")
        return float(metric(np.asarray(y) == label, answers, sample_weight=sample_weight))


def aim_scoring(estimator: Any, label: Any = None) -> None:
    """If the estimator's `scoring` names a score of one class, make that class `label`."""
    if getattr(estimator, "scoring", None) in (*_OF_DECISIONS, "average_precision"):
        estimator.scoring = ClassScorer(estimator.scoring, label)


def score_answers(
    scoring: Any,
    classes: np.ndarray,
    positive: int | None,
    labels: Ints,
    answers: Answers,
    weights: Floats,
) -> float:
    """A scorer's verdict on the rows that have a weight."""
    rows = np.flatnonzero(weights)
    answers, labels = answers.take(rows), labels[rows]
    predicted, proba = answers.predicted, answers.proba
    if isinstance(scoring, str) and 1 not in classes.tolist():
        # A named scorer takes the label 1 for the positive class.
        classes = np.arange(len(classes))
        if len(classes) == 2 and positive == 0:
            labels, predicted = 1 - labels, 1 - predicted
            proba = None if proba is None else proba[:, ::-1]
    weighting = {} if (weights[rows] == 1).all() else {"sample_weight": weights[rows]}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        replay = Replay(classes, proba, predicted)
        return float(metrics.get_scorer(scoring)(replay, rows, classes[labels], **weighting))
