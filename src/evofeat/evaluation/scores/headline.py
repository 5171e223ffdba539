"""How good a model is on new rows, and whether one of the usual alternatives is better."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from evofeat.evaluation.scores.statistics import Difference, Interval
from evofeat.evaluation.scores.verdict import (
    beats_guessing,
    difference_text,
    side_of,
    with_interval,
)
from evofeat.evaluation.scores.wording import about, is_loss, metric_title, score_text

Scores = Mapping[str, Mapping[str, Interval]]
Differences = Mapping[str, Mapping[str, Difference]]


class Headline(NamedTuple):
    tone: Literal["better", "worse", "inconclusive", "plain"]
    title: str
    text: str
    metric: str | None = None
    """That in which the text compares the models."""


def headline_of(
    own: Mapping[str, Interval], rivals: Scores, differences: Differences, metrics: Sequence[str]
) -> Headline:
    """The first of the `metrics` that the rows define leads. A rival may win in any of them.

    The first of the `rivals` is the one that an expert could also read, so it is always named.
    """
    defined = [metric for metric in dict.fromkeys(metrics) if metric in own]
    if not defined:
        text = f"The held-out rows give no {metric_title(metrics[0])}."
        return Headline("inconclusive", "Its accuracy on new rows is unknown", text)
    lead = defined[0]
    opening = f"On new rows, {_title(lead)} is {with_interval(lead, own[lead])}"
    if lead == "r2" and "rmse" in own:
        opening += f" and RMSE {score_text('rmse', own['rmse'].value)}"
    for metric in defined:
        ranked = _best_first(metric, rivals, differences)
        if winners := [r for r in ranked if side_of(metric, differences[r][metric]) == "worse"]:
            listed = _listed(winners)
            title = (
                f"{listed[0].upper()}{listed[1:]} {'does' if len(winners) == 1 else 'do'} better"
            )
            facts = _facts(metric, winners[0], own, rivals, differences)
            text = f"{opening}. {title}: {winners[0]} has {facts}."
            text += _readable(metric, winners[0], rivals, differences)
            title += f" in {metric_title(metric)}" * (metric != lead)
            return Headline("worse", title, text, metric)
    if not beats_guessing(own) and any(about(metric).chance is not None for metric in own):
        text = f"{opening}, which may be no better than guessing."
        return Headline("inconclusive", "Not clearly better than guessing", text)
    if not (ranked := _best_first(lead, rivals, differences)):
        return Headline("plain", "How well it does on new rows", f"{opening}.")
    sides = [side_of(lead, differences[rival][lead]) for rival in ranked]
    best = f"{ranked[0]}, has {_facts(lead, ranked[0], own, rivals, differences)}"
    best = f"the {'best of them' if len(ranked) > 1 else 'one tried'}, {best}"
    best += f".{_readable(lead, ranked[0], rivals, differences)}"
    if set(sides) == {"better"}:
        text = f"{opening}. It beats the usual alternatives: {best}"
        return Headline("better", "Better than the usual alternatives", text, lead)
    title = "None of the usual alternatives is clearly better"
    return Headline("plain", title, f"{opening}. {title}: {best}", lead)


def _readable(metric: str, named: str, rivals: Scores, differences: Differences) -> str:
    """A sentence on the first rival, unless it is the one already `named`."""
    first = next(iter(rivals))
    if first == named or first not in _best_first(metric, rivals, differences):
        return ""
    side = side_of(metric, differences[first][metric])
    how = {"better": "worse than", "worse": "better than"}.get(side, "not clearly different from")
    score = score_text(metric, rivals[first][metric].value)
    return f" {first[0].upper()}{first[1:]} has {score}, which is {how} this model."


def _best_first(metric: str, rivals: Scores, differences: Differences) -> list[str]:
    known = [name for name in rivals if metric in rivals[name] and metric in differences[name]]
    return sorted(known, key=lambda name: rivals[name][metric].value, reverse=not is_loss(metric))


def _facts(
    metric: str, rival: str, own: Mapping[str, Interval], rivals: Scores, differences: Differences
) -> str:
    theirs, ours = (score_text(metric, each[metric].value) for each in (rivals[rival], own))
    difference = difference_text(metric, differences[rival][metric])
    return f"{metric_title(metric)} {theirs} to this model's {ours}, a difference of {difference}"


def _title(metric: str) -> str:
    return metric_title(metric) + " (lower is better)" * (about(metric).kind == "loss")


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
