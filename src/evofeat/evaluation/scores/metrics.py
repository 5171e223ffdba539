"""Scores of one model's predictions, under any weighting of the rows."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from evofeat.arrays import Bools, Floats, Ints
from evofeat.errors import EvofeatError
from evofeat.evaluation.scores.scorers import ClassScorer, Replay

_SMALLEST_PROBABILITY = np.finfo(np.float64).eps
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


class Answers(msgspec.Struct, frozen=True):
    """A model's class for each row and, if it gives them, probabilities (rows, classes)."""

    decided: np.ndarray
    proba: np.ndarray | None

    @classmethod
    def likeliest(cls, proba: Floats) -> "Answers":
        return cls(proba.argmax(axis=1), proba)

    @classmethod
    def joined(cls, parts: list["Answers"]) -> "Answers":
        probas = [part.proba for part in parts if part.proba is not None]
        proba = np.concatenate(probas) if len(probas) == len(parts) else None
        return cls(np.concatenate([part.decided for part in parts]), proba)


@dataclass(frozen=True)
class Yardstick:
    """What to measure. `positive` is a position among `classes`; `scoring` is scikit-learn's."""

    classes: np.ndarray
    positive: int | None = None
    scoring: Any = None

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
            replay = Replay(self.classes, labels, np.eye(count))
            replay.strict_score(self.scoring, labels, np.ones(count), self.positive)
        except ValueError as error:
            raise EvofeatError(
                f"Choose another scoring, since {self.scoring!r} cannot score these {count} "
                f"classes: {error}"
            ) from error

    @property
    def _own_names(self) -> dict[str, str]:
        # scikit-learn's scorers take the label 1 for the positive class.
        labels = self.classes.tolist()
        agrees = self.positive is not None and (1 not in labels or labels[self.positive] == 1)
        return _OWN_NAME_OF | (_OWN_NAME_FOR_TWO_CLASSES if agrees else {})


def default_positive(classes: np.ndarray) -> int | None:
    return 1 if len(classes) == 2 else None


class Metrics:
    """Sorts the predictions once, so that scoring them under many weightings is cheap."""

    def __init__(self, labels: Ints, answers: Answers, yardstick: Yardstick) -> None:
        self._labels = labels
        self._answers = answers
        self._yardstick = yardstick
        self._is_right = answers.decided == labels
        self._ranks: dict[int, Ints] = {}

    def __call__(self, weights: Floats) -> dict[str, float]:
        """Each metric, or NaN where these rows leave it undefined."""
        positive = self._yardstick.positive
        scores = {
            "accuracy": _mean(self._is_right, weights),
            "balanced_accuracy": self._balanced_accuracy(weights),
            "auc": self._auc(weights),
            "log_loss": _mean(self._losses, weights),
        }
        if positive is not None:
            agrees = (self._answers.decided == positive) == (self._labels == positive)
            for name in ("sensitivity", "specificity", "precision"):
                scores[name] = _mean(agrees, weights * self.rows_behind(name))
            scores["average_precision"] = self._average_precision(positive, weights)
        if self._yardstick.needs_scorer:
            scores[str(self._yardstick.scoring_name)] = self._users_score(weights)
        return scores

    def rows_behind(self, metric: str) -> Bools:
        """The rows that a share is taken of. For other metrics, those of the rarest class."""
        positive = self._yardstick.positive
        match metric:
            case "accuracy":
                return np.ones(len(self._labels), dtype=np.bool_)
            case "sensitivity":
                return self._labels == positive
            case "specificity":
                return self._labels != positive
            case "precision":
                return self._answers.decided == positive
        present, counts = np.unique(self._labels, return_counts=True)
        return self._labels == present[counts.argmin()]

    @cached_property
    def _losses(self) -> Floats:
        if self._answers.proba is None:
            return np.full(len(self._labels), np.nan)
        of_truth = self._answers.proba[np.arange(len(self._labels)), self._labels]
        return -np.log(np.maximum(of_truth, _SMALLEST_PROBABILITY))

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
        for label in present[1:] if len(self._yardstick.classes) == 2 else present:
            members, others = self._by_rank(label, weights)
            below = np.cumsum(others) - others / 2
            areas.append(_mean(below, members) / others.sum())
        return float(np.mean(areas))

    def _average_precision(self, positive: int, weights: Floats) -> float:
        if self._answers.proba is None:
            return math.nan
        members, others = (counts[::-1] for counts in self._by_rank(positive, weights))
        if not others.any():
            # It would be 1 for any model, as in each fold that holds out one ill patient.
            return math.nan
        found, called, steps = np.cumsum(members), np.cumsum(members + others), members > 0
        return _mean(found[steps] / called[steps], members[steps])

    def _by_rank(self, label: int, weights: Floats) -> tuple[np.ndarray, np.ndarray]:
        """The weight of the class and of the rest at each of its probabilities, ascending."""
        assert self._answers.proba is not None
        if label not in self._ranks:
            self._ranks[label] = np.unique(self._answers.proba[:, label], return_inverse=True)[1]
        ranks, is_member = self._ranks[label], self._labels == label
        return np.bincount(ranks, weights * is_member), np.bincount(ranks, weights * ~is_member)

    def _users_score(self, weights: Floats) -> float:
        stick = self._yardstick
        replay = Replay(stick.classes, self._answers.decided, self._answers.proba)
        return replay.score_by(stick.scoring, self._labels, weights, stick.positive)


def _mean(values: np.ndarray, weights: np.ndarray) -> float:
    total = weights.sum()
    return float((values * weights).sum() / total) if total > 0 else math.nan
