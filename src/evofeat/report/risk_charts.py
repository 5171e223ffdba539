"""Charts of risks against what happened: calibration, the ROC curve and the decision curve."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from evofeat.evaluation.validation.risks import Risks, Roc
from evofeat.outcomes.calibration import calibration_curve
from evofeat.report.drawing import ACCENT, FAINT, GREY, HALF_WIDTH, WARM, chart, short

RARE = 0.1

_HEIGHT = 3.9
_MOST_POINTS = 300
_PERCENT = FuncFormatter(lambda share, _: f"{100 * share:.3g}%")
_DASHED: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 1}


@chart("Probabilities given against how often they came true")
def calibration_chart(risks: Risks, subject: str) -> Figure:
    """The axes are logarithmic for a rare event, whose risks would otherwise crowd one corner."""
    figure = Figure((HALF_WIDTH, _HEIGHT + 0.3))
    axes, below = figure.subplots(2, sharex=True, height_ratios=[8, 1])
    bands, curve = risks.bands(), calibration_curve(*risks)
    points = [(b.predicted, b.observed.value, b.observed.low, b.observed.high) for b in bands]
    predicted, observed, low, high = np.array(points).T
    least, most = 0.0, max(predicted.max(), high.max(), *([] if curve is None else curve[:2, -1]))
    edges = np.linspace(0, most, 41)
    if 0 < risks.observed < RARE:
        least = max(min(predicted[0], observed[observed > 0].min()), risks.observed / 100) / 1.5
        edges = np.geomspace(least, most, 41)
        axes.set(xscale="log", yscale="log", xlim=(least, 1.2 * most), ylim=(least, 1.2 * most))
        for side in (axes.xaxis, axes.yaxis):
            _logarithmic_ticks(side, most / least)
    else:
        axes.set(xlim=(-0.03 * most, 1.03 * most), ylim=(-0.03 * most, 1.03 * most))
    axes.plot([least, most], [least, most], **_DASHED)
    if curve is not None:
        axes.fill_between(curve[0], curve[2], curve[3], color=WARM, alpha=0.13, linewidth=0)
        axes.plot(curve[0], curve[1], color=WARM, linewidth=1.3)
    predicted, is_below = predicted.clip(least), observed < least
    axes.vlines(predicted, low.clip(least), high, ACCENT, alpha=0.5)
    for marker, rows in (("o", ~is_below), ("v", is_below)):
        places = predicted[rows], observed[rows].clip(least)
        axes.plot(*places, marker, color=ACCENT, markersize=5, clip_on=False, in_layout=False)
    counts = np.histogram(risks.risks.clip(least, most), edges, weights=risks.weights)[0]
    below.stairs(counts, edges, fill=True, color="#aab1ba")
    below.set(xlabel=short(subject, 60), ylabel="rows", yticks=[])
    below.spines["left"].set_visible(False)
    _finish(axes, "", "how often it came true")
    return figure


@chart("The risks given to the events, and to the other rows")
def spread_chart(risks: Risks, event: str) -> Figure:
    figure = Figure((HALF_WIDTH, _HEIGHT + 0.3))
    axes, is_rare = figure.subplots(), risks.observed < RARE
    values = risks.risks.clip(risks.observed / 100) if is_rare else risks.risks
    spaced = np.geomspace if is_rare else np.linspace
    edges = spaced(values.min() / 1.01, values.max() * 1.01 + 1e-9, 17)
    steps = []
    for rows, colour in ((risks.happened, WARM), (~risks.happened, ACCENT)):
        counts = np.histogram(values[rows], edges, weights=risks.weights[rows])[0]
        steps.append(axes.stairs(counts / counts.sum(), edges, fill=True, color=colour, alpha=0.4))
    if is_rare:
        axes.set_xscale("log")
        _logarithmic_ticks(axes.xaxis, edges[-1] / edges[0])
    axes.legend(steps, [short(event, 24), "the others"])
    _finish(axes, "predicted risk", "share of each")
    return figure


@chart("The ROC curve: the share of events found against the share of false alarms")
def roc_chart(
    curves: Mapping[str, Roc],
    in_use: tuple[float, float] | None = None,
    colours: Mapping[str, str] | None = None,
) -> Figure:
    """`in_use` is the point of the model's own decisions."""
    figure = Figure((HALF_WIDTH, _HEIGHT))
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], **_DASHED)
    lines = []
    for name, roc in curves.items():
        shown, colour = _thinned(roc), colours[name] if colours else ACCENT
        lines += axes.plot(roc.others[shown], roc.events[shown], color=colour, clip_on=False)
    if len(curves) > 1:
        axes.legend(lines, [short(name, 24) for name in curves], loc="lower right")
    if in_use is not None:
        axes.plot(*in_use, "o", color=WARM, clip_on=False, label="the model's decisions")
        axes.legend(loc="lower right")
    axes.set(xlim=(0, 1), ylim=(0, 1))
    _finish(axes, "false alarms among the others (1 − specificity)", "found (sensitivity)")
    return figure


@chart("The shares of the events and of the other rows among the riskiest rows")
def separation_chart(risks: Risks, event: str) -> Figure:
    figure, roc = Figure((HALF_WIDTH, _HEIGHT)), risks.roc()
    axes, shown, at = figure.subplots(), _thinned(roc), roc.widest
    rows = risks.observed * roc.events + (1 - risks.observed) * roc.others
    lines = [
        axes.plot(rows[shown], shares[shown], color=colour, clip_on=False)[0]
        for shares, colour in ((roc.events, WARM), (roc.others, ACCENT))
    ]
    ends = roc.others[at], roc.events[at]
    axes.plot([rows[at]] * 2, ends, **_DASHED)
    label = f"KS {abs(ends[1] - ends[0]):.3f}"
    axes.annotate(
        label, (rows[at], ends[1] * 0.6 + ends[0] * 0.4), (4, 0), textcoords="offset points"
    )
    axes.legend(lines, [short(event, 24), "the others"], loc="lower right")
    axes.set(xlim=(0, 1), ylim=(0, 1))
    _finish(axes, "share of all rows, riskiest first", "share captured")
    return figure


@chart("The net benefit of acting on the model at each threshold")
def decision_chart(risks: Risks, threshold: float | None) -> Figure:
    figure = Figure((HALF_WIDTH, _HEIGHT))
    riskiest = np.quantile(risks.risks, 0.99, weights=risks.weights, method="inverted_cdf")
    reach = min(max(riskiest, 2 * risks.observed, 1.2 * (threshold or 0)), 0.99)
    axes, thresholds = figure.subplots(), np.linspace(0, reach, 100)
    own, of_all = (100 * benefit for benefit in risks.net_benefit(thresholds))
    axes.plot(thresholds, own, color=ACCENT, linewidth=1.8, label="act on the model", zorder=3)
    axes.plot(thresholds, of_all, color=WARM, linewidth=1.2, label="act on all")
    axes.axhline(0, color=GREY, linewidth=1.2, label="act on none")
    if threshold is not None:
        axes.axvline(threshold, **_DASHED, label="threshold in use")
    axes.set(xlim=(0, reach), ylim=(-15 * risks.observed, 105 * risks.observed))
    axes.set(xlabel="threshold of risk", ylabel="net benefit, in events per 100 rows")
    axes.xaxis.set_major_formatter(_PERCENT)
    axes.legend(loc="best", frameon=True, edgecolor=FAINT)
    axes.grid()
    return figure


def _thinned(roc: Roc) -> np.ndarray:
    """Positions evenly along the curve, so that the page does not grow with the rows."""
    along = roc.events + roc.others
    places = np.searchsorted(along, np.linspace(0, 2, _MOST_POINTS)).clip(max=len(along) - 1)
    return np.unique([*places, *(places - 1).clip(0), roc.widest])


def _logarithmic_ticks(side: Axis, span: float) -> None:
    side.set_major_locator(LogLocator(subs=(1, 2, 5) if span < 300 else (1, 3)))
    side.set_minor_locator(NullLocator())


def _finish(axes: Axes, across: str, up: str) -> None:
    axes.set(xlabel=across, ylabel=up)
    for side in (axes.xaxis, axes.yaxis):
        side.set_major_formatter(_PERCENT)
    axes.grid()
