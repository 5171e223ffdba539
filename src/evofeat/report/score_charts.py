"""Charts of the held-out estimate and of the search."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evofeat.evaluation.estimate import Estimate
from evofeat.evaluation.scores.statistics import Difference
from evofeat.evaluation.scores.wording import is_loss, is_share, metric_title
from evofeat.report.drawing import ACCENT, FULL_WIDTH, GREY, HALF_WIDTH, chart, short

_BETTER, _WORSE = "#1a7f4b", "#b4232c"
_MOST_STEPS = 300
_MOST_STAGES_NAMED = 6


def compared(estimate: Estimate, metric: str) -> dict[str, Difference]:
    """The differences worth a chart. The mere guess lies so far off as to hide the rest."""
    return {
        other: by_metric[metric]
        for other, by_metric in estimate.differences.items()
        if metric in by_metric and other != estimate.held_out.target.guess
    }


@chart("How much better or worse the model is than each of the others")
def difference_chart(estimate: Estimate) -> Figure:
    """In the headline's metric, so that the two cannot seem to disagree."""
    metric = estimate.headline.metric or estimate.metric
    differences = compared(estimate, metric)
    factor = -1 if is_loss(metric) else 100 if is_share(metric) else 1
    figure = Figure((FULL_WIDTH, 0.85 + 0.27 * len(differences)))
    axes, reach = figure.subplots(), 1e-3
    for place, difference in enumerate(differences.values()):
        value, colour = factor * difference.value, GREY
        reach = max(reach, abs(value))
        if difference.low is not None and difference.high is not None:
            low, high = sorted([factor * difference.low, factor * difference.high])
            colour = _BETTER if low > 0 else _WORSE if high < 0 else GREY
            axes.plot([low, high], [place, place], color=colour, linewidth=2.5, alpha=0.55)
            reach = max(reach, -low, high)
        axes.plot(value, place, "o", color=colour, markersize=7)
    axes.axvline(0, color=GREY, linewidth=1)
    axes.set_yticks(range(len(differences)), [f"against {_rival(name)}" for name in differences])
    axes.set(xlim=(-1.08 * reach, 1.08 * reach), ylim=(len(differences) - 0.4, -0.6))
    unit = "fall in" if is_loss(metric) else "points of" if is_share(metric) else "gain in"
    axes.set_xlabel(f"{unit} {metric_title(metric)}")
    axes.set_title("← this model is worse", loc="left", color=_WORSE)
    axes.set_title("this model is better →", loc="right", color=_BETTER)
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0, labelsize=9.5)
    axes.grid(axis="y")
    return figure


def _rival(name: str) -> str:
    return f"the model {name}" if name.startswith("without") else short(name)


@chart("The best score that the search found at each size")
def front_chart(front: Sequence[dict[str, Any]], chosen_size: int) -> Figure:
    figure = Figure((HALF_WIDTH, 3.0))
    axes = figure.subplots()
    sizes, scores = [model["size"] for model in front], [model["score"] for model in front]
    axes.step(sizes, scores, "o-", where="post", color=ACCENT, markersize=4, linewidth=1.2)
    if chosen_size in sizes:
        chosen = chosen_size, scores[sizes.index(chosen_size)]
        axes.plot(*chosen, "o", markersize=12, color="none", markeredgecolor=_WORSE)
        axes.annotate("this model", chosen, (0, -20), textcoords="offset points", ha="center")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="size of the model", ylabel="search's own score (higher is better)")
    axes.margins(0.08)
    axes.grid()
    return figure


def stages_of(history: Sequence[dict[str, Any]]) -> list[str]:
    """The stages in turn, if there are a few. Each may measure fitness in its own way."""
    stages = [stage for stage, _ in groupby(step["stage"] for step in history)]
    return stages if 1 < len(stages) <= _MOST_STAGES_NAMED else []


@chart("The fitness of the candidates at each step of the search")
def progress_chart(history: Sequence[dict[str, Any]]) -> Figure:
    figure = Figure((HALF_WIDTH, 3.0))
    axes = figure.subplots()
    steps = np.unique(np.linspace(0, len(history) - 1, _MOST_STEPS).round().astype(int))
    runs = [list(run) for _, run in groupby(steps, lambda step: history[step]["stage"])]
    for run in runs if stages_of(history) else [list(steps)]:
        lines = {}
        for key, colour in (("mean_fitness", "#9aa3ae"), ("best_fitness", ACCENT)):
            values = [v if math.isfinite(v := history[step][key]) else np.nan for step in run]
            marker = "o" if len(steps) < 40 or len(run) < 3 else ""
            (lines[key],) = axes.plot(np.add(run, 1), values, marker + "-", c=colour, markersize=3)
        if run[0]:
            axes.axvline(run[0] + 0.5, color=GREY, linewidth=0.8, linestyle=":")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="step of the search", ylabel="training fitness (higher is better)")
    axes.grid(axis="y")
    handles = [lines["best_fitness"], lines["mean_fitness"]]
    figure.legend(handles, ["best candidate", "average"], loc="outside upper center", ncols=2)
    return figure
