"""What a column of a frame holds: numbers, levels, or nothing that a model can use."""

from collections.abc import Collection, Iterator
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype

from evofeat.table.cells.dates import are_dates
from evofeat.table.cells.numbers import any_number, are_codes, is_bound
from evofeat.table.levels import level_text
from evofeat.table.values import as_number, factorized, listed_values

# Text with more distinct values than this can be numbers or identifiers rather than levels.
FEW_LEVELS = 20
# Text in no more than this share of a column of numbers is a fault, not a level.
STRAY_SHARE = 0.05

_TIMES = {"datetime64", "datetime", "date", "timedelta64", "timedelta", "time", "period"}
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_OWN_TEXT = "nearly every row has its own text, as with an id or a comment"


def why_unusable(values: pd.Series, is_order_unknown: bool = False) -> str | None:
    """Why a model can learn nothing from this column as it stands, if so."""
    if values.dtype.kind in "iuf":
        return None
    if is_order_unknown:
        return (
            "it holds dates whose day and month cannot be told apart; pass --dates day-first or "
            "--dates month-first, or in Python give read_table's `dates`, or use pd.to_datetime"
        )
    if isinstance(values.dtype, pd.CategoricalDtype):
        return _OWN_TEXT if values.nunique() == values.count() > FEW_LEVELS else None
    kind = infer_dtype(values)
    distinct = values.dropna().unique() if kind == "string" else ()
    if kind in _TIMES or are_dates(distinct):
        return "it holds dates or times that this model cannot use; derive a number from them"
    if are_ids(distinct, values.count()) and not _are_measurements(distinct):
        return _OWN_TEXT
    return None


def are_ids(distinct: Collection[str], filled: int) -> bool:
    """Whether nearly every row has its own text, or most have their own number or code."""
    if len(distinct) <= max(FEW_LEVELS, filled / 2):
        return False
    if len(distinct) > 0.9 * filled:
        return True
    return 2 * sum(any_number(text) is not None for text in distinct) > len(distinct) and are_codes(
        distinct
    )


def levels_of(values: pd.Series) -> tuple[str, ...] | None:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return tuple(dict.fromkeys(map(level_text, listed_values(values.cat.categories)))) or None
    if values.dtype.kind in "iufc":
        return None
    present = values.dropna()
    kind = infer_dtype(present)
    if present.empty or kind in _NUMBERS:
        return None
    if kind == "boolean":
        return ("false", "true")
    distinct = factorized(present)[1]
    if _are_measurements(distinct) or _are_numbers_but_for_strays(present, kind):
        return None
    return tuple(sorted(set(map(level_text, distinct))))


def doubts_about(values: pd.Series, levels: Collection[str] | None) -> Iterator[str]:
    """What the user should know of a column that is used."""
    if (
        levels
        and len(levels) > FEW_LEVELS
        and values.nunique() > max(FEW_LEVELS, 0.9 * values.count())
    ):
        yield "has a level for nearly every row. If it is an id, leave it out"
    cells = values if levels is None and values.dtype.kind == "O" else ()
    if count := sum(isinstance(cell, str) and is_bound(cell.strip()) for cell in cells):
        yield f"holds bounds in {count:,} rows, which are read as their number (<0.5 as 0.5)"


def _are_measurements(distinct: Collection[Any]) -> bool:
    """Whether values held as text are mostly numbers, and no codes."""
    numbers = [number for number in map(as_number, distinct) if number is not None]
    if 2 * len(numbers) <= len(distinct):
        return False
    if len(numbers) > FEW_LEVELS:
        return len(numbers) == len(distinct) or not are_codes(list(map(str, distinct)))
    return not all(number.is_integer() for number in numbers)


def _are_numbers_but_for_strays(present: pd.Series, kind: str) -> bool:
    if not kind.startswith("mixed"):
        return False
    return sum(isinstance(value, str) for value in present) <= STRAY_SHARE * len(present)
