"""Whether evolution helped, as a word and as a sentence."""

from evofeat.evaluation.results import (
    Difference,
    Interval,
    Verdict,
    change_text,
    is_loss,
    is_share,
    metric_title,
    score_text,
)

_OPENINGS = {
    "better": "Evolution helped",
    "worse": "Evolution did not help, and made the model worse",
    "inconclusive": "Evolution did not clearly help",
}


def deciding_metric(scoring_name: str | None, is_linear: bool) -> str:
    return scoring_name or ("log_loss" if is_linear else "accuracy")


def judge(metric: str, difference: Difference | None) -> Verdict:
    """By whether the 95% interval of the difference lies wholly on one side of 0."""
    if difference is None or difference.low is None or difference.high is None:
        return "inconclusive"
    if difference.low <= 0 <= difference.high:
        return "inconclusive"
    return "better" if (difference.value > 0) != is_loss(metric) else "worse"


def verdict_sentence(
    metric: str,
    scores: tuple[Interval | None, Interval | None],
    difference: Difference | None,
    reference: str,
) -> str:
    """`scores` are the search's and the reference's; `reference` names the learner."""
    (own, other), title = scores, metric_title(metric)
    if own is None or other is None or difference is None:
        return f"Whether evolution helped is unknown: the held-out rows give no {title}."
    direction = " (lower is better)" if is_loss(metric) else ""
    points = " points" if is_share(metric) else ""
    interval = "too few rows for an interval"
    if difference.low is not None and difference.high is not None:
        low, high = change_text(metric, difference.low), change_text(metric, difference.high)
        interval = f"95% interval {low} to {high}"
    return (
        f"{_OPENINGS[judge(metric, difference)]}: held-out {title}{direction} was "
        f"{score_text(metric, own.value)}, against {score_text(metric, other.value)} for "
        f"{reference} on the original columns, a difference of "
        f"{change_text(metric, difference.value)}{points} ({interval})."
    )


def unevolved_sentence(metric: str, score: Interval) -> str:
    interval = ""
    if score.low is not None and score.high is not None:
        low, high = score_text(metric, score.low), score_text(metric, score.high)
        interval = f" (95% interval {low} to {high})"
    value = score_text(metric, score.value)
    return f"Nothing was evolved; held-out {metric_title(metric)} was {value}{interval}."
