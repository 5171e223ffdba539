"""The sections on an equation: its residuals on the training rows, and the others on its front."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from evofeat.arrays import Floats
from evofeat.estimators.base import ModelEstimator, model_of
from evofeat.evaluation.rows import Rows
from evofeat.export.documents.html import formula_html
from evofeat.model.model import Model
from evofeat.report.drawing import ACCENT, FULL_WIDTH, GREY, WARM, chart, short
from evofeat.report.features import MOST_POINTS
from evofeat.table.frames import as_frame

_MOST_PANELS = 9
_ROOM = 70


def section(estimator: ModelEstimator, rows: Rows) -> dict[str, Any]:
    """The values that `equation.html` shows. A loaded model has no front."""
    model, front = model_of(estimator), getattr(estimator, "_equations", None)
    pairs = zip(front.entries, front.models, strict=True) if front else ()
    members = [
        {
            **entry,
            "typeset": formula_html(member, 0, _ROOM),
            "is_chosen": member.features == model.features,
        }
        for entry, member in pairs
    ]
    shown = rows.take(np.sort(np.random.default_rng(0).permutation(len(rows))[:MOST_POINTS]))
    return {
        "members": members,
        "front": front_chart(members) if len(members) > 1 else None,
        "residuals": _residuals(model, shown),
        "is_sample": len(shown) < len(rows),
    }


def _residuals(model: Model, rows: Any) -> Any:
    data, observed = model.encode(as_frame(rows.X)), rows.target.values
    predicted = model.solution.scores(data)[:, 0]
    errors, label = observed - predicted, "observed less predicted"
    if isinstance(knee := getattr(model.link, "knee", None), float):
        errors = np.arcsinh(observed / knee) - np.arcsinh(predicted / knee)
        label = "relative error"
    numeric = [c for c in model.needed_columns() if not model.schema.n_levels[c]]
    against = [("predicted", predicted), *((model.schema.names[c], data[:, c]) for c in numeric)]
    return residual_chart(errors, label, against[:_MOST_PANELS])


@chart("The residuals against the prediction and each column")
def residual_chart(errors: Floats, label: str, against: list[tuple[str, Floats]]) -> Figure:
    across = 2 if len(against) in (1, 2, 4) else 3
    down = -(-len(against) // across)
    figure = Figure((FULL_WIDTH, 2.6 * down))
    panels = figure.subplots(down, across, sharey=True, squeeze=False)
    for axes, (name, values) in zip(panels.flat, against, strict=False):
        axes.axhline(0, color=GREY, linestyle="--", linewidth=1)
        opacity = 0.9 if len(errors) < 100 else 0.35
        axes.plot(values, errors, "o", color=ACCENT, markersize=4, markeredgewidth=0, alpha=opacity)
        axes.set_xlabel(short(name))
        _spread_out(axes, "x", values)
    for axes in panels.flat[len(against) :]:
        axes.remove()
    for axes in panels[:, 0]:
        axes.set_ylabel(label)
    return figure


@chart("The error of the best equation of each size")
def front_chart(members: list[dict[str, Any]]) -> Figure:
    figure = Figure((FULL_WIDTH, 2.6))
    axes, sizes = figure.subplots(), np.array([member["size"] for member in members])
    errors = np.array([member["rmse"] for member in members])
    errors = np.maximum(errors, 1e-16 * errors.max())
    chosen = [member["is_chosen"] for member in members]
    axes.plot(sizes, errors, "o-", color=ACCENT, drawstyle="steps-post")
    axes.plot(sizes[chosen], errors[chosen], "o", color=WARM, markersize=10, label="chosen")
    axes.set(xlabel="size", ylabel="root mean square error")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
    _spread_out(axes, "y", errors)
    return figure


def _spread_out(axes: Axes, side: str, values: Floats) -> None:
    """A logarithmic axis for values that span many powers of ten."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if low > 0 and high > 300 * low:
        axes.set(**{f"{side}scale": "log"})
        axis = getattr(axes, f"{side}axis")
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axis.set_minor_formatter(NullFormatter())
    axes.grid()
