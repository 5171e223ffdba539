"""A file as features, labels, groups and weights, with an account of how it was read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evofeat import limits
from evofeat.arrays import Floats, Ints
from evofeat.errors import EvofeatError
from evofeat.table.cells.date_columns import date_texts
from evofeat.table.column_types import why_unusable
from evofeat.table.datasets.account import Account, counts_of, describe_column
from evofeat.table.datasets.checks import column_warnings, count_repeated, date_warnings
from evofeat.table.datasets.codes import Codes, code_warnings, named_codes
from evofeat.table.datasets.outcome import Outcome, outcome_of, stated_task
from evofeat.table.datasets.roles import groups_in, order_in, weights_in
from evofeat.table.grid import Grid, shown
from evofeat.table.layout.columns import Purpose
from evofeat.table.options import ReadOptions
from evofeat.table.read import attach_origin, convert_dates, find_column, read_columns
from evofeat.table.readers.formats import open_grid
from evofeat.table.readers.source import Location, name_of
from evofeat.table.schema import Origin
from evofeat.table.targets import LINE

Columns = dict[str, pd.Series]


@dataclass(frozen=True)
class Roles:
    """The columns that the user named. The target defaults to the last one that has no role.

    `event` is the value of a survival target that marks an event, and `special` holds codes.
    """

    target: str | None = None
    drop: Sequence[str] = ()
    group: str | None = None
    weight: str | None = None
    task: str | None = None
    exposure: str | None = None
    follow_up: str | None = None
    event: str | None = None
    special: Sequence[str] = ()
    takes_dates: bool = True
    split_by: str | None = None


@dataclass(frozen=True)
class TrainingTable:
    """The labelled rows. ``obstacles`` say why no model can be fitted to them, if so.

    ``groups`` holds positions in ``group_names``, and ``order`` the column of `--split-by`.
    """

    X: pd.DataFrame
    y: pd.Series
    groups: Ints | None
    group_names: list[str]
    weights: Floats | None
    account: Account
    obstacles: list[str]
    outcome: Outcome
    codes: Codes
    order: pd.Series | None = None


def read_training_table(location: Location, options: ReadOptions, roles: Roles) -> TrainingTable:
    task = stated_task(roles.task, roles.exposure, roles.follow_up)
    with open_grid(location, options, Purpose()) as grid:
        role_of = _assign(roles, grid)
        holder = {role: name for name, role in role_of.items()}
        if "group" in holder:  # as text, since long ids lose digits as floats
            options = replace(options, categorical=(*options.categorical, holder["group"]))
        dropped = {name for name, role in role_of.items() if role == "dropped"}
        table = read_columns(grid, options, dropped)
        unlabelled = table[holder["target"]].isna()
        lines = pd.Index(grid.lines[~unlabelled.to_numpy()], name=LINE)
        if unlabelled.any():
            grid.notes.add(f"Left out for want of a label: {unlabelled.sum():,} of the rows.")
            table = _labelled(table, unlabelled, grid)
        groups, keys = groups_in(table[holder["group"]]) if "group" in holder else (None, [])
        weights = weights_in(table[holder["weight"]]) if "weight" in holder else None
        dated = [name for name in table if name not in role_of and roles.takes_dates]
        dated += [name for name, role in role_of.items() if role == "split-by"]
        convert_dates(table, dated, options.dates, grid)
        order = order_in(table[holder["split-by"]]) if "split-by" in holder else None
    columns = {str(name): values for name, values in table.items()}
    features = _features(columns, role_of, grid, roles.takes_dates)
    X = pd.DataFrame(features, index=table.index, copy=False)
    y = _labels(table[holder["target"]])
    beside: Columns = {r: table[holder[r]] for r in ("exposure", "follow-up") if r in holder}
    by_role = {role: values.set_axis(lines) for role, values in {"target": y, **beside}.items()}
    try:
        outcome, obstacles = _outcome(X, by_role, task, roles.event, grid), []
    except EvofeatError as error:
        outcome, obstacles = Outcome(task or "classes", "", y), [str(error)]
    codes = named_codes(roles.special, features)
    repeated = count_repeated(pd.concat([X, *beside.values()], axis=1) if beside else X, y)
    has_levels = outcome.task in ("classes", "survival")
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
        task=outcome.task,
        classes={} if obstacles or not has_levels else counts_of(y, limits.MAX_CLASSES),
        columns=[
            describe_column(name, role_of.get(name, "feature"), columns.get(name), grid)
            for name in grid.names
        ],
        notes=list(grid.notes),
        warnings=obstacles or _warnings(features, y, beside, outcome.task, codes, repeated),
    )
    attach_origin(X, grid, options, Origin(tuple(grid.names), holder["target"]))
    return TrainingTable(X, y, groups, keys, weights, account, obstacles, outcome, codes, order)


def _assign(roles: Roles, grid: Grid) -> dict[str, str]:
    named = [("target", roles.target), ("group", roles.group), ("weight", roles.weight)]
    named += [("exposure", roles.exposure), ("follow-up", roles.follow_up)]
    named += [("split-by", roles.split_by)]
    role_of: dict[str, str] = {}
    for role, given in [*named, *(("dropped", name) for name in roles.drop)]:
        if given is not None:
            name = find_column(given, grid.names, "--drop" if role == "dropped" else f"--{role}")
            if role_of.setdefault(name, role) != role:
                raise EvofeatError(f"Column {name!r} cannot be both {role_of[name]} and {role}.")
    if roles.target is None:
        role_of = dict.fromkeys(grid.strays, "left out") | role_of
        for name in grid.strays:
            if role_of[name] == "left out":
                grid.notes.add(f"Column {shown(name)} is left out: it is nearly empty.")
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


def _features(columns: Columns, role_of: dict[str, str], grid: Grid, takes_dates: bool) -> Columns:
    """The usable columns that have no role; the others get the role "left out"."""
    for name, values in columns.items():
        if name in role_of or (takes_dates and values.dtype.kind == "M"):
            continue
        if reason := why_unusable(values, takes_dates and bool(date_texts(values))):
            grid.notes.add(f"Column {shown(name)} is left out: {reason}.")
            role_of[name] = "left out"
    return {name: values for name, values in columns.items() if name not in role_of}


def _labels(values: pd.Series) -> pd.Series:
    """The labels in their own type, which a gap may have widened."""
    if values.dtype.kind == "f" and (values % 1 == 0).all() and values.abs().max() <= 2**53:
        return values.astype(np.int64)
    return values.astype(bool) if values.dtype.kind == "b" else values


def _outcome(
    X: pd.DataFrame, by_role: Columns, task: str | None, event: str | None, grid: Grid
) -> Outcome:
    """Raises `EvofeatError` with the reason, if no model can be fitted."""
    if len(grid.names) == 1:
        raise EvofeatError(
            f"It is read as one column, {shown(grid.names[0])}, but a model needs a target and a "
            "feature. If spaces or another mark part the cells, set --separator."
        )
    outcome = outcome_of(by_role, task, event)
    if not len(X.columns):
        raise EvofeatError("No column is left to predict the target from.")
    return outcome


def _warnings(
    features: Columns, y: pd.Series, beside: Columns, task: str, codes: Codes, repeated: int
) -> list[str]:
    is_amount = task in ("regression", "counts")
    warnings = [*column_warnings(features, y, is_amount, codes), *code_warnings(features, codes)]
    warnings += date_warnings(features, y, is_amount, beside.get("follow-up"))
    if repeated:
        warnings.append(
            f"Rows that repeat an earlier one: {repeated:,} of {len(y):,}. If they are copies, "
            "held-out scores will be too high."
        )
    return warnings
