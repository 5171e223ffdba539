"""The usual regressors."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from evofeat.arrays import Floats
from evofeat.estimators.targets import prepare_amounts
from evofeat.evaluation.fits.baselines import FOREST, Baseline
from evofeat.search.problem import Problem
from evofeat.table.frames import as_frame

LINEAR, MEAN = "linear regression", "mean"
POISSON, MEAN_RATE = "Poisson regression", "mean rate"

_LEAST_LEAF_FOR_COUNTS = 5


class AmountBaseline(RegressorMixin, Baseline):
    """The outcome is scaled first, since trees and solvers have absolute tolerances."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        values = np.asarray(y, dtype=np.float64)
        self._origin, self._unit = self._scale(values)
        if not values.std():  # As with counts in exact proportion to their exposures.
            self._origin, self._unit = values[0], 0.0
            return self
        scaled = (values - self._origin) / self._unit
        return self._fit_to(
            prepare_amounts(as_frame(X), scaled, sample_weight, None, "auto", takes_dates=True)
        )

    def predict(self, X: Any) -> Floats:
        scaled = self._model.predict(self._inputs(X)) if self._unit else np.zeros(np.shape(X)[0])
        return self._origin + self._unit * scaled

    def _scale(self, values: Floats) -> tuple[float, float]:
        return float(values.mean()), float(values.std())

    def _new_model(self, problem: Problem) -> Any:
        from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
        from sklearn.linear_model import Ridge

        if self.kind == LINEAR:
            return Ridge()
        settings = self._ensemble_settings(problem.n_rows)
        if self.kind == FOREST:
            return RandomForestRegressor(max_features=0.5, **settings)
        return HistGradientBoostingRegressor(**settings)


class CountBaseline(AmountBaseline):
    """It is given rates, weighted by their exposures."""

    def _scale(self, values: Floats) -> tuple[float, float]:
        return 0.0, float(values.mean())

    def _new_model(self, problem: Problem) -> Any:
        from sklearn.linear_model import PoissonRegressor

        if self.kind == POISSON:
            return PoissonRegressor(alpha=1 / problem.n_rows, max_iter=1000)
        model = super()._new_model(problem)
        if self.kind == FOREST:
            return model.set_params(min_samples_leaf=_LEAST_LEAF_FOR_COUNTS)
        return model.set_params(loss="poisson")


class Mean(AmountBaseline):
    """The mean of the training rows, whatever the columns hold."""

    reads_columns = False

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._origin, self._unit = float(np.average(y, weights=sample_weight)), 0.0
        return self
