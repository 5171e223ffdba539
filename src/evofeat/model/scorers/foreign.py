"""Any scikit-learn classifier as the scorer of a model."""

from typing import Any, ClassVar

import numpy as np

from evofeat.arrays import Floats
from evofeat.errors import EvofeatError
from evofeat.model.scorers.base import Context, Scorer
from evofeat.model.view import Opaque


class Foreign(Scorer, frozen=True, tag="foreign"):
    """An estimator fitted on all the features and on class indices. It cannot be saved."""

    estimator: Any
    n_features: int
    n_classes: int

    recalls_rows: ClassVar[bool] = True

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

    def view(self, model: Context) -> Opaque:
        return Opaque(type(self.estimator).__name__)

    def check_target(self, target: str) -> None:
        subject = f"A model round {type(self.estimator).__name__}"
        raise EvofeatError(
            f"{subject} cannot be saved as JSON, which holds no code. Keep its formulas alone, "
            "which are text in `formulas_`, or pickle the estimator yourself."
            if target == "file"
            else f"{subject} cannot be exported. Its formulas are text in `formulas_`; to export "
            "a whole model, use a built-in learner."
        )
