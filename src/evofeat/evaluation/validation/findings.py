"""What a model's scores on new rows come to, in sentences."""

from collections.abc import Mapping
from typing import NamedTuple

from scipy.stats import norm

from evofeat.evaluation.scores.statistics import Interval
from evofeat.evaluation.scores.verdict import beats_guessing, with_interval
from evofeat.evaluation.scores.wording import about, metric_title, score_text
from evofeat.evaluation.validation.drift import Drift
from evofeat.evaluation.validation.subgroups import Subgroup, is_off, mean_text
from evofeat.model.characteristics import NOT_RECORDED

_SLIGHT = 0.1
"""Of a ratio or slope from 1, and of a mean error as a share of the RMSE."""

_MOST_NAMED = 5


class Finding(NamedTuple):
    """`needs_care` marks a clear fault."""

    topic: str
    text: str
    needs_care: bool = False


def discrimination(scores: Mapping[str, Interval]) -> Finding:
    topic = "Discrimination"
    metric = next((m for m in scores if about(m).chance is not None), None)
    if metric is None:
        return Finding(topic, "It cannot be measured, since these rows all have one outcome.")
    title = metric_title(metric)
    text = f"{title[0].upper()}{title[1:]} is {with_interval(metric, scores[metric])}"
    for other in filter(scores.__contains__, ("gini", "ks", "rmse")):
        text += f", {metric_title(other)} {score_text(other, scores[other].value)}"
    if beats_guessing(scores):
        return Finding(topic, f"{text}.")
    return Finding(topic, f"{text}. These rows do not show that the model beats guessing.", True)


def calibration(task: str, overall: Subgroup, can_recalibrate: bool) -> Finding:
    scores, sentences, sizes = overall.scores, [], [0.0]
    if overall.observed is not None:
        predicted, observed = (mean_text(task, m) for m in (overall.predicted, overall.observed))
        sentences.append(f"The mean prediction is {predicted}, against {observed} observed.")
    elif task == "classes":
        sentences.append("This is of the probability given to each row's likeliest class.")
    level = "mean_error" if task == "regression" else "observed_to_expected"
    for metric, (below, above) in {
        level: ("too high", "too low"),
        "calibration_slope": ("too extreme", "too timid"),
    }.items():
        if (score := scores.get(metric)) is None:
            continue
        off = _distance(metric, scores)
        text = f"{metric_title(metric).capitalize()} is {with_interval(metric, score)}"
        if is_off(metric, score):
            sizes.append(abs(off))
            degree = "a little " * (abs(off) < _SLIGHT)
            text += f": the predictions are {degree}{above if off > 0 else below}"
        sentences.append(f"{text}.")
    if max(sizes) >= _SLIGHT and can_recalibrate and beats_guessing(scores):
        sentences.append("The command evofeat recalibrate adapts the model to rows like these.")
    elif len(sizes) == 1 and level in scores and scores[level].low is not None:
        sentences.append("These rows show no clear miscalibration.")
    text = " ".join(sentences) or "It cannot be measured: too few rows were followed long enough."
    return Finding("Calibration", text, max(sizes) >= _SLIGHT)


def differing_groups(groupings: Mapping[str, Mapping[str, Subgroup]]) -> list[Finding]:
    if not groupings:
        return []
    groups = [
        (f"{title} = {name}", group)
        for title, each in groupings.items()
        for name, group in each.items()
    ]
    if not (named := _off_groups(groups)):
        text = "In no group is the mean prediction clearly off, allowing for the number of groups."
        return [Finding("Groups", text)]
    return [Finding("Groups", f"The predictions are off for {_some_of(named)}.", True)]


def differing_gaps(gaps: Mapping[str, Subgroup]) -> list[Finding]:
    """`gaps` holds the rows that lack each of the model's columns."""
    if not (named := _off_groups(list(gaps.items()))):
        return []
    text = f"The predictions are off for the rows that lack {_some_of(named)}."
    return [Finding("Gaps", text, True)]


def _off_groups(groups: list[tuple[str, Subgroup]]) -> list[str]:
    """Those whose mean prediction is off, by intervals widened for the number of groups."""
    widening = norm.isf(0.025 / max(len(groups), 1)) / norm.isf(0.025)
    return [
        f"{name} ({how})" for name, group in groups if (how := _how_off(group.scores, widening))
    ]


def _how_off(scores: Mapping[str, Interval], widening: float) -> str:
    metric = "mean_error" if "mean_error" in scores else "observed_to_expected"
    score = scores.get(metric)
    if score is None or score.low is None or score.high is None:
        return ""
    off, ideal = _distance(metric, scores), about(metric).ideal or 0.0
    margin = score.value - score.low if off > 0 else score.high - score.value
    if abs(off) < _SLIGHT or abs(score.value - ideal) <= widening * margin:
        return ""
    return "too low" if off > 0 else "too high"


def _distance(metric: str, scores: Mapping[str, Interval]) -> float:
    value = scores[metric].value
    return value / (scores["rmse"].value or 1) if metric == "mean_error" else value - 1


def _some_of(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
    return ", ".join(names[:_MOST_NAMED]) + more


def stability(drift: Drift | None) -> Finding:
    if drift is None:
        return Finding("Drift", f"It cannot be measured. {NOT_RECORDED} Fit it again to have one.")
    own = drift.prediction
    state = {
        "stable": "The prediction is stable",
        "unclear": "The rows are too few to tell whether the prediction has shifted",
        "moderate": "The prediction has shifted somewhat",
        "large": "The prediction has shifted a lot",
    }[own.size]
    shifted = [f"{s.name} ({s.index:.2f})" for s in drift.features if s.is_shifted]
    features = f"Features that have shifted: {_some_of(shifted)}."
    text = f"{state} (population stability index {own.index:.3f}). "
    text += features if shifted else "No feature has clearly shifted."
    return Finding("Drift", text, own.is_shifted or bool(shifted))
