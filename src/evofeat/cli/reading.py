"""Reading the rows to fit on and to score on. Notes and warnings go to standard error."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from msgspec import structs

from evofeat.cli.output import tell, tell_notes
from evofeat.errors import EvofeatError
from evofeat.evaluation.rows import Rows
from evofeat.evaluation.tasks.base import Target
from evofeat.evaluation.tasks.choice import Task, checked_rows, form_of, target_in
from evofeat.model.model import Model
from evofeat.table.datasets.checks import count_seen
from evofeat.table.datasets.labelled import Labelled, ScoringRoles, read_labelled_table
from evofeat.table.datasets.outcome import OutcomeForm
from evofeat.table.datasets.training import Roles, TrainingTable, read_training_table
from evofeat.table.levels import folded
from evofeat.table.options import ReadOptions
from evofeat.table.readers.source import name_of
from evofeat.table.schema import Schema, infer_schema


def read_training(
    data: str, reading: ReadOptions, roles: Roles, horizons: Sequence[float] | None = None
) -> tuple[Rows, TrainingTable]:
    """The rows that have a weight, and the whole table."""
    table = read_training_table(data, reading, roles)
    if table.obstacles:
        raise EvofeatError(f"{table.account.source}: {table.obstacles[0]}")
    tell_notes(table.account.notes, table.account.warnings)
    outcome = table.outcome
    tell(f"Task: {outcome.task} ({outcome.reason}).")
    task = Task(outcome.task, outcome.exposure, horizons or None)
    rows, training = checked_rows(table.X, outcome.y, table.weights, table.groups, task)
    if table.groups is not None:  # They are numbered anew, in the order in which they come.
        names = [table.group_names[group] for group in pd.unique(table.groups[training.kept])]
        rows = replace(rows, group_names=names)
    return rows, table


def read_rows_for(
    model: Model, data: str, reading: ReadOptions, roles: ScoringRoles
) -> tuple[Rows, Labelled]:
    """The rows that have a weight, and the table, with the `texts` and `groupings` of those."""
    roles = replace(roles, fitted_to=model.target)
    return _scoring_rows(data, reading, model.schema, form_of(model), model.needed_columns(), roles)


def _scoring_rows(
    data: str,
    reading: ReadOptions,
    schema: Schema,
    form: OutcomeForm,
    needed: Collection[int],
    roles: ScoringRoles,
) -> tuple[Rows, Labelled]:
    table = read_labelled_table(data, reading, schema, form, needed, roles)
    tell_notes(f"{name_of(data)}: {note}" for note in table.notes)
    kept = np.arange(len(table.y)) if table.weights is None else np.flatnonzero(table.weights)
    target = target_in(form, table.y, table.beside)
    rows = Rows(table.X, target, table.weights, table.groups, table.group_names)
    groupings = [grouping.take(kept) for grouping in table.groupings]
    return rows.take(kept), replace(table, texts=table.texts.iloc[kept], groupings=groupings)


def read_test_file(
    data: str, reading: ReadOptions, table: TrainingTable, target: Target, event: str | None
) -> tuple[Rows, TrainingTable]:
    """Rows like the training table's, and that table with warnings of what the two share."""
    schema = infer_schema(table.X, takes_dates=True)
    holder = {column.role: column.name for column in table.account.columns}
    roles = ScoringRoles(holder["target"], holder.get("group"), holder.get("weight"), optional=True)
    classes, horizons = getattr(target, "classes", np.array([])), getattr(target, "horizons", ())
    beside = holder.get("exposure", holder.get("follow-up"))
    form = OutcomeForm(target.task, classes, beside, event, horizons)
    rows, test = _scoring_rows(data, reading, schema, form, range(len(schema.columns)), roles)
    warnings = []
    if seen := count_seen(schema.encode(rows.X), schema.encode(table.X)):
        warnings.append(
            f"Test rows that equal a training row: {seen:,} of {len(rows):,}. If they are copies, "
            "the scores will be too high."
        )
    for _, groups in test.texts.items():
        warnings += _warnings_of_shared_groups(groups, table)
    tell_notes([], warnings)
    account = structs.replace(table.account, warnings=[*table.account.warnings, *warnings])
    return rows, replace(table, account=account)


def _warnings_of_shared_groups(groups: pd.Series, table: TrainingTable) -> list[str]:
    keys = groups.map(folded)
    shared = keys[keys.isin(list(map(folded, table.group_names)))]
    if shared.empty:
        return []
    return [
        f"Groups of {groups.name!r} that are in both files: {shared.nunique():,} of "
        f"{keys.nunique():,}, with {len(shared):,} of the {len(keys):,} test rows. The scores "
        "will be too high for new groups; keep each group in one file."
    ]
