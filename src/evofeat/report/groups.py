"""The section on groups of rows, for either report."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from evofeat.evaluation.validation.subgroups import Subgroup, group_tables
from evofeat.report.drawing import ACCENT, FULL_WIDTH, WARM, chart, short

_MOST_DRAWN = 40
_ROOM_FOR_NAMES = 110


def group_section(task: str, title: str, groups: Mapping[str, Subgroup]) -> dict[str, Any]:
    """The values that `groups.html` shows."""
    drawn = {name: group for name, group in groups.items() if group.observed is not None}
    return {
        "title": title,
        "sizes": {name: group.n_rows for name, group in groups.items()},
        "tables": group_tables(task, list(groups.values())),
        "chart": group_chart(task, drawn) if 1 < len(drawn) <= _MOST_DRAWN else None,
    }


@chart("The observed and the predicted outcome in each group")
def group_chart(task: str, groups: Mapping[str, Subgroup]) -> Figure:
    names = [short(name, 22) for name in groups]
    is_crowded = len(names) * (2 + max(map(len, names))) > _ROOM_FOR_NAMES
    figure = Figure((FULL_WIDTH, 2.4 + 0.6 * is_crowded))
    axes, places = figure.subplots(), np.arange(len(groups))
    predicted, observed, low, high = np.array(list(map(_means, groups.values()))).T
    is_risk = task in ("classes", "survival")
    axes.vlines(places, low, high.clip(max=1) if is_risk else high, ACCENT, alpha=0.5)
    axes.plot(places, observed, "o", color=ACCENT, label="observed")
    axes.plot(
        places, predicted, "_", color=WARM, markersize=16, markeredgewidth=2, label="predicted"
    )
    slant: dict[str, Any] = (
        {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    )
    axes.set_xticks(places, names, **slant)
    axes.set_xlim(-0.6, len(groups) - 0.4)
    if is_risk:
        axes.set_ylim(bottom=0)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")
    figure.legend(loc="outside upper right", ncols=2)
    return figure


def _means(group: Subgroup) -> list[float]:
    """The predicted, the observed, and the ends of the latter's interval."""
    predicted, observed = group.predicted or 0.0, group.observed or 0.0
    ends = [observed, observed]
    if (ratio := group.scores.get("observed_to_expected")) and ratio.low and ratio.high:
        ends = [predicted * ratio.low, predicted * ratio.high]
    elif (error := group.scores.get("mean_error")) and error.low and error.high:
        ends = [predicted + error.low, predicted + error.high]
    return [predicted, observed, *ends]
