"""The models that a search is measured against.

Their classes are imported on first use, so that the search need not wait for them.
"""

import time
import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning

from evofeat.arrays import Floats
from evofeat.estimators.training import prepare
from evofeat.fitness.problem import Problem
from evofeat.table.frames import as_frame

LOGISTIC = "logistic regression"
FOREST = "random forest"
BOOSTING = "gradient boosting"
MAJORITY = "majority class"

_MOST_LEVELS = 50
_MOST_ROWS_A_TREE = 25_000
_FIRST_SAMPLE = 2_000
_LARGEST_VALUE = 1e15


def baselines(seed: int, class_weight: Any = None) -> dict[str, "Baseline"]:
    """Class weights apply to all but the majority class, which they would only hide."""
    models = {kind: Baseline(kind, class_weight, seed) for kind in (LOGISTIC, FOREST, BOOSTING)}
    return {**models, MAJORITY: Baseline(MAJORITY, None, seed)}


class Baseline(ClassifierMixin, BaseEstimator):
    """A scikit-learn model at nearly its defaults, with preprocessing fitted on the same rows.

    Given `max_time`, it is fitted on ever larger samples for as long as the time allows.
    """

    def __init__(
        self, kind: str, class_weight: Any, random_state: int, max_time: float | None = None
    ) -> None:
        self.kind = kind
        self.class_weight = class_weight
        self.random_state = random_state
        self.max_time = max_time

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        deadline = time.monotonic() + (self.max_time or 0)
        training = prepare(as_frame(X), y, sample_weight, None, self.class_weight)
        problem, self._schema, self.classes_ = training.problem, training.schema, training.classes
        rng = np.random.default_rng(self.random_state)
        size = problem.n_rows if self.max_time is None or self.kind == MAJORITY else _FIRST_SAMPLE
        while True:
            started = time.monotonic()
            self.is_sampled_ = size < problem.n_rows
            self._fit(problem.take(problem.sample_rows(size, rng)) if self.is_sampled_ else problem)
            now = time.monotonic()
            # Half of what is left, since time grows faster than the rows.
            growth = min((deadline - now) / 2 / max(now - started, 1e-3), 10)
            if not self.is_sampled_ or (growth < 1.5 and size * growth < problem.n_rows):
                return self
            size = int(size * growth) + 1

    def predict_proba(self, X: Any) -> Floats:
        data = self._rescaled(self._schema.encode(as_frame(X)))
        return self._model.predict_proba(self._preprocessor.transform(data))

    def _fit(self, problem: Problem) -> None:
        self._centres, self._scales = _centres_and_scales(problem)
        self._preprocessor = self._new_preprocessor(problem)
        values = self._preprocessor.fit_transform(self._rescaled(problem.data))
        weights = None if (problem.weights == 1).all() else problem.weights
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            self._model = self._new_model(problem.n_rows).fit(values, problem.labels, weights)

    def _rescaled(self, data: Floats) -> Floats:
        """Within what single precision can hold and tell apart, whatever the columns' units."""
        with np.errstate(all="ignore"):
            return np.clip((data - self._centres) / self._scales, -_LARGEST_VALUE, _LARGEST_VALUE)

    def _new_preprocessor(self, problem: Problem) -> Any:
        from sklearn.compose import make_column_transformer
        from sklearn.impute import SimpleImputer
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import OneHotEncoder, StandardScaler

        filler = SimpleImputer(
            strategy="constant", fill_value=0, add_indicator=True, keep_empty_features=True
        )
        numeric = make_pipeline(filler, StandardScaler()) if self.kind == LOGISTIC else filler
        levels = OneHotEncoder(handle_unknown="ignore", max_categories=_MOST_LEVELS)
        return make_column_transformer(
            (numeric, problem.numeric_columns()),
            (levels, problem.categorical_columns()),
            sparse_threshold=0,
        )

    def _new_model(self, n_rows: int) -> Any:
        from sklearn.dummy import DummyClassifier
        from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
        from sklearn.linear_model import LogisticRegression

        if self.kind == LOGISTIC:
            return LogisticRegression(max_iter=1000)
        if self.kind == FOREST:
            most = _MOST_ROWS_A_TREE if n_rows > _MOST_ROWS_A_TREE else None
            return RandomForestClassifier(max_samples=most, random_state=self.random_state)
        if self.kind == BOOSTING:
            # Early stopping would need a stratified split, which a rare class can make impossible.
            return HistGradientBoostingClassifier(
                min_samples_leaf=int(np.clip(n_rows // 10, 1, 20)),
                early_stopping=False,
                random_state=self.random_state,
            )
        return DummyClassifier()


def _centres_and_scales(problem: Problem) -> tuple[Floats, Floats]:
    """Each numeric column's median, which then fills its gaps, and a typical distance from it."""
    centres, scales = np.zeros(problem.n_columns), np.ones(problem.n_columns)
    for column in problem.numeric_columns():
        values = problem.data[:, column]
        values = values[~np.isnan(values)]
        if len(values):
            centres[column] = np.quantile(values, 0.5, method="lower")
            distances = np.abs(values / 2 - centres[column] / 2)
            if distances.any():
                scales[column] = np.quantile(distances[distances > 0], 0.5, method="lower")
    return centres, scales
