"""Parquet, through the optional pyarrow."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import IO, Any

import numpy as np
import pandas as pd

from evofeat import limits
from evofeat.errors import EvofeatError
from evofeat.rounding import as_doubles
from evofeat.table.cells.dates import duration_text
from evofeat.table.cells.numbers import NumberStyle
from evofeat.table.grid import Block, Declared, Grid, Notes, Parsed, check_cells, check_width, shown
from evofeat.table.layout.columns import distinct_names
from evofeat.table.levels import level_text
from evofeat.table.readers.source import check_size, size_of

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
except ImportError:
    raise EvofeatError("Reading Parquet needs an extra: pip install 'evofeat[parquet]'") from None

_BLOCK_CELLS = 2_000_000
_MOST_DAYS = 2_932_896  # from 1970 to the end of the year 9999


def read_parquet(file: IO[bytes], decimal: str | None) -> Grid:
    pa.array(pd.arrays.IntervalArray.from_breaks([0]))  # makes pandas register its own types
    notes = Notes()
    with _damage_reported():
        reader = pq.ParquetFile(file)
        _check_limits(reader.metadata, size_of(file))
        pandas = reader.schema_arrow.pandas_metadata or {}
        durations = {c.name for c in reader.schema if c.converted_type == "INTERVAL"}
        fields = [f for f in reader.schema_arrow if _is_column(f, durations, notes)]
        # pandas stores its index last, where it would be taken for the target.
        fields.sort(key=lambda field: field.name not in pandas.get("index_columns", ()))
        labels = [field.name for field in fields]
        kinds = {c.get("field_name"): c.get("pandas_type") for c in pandas.get("columns", ())}
        declared = {
            j: _declared(reader, field, kinds.get(field.name) == "categorical")
            for j, field in enumerate(fields)
        }
    if len(set(labels)) != len(labels) or not labels:
        raise EvofeatError("Its columns should each have a name of their own.")

    def blocks() -> Iterator[Block]:
        start = 1
        with _damage_reported():
            size = max(1000, _BLOCK_CELLS // len(labels))
            for batch in reader.iter_batches(size, columns=labels, use_threads=False):
                batch.validate(full=True)
                yield _Batch(
                    batch.select(labels), range(start, start + len(batch)), declared, notes
                )
                start += len(batch)

    style = NumberStyle(decimal) if decimal else NumberStyle(doubtful=",")
    return Grid("parquet", distinct_names(labels, notes), blocks, notes, style, declared)


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except EvofeatError:
        raise
    except (
        pa.ArrowException,
        OSError,
        ValueError,
        OverflowError,
        KeyError,
        TypeError,
        AttributeError,
    ) as error:
        raise EvofeatError(f"It is damaged ({shown(str(error))}). Get a fresh copy.") from None


def _check_limits(metadata: Any, size: int) -> None:
    check_width(metadata.num_columns)
    check_cells(metadata.num_rows * metadata.num_columns, limits.MAX_CELLS)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    check_size(sum(group.total_byte_size for group in groups), size)


def _is_column(field: Any, durations: Collection[str], notes: Notes) -> bool:
    if pa.types.is_nested(field.type) or field.name in durations:
        content = "durations" if field.name in durations else "lists or records"
        notes.add(f"Column {shown(field.name)} is left out: it holds {content}.")
        return False
    return not field.name.startswith("__index_level_")


def _is_number(kind: Any) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def _is_date(kind: Any) -> bool:
    is_period = getattr(kind, "extension_name", "") == "pandas.period"
    return is_period or pa.types.is_date(kind) or pa.types.is_timestamp(kind)


def _declared(reader: Any, field: Any, is_categorical: bool) -> Declared:
    if pa.types.is_dictionary(field.type):
        chunks = reader.read([field.name]).column(0).chunks
        levels = (level_text(value) for chunk in chunks for value in chunk.dictionary.to_pylist())
        return Declared("levels", tuple(dict.fromkeys(levels)))
    if _is_date(field.type):
        return Declared("date")
    # Parquet itself keeps only categories of text.
    if is_categorical or getattr(field.type, "extension_name", "") == "pandas.interval":
        values = _values(reader.read([field.name]).column(0).combine_chunks())
        distinct = {value for value in values if pd.notna(value)}
        return Declared("levels", tuple(map(level_text, sorted(distinct))))
    return Declared("number" if _is_number(field.type) else "any")


def _values(column: Any) -> list[Any]:
    name = getattr(column.type, "extension_name", "")
    if name == "pandas.period":
        return list(pd.PeriodIndex(column.to_pandas()).start_time)
    return list(column.to_pandas()) if name == "pandas.interval" else column.to_pylist()


@dataclass(frozen=True)
class _Batch:
    batch: Any
    lines: range
    declared: dict[int, Declared]
    notes: Notes

    def parse(
        self, numeric: Collection[int], textual: Collection[int], style: NumberStyle
    ) -> Parsed:
        with _damage_reported():
            tried = {
                j: as_doubles(column.to_numpy(zero_copy_only=False)).astype(np.float64)
                for j in numeric
                if _is_number((column := self.batch.column(j)).type)
            }
            numbers = {j: values for j, values in tried.items() if not np.isinf(values).any()}
            rest = {*numeric} - numbers.keys() | {*textual}
            return numbers, {j: self._cells(j) for j in rest}

    def _cells(self, position: int) -> list[str]:
        column, missing = self.batch.column(position), self.declared[position].missing
        if pa.types.is_date(column.type) or pa.types.is_timestamp(column.type):
            moments = column.to_numpy(zero_copy_only=False)
            days = moments.astype("datetime64[D]").astype(np.int64)
            is_endless = (np.abs(days) > _MOST_DAYS) | (np.abs(moments.view(np.int64)) == 2**63 - 1)
            if (is_endless := is_endless & ~np.isnat(moments)).any():
                name = shown(self.batch.schema.names[position])
                self.notes.add(f"Column {name}: infinite dates are read as gaps.")
            return np.where(is_endless | np.isnat(moments), "", moments.astype(str)).tolist()
        return [_text(value, missing) for value in _values(column)]


def _text(value: Any, missing: str) -> str:
    if value is None or value != value:
        return missing
    return duration_text(value) if isinstance(value, timedelta) else level_text(value)
