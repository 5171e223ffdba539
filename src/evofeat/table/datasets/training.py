"""A file as features, labels, groups and weights, with an account of how it was read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evofeat import limits
from evofeat.arrays import Floats, Ints
from evofeat.errors import EvofeatError
from evofeat.table.datasets.account import Account, counts_of, describe_column
from evofeat.table.datasets.checks import column_warnings, count_repeated
from evofeat.table.datasets.roles import groups_in, weights_in
from evofeat.table.grid import Grid, listed, shown
from evofeat.table.layout.columns import Purpose
from evofeat.table.levels import level_text
from evofeat.table.options import ReadOptions
from evofeat.table.read import find_column, read_columns
from evofeat.table.readers.formats import open_grid
from evofeat.table.readers.source import Location, name_of
from evofeat.table.schema import FEW_LEVELS, Origin, why_unusable

Columns = dict[str, pd.Series]


@dataclass(frozen=True)
class Roles:
    """The columns that the user named. The target defaults to the last one that has no role."""

    target: str | None = None
    drop: Sequence[str] = ()
    group: str | None = None
    weight: str | None = None


@dataclass(frozen=True)
class TrainingTable:
    """The labelled rows. ``obstacles`` say why no classifier can be fitted to them, if so.

    ``groups`` holds positions in ``group_keys``, the folded text of each group.
    """

    X: pd.DataFrame
    y: pd.Series
    groups: Ints | None
    group_keys: list[str]
    weights: Floats | None
    account: Account
    obstacles: list[str]


def read_training_table(location: Location, options: ReadOptions, roles: Roles) -> TrainingTable:
    with open_grid(location, options, Purpose()) as grid:
        role_of = _assign(roles, grid)
        holder = {role: name for name, role in role_of.items()}
        if "group" in holder:  # as text, since long ids lose digits as floats
            options = replace(options, categorical=(*options.categorical, holder["group"]))
        dropped = {name for name, role in role_of.items() if role == "dropped"}
        table = read_columns(grid, options, dropped)
        unlabelled = table[holder["target"]].isna()
        if unlabelled.any():
            grid.notes.add(f"Left out for want of a label: {unlabelled.sum():,} of the rows.")
            table = _labelled(table, unlabelled, grid)
        groups, keys = groups_in(table[holder["group"]]) if "group" in holder else (None, [])
        weights = weights_in(table[holder["weight"]]) if "weight" in holder else None
    columns = {str(name): values for name, values in table.items()}
    features = _features(columns, role_of, grid)
    X = pd.DataFrame(features, index=table.index, copy=False)
    y = _labels(table[holder["target"]])
    obstacles = _obstacles(X, y, grid)
    repeated = count_repeated(X, y)
    account = Account(
        source=name_of(location),
        format=grid.format,
        compression=grid.compression,
        encoding=grid.encoding,
        separator=grid.separator,
        decimal=grid.style.decimal,
        sheet=grid.sheet,
        header_line=grid.header_line,
        rows=len(y),
        unlabelled_rows=int(unlabelled.sum()),
        repeated_rows=repeated,
        target=holder["target"],
        classes={} if obstacles else counts_of(y, limits.MAX_CLASSES),
        columns=[
            describe_column(name, role_of.get(name, "feature"), columns.get(name))
            for name in grid.names
        ],
        notes=list(grid.notes),
        warnings=obstacles or _warnings(features, y, repeated),
    )
    Origin(tuple(grid.names), holder["target"], options.missing).attach(X)
    return TrainingTable(X, y, groups, keys, weights, account, obstacles)


def _assign(roles: Roles, grid: Grid) -> dict[str, str]:
    named = [("target", roles.target), ("group", roles.group), ("weight", roles.weight)]
    role_of: dict[str, str] = {}
    for role, given in [*named, *(("dropped", name) for name in roles.drop)]:
        if given is not None:
            name = find_column(given, grid.names, "--drop" if role == "dropped" else f"--{role}")
            if role_of.setdefault(name, role) != role:
                raise EvofeatError(f"Column {name!r} cannot be both {role_of[name]} and {role}.")
    if roles.target is None:
        free = [name for name in grid.names if name not in role_of]
        if not free:
            raise EvofeatError("No column is left to be the target. Drop fewer.")
        role_of[free[-1]] = "target"
        grid.notes.add(f"The target is the last column, {shown(free[-1])}; --target names another.")
    return role_of


def _labelled(table: pd.DataFrame, unlabelled: pd.Series, grid: Grid) -> pd.DataFrame:
    """The other rows, and no level that only the unlabelled hold, unless the file declares it."""
    table = table[~unlabelled].reset_index(drop=True)
    declared = {grid.names[j] for j, found in grid.declared.items() if found.kind == "levels"}
    for name in set(table.select_dtypes("category")) - declared:
        table[name] = table[name].cat.remove_unused_categories()
    return table


def _features(columns: Columns, role_of: dict[str, str], grid: Grid) -> Columns:
    """The usable columns that have no role; the others get the role "left out"."""
    for name, values in columns.items():
        if name not in role_of and (reason := why_unusable(values)):
            grid.notes.add(f"Column {shown(name)} is left out: {reason}.")
            role_of[name] = "left out"
    return {name: values for name, values in columns.items() if name not in role_of}


def _labels(values: pd.Series) -> pd.Series:
    """The labels in their own type, which a gap may have widened."""
    if values.dtype.kind == "f" and (values % 1 == 0).all() and values.abs().max() <= 2**53:
        return values.astype(np.int64)
    return values.astype(bool) if values.dtype.kind == "b" else values


def _obstacles(X: pd.DataFrame, y: pd.Series, grid: Grid) -> list[str]:
    if len(grid.names) == 1:
        return [
            f"It is read as one column, {shown(grid.names[0])}, but a model needs a target and a "
            "feature. If spaces or another mark part the cells, set --separator."
        ]
    if fault := _target_fault(y):
        return [f"The target {shown(str(y.name))} {fault}, or name another column with --target."]
    return [] if len(X.columns) else ["No column is left to predict the target from."]


def _target_fault(y: pd.Series) -> str | None:
    distinct = y.nunique()
    if distinct == 0:
        return "is empty. Fill it in"
    if distinct == 1:
        return f"has one class only, {listed([level_text(y.iloc[0])])}. Add rows of another"
    is_sparse = distinct > FEW_LEVELS and len(y) < 5 * distinct
    if y.dtype.kind == "f" or (y.dtype.kind == "i" and (is_sparse or distinct > 5 * FEW_LEVELS)):
        return (
            f"is continuous ({distinct:,} different numbers), and evofeat predicts classes. Cut "
            f"it into classes, pass --categorical {shown(str(y.name))} if each number is one"
        )
    if distinct > limits.MAX_CLASSES:
        return f"has {distinct:,} classes, over the limit of {limits.MAX_CLASSES:,}. Merge some"
    if reason := why_unusable(y):
        return f"is no set of classes: {reason.partition(';')[0]}. Recode it"
    return None


def _warnings(features: Columns, y: pd.Series, repeated: int) -> list[str]:
    warnings = list(column_warnings(features, y))
    if repeated:
        warnings.append(
            f"Rows that repeat an earlier one: {repeated:,} of {len(y):,}. If they are copies, "
            "held-out scores will be too high."
        )
    return warnings
