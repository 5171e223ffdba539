"""Whether evolution helped, as a word and as a sentence."""

from collections.abc import Mapping
from typing import Literal

from evofeat.evaluation.scores.statistics import Difference, Interval
from evofeat.evaluation.scores.wording import (
    about,
    change_text,
    is_loss,
    is_share,
    metric_title,
    score_text,
)

Verdict = Literal["better", "worse", "inconclusive"]

_OPENINGS = {
    "better": "Evolution helped",
    "worse": "Evolution did not help, and made the model worse",
    "inconclusive": "Evolution did not clearly help",
}


def beats_guessing(scores: Mapping[str, Interval]) -> bool:
    """Whether some score is clearly above that of chance."""
    bounds = ((score.low, about(metric).chance) for metric, score in scores.items())
    return any(low is not None and chance is not None and low > chance for low, chance in bounds)


def judge(
    metric: str,
    own: Mapping[str, Interval],
    other: Mapping[str, Interval],
    difference: Difference | None,
    reference: str,
) -> tuple[Verdict, str]:
    """The verdict and its sentence, from the scores of a search and of the `reference` learner."""
    title = metric_title(metric)
    if difference is None:
        return "inconclusive", f"Whether evolution helped is unknown: the rows give no {title}."
    direction = " (lower is better)" if is_loss(metric) else ""
    facts = (
        f"held-out {title}{direction} was {score_text(metric, own[metric].value)}, against "
        f"{score_text(metric, other[metric].value)} for {reference} on the original columns, "
        f"a difference of {difference_text(metric, difference)}"
    )
    verdict = side_of(metric, difference)
    if verdict == "better" and not beats_guessing(own):
        # On random labels, a search that keeps nothing beats a learner that fits the noise.
        opening = _OPENINGS["inconclusive"]
        return "inconclusive", f"{opening}: {facts}, but the model may be no better than guessing."
    return verdict, f"{_OPENINGS[verdict]}: {facts}."


def side_of(metric: str, difference: Difference) -> Verdict:
    """The side of 0 on which the whole 95% interval lies."""
    if difference.low is None or difference.high is None or difference.low <= 0 <= difference.high:
        return "inconclusive"
    return "better" if (difference.value > 0) != is_loss(metric) else "worse"


def difference_text(metric: str, difference: Difference) -> str:
    value = change_text(metric, difference.value) + " points" * is_share(metric)
    if difference.low is None or difference.high is None:
        return f"{value} (too few rows for an interval)"
    low, high = change_text(metric, difference.low), change_text(metric, difference.high)
    return f"{value} (95% interval {low} to {high})"


def with_interval(metric: str, score: Interval) -> str:
    value = score_text(metric, score.value)
    if score.low is None or score.high is None:
        return value
    low, high = score_text(metric, score.low), score_text(metric, score.high)
    return f"{value} (95% interval {low} to {high})"


def unevolved_sentence(metric: str, score: Interval) -> str:
    held_out = f"held-out {metric_title(metric)} was {with_interval(metric, score)}"
    return f"Nothing was evolved; {held_out}."
