"""The metrics of predicted risks and survival."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evofeat.arrays import Bools, Floats
from evofeat.errors import EvofeatError
from evofeat.evaluation.tasks.base import Answers, Metrics, MetricSet, weighted_mean
from evofeat.outcomes.calibration import likeliest_line
from evofeat.outcomes.concordance import Concordance
from evofeat.outcomes.cox import Cox
from evofeat.outcomes.survival_curves import RiskSets, StepCurve, share


@dataclass(frozen=True)
class SurvivalMetricSet(MetricSet):
    """Absolute risks are scored at the middle one of the `horizons`, or the later of two."""

    horizons: tuple[float, ...]
    scoring: Any = None

    overall = ("concordance", "brier", "observed_to_expected")

    @property
    def horizon(self) -> float:
        return self.horizons[len(self.horizons) // 2]

    def of(self, target: Any, answers: Answers) -> Metrics:
        return _SurvivalMetrics(target, answers, self)

    def main_metric(self, is_linear: bool = False) -> str:
        return "concordance"

    def check(self) -> None:
        if self.scoring is not None:
            raise EvofeatError("Survival models are compared by Harrell's C. Leave out scoring.")

    def facts(self) -> dict[str, Any]:
        return {"horizon": self.horizon}

    def caption(self) -> str:
        return f"The Brier score and observed to expected are of the risk by time {self.horizon:g}."

    def further_text(self, scores: Any) -> list[str]:
        return [self.caption()]


class _SurvivalMetrics(Metrics):
    def __init__(self, target: Any, answers: Answers, metric_set: SurvivalMetricSet) -> None:
        self._times, self._events, self._horizon = target.times, target.events, metric_set.horizon
        self._concordance = Concordance(target.times, target.events, answers.predicted)
        self._sets, self._risks = RiskSets(target.times), None
        if answers.proba is not None:
            self._risks = 1 - answers.proba[:, metric_set.horizons.index(self._horizon)]

    def __call__(self, weights: Floats) -> dict[str, float]:
        brier = ratio = np.nan
        known = known_weights(self._sets, self._times, self._events, self._horizon, weights)
        if self._risks is not None and known is not None:
            happened = self._events & (self._times <= self._horizon)
            brier = weighted_mean((happened - self._risks) ** 2, known)
            expected = weighted_mean(self._risks, weights)
            ratio = weighted_mean(happened, known) / expected if expected > 0 else np.nan
        return {
            "concordance": self._concordance(weights),
            "brier": brier,
            "observed_to_expected": ratio,
            "calibration_slope": self._slope(weights),
        }

    def rows_behind(self, metric: str) -> Any:
        return self._events

    def _slope(self, weights: Floats) -> float:
        """That of a Cox model on the logarithm of the predicted cumulative hazard."""
        rows = weights > 0
        if self._risks is None or not self._events[rows].any():
            return np.nan
        scores = np.log(-np.log1p(-self._risks[rows].clip(1e-15, 1 - 1e-15)))
        family = Cox(self._times[rows], self._events[rows], weights[rows])
        return likeliest_line(family, scores).slope


def known_weights(
    sets: RiskSets, times: Floats, events: Bools, horizon: float, weights: Floats
) -> Floats | None:
    """Graf's: a row whose fate by the horizon is known stands in for those censored before.

    A row that is censored at the very time of an event, or at the horizon, outlived it. None
    if the last rows are censored before the horizon, so that none can stand in for them.
    """
    exposed = sets.followed(weights) - sets.ending(weights * events)
    staying = (1 - share(sets.ending(weights * ~events), exposed)).clip(0)
    uncensored = StepCurve(sets.times, np.cumprod(staying))
    just_before = np.nextafter(np.minimum(times, horizon), -np.inf)
    is_known = events | (times >= horizon)
    known = share(weights * is_known, uncensored.at(just_before))
    return known if known.sum() > (1 - 1e-6) * weights.sum() else None
