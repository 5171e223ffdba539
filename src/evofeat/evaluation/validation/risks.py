"""Risks of one event against what happened: the ROC curve, score bands and the decision curve."""

from typing import Any, NamedTuple

import numpy as np

from evofeat.arrays import Bools, Floats, Ints
from evofeat.evaluation.estimate import HeldOutRows
from evofeat.evaluation.scores.statistics import Interval, wilson
from evofeat.evaluation.tasks.survival.metrics import known_weights
from evofeat.outcomes.survival_curves import RiskSets

_MOST_BANDS = 10
_LEAST_BANDS = 4
_EVENTS_FOR_A_BAND = 5


class Roc(NamedTuple):
    """The shares of the events and of the other rows whose risk is at least each threshold.

    Thresholds fall, from one above every risk.
    """

    thresholds: Floats
    events: Floats
    others: Floats

    @property
    def widest(self) -> int:
        """Where the two shares differ most: by Kolmogorov and Smirnov's statistic."""
        return int(np.abs(self.events - self.others).argmax())


class Band(NamedTuple):
    """Rows of like risk: their positions, weight, and weight of events."""

    rows: Ints
    weight: float
    events: float
    predicted: float
    observed: Interval


class Risks(NamedTuple):
    happened: Bools
    risks: Floats
    weights: Floats

    @property
    def observed(self) -> float:
        return float(np.average(self.happened, weights=self.weights))

    @property
    def has_both(self) -> bool:
        return 0 < self.observed < 1

    def roc(self) -> Roc:
        thresholds, ranks = np.unique(-self.risks, return_inverse=True)
        events, others = (
            np.append(0, np.bincount(ranks, self.weights * side).cumsum())
            for side in (self.happened, ~self.happened)
        )
        return Roc(np.append(np.inf, -thresholds), events / events[-1], others / others[-1])

    def net_benefit(self, thresholds: Floats) -> tuple[Floats, Floats]:
        """Of acting on the rows whose risk reaches each threshold, and of acting on all.

        It is the events found, less the false alarms times the threshold's odds, for each row
        (Vickers and Elkin, "Decision curve analysis").
        """
        roc, share, odds = self.roc(), self.observed, thresholds / (1 - thresholds)
        at = np.searchsorted(-roc.thresholds, -thresholds, side="right") - 1
        own = share * roc.events[at] - (1 - share) * roc.others[at] * odds
        return own, share - (1 - share) * odds

    def bands(self) -> list[Band]:
        """Lowest first, and of about equal weight. There are fewer where events are few."""
        rarer = min(self.happened.sum(), (~self.happened).sum())
        count = int(np.clip(rarer // _EVENTS_FOR_A_BAND, _LEAST_BANDS, _MOST_BANDS))
        return [self.band(rows) for rows in equal_groups(self.risks, self.weights, count)]

    def band(self, rows: Ints) -> Band:
        weight = float(self.weights[rows].sum())
        shares = self.weights[rows] / weight
        observed = min(float(shares @ self.happened[rows]), 1.0)
        interval = wilson(observed, 1 / float(shares @ shares))
        return Band(rows, weight, observed * weight, float(shares @ self.risks[rows]), interval)


def risks_in(rows: HeldOutRows, metric_set: Any) -> Risks | None:
    """Of the positive class, or of the event by the horizon. Other outcomes have none.

    A row that is censored before the horizon is left out, and those still followed stand in for it.
    """
    target: Any = rows.target
    proba = rows.answers.proba
    if proba is not None and target.task == "classes" and metric_set.positive is not None:
        return Risks(
            target.labels == metric_set.positive, proba[:, metric_set.positive], rows.weights
        )
    if proba is None or target.task != "survival":
        return None
    horizon, sets = metric_set.horizon, RiskSets(target.times)
    if (weights := known_weights(sets, target.times, target.events, horizon, rows.weights)) is None:
        return None
    happened, known = target.events & (target.times <= horizon), weights > 0
    risks = 1 - proba[known, metric_set.horizons.index(horizon)]
    return Risks(happened[known], risks, weights[known])


def equal_groups(predicted: Floats, weights: Floats, count: int) -> list[Ints]:
    """Up to `count` groups of about equal weight, lowest first. Equal predictions stay together."""
    if len(edges := np.unique(predicted)) > count:
        shares = np.arange(1, count) / count
        edges = np.quantile(predicted, shares, weights=weights, method="inverted_cdf")
    groups = np.searchsorted(edges, predicted)
    return [np.flatnonzero(groups == group) for group in np.unique(groups)]
