"""What a model knows of its input columns, and how a frame becomes numbers by it."""

from collections.abc import Collection
from decimal import Decimal
from numbers import Real
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from evofeat.arrays import Floats, Ints
from evofeat.errors import EvofeatError, suggestion, warn
from evofeat.table.cells.dates import are_dates
from evofeat.table.levels import level_text, match_levels

# Text with more distinct values than this can be numbers or identifiers rather than levels.
FEW_LEVELS = 20
# Text in no more than this share of a column of numbers is a fault, not a level.
STRAY_SHARE = 0.05

_TIMES = {"datetime64", "datetime", "date", "timedelta64", "timedelta", "time", "period"}
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_BLOCK_ROWS = 8192
_ORIGIN = "evofeat"


class CellTypeError(EvofeatError, TypeError):
    """A cell that is neither text nor a number. scikit-learn expects a TypeError for it."""


class Column(msgspec.Struct, frozen=True):
    """A numeric column (``levels`` is None), or a categorical one with the text of its levels."""

    name: str
    levels: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        if self.levels is not None and not 0 < len(self.levels) == len(set(self.levels)):
            raise ValueError(f"column {self.name!r} needs at least one level, and each only once")


class Origin(msgspec.Struct, frozen=True):
    """What later files need of the training file: its columns, target and markers of a gap."""

    columns: tuple[str, ...] = ()
    target: str | None = None
    missing: tuple[str, ...] = ()

    def attach(self, frame: pd.DataFrame) -> None:
        # As text, since pandas copies attrs at every step and writes them to Parquet.
        frame.attrs[_ORIGIN] = msgspec.json.encode(self).decode()

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Origin":
        return msgspec.json.decode(frame.attrs.get(_ORIGIN, "{}"), type=cls)


class Schema(msgspec.Struct, frozen=True):
    """The usable ``columns``, and the names of all ``inputs`` that fit saw, in order."""

    columns: tuple[Column, ...]
    inputs: tuple[str, ...]
    origin: Origin = Origin()

    def __post_init__(self) -> None:
        names, inputs = set(self.names), set(self.inputs)
        if len(names) < len(self.columns) or len(inputs) < len(self.inputs):
            raise ValueError("two columns have one name")
        if not names <= inputs:
            raise ValueError("a column is not among the inputs")

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def n_levels(self) -> Ints:
        """Shape (columns,); 0 for a numeric column."""
        return np.array([len(column.levels or ()) for column in self.columns], dtype=np.int64)

    def encode(self, frame: pd.DataFrame, needed: Collection[int] | None = None) -> Floats:
        """The frame as a column-major array of shape (rows, columns), matched by name.

        A level becomes its position; a gap or an unseen level becomes NaN. Columns that are not
        ``needed`` are not read, and are 0.
        """
        positions = range(len(self.columns)) if needed is None else sorted(needed)
        require_columns([self.columns[j].name for j in positions], frame.columns.tolist())
        sources = {j: _encoded(frame[self.columns[j].name], self.columns[j]) for j in positions}
        encoded = np.zeros((len(frame), len(self.columns)), order="F")
        # By blocks, so that a row-major source passes through the cache once, not once a column.
        for start in range(0, len(frame), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            for j, source in sources.items():
                encoded[rows, j] = source[rows]
        for j in positions:
            _refuse_infinity(encoded[:, j], self.columns[j].name)
        return encoded


def require_columns(needed: Collection[str], present: Collection[str]) -> None:
    known = set(present)
    absent = [name for name in needed if name not in known]
    if absent:
        listed = ", ".join(map(repr, absent[:10])) + (", ..." if len(absent) > 10 else "")
        hint = suggestion(absent[0], map(str, known.difference(needed)))
        noun = "column" if len(absent) == 1 else "columns"
        raise EvofeatError(f"The model needs the {noun} {listed}, which the data lack.{hint}")


def infer_schema(frame: pd.DataFrame) -> Schema:
    """Type each column. Dates and free text are left out, with a warning."""
    columns = []
    for name, values in frame.items():
        if reason := why_unusable(values):
            warn(f"Column {name!r} is left out: {reason}.")
        else:
            columns.append(Column(name, _levels(values)))
    return Schema(tuple(columns), tuple(frame.columns), Origin.of(frame))


def why_unusable(values: pd.Series) -> str | None:
    """Why a model can learn nothing from this column as it stands, if so."""
    if values.dtype.kind in "iuf":
        return None
    kind = infer_dtype(values)
    distinct = values.dropna().unique() if kind == "string" else ()
    if kind in _TIMES or are_dates(distinct):
        return "it holds dates or times; to use them, derive a number such as an age"
    if is_free_text(len(distinct), values.count()) and not _are_measurements(distinct):
        return "nearly every row has its own text, as with an id or a comment"
    return None


def is_free_text(distinct: int, filled: int) -> bool:
    return distinct > max(FEW_LEVELS, 0.9 * filled)


def _levels(values: pd.Series) -> tuple[str, ...] | None:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return tuple(dict.fromkeys(map(level_text, values.cat.categories))) or None
    if values.dtype.kind in "iufc":
        return None
    present = values.dropna()
    kind = infer_dtype(present)
    if present.empty or kind in _NUMBERS:
        return None
    if kind == "boolean":
        return ("false", "true")
    distinct = _factorized(present)[1]
    if _are_measurements(distinct) or _are_numbers_but_for_strays(present, kind):
        return None
    return tuple(sorted(set(map(level_text, distinct))))


def _are_measurements(distinct: Collection[Any]) -> bool:
    """Whether values held as text are mostly numbers, and not a few whole-number codes."""
    numbers = [number for number in map(_as_number, distinct) if number is not None]
    if 2 * len(numbers) <= len(distinct):
        return False
    return len(numbers) > FEW_LEVELS or not all(number.is_integer() for number in numbers)


def _are_numbers_but_for_strays(present: pd.Series, kind: str) -> bool:
    if not kind.startswith("mixed"):
        return False
    return sum(isinstance(value, str) for value in present) <= STRAY_SHARE * len(present)


def _as_number(value: Any) -> float | None:
    if isinstance(value, str) and "_" in value:
        return None
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return None


def _factorized(values: pd.Series) -> tuple[Ints, list[Any]]:
    """The code of each row (-1 for a gap) and the distinct values."""
    try:
        codes, distinct = pd.factorize(values)
    except (TypeError, NotImplementedError):
        raise CellTypeError(
            f"Column {values.name!r} holds lists or other objects, but each cell of the "
            "argument must be a string or a number. Spread them over columns, or drop it."
        ) from None
    return codes, list(distinct)


def _encoded(values: pd.Series, column: Column) -> np.ndarray:
    if values.dtype.kind == "c":
        raise EvofeatError(f"Complex data not supported: split column {column.name!r} in two.")
    if column.levels is None and values.dtype.kind in "iufb":
        if isinstance(values.dtype, np.dtype):
            return values.to_numpy()
        return values.to_numpy(dtype=np.float64, na_value=np.nan)
    codes, distinct = _factorized(values)
    if column.levels is None:
        numbers = np.array([_number_in(column.name, value) for value in distinct])
    else:
        found = match_levels(distinct, column.levels)
        numbers = np.where(found < 0, np.nan, found)
    return np.append(numbers, np.nan)[codes]


def _number_in(name: str, value: Any) -> float:
    number = _as_number(value) if isinstance(value, Real | Decimal | str | np.bool_) else None
    if number is None:
        raise EvofeatError(
            f"Column {name!r} is numeric but holds {value!r}. Mend that cell, make it NaN if it "
            "is a gap, or fit with the column's dtype set to 'category'."
        )
    return number


def _refuse_infinity(values: Floats, name: str) -> None:
    infinite = np.isinf(values)
    if infinite.any():
        raise EvofeatError(
            f"Column {name!r} holds an infinity, first in row {infinite.argmax() + 1}. "
            "Replace it with a number, or with NaN for a gap."
        )
