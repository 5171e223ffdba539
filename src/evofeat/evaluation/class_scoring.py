"""scikit-learn's two-class scorers, for a positive class that need not be the label 1."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import metrics

_OF_DECISIONS = ("f1", "jaccard", "precision", "recall")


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
