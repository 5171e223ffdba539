"""The usual classifiers."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin

from evofeat.arrays import Floats
from evofeat.estimators.training import no_columns, prepare
from evofeat.evaluation.fits.baselines import BOOSTING, FOREST, Baseline
from evofeat.search.problem import Problem
from evofeat.table.frames import as_frame

LOGISTIC = "logistic regression"
MAJORITY = "majority class"


def class_baselines(seed: int, class_weight: Any = None) -> dict[str, "ClassBaseline"]:
    """Class weights apply to all but the majority class, which they would only hide."""
    models = {k: ClassBaseline(k, class_weight, seed) for k in (LOGISTIC, FOREST, BOOSTING)}
    return {**models, MAJORITY: Majority(MAJORITY, None, seed)}


class ClassBaseline(ClassifierMixin, Baseline):
    name_in_checkpoints = "Baseline"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        training = prepare(as_frame(X), y, sample_weight, None, self.class_weight, takes_dates=True)
        self.classes_ = training.classes
        return self._fit_to(training)

    def predict_proba(self, X: Any) -> Floats:
        return self._model.predict_proba(self._inputs(X))

    def _new_model(self, problem: Problem) -> Any:
        from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
        from sklearn.linear_model import LogisticRegression

        if self.kind == LOGISTIC:
            return LogisticRegression(max_iter=1000)
        ensemble = RandomForestClassifier if self.kind == FOREST else HistGradientBoostingClassifier
        return ensemble(**self._ensemble_settings(problem.n_rows))


class Majority(ClassBaseline):
    """The classes' shares of the training rows, whatever the columns hold."""

    name_in_checkpoints = "Majority"
    reads_columns = False

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        training = prepare(no_columns(len(y)), y, sample_weight, None, None)
        totals = training.problem.class_totals()
        self.classes_, self._shares = training.classes, totals / totals.sum()
        return self

    def predict_proba(self, X: Any) -> Floats:
        return np.tile(self._shares, (len(X), 1))
