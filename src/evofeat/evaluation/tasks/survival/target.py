"""A target of times, each of which ends in the event or is censored."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from evofeat.arrays import Bools, Floats, Ints
from evofeat.estimators.base import model_of
from evofeat.estimators.survival import EvoSurvival, hazards_of
from evofeat.estimators.targets import prepare_survival
from evofeat.estimators.training import Training
from evofeat.evaluation.tasks.base import Answers, FitInputs, Target
from evofeat.evaluation.tasks.survival.baselines import COX, KAPLAN_MEIER, KaplanMeier, LinearCox
from evofeat.evaluation.tasks.survival.metrics import SurvivalMetricSet
from evofeat.model.model import Model
from evofeat.table.frames import as_frame
from evofeat.table.targets import survival_array


@dataclass(frozen=True)
class Survival(Target):
    """Answers hold a risk score, and the survival to each of the `horizons` if the model has it."""

    times: Floats
    events: Bools
    horizons: tuple[float, ...]

    task = "survival"
    guess = KAPLAN_MEIER

    def fit_inputs(self, estimator: Any, weights: Floats | None) -> FitInputs:
        return FitInputs(survival_array(self.events, self.times), weights)

    @property
    def strata(self) -> Ints:
        return self.events * 1

    @property
    def is_constant(self) -> bool:
        return not self.events.any()

    def take(self, positions: Ints) -> Self:
        return replace(self, times=self.times[positions], events=self.events[positions])

    def identity(self) -> list[Any]:
        return [self.task, self.times, self.events, self.horizons]

    def bands(self) -> tuple[Ints, list[str]]:
        return self.strata, ["censored", "event"]

    def training(self, estimator: Any, X: Any, weights: Any, groups: Any) -> Training:
        y = survival_array(self.events, self.times)
        return prepare_survival(as_frame(X), y, weights, groups, estimator._takes_dates())

    def baselines(self, seed: int, class_weight: Any = None) -> dict[str, Any]:
        return {COX: LinearCox(COX, None, seed), self.guess: KaplanMeier(self.guess, None, seed)}

    def answers(self, estimator: Any, X: Any) -> Answers:
        if isinstance(estimator, EvoSurvival):
            return self.model_answers(model_of(estimator), X)
        risks = np.asarray(estimator.predict(X), dtype=np.float64)
        if hasattr(estimator, "predict_survival"):
            return Answers(risks, estimator.predict_survival(X, self.horizons))
        return Answers(risks)

    def model_answers(self, model: Model, X: Any) -> Answers:
        scores = model.scores(as_frame(X))
        return Answers(scores, hazards_of(model).survival(scores, self.horizons))

    def constant_answers(self, n_rows: int) -> Answers:
        return Answers(np.zeros(n_rows), np.ones((n_rows, len(self.horizons))))

    def metric_set(self, scoring: Any = None, model: Model | None = None) -> SurvivalMetricSet:
        return SurvivalMetricSet(self.horizons, scoring)

    def adapt(self, estimator: Any) -> None:
        if isinstance(estimator, EvoSurvival):
            # These rows may end before a horizon, and `answers` brings its own.
            estimator.horizons = None

    def facts(self, model: Model) -> dict[str, Any]:
        return {"follow_up": hazards_of(model).follow_up, "horizons": list(self.horizons)}
