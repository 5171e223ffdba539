"""Stored predictions in the form that scikit-learn's scorers ask for: a fitted estimator."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from evofeat.arrays import Floats, Ints


class Replay(ClassifierMixin, BaseEstimator):
    """Gives the same answers whatever the rows hold. By default the likeliest class wins."""

    def __init__(
        self, classes: np.ndarray, proba: Floats | None, predicted: Ints | None = None
    ) -> None:
        self.classes = self.classes_ = classes
        self.proba = proba
        self.predicted = predicted

    def predict_proba(self, X: Any) -> Floats:
        if self.proba is None:
            raise ValueError("this model gives no probabilities")
        if len(X) != len(self.proba):
            raise ValueError("a scorer must predict all the rows that it is given, at once")
        return self.proba

    def predict(self, X: Any) -> np.ndarray:
        if self.predicted is None:
            return self.classes[self.predict_proba(X).argmax(axis=1)]
        return self.classes[self.predicted]


class ReplayRegressor(RegressorMixin, BaseEstimator):
    def __init__(self, predicted: Floats) -> None:
        self.predicted = predicted

    def predict(self, X: Any) -> Floats:
        return self.predicted
