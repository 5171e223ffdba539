"""A fitted model's scores on new labelled rows, overall and by subgroup."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evofeat.arrays import Ints
from evofeat.errors import EvofeatError
from evofeat.evaluation.rows import Part, Rows, widened
from evofeat.evaluation.scores.metrics import Answers, Yardstick, default_positive
from evofeat.evaluation.scores.scoreboard import Scoreboard
from evofeat.evaluation.scores.statistics import Interval
from evofeat.evaluation.scores.tables import (
    interval_text,
    intervals_json,
    metrics_in,
    table_text,
    wrapped,
)
from evofeat.evaluation.scores.wording import metric_title, score_text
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
    positive: Any
    threshold: float | None
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        def part(subgroup: Subgroup) -> dict[str, Any]:
            return {"rows": subgroup.n_rows, **intervals_json(subgroup.scores, self._metrics)}

        return {
            **part(self.overall),
            "positive": self.positive,
            "threshold": self.threshold,
            "by": self.by,
            "levels": {level: part(subgroup) for level, subgroup in self.levels.items()},
            "notes": self.notes,
        }

    def __str__(self) -> str:
        sections = [_section("All rows", self.overall)]
        sections += [_section(f"{self.by} = {name}", rows) for name, rows in self.levels.items()]
        if self.positive is not None:
            threshold = "" if self.threshold is None else f", at a threshold of {self.threshold:g}"
            sections.append(wrapped(f"The positive class is {self.positive}{threshold}."))
        return "\n\n".join(sections)

    @property
    def _metrics(self) -> list[str]:
        return metrics_in([self.overall.scores])


def assess(model: Model, rows: Rows, levels: pd.Series | None = None) -> Assessment:
    """`levels` holds each row's subgroup as text, and is named after its column."""
    members = {} if levels is None else _members(levels)
    proba = widened(model.predict_proba(rows.X), model.classes, rows.classes)
    decided, yardstick = model.decide(proba), yardstick_for(model, rows)

    def subgroup(positions: Ints) -> Subgroup:
        answers = {"model": [Answers(decided[positions], proba[positions])]}
        board = Scoreboard([Part(rows, positions)], answers, yardstick)
        return Subgroup(len(positions), board.scores("model"))

    point = model.operating_point
    return Assessment(
        overall=subgroup(np.arange(len(rows))),
        by=None if levels is None else str(levels.name),
        levels={level: subgroup(positions) for level, positions in members.items()},
        positive=None if yardstick.positive is None else rows.classes.tolist()[yardstick.positive],
        threshold=None if point is None else point.threshold,
        notes=unknown_class_notes(model, rows),
    )


def yardstick_for(model: Model, rows: Rows, scoring: Any = None) -> Yardstick:
    point = model.operating_point
    positive = default_positive(model.classes) if point is None else point.positive
    return Yardstick(rows.classes, positive, scoring)


def unknown_class_notes(model: Model, rows: Rows) -> list[str]:
    unknown = rows.classes[len(model.classes) :].tolist()
    if not unknown:
        return []
    count, listed = (rows.labels >= len(model.classes)).sum(), ", ".join(map(repr, unknown[:5]))
    return [f"The model never saw the class of {count:,} of the rows ({listed}); they are errors."]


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
