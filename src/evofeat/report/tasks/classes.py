"""The section on mistaken classes."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from evofeat.report.drawing import ACCENT, GREY, HALF_WIDTH, chart, short
from evofeat.report.tasks.mistakes import Calibration, ClassPredictions, mistakes


def section(held_out: Any, metric_set: Any) -> dict[str, Any]:
    """The values that `classes.html` shows."""
    (labels, classes), answers = held_out.target.bands(), held_out.answers
    predictions = ClassPredictions(labels, answers.proba, answers.predicted, held_out.weights)
    found = mistakes(predictions, metric_set.positive, metric_set.facts()["threshold"])
    positive = None if metric_set.positive is None else classes[metric_set.positive]
    return {
        "template": "classes.html",
        "classes": classes,
        "positive": positive,
        "mistakes": found,
        "calibration": calibration_chart(found.calibration, positive),
    }


@chart("Probabilities given against how often they came true")
def calibration_chart(calibration: Calibration, positive: str | None) -> Figure:
    figure = Figure((HALF_WIDTH, 3.4))
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1)
    observed, low, high = zip(
        *((o.value, o.low, o.high) for o in calibration.observed), strict=True
    )
    axes.vlines(calibration.predicted, low, high, ACCENT, alpha=0.4)
    areas = 14 + 110 * calibration.weights / calibration.weights.max()
    axes.scatter(calibration.predicted, observed, areas, ACCENT, linewidths=0, clip_on=False)
    given = "the likeliest class" if positive is None else short(positive)
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    axes.set(xlabel=f"probability given to {given}", ylabel="how often it came true")
    for side in (axes.xaxis, axes.yaxis):
        side.set_major_formatter(PercentFormatter(1))
    axes.grid()
    return figure
