"""What kind of number each metric is, and how it is written."""

import math

DIGITS_OF_A_TIE = 12
"""Scores that agree this far differ only by the rounding of their sums."""

_METRIC_TITLES = {"auc": "AUC"}
_SHARES = {"accuracy", "balanced_accuracy", "sensitivity", "specificity", "precision"}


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
    value = round(value, DIGITS_OF_A_TIE) or 0.0
    value, decimals = (100 * value, 1) if is_share(metric) else (value, 3)
    if value and not round(value, decimals):
        # Else an interval that lies just beside 0 would seem to touch it.
        decimals = min(-math.floor(math.log10(abs(value))), decimals + 3)
    return f"{value:+.{decimals}f}"
