"""Charts of the features by class."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from evofeat.arrays import Floats
from evofeat.export.documents.palette import class_colour
from evofeat.report.drawing import FAINT, FULL_WIDTH, GREY, HALF_WIDTH, INK, chart, short
from evofeat.report.features import Boxes, Histogram, PlottedFeature, Scatter, plotted_range

MOST_CLASSES_IN_ONE_PLOT = 6

_MARKERS = "o^sDvP"
_PANELS_IN_A_ROW = 6
_BACKGROUND_POINTS = 100
_MOST_TICKED_VALUES = 12


@chart("How the values are spread in each class")
def histogram_chart(histogram: Histogram, cuts: Sequence[float], classes: Sequence[str]) -> Figure:
    # A report has dozens of these, and fixed margins save laying each out twice.
    figure = Figure((HALF_WIDTH, 2.1), layout="none")  # type: ignore[arg-type]
    figure.subplots_adjust(left=0.145, right=0.96, bottom=0.19, top=0.84)
    axes, outlines = figure.subplots(), []
    for label, shares in enumerate(histogram.shares):
        colour = class_colour(label)
        axes.stairs(shares, histogram.edges, fill=True, color=colour, alpha=0.25)
        outlines.append(axes.stairs(shares, histogram.edges, color=colour, linewidth=1.4))
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_ylabel("share of its rows")
    _mark_cuts(axes, cuts)
    names = [short(name, 40 // len(classes)) for name in classes]
    figure.legend(outlines, names, loc="upper center", ncols=3, handlelength=1, columnspacing=1)
    return figure


@chart("The middle half and the usual range of the values in each class")
def box_chart(boxes: Boxes, cuts: Sequence[float], classes: dict[int, str]) -> Figure:
    shown = [label for label in classes if not np.isnan(boxes.percentiles[label, 2])]
    shown.sort(key=lambda label: boxes.percentiles[label, 2])
    figure = Figure((HALF_WIDTH, 0.6 + 0.19 * max(len(shown), 6)))
    axes, places = figure.subplots(), np.arange(len(shown))
    lowest, low, middle, high, highest = boxes.percentiles[shown].T
    colours = [class_colour(label) for label in shown]
    axes.hlines(places, lowest, highest, colours, linewidth=1.2)
    axes.hlines(places, low, high, colours, linewidth=8)
    axes.plot(middle, places, "o", markersize=4, color="white", markeredgecolor=INK)
    axes.set_yticks(places, [short(classes[label], 27) for label in shown])
    axes.set_ylim(-0.7, len(shown) - 0.3)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    _mark_cuts(axes, cuts)
    return figure


def _mark_cuts(axes: Axes, cuts: Sequence[float]) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]))
    low, high = axes.get_xlim()
    for cut in cuts:
        if low < cut < high:
            axes.axvline(cut, color=GREY, linestyle="--", linewidth=1)


@chart("The classes on the two strongest features")
def scatter_chart(scatter: Scatter, classes: dict[int, str]) -> Figure:
    rng = np.random.default_rng(0)
    x, y = _placed(scatter.x, rng), _placed(scatter.y, rng)
    if len(classes) > MOST_CLASSES_IN_ONE_PLOT:
        return _panel_for_each_class(scatter, x, y, classes)
    figure = Figure((FULL_WIDTH, 4.6))
    axes, marks = figure.subplots(), {}
    # The rarest class is drawn last, on top.
    for label in sorted(classes, key=lambda label: -np.sum(scatter.labels == label)):
        members = scatter.labels == label
        marks[label] = _dots(axes, x[members], y[members], class_colour(label), _MARKERS[label], 5)
    _tick(axes, scatter, 7)
    axes.set(xlabel=short(scatter.x.label, 80), ylabel=short(scatter.y.label, 50))
    axes.grid()
    names = [short(name) for name in classes.values()]
    figure.legend([marks[k] for k in classes], names, loc="outside right upper", markerscale=1.5)
    return figure


def _panel_for_each_class(
    scatter: Scatter, x: Floats, y: Floats, classes: dict[int, str]
) -> Figure:
    n_rows = math.ceil(len(classes) / _PANELS_IN_A_ROW)
    n_columns = math.ceil(len(classes) / n_rows)
    figure = Figure((FULL_WIDTH, 0.9 + 1.6 * n_rows))
    for place, (label, name) in enumerate(classes.items()):
        axes, members = figure.add_subplot(n_rows, n_columns, place + 1), scatter.labels == label
        _dots(axes, x[:_BACKGROUND_POINTS], y[:_BACKGROUND_POINTS], FAINT, "o", 3)
        _dots(axes, x[members], y[members], class_colour(label), "o", 4)
        if not members.any():
            axes.text(
                0.5, 0.8, "no row has both", transform=axes.transAxes, ha="center", color=GREY
            )
        axes.set_title(short(name, 120 // n_columns), fontsize=8.5)
        _tick(axes, scatter, 3)
        is_lowest = place + n_columns >= len(classes)
        axes.tick_params(labelleft=place % n_columns == 0, labelbottom=is_lowest, labelsize=8)
    figure.supxlabel(short(scatter.x.label, 80), fontsize=10)
    figure.supylabel(short(scatter.y.label, 50), fontsize=10)
    return figure


def _dots(axes: Axes, x: Floats, y: Floats, colour: str, marker: str, size: float) -> Line2D:
    return axes.plot(x, y, marker, color=colour, markersize=size, markeredgewidth=0, alpha=0.7)[0]


def is_discrete(axis: PlottedFeature) -> bool:
    return axis.levels is not None or len(np.unique(axis.values)) <= _MOST_TICKED_VALUES


def _placed(axis: PlottedFeature, rng: np.random.Generator) -> Floats:
    """A few distinct values are set apart evenly, and shaken so that every row shows."""
    if not is_discrete(axis):
        return axis.values.clip(*plotted_range(axis.values))
    places = np.unique(axis.values, return_inverse=True)[1]
    return places + rng.uniform(-0.3, 0.3, len(places))


def _tick(axes: Axes, scatter: Scatter, most_ticks: int) -> None:
    for side, set_limits, axis in (
        (axes.xaxis, axes.set_xlim, scatter.x),
        (axes.yaxis, axes.set_ylim, scatter.y),
    ):
        if not is_discrete(axis):
            low, high = plotted_range(axis.values)
            set_limits(low - 0.03 * (high - low), high + 0.03 * (high - low))
            side.set_major_locator(MaxNLocator(most_ticks, steps=[1, 2, 2.5, 5, 10]))
            continue
        distinct = np.unique(axis.values)
        names = [short(axis.levels[int(v)], 22) if axis.levels else f"{v:.4g}" for v in distinct]
        every = math.ceil(len(names) / (3 * most_ticks))
        side.set_ticks(np.arange(len(names))[::every], names[::every])
        set_limits(-0.5, len(names) - 0.5)
        if side is axes.xaxis and len(names) * max(map(len, names)) > 2 * most_ticks**2:
            for text in side.get_ticklabels():
                text.set(rotation=40, horizontalalignment="right", rotation_mode="anchor")
