"""A target of classes."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from evofeat.arrays import Floats, Ints
from evofeat.errors import EvofeatError
from evofeat.estimators.base import ModelClassifier
from evofeat.estimators.searching import SearchClassifier
from evofeat.estimators.training import Training, prepare
from evofeat.evaluation.tasks.base import Answers, FitInputs, Target
from evofeat.evaluation.tasks.classes.baselines import MAJORITY, ClassBaseline, class_baselines
from evofeat.evaluation.tasks.classes.metrics import ClassMetricSet
from evofeat.model.model import Model
from evofeat.table.frames import as_frame
from evofeat.table.levels import level_text


@dataclass(frozen=True)
class Classes(Target):
    """`labels` holds each row's position among `classes`, some of which may have no row."""

    labels: Ints
    classes: np.ndarray

    task = "classes"
    guess = MAJORITY

    @classmethod
    def of_new_rows(cls, y: Any, classes: np.ndarray) -> Self:
        """Labels to score a model on. Those that it does not know follow its `classes`."""
        codes, distinct = pd.factorize(np.asarray(y, dtype=object))
        position = {label: index for index, label in enumerate(classes.tolist())}
        if not any(label in position for label in distinct):
            listed = ", ".join(map(repr, list(position)[:10]))
            raise EvofeatError(
                f"No row has one of the model's classes ({listed}). "
                "Name the column of the labels with --target."
            )
        labels = np.array([position.setdefault(label, len(position)) for label in distinct])[codes]
        if len(position) > len(classes):
            classes = np.array(list(position), dtype=object)
        return cls(labels, classes)

    @property
    def y(self) -> np.ndarray:
        return self.classes[self.labels]

    def fit_inputs(self, estimator: Any, weights: Floats | None) -> FitInputs:
        return FitInputs(self.y, weights)

    @property
    def strata(self) -> Ints:
        return self.labels

    @property
    def is_constant(self) -> bool:
        return bool((self.labels == self.labels[0]).all())

    def take(self, positions: Ints) -> Self:
        return replace(self, labels=self.labels[positions])

    def identity(self) -> list[Any]:
        return [self.labels, self.classes.tolist()]

    def bands(self) -> tuple[Ints, list[str]]:
        return self.labels, [str(label) for label in self.classes]

    def training(self, estimator: Any, X: Any, weights: Any, groups: Any) -> Training:
        return prepare(
            as_frame(X),
            self.y,
            weights,
            groups,
            self._class_weight(estimator),
            estimator._takes_dates(),
        )

    def baselines(self, seed: int, class_weight: Any = None) -> dict[str, Any]:
        return class_baselines(seed, class_weight)

    def answers(self, estimator: Any, X: Any) -> Answers:
        proba = None
        if hasattr(estimator, "predict_proba"):
            proba = self._widened(estimator.predict_proba(X), estimator.classes_)
            if isinstance(estimator, ModelClassifier | ClassBaseline):
                return Answers(proba.argmax(axis=1), proba)
        return Answers(self._positions(estimator.predict(X)), proba)

    def model_answers(self, model: Model, X: Any) -> Answers:
        proba = self._widened(model.predict_proba(as_frame(X)), model.classes)
        return Answers(model.decide(proba), proba)

    def constant_answers(self, n_rows: int) -> Answers:
        predicted = np.full(n_rows, self.labels[0])
        return Answers(predicted, np.eye(len(self.classes))[predicted])

    def metric_set(self, scoring: Any = None, model: Model | None = None) -> ClassMetricSet:
        if model is not None and (point := model.operating_point):
            return ClassMetricSet(self.classes, point.positive, scoring, point)
        is_binary = len(self.classes if model is None else model.classes) == 2
        return ClassMetricSet(self.classes, 1 if is_binary else None, scoring)

    def adapt(self, estimator: Any) -> None:
        if isinstance(estimator, SearchClassifier | ClassBaseline):
            estimator.class_weight = self._class_weight(estimator)

    def as_decided(self, model: Model, answers: Answers) -> Answers:
        proba = answers.proba
        return answers if proba is None else Answers(model.decide(proba), proba)

    def facts(self, model: Model) -> dict[str, Any]:
        return {"classes": self.classes.tolist()}

    def notes(self, model: Model, class_weight: Any = None) -> list[str]:
        notes, n_known = [], len(model.classes)
        if unknown := self.classes[n_known:].tolist():
            count, listed = (self.labels >= n_known).sum(), ", ".join(map(repr, unknown[:5]))
            notes.append(
                f"The model never saw the class of {count:,} of the rows ({listed}); they are "
                "errors."
            )
        if class_weight is not None and model.recalibration is None:
            notes.append(
                "class_weight shifts the probabilities towards the classes that it favours, so "
                "they are no longer risks, the chances of real rows. To find more of a class "
                "and keep the risks, fit with --threshold instead."
            )
        return notes

    def _class_weight(self, estimator: Any) -> Any:
        """The estimator's, without the weights of those classes that these rows lack."""
        class_weight = getattr(estimator, "class_weight", None)
        if not isinstance(class_weight, dict):
            return class_weight
        absent = set(map(level_text, np.delete(self.classes, self.labels).tolist()))
        return {label: w for label, w in class_weight.items() if level_text(label) not in absent}

    def _positions(self, labels: Any) -> Ints:
        return pd.Index(self.classes, dtype=object).get_indexer(pd.Index(labels, dtype=object))

    def _widened(self, proba: Floats, known: np.ndarray) -> Floats:
        """Probabilities of the `known` classes as shape (rows, classes), with 0 for the others."""
        wide = np.zeros((len(proba), len(self.classes)))
        wide[:, self._positions(known)] = proba
        return wide
