"""A target of amounts, and one of counts."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from evofeat.arrays import Floats, Ints
from evofeat.estimators.targets import prepare_amounts
from evofeat.estimators.training import Training
from evofeat.evaluation.fits.baselines import BOOSTING, FOREST
from evofeat.evaluation.tasks.base import Answers, FitInputs, Target
from evofeat.evaluation.tasks.numbers import baselines as usual
from evofeat.evaluation.tasks.numbers.metrics import AmountMetricSet, CountMetricSet
from evofeat.model.model import Model
from evofeat.table.frames import as_frame


@dataclass(frozen=True)
class Amounts(Target):
    """Only counts have an `exposure`."""

    values: Floats
    exposure: Floats | None = None

    task = "regression"
    guess = usual.MEAN

    def fit_inputs(self, estimator: Any, weights: Floats | None) -> FitInputs:
        """An estimator that takes no exposure learns the rate, weighted by the exposure."""
        if self.exposure is None:
            return FitInputs(self.values, weights)
        if has_fit_parameter(estimator, "exposure"):
            return FitInputs(self.values, weights, {"exposure": self.exposure})
        shares = self.exposure / self.exposure.mean()
        return FitInputs(self.values / self.exposure, shares * (1 if weights is None else weights))

    @property
    def strata(self) -> Ints:
        return np.zeros(len(self.values), dtype=np.int64)

    @property
    def is_constant(self) -> bool:
        if self.exposure is not None and len(self.values) > 1:
            return not self.values.any()
        return bool((self.values == self.values[0]).all())

    def take(self, positions: Ints) -> Self:
        exposure = None if self.exposure is None else self.exposure[positions]
        return replace(self, values=self.values[positions], exposure=exposure)

    def identity(self) -> list[Any]:
        return [self.task, self.values, self.exposure]

    def bands(self) -> tuple[Ints, list[str]]:
        """The lower and the upper half."""
        middle = float(np.quantile(self.values, 0.5, method="lower"))
        if middle == self.values.max():
            return (self.values == middle) * 1, [f"below {middle:.4g}", f"{middle:.4g}"]
        return (self.values > middle) * 1, [f"up to {middle:.4g}", f"above {middle:.4g}"]

    def training(self, estimator: Any, X: Any, weights: Any, groups: Any) -> Training:
        return prepare_amounts(
            as_frame(X),
            self.values,
            weights,
            groups,
            "auto",
            self.exposure,
            estimator._takes_dates(),
        )

    def baselines(self, seed: int, class_weight: Any = None) -> dict[str, Any]:
        models = {k: usual.AmountBaseline(k, None, seed) for k in (usual.LINEAR, FOREST, BOOSTING)}
        return {**models, self.guess: usual.Mean(self.guess, None, seed)}

    def answers(self, estimator: Any, X: Any) -> Answers:
        if self.exposure is not None and has_fit_parameter(estimator, "exposure"):
            return Answers(estimator.predict(X, exposure=self.exposure))
        predicted = np.asarray(estimator.predict(X), dtype=np.float64).reshape(len(self.values))
        return Answers(predicted if self.exposure is None else predicted * self.exposure)

    def model_answers(self, model: Model, X: Any) -> Answers:
        return Answers(model.predict(as_frame(X), self.exposure))

    def constant_answers(self, n_rows: int) -> Answers:
        return Answers(np.full(n_rows, self.values[0]))

    def metric_set(self, scoring: Any = None, model: Model | None = None) -> AmountMetricSet:
        return AmountMetricSet(scoring)

    def facts(self, model: Model) -> dict[str, Any]:
        return {"loss": getattr(model.link, "family", None), "exposure": model.scale.exposure}


class Counts(Amounts):
    task = "counts"
    guess = usual.MEAN_RATE

    @property
    def strata(self) -> Ints:
        return (self.values > 0) * 1

    def baselines(self, seed: int, class_weight: Any = None) -> dict[str, Any]:
        models = {k: usual.CountBaseline(k, None, seed) for k in (usual.POISSON, FOREST, BOOSTING)}
        return {**models, self.guess: usual.Mean(self.guess, None, seed)}

    def metric_set(self, scoring: Any = None, model: Model | None = None) -> CountMetricSet:
        return CountMetricSet(scoring)
