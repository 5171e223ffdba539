"""How a file was read, as plain data."""

import msgspec
import pandas as pd

from evofeat.table.column_types import why_unusable
from evofeat.table.grid import Grid
from evofeat.table.levels import level_text

_LEVELS_SHOWN = 50


class ColumnAccount(msgspec.Struct, frozen=True):
    """``levels`` counts the rows of the commonest levels; ``distinct`` counts all values."""

    name: str
    type: str  # numeric, categorical, date, text, empty or unread
    role: str  # feature, target, group, weight, exposure, follow-up, split-by, dropped or left out
    gaps: int = 0
    distinct: int = 0
    levels: dict[str, int] | None = None
    minimum: float | None = None
    maximum: float | None = None
    label: str | None = None
    unit: str | None = None


class Account(msgspec.Struct, frozen=True):
    """``rows`` are those that a model is fitted on. ``notes`` say what was skipped or assumed."""

    source: str
    format: str
    compression: str | None
    encoding: str | None
    separator: str | None
    decimal: str
    sheet: str | None
    header_line: int | None
    rows: int
    unlabelled_rows: int
    repeated_rows: int
    target: str
    task: str
    classes: dict[str, int]
    columns: list[ColumnAccount]
    notes: list[str]
    warnings: list[str]


def describe_column(name: str, role: str, values: pd.Series | None, grid: Grid) -> ColumnAccount:
    found = _described(name, role, values)
    return msgspec.structs.replace(found, label=grid.labels.get(name), unit=grid.units.get(name))


def _described(name: str, role: str, values: pd.Series | None) -> ColumnAccount:
    if values is None:
        return ColumnAccount(name, "unread", role)
    is_numeric = values.dtype.kind in "if"
    # pandas' own reductions cost too much on a table of thousands of columns.
    cells = values.to_numpy() if is_numeric else values
    present = cells[pd.notna(cells)]
    gaps, distinct = len(cells) - len(present), len(pd.unique(present))
    if not distinct:
        return ColumnAccount(name, "empty", role, gaps)
    if is_numeric:
        low, high = float(present.min()), float(present.max())
        return ColumnAccount(name, "numeric", role, gaps, distinct, None, low, high)
    if reason := why_unusable(values):
        return ColumnAccount(name, "date" if "dates" in reason else "text", role, gaps, distinct)
    return ColumnAccount(
        name, "categorical", role, gaps, distinct, counts_of(values, _LEVELS_SHOWN)
    )


def counts_of(values: pd.Series, most: int) -> dict[str, int]:
    counts = values.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    return {level_text(value): int(count) for value, count in counts.head(most).items()}
