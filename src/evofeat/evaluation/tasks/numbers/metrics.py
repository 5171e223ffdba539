"""The metrics of predicted amounts and counts."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import xlogy
from sklearn.metrics import get_scorer

from evofeat.arrays import Floats
from evofeat.errors import EvofeatError
from evofeat.evaluation.tasks.base import Answers, Metrics, MetricSet, weighted_mean
from evofeat.outcomes.calibration import least_squares_line, likeliest_line
from evofeat.outcomes.poisson import Poisson
from evofeat.replay import ReplayRegressor

_OWN_NAME_OF = {
    "r2": "r2",
    "neg_root_mean_squared_error": "rmse",
    "neg_mean_absolute_error": "mae",
}
_LEAST_SHARE_OF_THE_MEAN = 1e-6


@dataclass(frozen=True)
class AmountMetricSet(MetricSet):
    scoring: Any = None

    overall = ("r2", "rmse", "mae")  # type: tuple[str, ...]

    def of(self, target: Any, answers: Answers) -> Metrics:
        return _NumberMetrics(target, answers.predicted, self)

    def main_metric(self, is_linear: bool = False) -> str:
        if isinstance(self.scoring, str):
            return _OWN_NAME_OF.get(self.scoring, self.scoring)
        return self.overall[0] if self.scoring is None else "scoring"

    def check(self) -> None:
        values = np.array([1.5, 2.5, 4.5])
        try:
            if self.scoring is not None:
                self.users_score(values, values, np.ones(3))
        except (ValueError, AttributeError) as error:
            raise EvofeatError(
                f"Choose another scoring, since {self.scoring!r} cannot score numbers: {error}"
            ) from error

    def users_score(self, observed: Floats, predicted: Floats, weights: Floats) -> float:
        rows = np.flatnonzero(weights)
        weighting = {} if (weights[rows] == 1).all() else {"sample_weight": weights[rows]}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            replay = ReplayRegressor(predicted[rows])
            return float(get_scorer(self.scoring)(replay, rows, observed[rows], **weighting))


class CountMetricSet(AmountMetricSet):
    overall = ("deviance_explained", "observed_to_expected", "rmse")


class _NumberMetrics(Metrics):
    def __init__(self, target: Any, predicted: Floats, metric_set: AmountMetricSet) -> None:
        self._observed, self._exposure = target.values, target.exposure
        predicted = np.where(np.isnan(predicted), target.values.mean(), predicted)
        self._predicted, self._metric_set = predicted.clip(-1e150, 1e150), metric_set

    def __call__(self, weights: Floats) -> dict[str, float]:
        errors, chosen = self._observed - self._predicted, self._metric_set.main_metric()
        squared = weighted_mean(errors**2, weights)
        spread = weighted_mean((self._observed - self._mean(weights)) ** 2, weights)
        scores = {
            "r2": 1 - squared / spread if self._varies(weights) and spread else np.nan,
            "rmse": squared**0.5,
            "mae": weighted_mean(np.abs(errors), weights),
        }
        if "deviance_explained" in self._metric_set.overall:
            scores = self._of_counts(weights) | scores
        else:
            line = least_squares_line(self._observed, self._predicted, weights)
            scores["mean_error"] = weighted_mean(errors, weights)
            scores["calibration_slope"] = line.slope
        if chosen not in scores:
            try:
                score = self._metric_set.users_score(self._observed, self._predicted, weights)
            except ValueError:
                score = np.nan
            scores[chosen] = score
        return scores

    def _mean(self, weights: Floats) -> float:
        return weighted_mean(self._observed, weights)

    def _varies(self, weights: Floats) -> bool:
        counted = self._observed[weights > 0]
        return bool((counted != counted[:1]).any())

    def _of_counts(self, weights: Floats) -> dict[str, float]:
        """The deviance is set against that of one rate for all these rows."""
        mean, exposure = self._mean(weights), self._exposure
        if not mean > 0:
            return dict.fromkeys(
                ["deviance_explained", "observed_to_expected", "calibration_slope"], np.nan
            )
        by_rate = mean if exposure is None else mean * exposure / weighted_mean(exposure, weights)
        # A forest can predict 0, which one count would make infinitely wrong.
        predicted = np.maximum(self._predicted, _LEAST_SHARE_OF_THE_MEAN * by_rate)
        own, null = (weights @ poisson_deviances(self._observed, m) for m in (predicted, by_rate))
        family = Poisson(self._observed, weights, offset=np.log(by_rate))
        return {
            "deviance_explained": float(1 - own / null) if null > 1e-12 * mean else np.nan,
            "observed_to_expected": mean / weighted_mean(predicted, weights),
            "calibration_slope": likeliest_line(family, np.log(predicted / by_rate)).slope,
        }


def poisson_deviances(counts: Floats, means: Floats | float) -> Floats:
    return 2 * (xlogy(counts, counts / means) - counts + means).clip(0)
