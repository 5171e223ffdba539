"""Reading the rows to fit on and to score on. Notes and warnings go to standard error."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from msgspec import structs

from evofeat.cli.messages import tell, tell_notes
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
) -> tuple[Rows, pd.Series | None]:
    """The rows that have a weight, and the text of their column `roles.by`."""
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
    return rows, None if roles.by is None else table.also[roles.by].iloc[kept]


def read_test_file(data: str, reading: ReadOptions, table: Training) -> Rows:
    """Rows like the training table's. Its group and weight columns count if the file has them."""
    classes = checked_rows(table.X, table.y, table.weights, None)[0].classes
    schema = infer_schema(table.X)
    holder = {column.role: column.name for column in table.account.columns}
    group, weight = holder.get("group"), holder.get("weight")
    choices = dict.fromkeys([(group, weight), (None, weight), (group, None), (None, None)])
    faults = []
    # Standard input can be read only once.
    for choice in list(choices)[: 1 if data == "-" else None]:
        roles = ScoringRoles(table.account.target, *choice)
        try:
            rows, _ = read_scoring_rows(
                data, reading, schema, classes, range(len(schema.columns)), roles
            )
        except EvofeatError as fault:
            faults.append(fault)
        else:
            unused = [name for name in (group, weight) if name not in (*choice, None)]
            tell_notes(f"The test rows lack a usable column {name!r}." for name in unused)
            _warn_of_overlap(rows, table, schema)
            return rows
    raise faults[-1]


def _warn_of_overlap(test: Rows, table: Training, schema: Schema) -> None:
    if seen := count_seen(schema.encode(test.X), schema.encode(table.X)):
        tell(
            f"Warning: Test rows that equal a training row: {seen:,} of {len(test):,}. If they "
            "are copies, the scores will be too high."
        )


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
