"""A model's scores within groups of rows, and the tables that show them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import astuple

from evofeat.evaluation.estimate import HeldOutRows
from evofeat.evaluation.rows import Part, Rows
from evofeat.evaluation.scores.paired import PairedScores
from evofeat.evaluation.scores.statistics import Interval
from evofeat.evaluation.scores.tables import interval_text, intervals_json, table_text
from evofeat.evaluation.scores.wording import about, amount_text, metric_title, score_text
from evofeat.evaluation.tasks.base import MetricSet
from evofeat.evaluation.validation.drift import Shift
from evofeat.evaluation.validation.risks import risks_in

MOST_GROUPS = 30
LEAST_IN_A_GROUP = 30

_CALIBRATION = ("observed_to_expected", "mean_error", "calibration_slope")
_ERRORS = {
    "classes": ("auc", "positive_rate", "accuracy", "sensitivity", "specificity"),
    "regression": ("r2", "rmse", "mae"),
    "counts": ("deviance_explained", "rmse", "mae"),
    "survival": ("concordance", "brier"),
}
_UNDEFINED = "-"


@dataclass(frozen=True)
class Subgroup:
    """`observed` and `predicted` are the mean outcome, rate or risk.

    `positive_rate` is the share of rows that the model calls positive.
    """

    n_rows: int
    scores: dict[str, Interval]
    observed: float | None = None
    predicted: float | None = None
    positive_rate: float | None = None
    shift: Shift | None = None

    def to_dict(self, metrics: Sequence[str]) -> dict[str, Any]:
        return {
            "rows": self.n_rows,
            **intervals_json(self.scores, metrics),
            "observed": self.observed,
            "predicted": self.predicted,
            "positive_rate": self.positive_rate,
            "drift": self.shift and {self.shift.name: self.shift.index},
        }


class Cell(NamedTuple):
    """`is_off` marks a score whose interval leaves out the best value."""

    text: str
    interval: str = ""
    is_off: bool = False


def subgroup_of(rows: HeldOutRows, metric_set: MetricSet) -> Subgroup:
    """Rows with the same one of `rows.groups` count as one draw in the intervals."""
    whole = Part.whole(Rows(None, rows.target, rows.weights, rows.groups))
    scores = PairedScores([whole], {"model": [rows.answers]}, metric_set).scores("model")
    ratio, risks = scores.get("observed_to_expected"), risks_in(rows, metric_set)
    if ratio and risks and not risks.has_both and rows.groups is None:
        # Rows of one outcome show no scatter, yet they can refute the risks.
        band = risks.band(np.arange(len(risks.risks)))
        ends = (end / band.predicted for end in astuple(band.observed)[1:])
        scores["observed_to_expected"] = Interval(ratio.value, *ends)
    return Subgroup(len(rows.weights), scores, *_means(rows, metric_set))


def largest_groups(
    rows: HeldOutRows, metric_set: MetricSet, names: Sequence[str]
) -> dict[str, Subgroup]:
    """By name, those of `rows.groups` that are large enough to score, the largest first."""
    if rows.groups is None:
        return {}
    sizes = np.bincount(rows.groups)
    return {
        names[group]: subgroup_of(rows.take(np.flatnonzero(rows.groups == group)), metric_set)
        for group in np.argsort(-sizes, kind="stable")[:MOST_GROUPS]
        if sizes[group] >= LEAST_IN_A_GROUP
    }


def groups_json(
    groupings: Mapping[str, Mapping[str, Subgroup]], metrics: Sequence[str]
) -> dict[str, Any]:
    return {
        title: {name: group.to_dict(metrics) for name, group in each.items()}
        for title, each in groupings.items()
    }


def _means(rows: HeldOutRows, metric_set: Any) -> tuple[Any, Any, Any]:
    target: Any = rows.target
    weights, predicted = rows.weights, rows.answers.predicted
    if target.task in ("regression", "counts"):
        total = weights.sum() if target.exposure is None else weights @ target.exposure
        return float(weights @ target.values / total), float(weights @ predicted / total), None
    if (risks := risks_in(rows, metric_set)) is None:
        return None, None, None
    assert rows.answers.proba is not None
    if target.task == "survival":
        survival = rows.answers.proba[:, metric_set.horizons.index(metric_set.horizon)]
        return risks.observed, 1 - float(np.average(survival, weights=weights)), None
    called = float(np.average(predicted == metric_set.positive, weights=weights))
    return risks.observed, float(np.average(risks.risks, weights=weights)), called


def mean_text(task: str, mean: float | None) -> str:
    if mean is None:
        return _UNDEFINED
    if task in ("regression", "counts"):
        return amount_text(mean)
    return f"{mean:.2%}" if 0 < mean < 0.1 else f"{mean:.1%}"


def group_tables(task: str, groups: Sequence[Subgroup]) -> list[dict[str, list[Cell]]]:
    """Calibration, and then errors: each by column, with a cell for each group."""
    calibration = {
        "observed": [Cell(mean_text(task, group.observed)) for group in groups],
        "predicted": [Cell(mean_text(task, group.predicted)) for group in groups],
        **{metric_title(m): [_cell(group, m) for group in groups] for m in _CALIBRATION},
        "drift (PSI)": [_drift_cell(group.shift) for group in groups],
    }
    errors = {metric_title(m): [_cell(group, m) for group in groups] for m in _ERRORS[task]}
    tables = (
        {title: cells for title, cells in table.items() if set(cells) != {Cell(_UNDEFINED)}}
        for table in (calibration, errors)
    )
    return list(filter(None, tables))


def groups_text(task: str, column: str, groups: Mapping[str, Subgroup]) -> list[str]:
    """The tables as text. Only the first score of each has room for its interval."""
    names = [f"{name} ({group.n_rows:,})" for name, group in groups.items()]
    texts = []
    for table in group_tables(task, list(groups.values())):
        first = next((t for t, cells in table.items() if any(c.interval for c in cells)), None)
        columns = [["", f"{column} (rows)", *names]]
        for title, cells in table.items():
            columns.append([*title.rpartition(" ")[::2], *(cell.text for cell in cells)])
            if title == first:
                columns.append(["95%", "interval", *(cell.interval for cell in cells)])
        texts.append(table_text(list(zip(*columns, strict=True))))
    return texts


def is_off(metric: str, score: Interval) -> bool:
    """Whether these rows show that a measure of calibration is not at its best."""
    if (ideal := about(metric).ideal) is None or score.low is None or score.high is None:
        return False
    return not score.low <= ideal <= score.high


def _cell(group: Subgroup, metric: str) -> Cell:
    if metric == "positive_rate":
        return Cell(_UNDEFINED if group.positive_rate is None else f"{group.positive_rate:.1%}")
    if (score := group.scores.get(metric)) is None:
        return Cell(_UNDEFINED)
    text = score_text(metric, score.value)
    return Cell(text, interval_text(metric, score), is_off(metric, score))


def _drift_cell(shift: Shift | None) -> Cell:
    return Cell(_UNDEFINED) if shift is None else Cell(f"{shift.index:.3f}", "", shift.is_shifted)
