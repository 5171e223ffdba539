"""What a model knows of its input columns, and how a frame becomes numbers by it."""

import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Literal

import msgspec
import numpy as np
import pandas as pd
from msgspec import structs

from evofeat.arrays import Bools, Floats, Ints
from evofeat.errors import EvofeatError, suggestion, warn
from evofeat.rounding import as_doubles
from evofeat.table.cells.date_columns import (
    UNKNOWN,
    date_orders,
    date_texts,
    holds_moments,
    marker_days,
)
from evofeat.table.cells.numbers import marker_values, unit_key
from evofeat.table.column_types import doubts_about, levels_of, why_unusable
from evofeat.table.grid import listed
from evofeat.table.values import as_codes, as_day_numbers, as_floats, unseen_levels

_BLOCK_ROWS = 8192
_ORIGIN = "evofeat"


class Column(msgspec.Struct, frozen=True, omit_defaults=True):
    """A column of numbers, of dates, or of the ``levels`` that it lists as text.

    ``is_complete`` says that training saw no gap in it. ``missing`` holds its own markers of a
    gap, ``unit`` what its cells were written with, and ``label`` the file's description of it.
    """

    name: str
    levels: tuple[str, ...] | None = None
    is_date: bool = False
    date_order: Literal["day-first", "month-first", "year-first"] | None = None
    is_complete: bool = False
    missing: tuple[str, ...] = ()
    unit: str | None = None
    label: str | None = None

    def __post_init__(self) -> None:
        if self.levels is not None and not 0 < len(self.levels) == len(set(self.levels)):
            raise ValueError(f"column {self.name!r} needs at least one level, and each only once")
        if self.levels is not None and self.is_date:
            raise ValueError(f"column {self.name!r} cannot hold both levels and dates")


class Origin(msgspec.Struct, frozen=True, omit_defaults=True):
    """What later files need of the training file. ``missing`` marks a gap in every column."""

    columns: tuple[str, ...] = ()
    target: str | None = None
    missing: tuple[str, ...] = ()
    target_missing: tuple[str, ...] = ()
    has_thousands_commas: bool = False

    def attach(self, frame: pd.DataFrame, columns: Sequence[Column] = ()) -> None:
        """``columns`` hold what the file says of some columns beyond their values."""
        # As text, since pandas copies attrs at every step and writes them to Parquet.
        text = msgspec.to_builtins(self) | {"about": msgspec.to_builtins(columns)}
        frame.attrs[_ORIGIN] = msgspec.json.encode(text).decode()

    @classmethod
    def of(cls, frame: pd.DataFrame) -> tuple["Origin", list[Column]]:
        attached = msgspec.json.decode(frame.attrs.get(_ORIGIN, "{}"))
        columns = msgspec.convert(attached.pop("about", []), list[Column])
        return msgspec.convert(attached, cls), columns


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
        """Shape (columns,); 0 for a column of numbers or dates."""
        return np.array([len(column.levels or ()) for column in self.columns], dtype=np.int64)

    @property
    def dates(self) -> tuple[int, ...]:
        return tuple(j for j, column in enumerate(self.columns) if column.is_date)

    def markers(self, position: int) -> tuple[str, ...]:
        """The cells that stand for a gap in a column."""
        return (*self.origin.missing, *self.columns[position].missing)

    def marker_numbers(self, position: int) -> list[float]:
        """The markers as `encode` would give them, were they values."""
        column, markers = self.columns[position], self.markers(position)
        if column.is_date:
            return marker_days(markers, column.date_order)
        return [] if column.levels else marker_values(markers)

    def encode(self, frame: pd.DataFrame, needed: Collection[int] | None = None) -> Floats:
        """The frame as a column-major array of shape (rows, columns), matched by name.

        A level becomes its position, and a date its days since 1970. A gap, a marker of one or
        an unseen level becomes NaN. Columns that are not ``needed`` are not read, and are 0.
        """
        positions = range(len(self.columns)) if needed is None else sorted(needed)
        if _ORIGIN in frame.attrs:
            _refuse_other_units(Origin.of(frame)[1], [self.columns[j] for j in positions])
        sources = {j: self._encoded(values, j) for j, values in self._found(frame, positions)}
        encoded = np.zeros((len(frame), len(self.columns)), order="F")
        # By blocks, so that a row-major source passes through the cache once, not once a column.
        for start in range(0, len(frame), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            for j, source in sources.items():
                encoded[rows, j] = as_doubles(source[rows])
        for j in positions:
            _refuse_infinity(encoded[:, j], self.columns[j].name)
        return encoded

    def surprises(self, frame: pd.DataFrame, needed: Collection[int]) -> Iterator[str]:
        """A sentence on each column with levels, or gaps, that training never saw."""
        for j, values in self._found(frame, needed):
            column = self.columns[j]
            if not (column.levels or column.is_complete or column.is_date):
                continue
            is_missing = np.isnan(self._encoded(values, j))
            if not is_missing.any():
                continue
            has_text = column.levels or (column.is_date and values.dtype.kind != "M")
            if has_text and (unseen := unseen_levels(values[is_missing], self.markers(j))):
                what = (
                    "cells that are no dates" if column.is_date else "levels not seen in training"
                )
                yield (
                    f"Column {column.name!r}: {what} are read as gaps: {listed(list(unseen))}, "
                    f"in {sum(unseen.values()):,} of {len(frame):,} rows."
                )
            elif column.is_complete:
                yield new_gaps(column.name, int(is_missing.sum()), len(frame))

    def unseen(self, frame: pd.DataFrame, position: int) -> Bools:
        """Whether each row holds a level that training never saw, and no marker of a gap."""
        [(_, values)] = self._found(frame, [position])
        is_unread = np.isnan(self._encoded(values, position))
        texts = unseen_levels(values[is_unread], self.markers(position))
        return is_unread & ~np.isnan(as_codes(values, list(texts)))

    def _found(self, frame: pd.DataFrame, positions: Iterable[int]) -> list[tuple[int, pd.Series]]:
        """Files' names lose their line breaks and spaces when read, and a frame's may keep them."""
        names = {j: self.columns[j].name for j in positions}
        present = frame.columns.tolist()
        if absent := set(names.values()).difference(present):
            spare = {_spaced(name): name for name in set(present).difference(self.inputs)}
            names |= {j: spare.get(_spaced(n), n) for j, n in names.items() if n in absent}
            require_columns(list(names.values()), present)
        return [(j, frame[name]) for j, name in names.items()]

    def _encoded(self, values: pd.Series, position: int) -> np.ndarray:
        column, markers = self.columns[position], self.markers(position)
        if values.dtype.kind == "c":
            raise EvofeatError(f"Complex data not supported: split column {column.name!r} in two.")
        if column.levels is not None:
            return as_codes(values, column.levels)
        if column.is_date:
            return as_day_numbers(values, column.date_order, markers)
        return as_floats(values, column.unit, markers)


def _spaced(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def new_gaps(name: str, count: int, rows: int) -> str:
    return (
        f"Column {name!r} had no gap in training, but has one in {count:,} of {rows:,} rows. "
        "The model learnt nothing about such rows."
    )


def require_columns(needed: Collection[str], present: Collection[str]) -> None:
    known = set(present)
    absent = [name for name in needed if name not in known]
    if absent:
        names = ", ".join(map(repr, absent[:10])) + (", ..." if len(absent) > 10 else "")
        hint = suggestion(absent[0], map(str, known.difference(needed)))
        noun = "column" if len(absent) == 1 else "columns"
        raise EvofeatError(f"The model needs the {noun} {names}, which the data lack.{hint}")


def infer_schema(frame: pd.DataFrame, takes_dates: bool = False) -> Schema:
    """Type each column. Free text is left out with a warning, as are dates unless wanted."""
    origin, about = Origin.of(frame)
    known = {column.name: column for column in about}
    orders = _date_orders(frame) if takes_dates else {}
    columns = []
    for name, values in frame.items():
        column = known.get(name, Column(name))
        if orders.get(name, UNKNOWN) != UNKNOWN:
            order = orders[name] or column.date_order
            column = structs.replace(column, is_date=True, date_order=order)
        elif reason := why_unusable(values, is_order_unknown=name in orders):
            warn(f"Column {name!r} is left out: {reason}.")
            continue
        else:
            column = structs.replace(column, levels=levels_of(values))
            for doubt in doubts_about(values, column.levels):
                warn(f"Column {name!r} {doubt}.")
        columns.append(structs.replace(column, is_complete=not values.hasnans))
    return _without_held_markers(Schema(tuple(columns), tuple(frame.columns), origin), frame)


def _date_orders(frame: pd.DataFrame) -> dict[str, str | None]:
    others = {name: frame[name] for name, dtype in frame.dtypes.items() if dtype.kind in "OM"}
    texts = {name: found for name, values in others.items() if (found := date_texts(values))}
    moments = [name for name, values in others.items() if holds_moments(values)]
    return dict.fromkeys(moments) | date_orders(texts, None)


def _without_held_markers(schema: Schema, frame: pd.DataFrame) -> Schema:
    """A column that was computed or filled after reading may hold a marker as a true value."""
    held = {
        j
        for j, name in enumerate(schema.names)
        if not schema.columns[j].is_date
        and (numbers := schema.marker_numbers(j))
        and frame[name].isin(numbers).any()
    }
    if not held:
        return schema
    columns = [
        structs.replace(column, missing=() if j in held else schema.markers(j))
        for j, column in enumerate(schema.columns)
    ]
    old = schema.origin
    origin = structs.replace(old, missing=(), target_missing=(*old.missing, *old.target_missing))
    return Schema(tuple(columns), schema.inputs, origin)


def _refuse_other_units(read: Iterable[Column], trained: Iterable[Column]) -> None:
    units = {column.name: column.unit for column in read}
    for column in trained:
        unit = units.get(column.name)
        if unit and column.unit and unit_key(unit) != unit_key(column.unit):
            raise EvofeatError(
                f"Column {column.name!r} was read in {unit}, but the model takes it in "
                f"{column.unit}. Convert it, and then call attrs.clear() on the frame."
            )


def _refuse_infinity(values: Floats, name: str) -> None:
    infinite = np.isinf(values)
    if infinite.any():
        raise EvofeatError(
            f"Column {name!r} holds an infinity, first in row {infinite.argmax() + 1}. "
            "Replace it with a number, or with NaN for a gap."
        )
