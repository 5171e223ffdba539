"""A fitted model on new labelled rows: its scores, overall and by group, and the drift."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.evaluation.estimate import HeldOutRows
from evofeat.evaluation.rows import Part, Rows
from evofeat.evaluation.scores.tables import interval_text, metrics_in, table_text, wrapped
from evofeat.evaluation.scores.wording import metric_title, score_text
from evofeat.evaluation.tasks.base import MetricSet, undefined_notes
from evofeat.evaluation.tasks.classes.cautions import few_found
from evofeat.evaluation.validation import findings
from evofeat.evaluation.validation.drift import Drift, drift_of, prediction_shift
from evofeat.evaluation.validation.subgroups import (
    LEAST_IN_A_GROUP,
    Subgroup,
    groups_json,
    groups_text,
    subgroup_of,
)
from evofeat.model.census import Census, predictions
from evofeat.model.characteristics import NOT_RECORDED
from evofeat.model.model import Model
from evofeat.model.population import Population, Tally
from evofeat.table.datasets.groupings import Grouping
from evofeat.table.frames import as_frame

ENOUGH_EVENTS = 100
"""Collins, Ogundimu and Altman, "Sample size considerations for the external validation of a
multivariable prognostic model"."""


@dataclass(frozen=True)
class Assessment:
    """`groups` is by grouping, and then by group; `gaps` holds the rows that lack each column.

    A version 1 model has no `drift`.
    """

    model: Model
    rows: HeldOutRows
    metric_set: MetricSet
    overall: Subgroup
    groups: dict[str, dict[str, Subgroup]]
    drift: Drift | None
    notes: list[str]
    gaps: dict[str, Subgroup]

    @property
    def metrics(self) -> list[str]:
        return metrics_in([self.overall.scores])

    @property
    def findings(self) -> list[findings.Finding]:
        task = self.rows.target.task
        return [
            findings.discrimination(self.overall.scores),
            findings.calibration(task, self.overall, self.model.scorer.can_rescale),
            *findings.differing_groups(self.groups),
            *findings.differing_gaps(self.gaps),
            findings.stability(self.drift),
        ]

    def to_dict(self) -> dict[str, Any]:
        metrics = self.rows.metrics(self.metric_set)
        groups = groups_json(self.groups, metrics)
        last = next(reversed(groups), None)
        return {
            **self.overall.to_dict(metrics),
            **self.metric_set.facts(),
            "drift": self.drift and self.drift.to_dict(),
            "by": last,
            "levels": {} if last is None else groups[last],
            "groups": groups,
            "notes": self.notes + [f"{NOT_RECORDED} So it has no drift."] * (self.drift is None),
        }

    def __str__(self) -> str:
        sections = [self._scores_text(), wrapped(self.metric_set.caption())]
        for title, groups in self.groups.items():
            sections += groups_text(self.rows.target.task, title, groups)
        sections += [wrapped(f"{finding.topic}. {finding.text}") for finding in self.findings]
        return "\n\n".join(filter(None, sections))

    def _scores_text(self) -> str:
        table = [["", "score", "95% interval"]]
        for metric in self.metrics:
            score = self.overall.scores[metric]
            texts = score_text(metric, score.value), interval_text(metric, score)
            table.append([f"  {metric_title(metric)}", *texts])
        return f"All rows ({self.overall.n_rows:,})\n{table_text(table)}"


def assess(
    model: Model, rows: Rows, groupings: Sequence[Grouping] = (), class_weight: Any = None
) -> Assessment:
    """`class_weight` is that with which the model was fitted."""
    target, training = rows.target, model.population
    answers = target.model_answers(model, rows.X)
    new = HeldOutRows(target, answers, Part.whole(rows).weights, rows.groups)
    metric_set, drift, predicted = target.metric_set(None, model), None, np.empty(0)
    data = model.encode(as_frame(rows.X))
    if training is not None:
        predicted = predictions(model, data, bool(training.prediction.values))
        counted = _census(new, data).beside(model, training, predicted)
        drift = drift_of(model, training, counted)

    def subgroup(positions: Ints, is_period: bool) -> Subgroup:
        group = subgroup_of(new.take(positions), metric_set)
        # Any other group is meant to differ from the training rows as a whole.
        if training is None or not is_period:
            return group
        own = training.prediction.counting(Tally.of(predicted[positions], new.weights[positions]))
        return replace(group, shift=prediction_shift(model, training, own, len(positions)))

    groups = {
        grouping.title: {
            name: subgroup(members, grouping.are_periods)
            for name, members in grouping.members().items()
        }
        for grouping in groupings
    }
    lacking = {c: np.flatnonzero(np.isnan(data[:, c])) for c in model.needed_columns()}
    gaps = {
        model.schema.names[column]: subgroup(members, False)
        for column, members in lacking.items()
        if LEAST_IN_A_GROUP <= len(members) <= len(data) - LEAST_IN_A_GROUP
    }
    notes = [*target.notes(model, class_weight), *few_found(new, metric_set), *_few_events(rows)]
    notes += undefined_notes(answers)
    if (
        drift
        and training
        and drift.new.n_rows == training.n_rows
        and _are_alike(drift.new, training)
    ):
        notes.append("These seem to be the training rows, which flatter a model. Give it new ones.")
    overall = subgroup_of(new, metric_set)
    return Assessment(model, new, metric_set, overall, groups, drift, notes, gaps)


def _census(rows: HeldOutRows, data: Floats) -> Census:
    target: Any = rows.target
    if target.task == "survival":
        return Census(data, rows.weights, target.times, float(rows.weights @ target.events))
    outcomes = target.labels * 1.0 if target.task == "classes" else target.values
    return Census(data, rows.weights, outcomes)


def _are_alike(new: Population, training: Population) -> bool:
    return bool(new.columns) and (new.columns, new.outcome) == (training.columns, training.outcome)


def _few_events(rows: Rows) -> list[str]:
    counts = np.bincount(rows.target.strata)
    if rows.target.task == "survival":
        count, what = counts[1:].sum(), "have the event"
    elif rows.target.task == "classes" and len(counts) == 2:
        count, what = counts.min(), "are of the rarer class"
    else:
        return []
    note = (
        f"Only {count} of the rows {what}. A validation needs about {ENOUGH_EVENTS} to be precise."
    )
    return [note] if 0 < count < ENOUGH_EVENTS else []
