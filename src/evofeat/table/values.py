"""One column of a frame as floats: its numbers, the positions of its levels, or its days."""

from collections import Counter
from collections.abc import Collection, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from evofeat.arrays import Floats, Ints
from evofeat.errors import EvofeatError
from evofeat.table.cells.date_columns import as_dates, as_days, marker_days, settled_order
from evofeat.table.cells.numbers import marker_values, parse_quantity, unit_key
from evofeat.table.levels import level_text, match_levels


class CellTypeError(EvofeatError, TypeError):
    """A cell that is neither text nor a number. scikit-learn expects a TypeError for it."""


def as_floats(values: pd.Series, unit: str | None, markers: Collection[str]) -> np.ndarray:
    if values.dtype.kind not in "iufb":
        codes, distinct = factorized(values)
        found = [_number_in(str(values.name), value, unit, markers) for value in distinct]
        numbers = np.array([*found, np.nan])[codes]
    elif isinstance(values.dtype, np.dtype):
        numbers = values.to_numpy()
    else:
        numbers = values.to_numpy(np.float32 if _is_single(values) else float, na_value=np.nan)
    if markers and (gaps := marker_values(markers)):
        return np.where(np.isin(numbers, gaps), np.nan, numbers)
    return numbers


def as_codes(values: pd.Series, levels: Sequence[str]) -> Floats:
    codes, distinct = factorized(values)
    found = match_levels(distinct, levels)
    return np.append(np.where(found < 0, np.nan, found), np.nan)[codes]


def as_day_numbers(values: pd.Series, order: str | None, markers: Collection[str]) -> Floats:
    if values.dtype.kind != "M":
        texts = {value: level_text(value).strip() for value in factorized(values)[1]}
        values = values.mask(values.isin([v for v, text in texts.items() if text in markers]))
        filled = [text for text in texts.values() if text not in markers]
        order = settled_order(str(values.name), filled, order)
    days = as_days(as_dates(values, order))
    return np.where(np.isin(days, marker_days(markers, order)), np.nan, days)


def unseen_levels(unmatched: pd.Series, markers: Collection[str]) -> Counter[str]:
    """How often each value occurs that is neither a gap nor a marker of one."""
    texts = map(level_text, unmatched.dropna())
    return Counter(text for text in texts if text.strip() and text.strip() not in markers)


def as_number(value: Any) -> float | None:
    if isinstance(value, str) and "_" in value:
        return None
    try:
        return float(str(value) if isinstance(value, np.float32) else value)
    except (TypeError, ValueError, OverflowError):
        return None


def factorized(values: pd.Series) -> tuple[Ints, list[Any]]:
    """The code of each row (-1 for a gap) and the distinct values."""
    try:
        codes, distinct = pd.factorize(values)
    except (TypeError, NotImplementedError):
        raise CellTypeError(
            f"Column {values.name!r} holds lists or other objects, but each cell of the "
            "argument must be a string or a number. Spread them over columns, or drop it."
        ) from None
    return codes, listed_values(distinct)


def listed_values(index: pd.Index) -> list[Any]:
    values = np.asarray(index) if isinstance(index, pd.CategoricalIndex) else index
    return list(np.asarray(values, np.float32) if _is_single(values) else index)


def _is_single(values: Any) -> bool:
    return values.dtype.kind == "f" and values.dtype.itemsize == 4


def _number_in(name: str, value: Any, unit: str | None, markers: Collection[str]) -> float:
    number = as_number(value) if isinstance(value, Real | Decimal | str | np.bool_) else None
    if number is not None:
        return number
    if isinstance(value, str) and value.strip() in markers:
        return np.nan
    # A comma could be for decimals or thousands, which only a whole file can settle.
    written = isinstance(value, str) and "," not in value and parse_quantity(value.strip(), ".")
    if written and (not written.symbol or unit_key(written.symbol) == unit_key(unit or "")):
        return written.value
    if written and unit:
        raise EvofeatError(f"Column {name!r} holds {value!r}, but the model takes it in {unit}.")
    raise EvofeatError(
        f"Column {name!r} is numeric but holds {value!r}. Mend that cell, make it NaN if it "
        "is a gap, or fit with the column's dtype set to 'category'."
    )
