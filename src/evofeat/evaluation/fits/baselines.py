"""The models that a search is measured against.

Their classes are imported on first use, so that the search need not wait for them.
"""

import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning

from evofeat.arrays import Floats
from evofeat.estimators.training import Training
from evofeat.formula.dates import date_features
from evofeat.formula.evaluate import unprotected
from evofeat.search.problem import Problem
from evofeat.table.frames import as_frame

FOREST = "random forest"
BOOSTING = "gradient boosting"

_MANY_LEVELS = 50
_MOST_ROWS_A_TREE = 25_000
_FIRST_SAMPLE = 2_000
_LARGEST_VALUE = 1e15
_N_TREES = 100
_SIZE_PARAMETER = {FOREST: "n_estimators", BOOSTING: "max_iter"}
_TRIAL_SIZES = (4, 20)
_TRIAL_COLUMNS = 100


class OutOfTime(Exception):
    """Even the smallest sample would take longer than `max_time`."""


class Baseline(BaseEstimator):
    """A scikit-learn model at nearly its defaults, with preprocessing fitted on the same rows.

    Given `max_time`, it is fitted on ever larger samples for as long as the time allows. It is
    never given fewer trees, which would flatter the search: `fit` raises `OutOfTime` instead.
    Each task has a subclass, which makes the model.
    """

    reads_columns = True

    def __init__(
        self, kind: str, class_weight: Any, random_state: int, max_time: float | None = None
    ) -> None:
        self.kind = kind
        self.class_weight = class_weight
        self.random_state = random_state
        self.max_time = max_time

    def _fit_to(self, training: Training) -> Self:
        deadline = time.monotonic() + (self.max_time or 0)
        self._schema, problem = training.schema, training.problem
        self._date_features = date_features(problem.data, self._schema.dates)
        n_levels = np.append(problem.n_levels, [0] * len(self._date_features)).astype(np.int64)
        problem = replace(problem, data=self._with_date_features(problem.data), n_levels=n_levels)
        if self.max_time is None:
            self._fit(problem)
        else:
            self._fit_samples(problem, deadline)
        return self

    def _with_date_features(self, data: Floats) -> Floats:
        """A baseline gets what the search is offered in place of the dates."""
        if not self._schema.dates:
            return data
        data = np.column_stack([data, *(unprotected(each, data) for each in self._date_features)])
        data[:, self._schema.dates] = 0
        return np.asfortranarray(data)

    def _inputs(self, X: Any) -> Floats:
        data = self._with_date_features(self._schema.encode(as_frame(X)))
        return self._preprocessor.transform(self._rescaled(data))

    def _fit_samples(self, problem: Problem, deadline: float) -> None:
        rng, size = np.random.default_rng(self.random_state), _FIRST_SAMPLE
        while True:
            started = time.monotonic()
            self.is_sampled_ = size < problem.n_rows
            rows = problem.take(problem.sample_rows(size, rng)) if self.is_sampled_ else problem
            self._fit(rows, deadline if size == _FIRST_SAMPLE else None)
            now = time.monotonic()
            # Half of what is left, since time grows faster than the rows.
            growth = min((deadline - now) / 2 / max(now - started, 1e-3), 10)
            if not self.is_sampled_ or (growth < 1.5 and size * growth < problem.n_rows):
                return
            size = int(size * growth) + 1

    def _fit(self, problem: Problem, deadline: float | None = None) -> None:
        self._centres, self._scales = _centres_and_scales(problem)
        self._preprocessor = self._new_preprocessor(problem)
        values = self._preprocessor.fit_transform(self._rescaled(problem.data), _outcome(problem))
        self._model = self._new_model(problem)
        fit = partial(self._fit_model, self._model, values, problem)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            if deadline is not None and self.kind in _SIZE_PARAMETER:
                self._try_first_columns(values, problem, deadline)
                self._try_first_trees(fit, deadline)
            fit()

    def _try_first_columns(self, values: Floats, problem: Problem, deadline: float) -> None:
        """Boosting bins every column before its first tree, which alone can take too long."""
        if self.kind == BOOSTING and values.shape[1] > 2 * _TRIAL_COLUMNS:
            trial, started = clone(self._model), time.monotonic()
            trial.set_params(max_iter=_TRIAL_SIZES[0])
            self._fit_model(trial, values[:, :_TRIAL_COLUMNS], problem)
            now = time.monotonic()
            if now + (now - started) * values.shape[1] / _TRIAL_COLUMNS > deadline:
                raise OutOfTime

    def _try_first_trees(self, fit: Callable[[], Any], deadline: float) -> None:
        """Grow a few trees, which the model keeps, to learn whether there is time for all."""
        parameter, grown = _SIZE_PARAMETER[self.kind], 0
        for size, next_size in pairwise([*_TRIAL_SIZES, _N_TREES]):
            self._model.set_params(warm_start=True, **{parameter: size})
            started = time.monotonic()
            fit()
            now = time.monotonic()
            if now + (now - started) * (next_size - size) / (size - grown) > deadline:
                raise OutOfTime
            grown = size
        self._model.set_params(**{parameter: _N_TREES})

    def _rescaled(self, data: Floats) -> Floats:
        """Within what single precision can hold and tell apart, whatever the columns' units."""
        with np.errstate(all="ignore"):
            return np.clip((data - self._centres) / self._scales, -_LARGEST_VALUE, _LARGEST_VALUE)

    def _new_preprocessor(self, problem: Problem) -> Any:
        """Every level is kept. Trees would need too many indicators, and get the levels' means."""
        from sklearn.compose import make_column_transformer
        from sklearn.impute import SimpleImputer
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder

        is_linear, categorical = self.kind not in _SIZE_PARAMETER, problem.categorical_columns()
        many = [column for column in categorical if problem.n_levels[column] > _MANY_LEVELS]
        filler = SimpleImputer(
            strategy="constant", fill_value=0, add_indicator=True, keep_empty_features=True
        )
        indicators = OneHotEncoder(handle_unknown="ignore")
        means = TargetEncoder(target_type="auto" if problem.values is None else "continuous")
        return make_column_transformer(
            (
                make_pipeline(filler, StandardScaler()) if is_linear else filler,
                problem.numeric_columns(),
            ),
            (indicators, [column for column in categorical if is_linear or column not in many]),
            (_seeded(means, self.random_state), [] if is_linear else many),
            sparse_threshold=0.5 if many and is_linear else 0,
        )

    def _new_model(self, problem: Problem) -> Any:
        raise NotImplementedError

    def _fit_model(self, model: Any, values: Floats, problem: Problem) -> None:
        weights = None if (problem.weights == 1).all() else problem.weights
        model.fit(values, _outcome(problem), weights)

    def _ensemble_settings(self, n_rows: int) -> dict[str, Any]:
        """For scikit-learn's forests and boosting."""
        settings = {_SIZE_PARAMETER[self.kind]: _N_TREES, "random_state": self.random_state}
        if self.kind == FOREST:
            most = _MOST_ROWS_A_TREE if n_rows > _MOST_ROWS_A_TREE else None
            return settings | {"max_samples": most}
        # Early stopping would need a stratified split, which a rare class can make impossible.
        leaf = int(np.clip(n_rows // 10, 1, 20))
        return settings | {"min_samples_leaf": leaf, "early_stopping": False}


def _outcome(problem: Problem) -> np.ndarray:
    return problem.labels if problem.values is None else problem.values


def _seeded(encoder: Any, seed: int) -> Any:
    """scikit-learn 1.9 moved a target encoder's seed into its `cv`."""
    from sklearn.model_selection import KFold

    if encoder.get_params().get("random_state", "deprecated") == "deprecated":
        return encoder.set_params(cv=KFold(shuffle=True, random_state=seed))
    return encoder.set_params(random_state=seed)


def _centres_and_scales(problem: Problem) -> tuple[Floats, Floats]:
    """Each numeric column's median, which then fills its gaps, and a typical distance from it."""
    centres, scales = np.zeros(problem.n_columns), np.ones(problem.n_columns)
    for column in problem.numeric_columns():
        values = problem.data[:, column]
        values = values[~np.isnan(values)]
        if len(values):
            centres[column] = _lower_median(values)
            distances = np.abs(values / 2 - centres[column] / 2)
            if distances.any():
                scales[column] = _lower_median(distances[distances > 0])
    return centres, scales


def _lower_median(values: Floats) -> float:
    middle = (len(values) - 1) // 2
    return float(np.partition(values, middle)[middle])
