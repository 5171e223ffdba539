"""Reading the rows to fit on and to score on. Notes and warnings go to standard error."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from msgspec import structs

from evofeat.cli.output import tell_notes
from evofeat.errors import EvofeatError
from evofeat.evaluation.rows import Rows, checked_rows
from evofeat.evaluation.tasks.classes.target import Classes
from evofeat.table.datasets.checks import count_seen
from evofeat.table.datasets.labelled import ScoringRoles, read_labelled_table
from evofeat.table.datasets.training import Roles, TrainingTable, read_training_table
from evofeat.table.levels import folded
from evofeat.table.options import ReadOptions
from evofeat.table.readers.source import name_of
from evofeat.table.schema import Schema, infer_schema


def read_training(
    data: str,
    reading: ReadOptions,
    target: str | None = None,
    drop: Sequence[str] | None = None,
    group: str | None = None,
    weight: str | None = None,
) -> TrainingTable:
    training = read_training_table(data, reading, Roles(target, drop or (), group, weight))
    if training.obstacles:
        raise EvofeatError(f"{training.account.source}: {training.obstacles[0]}")
    tell_notes(training.account.notes, training.account.warnings)
    return training


def read_scoring_rows(
    data: str,
    reading: ReadOptions,
    schema: Schema,
    classes: np.ndarray,
    needed: Collection[int],
    roles: ScoringRoles,
) -> tuple[Rows, pd.DataFrame]:
    """The rows that have a weight, and the text of their columns `group` and `by`."""
    table = read_labelled_table(data, reading, schema, classes.tolist(), needed, roles)
    tell_notes(f"{name_of(data)}: {note}" for note in table.notes)
    kept = np.arange(len(table.y)) if table.weights is None else np.flatnonzero(table.weights)
    rows = Rows(table.X, Classes.of_new_rows(table.y, classes), table.weights, table.groups).take(
        kept
    )
    return rows, table.texts.iloc[kept]


def read_test_file(
    data: str, reading: ReadOptions, table: TrainingTable
) -> tuple[Rows, TrainingTable]:
    """Rows like the training table's, and that table with warnings of what the two share."""
    schema = infer_schema(table.X)
    classes = checked_rows(table.X, table.y, table.weights, None)[1].classes
    holder = {column.role: column.name for column in table.account.columns}
    roles = ScoringRoles(holder["target"], holder.get("group"), holder.get("weight"), optional=True)
    needed = range(len(schema.columns))
    rows, texts = read_scoring_rows(data, reading, schema, classes, needed, roles)
    warnings = []
    if seen := count_seen(schema.encode(rows.X), schema.encode(table.X)):
        warnings.append(
            f"Test rows that equal a training row: {seen:,} of {len(rows):,}. If they are copies, "
            "the scores will be too high."
        )
    for _, groups in texts.items():
        warnings += _warnings_of_shared_groups(groups, table)
    tell_notes([], warnings)
    account = structs.replace(table.account, warnings=[*table.account.warnings, *warnings])
    return rows, replace(table, account=account)


def _warnings_of_shared_groups(groups: pd.Series, table: TrainingTable) -> list[str]:
    keys = groups.map(folded)
    shared = keys[keys.isin(table.group_keys)]
    if shared.empty:
        return []
    return [
        f"Groups of {groups.name!r} that are in both files: {shared.nunique():,} of "
        f"{keys.nunique():,}, with {len(shared):,} of the {len(keys):,} test rows. The scores "
        "will be too high for new groups; keep each group in one file."
    ]
