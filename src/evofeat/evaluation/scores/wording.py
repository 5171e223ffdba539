"""What kind of number each metric is, and how it is written."""

import math
from typing import Literal, NamedTuple

DIGITS_OF_A_TIE = 12
"""Scores that agree this far differ only by the rounding of their sums."""


class Metric(NamedTuple):
    """A share is shown as a percentage, a fraction runs from 0 to 1, and a loss should be low.

    An error is a loss in the outcome's own unit, as a bias is. What is explained is at most 1.
    `chance` is the score of guessing, for a metric that can show that a model does better.
    `ideal` is the score of a calibrated model, for a metric that can miss it on either side.
    """

    kind: Literal["share", "fraction", "loss", "error", "explained", "ratio", "bias", "gain"]
    meaning: str = ""
    title: str = ""
    chance: float | None = None
    ideal: float | None = None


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
    "gini": Metric("explained", "Twice the AUC, less 1. Guessing gives 0.", "Gini"),
    "ks": Metric(
        "fraction",
        "The widest gap, at any threshold, between the shares of positive and other rows above it.",
        "KS",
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
    "deviance_explained": Metric(
        "explained",
        "The share of the Poisson deviance that the model removes. One rate for all rows gives 0.",
        chance=0.0,
    ),
    "r2": Metric(
        "explained",
        "The share of the outcome's variance that the model explains. The mean gives 0.",
        "R²",
        chance=0.0,
    ),
    "rmse": Metric("error", "The root of the mean squared error, in the outcome's unit.", "RMSE"),
    "mae": Metric("error", "The mean size of an error, in the outcome's unit.", "MAE"),
    "concordance": Metric(
        "fraction",
        "How often, of two rows, the one with the higher risk has its event first. Guessing gives "
        "0.5, and the best is 1.",
        "Harrell's C",
        chance=0.5,
    ),
    "brier": Metric("loss", "The mean squared error of the risks. Lower is better.", "Brier score"),
    "observed_to_expected": Metric(
        "ratio", "What happened over what was predicted. The best is 1.", ideal=1.0
    ),
    "mean_error": Metric("bias", "The mean of observed less predicted. The best is 0.", ideal=0.0),
    "calibration_slope": Metric(
        "gain",
        "The best is 1. Below it the predictions are too extreme, and above it too timid.",
        ideal=1.0,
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
    return about(metric).kind in ("loss", "error")


def amount_text(value: float, sign: str = "") -> str:
    """A number in the outcome's own unit, to four digits or as a whole one."""
    return f"{value:{sign},.0f}" if 999.9 < abs(value) < 1e12 else f"{value + 0.0:{sign}#.4g}"


def score_text(metric: str, value: float) -> str:
    if about(metric).kind in ("error", "bias"):
        return amount_text(value)
    if metric == "brier":  # Of a rare event, it is small for any model.
        return f"{value:.4f}"
    return f"{value:.1%}" if is_share(metric) else f"{value:z.3f}"


def change_text(metric: str, value: float) -> str:
    """A difference with its sign; that of a share is in percentage points."""
    if about(metric).kind in ("error", "bias"):
        return amount_text(value, "+")
    value = round(value, DIGITS_OF_A_TIE) or 0.0
    value, decimals = (100 * value, 1) if is_share(metric) else (value, 3)
    if value and not round(value, decimals):
        # Else an interval that lies just beside 0 would seem to touch it.
        decimals = min(-math.floor(math.log10(abs(value))), decimals + 3)
    return f"{value:+.{decimals}f}"
