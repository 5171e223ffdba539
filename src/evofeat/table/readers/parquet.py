"""Parquet, through the optional pyarrow."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from evofeat import limits
from evofeat.errors import EvofeatError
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


def read_parquet(file: IO[bytes], decimal: str | None) -> Grid:
    notes = Notes()
    with _damage_reported():
        reader = pq.ParquetFile(file)
        _check_limits(reader.metadata, size_of(file))
        fields = [field for field in reader.schema_arrow if _is_column(field, notes)]
        labels = [field.name for field in fields]
        declared = {j: _declared(reader, field) for j, field in enumerate(fields)}
    if len(set(labels)) != len(labels) or not labels:
        raise EvofeatError("Its columns should each have a name of their own.")

    def blocks() -> Iterator[Block]:
        start = 1
        with _damage_reported():
            size = max(1000, _BLOCK_CELLS // len(labels))
            for batch in reader.iter_batches(size, columns=labels, use_threads=False):
                batch.validate(full=True)
                yield _Batch(batch.select(labels), range(start, start + len(batch)))
                start += len(batch)

    style = NumberStyle(decimal) if decimal else NumberStyle(doubtful=",")
    return Grid("parquet", distinct_names(labels, notes), blocks, notes, style, declared)


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except EvofeatError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError, KeyError) as error:
        raise EvofeatError(f"It is damaged ({shown(str(error))}). Get a fresh copy.") from None


def _check_limits(metadata: Any, size: int) -> None:
    check_width(metadata.num_columns)
    check_cells(metadata.num_rows * metadata.num_columns, limits.MAX_CELLS)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    check_size(sum(group.total_byte_size for group in groups), size)


def _is_column(field: Any, notes: Notes) -> bool:
    if pa.types.is_nested(field.type):
        notes.add(f"Column {shown(field.name)} is left out: it holds lists or records.")
        return False
    return not field.name.startswith("__index_level_")


def _is_number(kind: Any) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def _declared(reader: Any, field: Any) -> Declared:
    if pa.types.is_dictionary(field.type):
        chunks = reader.read([field.name]).column(0).chunks
        levels = (level_text(value) for chunk in chunks for value in chunk.dictionary.to_pylist())
        return Declared("levels", tuple(dict.fromkeys(levels)))
    if pa.types.is_temporal(field.type):
        return Declared("date")
    return Declared("number" if _is_number(field.type) else "any")


@dataclass(frozen=True)
class _Batch:
    batch: Any
    lines: range

    def parse(
        self, numeric: Collection[int], textual: Collection[int], style: NumberStyle
    ) -> Parsed:
        with _damage_reported():
            tried = {
                j: column.to_numpy(zero_copy_only=False).astype(np.float64)
                for j in numeric
                if _is_number((column := self.batch.column(j)).type)
            }
            numbers = {j: values for j, values in tried.items() if not np.isinf(values).any()}
            rest = {*numeric} - numbers.keys() | {*textual}
            return numbers, {j: list(map(_text, self.batch.column(j).to_pylist())) for j in rest}


def _text(value: Any) -> str:
    return "" if value is None or value != value else level_text(value)
