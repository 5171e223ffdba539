"""What a held-out estimate finds, as plain data."""

import math
from dataclasses import dataclass
from typing import Literal

import msgspec

from evofeat.arrays import Floats, Ints

Verdict = Literal["better", "worse", "inconclusive"]

_METRIC_TITLES = {"auc": "AUC"}
_SHARES = {"accuracy", "balanced_accuracy", "sensitivity", "specificity", "precision"}


class Interval(msgspec.Struct, frozen=True):
    """A value and its 95% interval, which is None where the rows are too few to give one."""

    value: float
    low: float | None = None
    high: float | None = None


class Difference(Interval, frozen=True):
    """One model's score less another's, with the two-sided p-value of there being none."""

    p_value: float | None = None


class Evidence(msgspec.Struct, frozen=True):
    """What held-out rows say of one formula. `feature` is its position in `Model.features`.

    `found_in` counts the outer folds whose own search used an equivalent formula, and is None
    where no search was repeated. `cost` is how much worse the verdict's metric gets when the
    learner is refitted without the formula, and is None where that was not measured.
    `is_optimistic` marks a cost measured on rows that had helped to choose the formula.
    """

    feature: int
    formula: str
    found_in: int | None
    cost: float | None
    is_optimistic: bool


@dataclass(frozen=True)
class Predictions:
    """Held-out rows. `proba` has the shape (rows, classes); the others have (rows,).

    `labels` and `decided` hold positions among the classes; `decided` honours the threshold.
    """

    labels: Ints
    proba: Floats
    decided: Ints
    weights: Floats


@dataclass(frozen=True)
class Estimate:
    """How well a method does on rows that it never saw, beside the baselines.

    `scores` is by model, then metric, and lacks a metric that the rows leave undefined.
    `differences` holds the score of `model` less that of each other model, by other model, then
    metric. `verdict` compares `model` with `reference` in `metric`; both are None for a method
    that evolves nothing. `classes` are the model's, then any that only the test rows have.
    """

    design: str
    n_folds: int
    model: str
    reference: str | None
    metric: str
    verdict: Verdict | None
    sentence: str
    scores: dict[str, dict[str, Interval]]
    differences: dict[str, dict[str, Difference]]
    evidence: list[Evidence]
    classes: list[str]
    positive: int | None
    predictions: Predictions
    notes: list[str]


def metric_title(metric: str) -> str:
    return _METRIC_TITLES.get(metric, metric.replace("_", " "))


def is_share(metric: str) -> bool:
    """Whether the metric is a share of rows, and so is shown as a percentage."""
    return metric in _SHARES


def is_loss(metric: str) -> bool:
    return metric == "log_loss"


def score_text(metric: str, value: float) -> str:
    return f"{value:.1%}" if is_share(metric) else f"{value:.3f}"


def change_text(metric: str, value: float) -> str:
    """A difference with its sign; that of a share is in percentage points."""
    value, decimals = (100 * value, 1) if is_share(metric) else (value, 3)
    if value and not round(value, decimals):
        # Else an interval that lies just beside 0 would seem to touch it.
        decimals = min(-math.floor(math.log10(abs(value))), decimals + 3)
    return f"{value:+.{decimals}f}"
