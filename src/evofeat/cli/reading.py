"""Reading the rows to fit on and to score on. Notes and warnings go to standard error."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from msgspec import structs

from evofeat.cli.output import tell_notes
from evofeat.errors import EvofeatError
from evofeat.evaluation.rows import Rows, checked_rows, rows_for_testing
from evofeat.table.labelled import read_labelled_table
from evofeat.table.levels import folded
from evofeat.table.options import ReadOptions
from evofeat.table.schema import Column, Schema, infer_schema
from evofeat.table.suspects import count_seen
from evofeat.table.training import Roles, Training, read_training_table


@dataclass(frozen=True)
class ScoringRoles:
    """The columns that are read beside the model's own."""

    target: str | None = None
    group: str | None = None
    weight: str | None = None
    by: str | None = None


def read_training(
    data: str,
    reading: ReadOptions,
    target: str | None = None,
    drop: Sequence[str] | None = None,
    group: str | None = None,
    weight: str | None = None,
) -> Training:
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
    if roles.weight is not None:
        schema = _with_numeric(schema, roles.weight)
        needed = {*needed, schema.names.index(roles.weight)}
    texts = [name for name in (roles.group, roles.by) if name is not None]
    table = read_labelled_table(
        data, reading, schema, classes.tolist(), needed, roles.target, texts
    )
    tell_notes(table.notes)
    weights = None if roles.weight is None else _weights(table.X[roles.weight])
    groups = None if roles.group is None else _groups(table.also[roles.group])
    kept = np.arange(len(table.y)) if weights is None else np.flatnonzero(weights)
    rows = rows_for_testing(table.X, table.y, classes, weights, groups).take(kept)
    return rows, table.also.iloc[kept]


def read_test_file(data: str, reading: ReadOptions, table: Training) -> tuple[Rows, Training]:
    """Rows like the training table's, and that table with warnings of what the two share."""
    schema = infer_schema(table.X)
    rows, texts = _read_like(table, schema, data, reading)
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


def _read_like(
    table: Training, schema: Schema, data: str, reading: ReadOptions
) -> tuple[Rows, pd.DataFrame]:
    """The table's group and weight columns count if the file has them."""
    classes = checked_rows(table.X, table.y, table.weights, None)[0].classes
    holder = {column.role: column.name for column in table.account.columns}
    group, weight = holder.get("group"), holder.get("weight")
    choices = dict.fromkeys([(group, weight), (None, weight), (group, None), (None, None)])
    faults = []
    # Standard input can be read only once.
    for choice in list(choices)[: 1 if data == "-" else None]:
        roles = ScoringRoles(table.account.target, *choice)
        try:
            found = read_scoring_rows(
                data, reading, schema, classes, range(len(schema.columns)), roles
            )
        except EvofeatError as fault:
            faults.append(fault)
        else:
            unused = [name for name in (group, weight) if name not in (*choice, None)]
            tell_notes(f"The test rows lack a usable column {name!r}." for name in unused)
            return found
    raise faults[-1]


def _warnings_of_shared_groups(groups: pd.Series, table: Training) -> list[str]:
    keys = groups.map(folded)
    shared = keys[keys.isin(table.group_keys)]
    if shared.empty:
        return []
    return [
        f"Groups of {groups.name!r} that are in both files: {shared.nunique():,} of "
        f"{keys.nunique():,}, with {len(shared):,} of the {len(keys):,} test rows. The scores "
        "will be too high for new groups; keep each group in one file."
    ]


def _with_numeric(schema: Schema, name: str) -> Schema:
    if name in schema.names:
        return schema
    inputs = tuple(dict.fromkeys([*schema.inputs, name]))
    return structs.replace(schema, columns=(*schema.columns, Column(name)), inputs=inputs)


def _weights(values: pd.Series) -> np.ndarray:
    if values.dtype.kind not in "if" or not (values >= 0).all() or not values.any():
        raise EvofeatError(
            f"Give each row a weight of at least 0 in {values.name!r}, and some more than 0."
        )
    return values.to_numpy(np.float64)


def _groups(texts: pd.Series) -> np.ndarray:
    if (texts == "").any():
        raise EvofeatError(f"Some rows have no group in {texts.name!r}. Give each of them one.")
    return pd.factorize(texts.map(folded))[0]
