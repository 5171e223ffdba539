"""The section on the errors of predicted amounts and counts."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evofeat.arrays import Floats
from evofeat.evaluation.validation.risks import equal_groups
from evofeat.report.drawing import ACCENT, GREY, HALF_WIDTH, WARM, chart
from evofeat.report.features import MOST_POINTS, plotted_range

_ROWS_FOR_TEN_GROUPS = 200


class Group(NamedTuple):
    """Rows with like predictions: their weight, their means, and the middle 80% of their errors."""

    weight: float
    predicted: float
    observed: float
    low: float
    high: float


def section(held_out: Any, metric_set: Any) -> dict[str, Any]:
    """The values that `numbers.html` shows. Counts with an exposure are shown as rates."""
    known = np.flatnonzero(~np.isnan(held_out.answers.predicted))
    if not len(known):
        return {}
    target, weights = held_out.target.take(known), held_out.weights[known]
    observed, predicted = target.values, held_out.answers.predicted[known].clip(-1e150, 1e150)
    if target.exposure is not None:
        observed, predicted = observed / target.exposure, predicted / target.exposure
    groups = groups_of(predicted, observed, weights, target.exposure)
    shown = np.random.default_rng(0).permutation(len(weights))[:MOST_POINTS]
    noun = "outcome" if target.exposure is None else "rate"
    return {
        "template": "numbers.html",
        "noun": noun,
        "groups": groups,
        "is_sample": len(shown) < len(weights),
        "agreement": agreement_chart(predicted[shown], observed[shown], groups, noun),
        "residuals": residual_chart(predicted[shown], observed[shown], groups, noun),
    }


def groups_of(
    predicted: Floats, observed: Floats, weights: Floats, exposure: Floats | None = None
) -> list[Group]:
    count, groups = 10 if len(weights) >= _ROWS_FOR_TEN_GROUPS else 5, []
    for rows in equal_groups(predicted, weights, count):
        own = weights[rows] * (1 if exposure is None else exposure[rows])
        means = (np.average(values[rows], weights=own) for values in (predicted, observed))
        errors = observed[rows] - predicted[rows]
        ends = np.quantile(errors, [0.1, 0.9], weights=own, method="inverted_cdf")
        groups.append(Group(weights[rows].sum(), *means, *ends))
    return groups


@chart("Observed against predicted outcomes")
def agreement_chart(predicted: Floats, observed: Floats, groups: list[Group], noun: str) -> Figure:
    figure = Figure((HALF_WIDTH, 3.8))
    axes, (_, means, truths, _, _) = figure.subplots(), np.array(groups).T
    ends = np.array([plotted_range(predicted), plotted_range(observed)])
    low, high = min(ends.min(), means[0], truths.min()), max(ends.max(), means[-1], truths.max())
    axes.plot([low, high], [low, high], color=GREY, linestyle="--", linewidth=1)
    _dots(axes, predicted.clip(low, high), observed.clip(low, high))
    axes.plot(means, truths, "o-", color=WARM, markersize=5, linewidth=1.2)
    axes.set(xlabel=f"predicted {noun}", ylabel=f"observed {noun}")
    return figure


@chart("The errors against the predictions")
def residual_chart(predicted: Floats, observed: Floats, groups: list[Group], noun: str) -> Figure:
    figure = Figure((HALF_WIDTH, 3.8))
    axes, (_, means, truths, lows, highs) = figure.subplots(), np.array(groups).T
    errors, (left, right) = observed - predicted, plotted_range(predicted)
    axes.axhline(0, color=GREY, linestyle="--", linewidth=1)
    _dots(axes, predicted.clip(left, max(right, means[-1])), errors.clip(*plotted_range(errors)))
    axes.fill_between(means, lows, highs, color=WARM, alpha=0.15, linewidth=0)
    axes.plot(means, truths - means, "o-", color=WARM, markersize=5, linewidth=1.2)
    axes.set(xlabel=f"predicted {noun}", ylabel="observed less predicted")
    return figure


def _dots(axes: Axes, x: Floats, y: Floats) -> None:
    axes.plot(x, y, "o", color=ACCENT, markersize=3.5, markeredgewidth=0, alpha=0.35)
    axes.locator_params(nbins=6)
    axes.grid()
