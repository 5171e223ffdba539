"""Reading a file as a model's schema says, piece by piece, with no guess at any type."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evofeat.arrays import Floats
from evofeat.errors import EvofeatError
from evofeat.table.cells.column import (
    CellCollector,
    Cells,
    as_numbers,
    collector_for,
    note_missing,
    parse_cells,
    without_markers,
)
from evofeat.table.cells.date_columns import as_dates, settled_order
from evofeat.table.cells.numbers import ALWAYS_MISSING, is_currency, is_missing, unit_key
from evofeat.table.grid import Block, Grid, listed, shown
from evofeat.table.layout.columns import Purpose
from evofeat.table.levels import match_levels, name_key
from evofeat.table.markers import Markers
from evofeat.table.options import ReadOptions
from evofeat.table.read import NO_ROWS
from evofeat.table.schema import Column, Schema, new_gaps, require_columns


@dataclass(frozen=True)
class Piece:
    """Consecutive rows: the model's columns, and the further ones as written."""

    frame: pd.DataFrame
    written: dict[str, Sequence[str]]
    lines: Sequence[int]


def purpose_of(schema: Schema, keeps_empty_rows: bool) -> Purpose:
    known = {*schema.inputs, *schema.origin.columns}
    return Purpose(known, keeps_empty_rows, schema.origin.has_thousands_commas)


class SchemaReader:
    """Gives the grid's columns the names that the model knows, and reads the needed ones."""

    def __init__(
        self, grid: Grid, schema: Schema, needed: Collection[int], options: ReadOptions
    ) -> None:
        self._grid, self._stated_order = grid, options.dates
        self.names = _by_name(grid, schema) if grid.has_header else _by_position(grid, schema)
        self._markers = Markers(options.missing, self.names)
        self._markers.everywhere += schema.origin.missing
        self._markers.by_column[schema.origin.target or ""] += schema.origin.target_missing
        for column in schema.columns:
            self._markers.by_column[column.name] += column.missing
        columns = [schema.columns[j] for j in sorted(needed)]
        require_columns([column.name for column in columns], self.names)
        self._position = {name: j for j, name in enumerate(self.names)}
        self._columns = {self._position[column.name]: column for column in columns}
        self._unseen: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._new_gaps: Counter[str] = Counter()

    def missing(self, name: str) -> set[str]:
        """The markers of a gap in a column: the user's, and the training file's."""
        return self._markers.of(name)

    def date_order(self, name: str) -> str | None:
        """Which of day and month comes first in a column, if that is known."""
        return self._stated_order or self._grid.date_orders.get(name)

    def collector(self, name: str) -> CellCollector:
        return collector_for(self._grid, self._position[name])

    def pieces(self, further: Sequence[str] = ()) -> Iterator[Piece]:
        positions = {name: self._position[name] for name in further}
        rows = 0
        for block in self._grid.blocks():
            rows += len(block.lines)
            yield self._piece(block, positions)
        if not rows:
            raise EvofeatError(NO_ROWS)
        for name, counts in self._unseen.items():
            self._grid.notes.add(
                f"Column {shown(name)}: levels not seen in training are read as gaps: "
                f"{listed(list(counts))}, in {counts.total():,} of {rows:,} rows."
            )
        for name, count in (+self._new_gaps).items():
            self._grid.notes.add(new_gaps(name, count, rows))

    def _piece(self, block: Block, further: dict[str, int]) -> Piece:
        style = self._grid.style
        numeric = [j for j, c in self._columns.items() if c.levels is None and not c.is_date]
        textual = {*self._columns.keys() - numeric, *further.values()}
        numbers, texts = block.parse(numeric, textual, style)
        columns: dict[str, Any] = {}
        for j, column in self._columns.items():
            name = column.name
            if j in numbers:
                values = without_markers(numbers[j], self.missing(name), style.decimal)
                columns[name] = self._in_unit(values, column, None)
            else:
                columns[name] = self._values(
                    self.collector(name).add(texts[j]).cells(name, block.lines), column
                )
            self._new_gaps[name] += column.is_complete and int(pd.isna(columns[name]).sum())
        frame = pd.DataFrame(columns, index=pd.RangeIndex(len(block.lines)), copy=False)
        return Piece(frame, {name: texts[j] for name, j in further.items()}, block.lines)

    def _values(self, cells: Cells, column: Column) -> Any:
        if column.levels is not None:
            return self._levels(cells, column.levels)
        if column.is_date:
            return self._dates(cells, column)
        self._grid.units.pop(column.name, None)
        values = self.numbers(cells)
        return self._in_unit(values, column, self._grid.units.get(column.name))

    def numbers(self, cells: Cells) -> Floats:
        missing = self.missing(cells.name)
        values = as_numbers(cells, parse_cells(cells, self._grid.style, missing), self._grid)
        return without_markers(values, missing, self._grid.style.decimal)

    def _in_unit(self, values: Floats, column: Column, written: str | None) -> Floats:
        """The values, if they can be in the unit of the training file."""
        name, unit = shown(column.name), column.unit
        if written is None and unit == "%" and (np.abs(values) > 1).any():
            raise EvofeatError(
                f"Column {name} had percentages in training, but holds "
                f"{np.nanmax(np.abs(values)):g} with no sign. Write 12% or 0.12, not 12."
            )
        if written is None and unit and unit != "%" and not is_currency(unit):
            self._grid.notes.add(f"Column {name} has no unit, and is taken to be in {unit}.")
        # Spreadsheets add a currency or per cent sign to plain numbers, as a matter of display.
        is_display = not unit and (written == "%" or is_currency(written or ""))
        if written and not is_display and unit_key(written) != unit_key(unit or ""):
            trained = f"in {unit}" if unit else "without a unit"
            raise EvofeatError(
                f"Column {name} is in {written}, but the model was fitted on it {trained}. "
                "Write it as in the training file."
            )
        return values

    def _dates(self, cells: Cells, column: Column) -> np.ndarray:
        missing = self.missing(column.name)
        texts = [None if is_missing(c) or c in missing else c for c in cells.distinct]
        filled = list(filter(None, texts))
        orders, name = self._grid.date_orders, column.name
        expected = self._stated_order or column.date_order or orders.get(name)
        if order := settled_order(name, filled, expected):
            orders[name] = order  # a later block may not show it
        dates = as_dates(pd.Series(texts, dtype=object), order)
        if lost := [
            text for text, date in zip(texts, dates, strict=True) if text and pd.isna(date)
        ]:
            self._grid.notes.add(f"Column {shown(name)}: read as gaps: {listed(lost)}.")
        return dates.to_numpy()[cells.codes]

    def _levels(self, cells: Cells, known: Sequence[str]) -> pd.Categorical:
        codes, levels = match_levels(cells.distinct, known), list(known)
        gaps = self.missing(cells.name) | ALWAYS_MISSING.difference(known)
        if declared := self._grid.declared.get(self._position[cells.name]):
            gaps.add(declared.missing)
        for code, (cell, count) in enumerate(zip(cells.distinct, cells.counts, strict=True)):
            if cell in gaps:
                codes[code] = -1
            elif codes[code] < 0 and is_missing(cell):
                note_missing(cells.name, [cell], self._grid.notes)
            elif codes[code] < 0:
                self._unseen[cells.name][cell] += int(count)
                codes[code] = len(levels)  # kept, so that an explanation can tell it from a gap
                levels.append(cell)
        return pd.Categorical.from_codes(codes[cells.codes], levels)


def _by_name(grid: Grid, schema: Schema) -> list[str]:
    """The file's names, each respelt if it is a known one but for case or spacing."""
    known = {*schema.inputs, *schema.origin.columns}
    absent, strange = defaultdict(list), defaultdict(list)
    for name in known.difference(grid.names):
        absent[name_key(name)].append(name)
    for name in grid.names:
        if name not in known:
            strange[name_key(name)].append(name)
    respelt = {
        names[0]: absent[key][0]
        for key, names in strange.items()
        if len(names) == len(absent[key]) == 1
    }
    if respelt:
        grid.notes.add(f"Matched to the model's columns but for spelling: {listed([*respelt])}.")
    return [respelt.get(name, name) for name in grid.names]


def _by_position(grid: Grid, schema: Schema) -> list[str]:
    """Names for a file with no header: the training file's, with or without its target."""
    origin = schema.origin
    unlabelled = [name for name in origin.columns if name != origin.target]
    orders: list[Sequence[str]] = [origin.columns, unlabelled, schema.inputs]
    for names in orders:
        if len(names) == len(grid.names):
            grid.notes.add(f"With no header, the columns are taken to be {listed(names)}.")
            return list(names)
    if not origin.columns and set(schema.inputs) <= set(grid.names):
        return grid.names
    raise EvofeatError(
        f"It has no header and {len(grid.names)} columns, while the model was fitted on "
        f"{len(schema.inputs)}: {listed(schema.inputs)}. Add a line of column names."
    )
