"""Any scikit-learn classifier as the scorer of a model."""

from typing import Any

import numpy as np

from evofeat.arrays import Floats
from evofeat.model.scorers.base import Scorer


class Foreign(Scorer, frozen=True, tag="foreign"):
    """An estimator fitted on all the features and on class indices. It cannot be saved."""

    estimator: Any
    n_features: int
    n_classes: int

    def predict_proba(self, values: Floats) -> Floats:
        proba = np.zeros((len(values), self.n_classes))
        if hasattr(self.estimator, "predict_proba"):
            proba[:, self.estimator.classes_] = self.estimator.predict_proba(values)
        else:
            proba[np.arange(len(values)), self.estimator.predict(values)] = 1.0
        return proba

    def used_features(self) -> list[int]:
        return list(range(self.n_features))

    def count_numbers(self) -> int:
        return 0
