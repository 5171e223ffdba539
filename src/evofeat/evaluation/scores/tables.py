"""Scores and differences as plain text, and as JSON values."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from evofeat.escaping import printable
from evofeat.evaluation.scores.statistics import Difference, Interval
from evofeat.evaluation.scores.wording import METRICS, change_text, metric_title, score_text
from evofeat.export.documents.lines import aligned

Scores = Mapping[str, Mapping[str, Interval]]

_WIDTH = 80
_UNDEFINED = "-"


def wrapped(sentence: str) -> str:
    return textwrap.fill(
        printable(sentence), _WIDTH, break_long_words=False, break_on_hyphens=False
    )


def score_table(
    scores: Scores, metrics: Sequence[str], last: tuple[str, Mapping[str, str]] | None = None
) -> str:
    """A row for each model. `last` is one more column: its heading, and a cell by model."""
    columns = [["", "", *scores]]
    for metric in dict.fromkeys(metrics):
        cells = [_score_cell(metric, by_metric.get(metric)) for by_metric in scores.values()]
        columns.append([*metric_title(metric).rpartition(" ")[::2], *cells])
    if last is not None:
        heading, cell_of = last
        columns.append([*heading.split("\n"), *(cell_of.get(model, "") for model in scores)])
    return table_text(list(zip(*columns, strict=True)))


def table_text(rows: Sequence[Sequence[str]]) -> str:
    """The first column is set to the left, and the others to the right."""
    return "\n".join(filter(None, aligned(rows, "<" + ">" * (len(rows[0]) - 1))))


def difference_column(
    model: str, metric: str, differences: Mapping[str, Mapping[str, Difference]]
) -> tuple[str, dict[str, str]]:
    """For `score_table`: how `model` differs from each other model in one metric."""
    cells = {other: difference_cell(metric, d.get(metric)) for other, d in differences.items()}
    return f"{model} minus this\nin {metric_title(metric)} (95%)", cells


def difference_cell(metric: str, difference: Difference | None) -> str:
    if difference is None:
        return _UNDEFINED
    value = change_text(metric, difference.value)
    if difference.low is None or difference.high is None:
        return value
    low, high = change_text(metric, difference.low), change_text(metric, difference.high)
    return f"{value} ({low}, {high})"


def interval_text(metric: str, score: Interval) -> str:
    if score.low is None or score.high is None:
        return ""
    return f"{score_text(metric, score.low)} to {score_text(metric, score.high)}"


def _score_cell(metric: str, score: Interval | None) -> str:
    return _UNDEFINED if score is None else score_text(metric, score.value)


def metrics_in(scores: Iterable[Mapping[str, Any]]) -> list[str]:
    """The metrics that some model has, the usual ones in their usual order."""
    present = dict.fromkeys(metric for by_metric in scores for metric in by_metric)
    return [m for m in dict.fromkeys([*METRICS, *present]) if m in present]


def scores_json(scores: Scores, metrics: Sequence[str]) -> dict[str, Any]:
    """`scores` and `intervals`, by model and then metric. What is undefined is None."""
    parts = {model: intervals_json(own, metrics) for model, own in scores.items()}
    return {key: {m: part[key] for m, part in parts.items()} for key in ("scores", "intervals")}


def intervals_json(scores: Mapping[str, Interval], metrics: Sequence[str]) -> dict[str, Any]:
    values = {metric: score.value for metric, score in scores.items()}
    bounds = {metric: [s.low, s.high] for metric, s in scores.items() if s.low is not None}
    return {
        "scores": {metric: values.get(metric) for metric in metrics},
        "intervals": {metric: bounds.get(metric) for metric in metrics},
    }
