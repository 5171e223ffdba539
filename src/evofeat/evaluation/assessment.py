"""A fitted model's scores on new labelled rows, overall and by subgroup."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evofeat.arrays import Ints
from evofeat.errors import EvofeatError
from evofeat.evaluation.rows import Part, Rows
from evofeat.evaluation.scores.paired import PairedScores
from evofeat.evaluation.scores.statistics import Interval
from evofeat.evaluation.scores.tables import (
    interval_text,
    intervals_json,
    metrics_in,
    table_text,
    wrapped,
)
from evofeat.evaluation.scores.wording import metric_title, score_text
from evofeat.evaluation.tasks.base import MetricSet
from evofeat.model.model import Model
from evofeat.table.levels import folded

MOST_LEVELS = 200
_NO_LEVEL = "(missing)"


@dataclass(frozen=True)
class Subgroup:
    n_rows: int
    scores: dict[str, Interval]


@dataclass(frozen=True)
class Assessment:
    """`levels` holds a subgroup for each level of the column `by`."""

    overall: Subgroup
    by: str | None
    levels: dict[str, Subgroup]
    metric_set: MetricSet
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        def part(subgroup: Subgroup) -> dict[str, Any]:
            return {"rows": subgroup.n_rows, **intervals_json(subgroup.scores, self._metrics)}

        return {
            **part(self.overall),
            **self.metric_set.facts(),
            "by": self.by,
            "levels": {level: part(subgroup) for level, subgroup in self.levels.items()},
            "notes": self.notes,
        }

    def __str__(self) -> str:
        sections = [_section("All rows", self.overall)]
        sections += [_section(f"{self.by} = {name}", rows) for name, rows in self.levels.items()]
        if caption := self.metric_set.caption():
            sections.append(wrapped(caption))
        return "\n\n".join(sections)

    @property
    def _metrics(self) -> list[str]:
        return metrics_in([self.overall.scores])


def assess(model: Model, rows: Rows, levels: pd.Series | None = None) -> Assessment:
    """`levels` holds each row's subgroup as text, and is named after its column."""
    members = {} if levels is None else _members(levels)
    answers, metric_set = (
        rows.target.model_answers(model, rows.X),
        rows.target.metric_set(None, model),
    )

    def subgroup(positions: Ints) -> Subgroup:
        own = {"model": [answers.take(positions)]}
        paired = PairedScores([Part(rows, positions)], own, metric_set)
        return Subgroup(len(positions), paired.scores("model"))

    return Assessment(
        overall=subgroup(np.arange(len(rows))),
        by=None if levels is None else str(levels.name),
        levels={level: subgroup(positions) for level, positions in members.items()},
        metric_set=metric_set,
        notes=rows.target.notes(model),
    )


def _members(levels: pd.Series) -> dict[str, Ints]:
    """The rows of each level, under the first of its spellings."""
    texts = levels.reset_index(drop=True)
    by_key = texts.groupby(texts.map({text: folded(text) for text in texts.unique()})).indices
    if len(by_key) > MOST_LEVELS:
        raise EvofeatError(
            f"Column {levels.name!r} has {len(by_key):,} different values, and --by takes at most "
            f"{MOST_LEVELS}. Cut it into bands."
        )
    return {texts[rows[0]] or _NO_LEVEL: rows for rows in by_key.values()}


def _section(title: str, subgroup: Subgroup) -> str:
    rows = [
        [f"  {metric_title(metric)}", score_text(metric, score.value), interval_text(metric, score)]
        for metric, score in subgroup.scores.items()
    ]
    heading = wrapped(f"{title} ({subgroup.n_rows:,})")
    return f"{heading}\n{table_text([['', 'score', '95% interval'], *rows])}"
