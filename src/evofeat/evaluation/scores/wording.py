"""What kind of number each metric is, and how it is written."""

import math
from typing import Literal, NamedTuple

DIGITS_OF_A_TIE = 12
"""Scores that agree this far differ only by the rounding of their sums."""


class Metric(NamedTuple):
    """A share is shown as a percentage, a fraction runs from 0 to 1, and a loss should be low.

    `chance` is the score of guessing, for a metric that can show that a model does better.
    """

    kind: Literal["share", "fraction", "loss", "gain"]
    meaning: str = ""
    title: str = ""
    chance: float | None = None


METRICS = {
    "accuracy": Metric("share", "The share of rows that got their true class."),
    "balanced_accuracy": Metric(
        "share",
        "Accuracy within each class, averaged, so that a rare class counts as much as a common "
        "one.",
    ),
    "auc": Metric(
        "fraction",
        "How often a row of a class is ranked above a row that is not of it. Guessing gives 0.5, "
        "and the best is 1.",
        "AUC",
        chance=0.5,
    ),
    "log_loss": Metric(
        "loss",
        "How far the probabilities are from the truth; a confident mistake costs most. Lower is "
        "better.",
    ),
    "sensitivity": Metric("share", "The share of the positive rows that were found."),
    "specificity": Metric("share", "The share of the other rows that were cleared."),
    "precision": Metric("share", "The share of the rows called positive that truly are."),
    "average_precision": Metric(
        "fraction",
        "Precision, averaged over all thresholds. Guessing gives the share of positive rows.",
    ),
}
"""Every metric of every task, in the order in which they are shown."""


def about(metric: str) -> Metric:
    """Any other name is that of a user's scorer, for which more is better."""
    return METRICS.get(metric, Metric("gain"))


def metric_title(metric: str) -> str:
    return about(metric).title or metric.replace("_", " ")


def is_share(metric: str) -> bool:
    return about(metric).kind == "share"


def is_bounded(metric: str) -> bool:
    return about(metric).kind in ("share", "fraction")


def is_loss(metric: str) -> bool:
    return about(metric).kind == "loss"


def score_text(metric: str, value: float) -> str:
    return f"{value:.1%}" if is_share(metric) else f"{value:.3f}"


def change_text(metric: str, value: float) -> str:
    """A difference with its sign; that of a share is in percentage points."""
    value = round(value, DIGITS_OF_A_TIE) or 0.0
    value, decimals = (100 * value, 1) if is_share(metric) else (value, 3)
    if value and not round(value, decimals):
        # Else an interval that lies just beside 0 would seem to touch it.
        decimals = min(-math.floor(math.log10(abs(value))), decimals + 3)
    return f"{value:+.{decimals}f}"
