"""The section on how survival differs by predicted risk, and whether the risks come true."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from evofeat.arrays import Floats
from evofeat.evaluation.scores.statistics import Interval, wilson
from evofeat.evaluation.validation.risks import equal_groups
from evofeat.outcomes.survival_curves import StepCurve, kaplan_meier
from evofeat.report.drawing import ACCENT, GREY, HALF_WIDTH, WARM, chart

_EVENTS_FOR_FOUR_GROUPS = 80
_MOST_HORIZONS = 4
_STEPS_DRAWN = 300
_NAMES = {
    1: ["all rows"],
    2: ["lower risk", "higher risk"],
    3: ["low risk", "middle risk", "high risk"],
    4: ["lowest risk", "low risk", "high risk", "highest risk"],
}
_COLOURS = (ACCENT, "#5aa0d6", "#e0a030", WARM)


class Risk(NamedTuple):
    """By one horizon. `observed` is None if no row was followed so long."""

    predicted: float
    observed: Interval | None
    followed: float


class RiskGroup(NamedTuple):
    name: str
    weight: float
    n_events: float
    curve: StepCurve
    risks: list[Risk]


def section(held_out: Any, metric_set: Any) -> dict[str, Any]:
    """The values that `survival.html` shows."""
    groups, horizons = risk_groups(held_out), held_out.target.horizons[:_MOST_HORIZONS]
    return {
        "template": "survival.html",
        "groups": groups,
        "horizons": horizons,
        "curves": curves_chart(groups, horizons),
        "calibration": calibration_chart(groups, horizons),
    }


def risk_groups(held_out: Any) -> list[RiskGroup]:
    """By the risk at the last horizon, since different folds' scores need not be comparable."""
    target, risks = held_out.target, 1 - held_out.answers.proba
    count = 4 if target.events.sum() >= _EVENTS_FOR_FOUR_GROUPS else 3
    members, groups = equal_groups(risks[:, -1], held_out.weights, count), []
    for name, rows in zip(_NAMES[len(members)], members, strict=True):
        times, events, weights = target.times[rows], target.events[rows], held_out.weights[rows]
        curve = kaplan_meier(times, events, weights)
        by_horizon = [
            Risk(
                float(np.average(risks[rows, position], weights=weights)),
                _observed_risk(curve, horizon, times, events, weights),
                float(weights @ (times >= horizon)),
            )
            for position, horizon in enumerate(target.horizons[:_MOST_HORIZONS])
        ]
        groups.append(RiskGroup(name, weights.sum(), weights @ events, curve, by_horizon))
    return groups


def _observed_risk(
    curve: StepCurve, horizon: float, times: Floats, events: Any, weights: Floats
) -> Interval | None:
    """Wilson's interval with Peto's number of rows: those still followed, over the survival."""
    survival = float(curve.at(horizon))
    if survival > 0 and times.max() < horizon:
        return None
    outlived = (times > horizon) | ((times == horizon) & ~events)
    share = weights @ outlived / weights.sum() / survival if survival > 0 else 1.0
    return wilson(1 - survival, share * weights.sum() ** 2 / (weights @ weights))


@chart("Observed survival in each group of predicted risk")
def curves_chart(groups: list[RiskGroup], horizons: tuple[float, ...]) -> Figure:
    figure = Figure((HALF_WIDTH, 3.9))
    axes = figure.subplots()
    for group, colour in zip(groups, _colours(groups), strict=True):
        times = np.linspace(0, group.curve.times[-1], _STEPS_DRAWN)
        axes.step(times, group.curve.at(times), where="post", color=colour, label=group.name)
        survival = [1 - risk.predicted for risk in group.risks]
        axes.plot(horizons, survival, "o", color="white", markeredgecolor=colour, markersize=6)
    axes.set(xlabel="time", ylabel="share without the event")
    axes.set_xlim(left=0)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid()
    figure.legend(loc="outside upper center", ncols=4, handlelength=1, columnspacing=1)
    return figure


@chart("Predicted against observed risk by each horizon")
def calibration_chart(groups: list[RiskGroup], horizons: tuple[float, ...]) -> Figure:
    figure = Figure((HALF_WIDTH, 3.9))
    axes, most = figure.subplots(), 0.01
    for position, (horizon, marker) in enumerate(zip(horizons, "os^D", strict=False)):
        axes.plot([], [], marker, color=GREY, label=f"by {horizon:g}")
        for group, colour in zip(groups, _colours(groups), strict=True):
            predicted, observed, _ = group.risks[position]
            if observed is not None:
                low, high = observed.low or 0.0, observed.high or observed.value
                axes.plot([predicted] * 2, [low, high], color=colour, alpha=0.45)
                axes.plot(predicted, observed.value, marker, color=colour)
                most = max(most, predicted, high)
    axes.plot([0, most], [0, most], color=GREY, linestyle="--", linewidth=1)
    axes.set(xlabel="predicted risk", ylabel="observed risk")
    for side in (axes.xaxis, axes.yaxis):
        side.set_major_formatter(PercentFormatter(1))
    axes.grid()
    figure.legend(loc="outside upper center", ncols=4, handlelength=1, columnspacing=1)
    return figure


def _colours(groups: list[RiskGroup]) -> list[str]:
    return [_COLOURS[round(place)] for place in np.linspace(0, 3, len(groups))]
