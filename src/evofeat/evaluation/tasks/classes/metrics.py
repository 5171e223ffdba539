"""The metrics of predicted classes and their probabilities."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from evofeat.arrays import Bools, Floats, Ints
from evofeat.errors import EvofeatError
from evofeat.evaluation.scores.tables import Scores, score_table, wrapped
from evofeat.evaluation.scores.wording import metric_title, score_text
from evofeat.evaluation.tasks.base import Answers, Metrics, MetricSet, weighted_mean
from evofeat.evaluation.tasks.classes.scorers import ClassScorer, score_answers
from evofeat.model.model import OperatingPoint
from evofeat.outcomes.calibration import RiskCalibration

_SMALLEST_PROBABILITY = np.finfo(np.float64).eps
_OF_ONE = ("sensitivity", "specificity", "precision", "average_precision")
_OWN_NAME_OF = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced_accuracy",
    "neg_log_loss": "log_loss",
    "roc_auc": "auc",
    "roc_auc_ovr": "auc",
}
_OWN_NAME_FOR_TWO_CLASSES = {
    "recall": "sensitivity",
    "precision": "precision",
    "average_precision": "average_precision",
}


@dataclass(frozen=True)
class ClassMetricSet(MetricSet):
    """`positive` is a position among `classes`; `point` is there if the user chose that class."""

    classes: np.ndarray
    positive: int | None = None
    scoring: Any = None
    point: OperatingPoint | None = None

    overall = ("accuracy", "balanced_accuracy", "auc", "log_loss")

    def of(self, target: Any, answers: Answers) -> Metrics:
        return ClassMetrics(target.labels, answers, self)

    def main_metric(self, is_linear: bool = False) -> str:
        return self.scoring_name or ("log_loss" if is_linear else "accuracy")

    def lead_metric(self) -> str:
        return self.scoring_name or ("auc" if len(self.classes) == 2 else "accuracy")

    def facts(self) -> dict[str, Any]:
        positive = None if self.positive is None else self.classes.tolist()[self.positive]
        return {"positive": positive, "threshold": self.point.threshold if self.point else None}

    def caption(self) -> str:
        positive, threshold = self.facts().values()
        at = "" if threshold is None else f", at a threshold of {threshold:g}"
        return "" if positive is None else f"The positive class is {positive}{at}."

    def further_text(self, scores: Scores) -> list[str]:
        """A table where the user chose the class or its threshold, and else one sentence."""
        positive, threshold = self.facts().values()
        if positive is None:
            return []
        if self.point is None:
            own = next(iter(scores.values()))
            texts = [
                f"{metric_title(m)} {score_text(m, own[m].value)}" for m in _OF_ONE if m in own
            ]
            return [wrapped(f"Detecting {positive}: {', '.join(texts)}.")]
        at = "" if threshold is None else f" at a threshold of {threshold:g}"
        return [wrapped(f"Detecting {positive}{at}"), score_table(scores, _OF_ONE)]

    @property
    def scoring_name(self) -> str | None:
        """The metric that stands for `scoring`."""
        if isinstance(self.scoring, ClassScorer):
            return _OWN_NAME_FOR_TWO_CLASSES.get(self.scoring.name, self.scoring.name)
        if not isinstance(self.scoring, str):
            return None if self.scoring is None else "scoring"
        if self.scoring in self._own_names:
            return self._own_names[self.scoring]
        is_of_one_class = self.scoring in _OWN_NAME_FOR_TWO_CLASSES and len(self.classes) == 2
        return self.scoring + "_of_class_1" * is_of_one_class

    @property
    def needs_scorer(self) -> bool:
        if isinstance(self.scoring, ClassScorer):
            return self.scoring.name not in _OWN_NAME_FOR_TWO_CLASSES
        return self.scoring is not None and self.scoring not in list(self._own_names)

    def check(self) -> None:
        """Refuse a `scoring` that fails even on a row of each class, as "f1" does with three."""
        if not self.needs_scorer:
            return
        labels, count = np.arange(len(self.classes)), len(self.classes)
        try:
            self.users_score(labels, Answers(labels, np.eye(count)), np.ones(count))
        except ValueError as error:
            raise EvofeatError(
                f"Choose another scoring, since {self.scoring!r} cannot score these {count} "
                f"classes: {error}"
            ) from error

    def users_score(self, labels: Ints, answers: Answers, weights: Floats) -> float:
        """Raises `ValueError` where the rows leave `scoring` undefined."""
        return score_answers(self.scoring, self.classes, self.positive, labels, answers, weights)

    @property
    def _own_names(self) -> dict[str, str]:
        # scikit-learn's scorers take the label 1 for the positive class.
        labels = self.classes.tolist()
        agrees = self.positive is not None and (1 not in labels or labels[self.positive] == 1)
        return _OWN_NAME_OF | (_OWN_NAME_FOR_TWO_CLASSES if agrees else {})


def class_risks(labels: Ints, proba: Floats, positive: int | None) -> tuple[Bools, Floats]:
    """Whether each row is of the positive class, or else of its likeliest, and that probability."""
    if positive is None:
        return proba.argmax(axis=1) == labels, proba.max(axis=1)
    return labels == positive, proba[:, positive]


class ClassMetrics(Metrics):
    """Sorts the predictions once, so that scoring them under many weightings is cheap."""

    def __init__(self, labels: Ints, answers: Answers, metric_set: ClassMetricSet) -> None:
        self._labels = labels
        self._answers = answers
        self._metric_set = metric_set
        self._is_right = answers.predicted == labels
        self._ranks: dict[int, Ints] = {}

    def __call__(self, weights: Floats) -> dict[str, float]:
        positive = self._metric_set.positive
        auc = self._auc(weights)
        scores = {
            "accuracy": weighted_mean(self._is_right, weights),
            "balanced_accuracy": self._balanced_accuracy(weights),
            "auc": auc,
            "log_loss": weighted_mean(self._losses, weights),
        }
        if positive is not None:
            agrees = (self._answers.predicted == positive) == (self._labels == positive)
            for name in ("sensitivity", "specificity", "precision"):
                scores[name] = weighted_mean(agrees, weights * self.rows_behind(name))
            scores["average_precision"] = self._average_precision(positive, weights)
            scores["ks"] = self._ks(positive, weights)
        scores |= {"gini": 2 * auc - 1, **self._of_calibration(weights)}
        if self._metric_set.needs_scorer:
            scores[str(self._metric_set.scoring_name)] = self._users_score(weights)
        return scores

    def rows_behind(self, metric: str) -> Bools:
        """The rows that a share is taken of. For other metrics, those of the rarest class."""
        positive = self._metric_set.positive
        match metric:
            case "accuracy":
                return np.ones(len(self._labels), dtype=np.bool_)
            case "sensitivity":
                return self._labels == positive
            case "specificity":
                return self._labels != positive
            case "precision":
                return self._answers.predicted == positive
        present, counts = np.unique(self._labels, return_counts=True)
        return self._labels == present[counts.argmin()]

    @cached_property
    def _losses(self) -> Floats:
        if self._answers.proba is None:
            return np.full(len(self._labels), np.nan)
        of_truth = self._answers.proba[np.arange(len(self._labels)), self._labels]
        return -np.log(np.maximum(of_truth, _SMALLEST_PROBABILITY))

    @cached_property
    def _risks(self) -> tuple[Bools, Floats]:
        assert self._answers.proba is not None
        return class_risks(self._labels, self._answers.proba, self._metric_set.positive)

    @cached_property
    def _calibration(self) -> RiskCalibration:
        return RiskCalibration(*self._risks)

    @cached_property
    def _squared_errors(self) -> Floats:
        """Of the positive class, or else summed over the classes."""
        proba, (happened, risks) = self._answers.proba, self._risks
        if proba is None or self._metric_set.positive is not None:
            return (happened - risks) ** 2
        return (proba**2).sum(axis=1) + 1 - 2 * proba[np.arange(len(proba)), self._labels]

    def _of_calibration(self, weights: Floats) -> dict[str, float]:
        if self._answers.proba is None:
            return dict.fromkeys(["brier", "observed_to_expected", "calibration_slope"], math.nan)
        observed, expected = (weighted_mean(values, weights) for values in self._risks)
        return {
            "brier": weighted_mean(self._squared_errors, weights),
            "observed_to_expected": observed / expected if expected > 0 else math.nan,
            "calibration_slope": self._calibration.slope(weights),
        }

    def _ks(self, positive: int, weights: Floats) -> float:
        if self._answers.proba is None:
            return math.nan
        members, others = (counts.cumsum() for counts in self._by_rank(positive, weights))
        if not (members[-1] and others[-1]):
            return math.nan
        return float(np.abs(members / members[-1] - others / others[-1]).max())

    def _balanced_accuracy(self, weights: Floats) -> float:
        totals = np.bincount(self._labels, weights)
        right = np.bincount(self._labels, weights * self._is_right)
        present = totals > 0
        return float(np.mean(right[present] / totals[present])) if present.sum() > 1 else math.nan

    def _auc(self, weights: Floats) -> float:
        """The mean over the classes present of each one's area against the rest."""
        present = np.flatnonzero(np.bincount(self._labels, weights))
        if self._answers.proba is None or len(present) < 2:
            return math.nan
        areas = []
        for label in present[1:] if len(self._metric_set.classes) == 2 else present:
            members, others = self._by_rank(label, weights)
            below = np.cumsum(others) - others / 2
            areas.append(weighted_mean(below, members) / others.sum())
        return float(np.mean(areas))

    def _average_precision(self, positive: int, weights: Floats) -> float:
        if self._answers.proba is None:
            return math.nan
        members, others = (counts[::-1] for counts in self._by_rank(positive, weights))
        if not others.any():
            # It would be 1 for any model, as in each fold that holds out one ill patient.
            return math.nan
        found, called, steps = np.cumsum(members), np.cumsum(members + others), members > 0
        return weighted_mean(found[steps] / called[steps], members[steps])

    def _by_rank(self, label: int, weights: Floats) -> tuple[np.ndarray, np.ndarray]:
        """The weight of the class and of the rest at each of its probabilities, ascending."""
        assert self._answers.proba is not None
        if label not in self._ranks:
            self._ranks[label] = np.unique(self._answers.proba[:, label], return_inverse=True)[1]
        ranks, is_member = self._ranks[label], self._labels == label
        return np.bincount(ranks, weights * is_member), np.bincount(ranks, weights * ~is_member)

    def _users_score(self, weights: Floats) -> float:
        try:
            return self._metric_set.users_score(self._labels, self._answers, weights)
        except ValueError:
            return math.nan
