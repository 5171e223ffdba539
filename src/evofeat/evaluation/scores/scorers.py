"""scikit-learn's scorers, aimed at any class and applied to predictions that are already made."""

import math
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin

from evofeat.arrays import Floats, Ints
from evofeat.estimators.parameters import check_choice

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


class Replay(ClassifierMixin, BaseEstimator):
    """A classifier that is given the numbers of rows, and looks up its answers."""

    def __init__(self, classes: np.ndarray, decided: Ints, proba: Floats | None) -> None:
        self.classes = self.classes_ = classes
        self.decided = decided
        self.proba = proba

    def predict(self, rows: Ints) -> np.ndarray:
        return self.classes[self.decided[rows]]

    def predict_proba(self, rows: Ints) -> Floats:
        if self.proba is None:
            raise ValueError("this model gives no probabilities")
        return self.proba[rows]

    def score_by(self, scoring: Any, labels: Ints, weights: Floats, positive: int | None) -> float:
        """The score on the rows that have a weight, or NaN where they leave it undefined."""
        try:
            return self.strict_score(scoring, labels, weights, positive)
        except ValueError:
            return math.nan

    def strict_score(
        self, scoring: Any, labels: Ints, weights: Floats, positive: int | None
    ) -> float:
        replay, truth = self, self.classes[labels]
        if isinstance(scoring, str) and 1 not in self.classes.tolist():
            replay, truth = self._numbered(labels, positive)
        rows = np.flatnonzero(weights)
        weighting = {} if (weights[rows] == 1).all() else {"sample_weight": weights[rows]}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return float(metrics.get_scorer(scoring)(replay, rows, truth[rows], **weighting))

    def _numbered(self, labels: Ints, positive: int | None) -> tuple["Replay", Ints]:
        """With the classes as numbers, since a named scorer takes 1 for the positive one."""
        numbers = np.arange(len(self.classes))
        order = numbers[::-1] if len(numbers) == 2 and positive == 0 else numbers
        proba = None if self.proba is None else self.proba[:, order]
        return Replay(numbers, order[self.decided], proba), order[labels]
