"""The usual survival models."""

from typing import Any, Self

import numpy as np

from evofeat.arrays import Floats
from evofeat.estimators.survival import baseline_hazard
from evofeat.estimators.targets import prepare_survival
from evofeat.estimators.training import no_columns
from evofeat.evaluation.fits.baselines import Baseline
from evofeat.outcomes.cox import Cox
from evofeat.outcomes.survival_curves import kaplan_meier
from evofeat.search.problem import Problem
from evofeat.table.frames import as_frame

COX = "linear Cox model"
KAPLAN_MEIER = "Kaplan-Meier"


class LinearCox(Baseline):
    """On all the standardised columns, with a ridge of 1."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        return self._fit_to(prepare_survival(as_frame(X), y, sample_weight, None, takes_dates=True))

    def predict(self, X: Any) -> Floats:
        return self._inputs(X) @ self._coefficients

    def predict_survival(self, X: Any, times: Any) -> Floats:
        return self._hazards.survival(self.predict(X), times)

    def _new_model(self, problem: Problem) -> Cox:
        assert problem.values is not None
        return Cox(problem.values, problem.labels > 0, problem.weights)

    def _fit_model(self, model: Cox, values: Any, problem: Problem) -> None:
        # It needs no Hessian, so that thousands of levels stay sparse.
        from scipy.optimize import minimize

        def loss(coefficients: Floats) -> tuple[float, Floats]:
            at = model.at((values @ coefficients)[None])
            penalty = float(coefficients @ coefficients) / 2
            return penalty - at.log, coefficients - values.T @ at.gradient[0]

        start, precision = np.zeros(values.shape[1]), {"ftol": 1e-12, "maxiter": 1000}
        self._coefficients = minimize(loss, start, jac=True, method="L-BFGS-B", options=precision).x
        self._hazards = baseline_hazard(problem, values @ self._coefficients)


class KaplanMeier(Baseline):
    """The survival of the training rows, whatever the columns hold."""

    reads_columns = False

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        rows = prepare_survival(no_columns(len(y)), y, sample_weight, None).problem
        assert rows.values is not None
        self._curve = kaplan_meier(rows.values, rows.labels > 0, rows.weights)
        return self

    def predict(self, X: Any) -> Floats:
        return np.zeros(np.shape(X)[0])

    def predict_survival(self, X: Any, times: Any) -> Floats:
        return np.tile(self._curve.at(times), (np.shape(X)[0], 1))
