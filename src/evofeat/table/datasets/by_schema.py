"""Reading a file as a model's schema says, piece by piece, with no guess at any type."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from evofeat.arrays import Floats
from evofeat.errors import EvofeatError
from evofeat.table.cells.column import (
    CellCollector,
    Cells,
    as_numbers,
    note_missing,
    parse_cells,
    without_markers,
)
from evofeat.table.cells.numbers import ALWAYS_MISSING, is_missing
from evofeat.table.grid import Block, Grid, listed, shown
from evofeat.table.layout.columns import Purpose
from evofeat.table.levels import match_levels, name_key
from evofeat.table.read import NO_ROWS
from evofeat.table.schema import Column, Schema, require_columns


@dataclass(frozen=True)
class Piece:
    """Consecutive rows: the model's columns, and the further ones as written."""

    frame: pd.DataFrame
    written: dict[str, Sequence[str]]
    lines: Sequence[int]


def purpose_of(schema: Schema, keeps_empty_rows: bool) -> Purpose:
    return Purpose({*schema.inputs, *schema.origin.columns}, keeps_empty_rows)


class SchemaReader:
    """Gives the grid's columns the names that the model knows, and reads the needed ones."""

    def __init__(
        self, grid: Grid, schema: Schema, needed: Collection[int], missing: Collection[str]
    ) -> None:
        self._grid = grid
        self.missing = {*missing, *schema.origin.missing}
        self.names = _by_name(grid, schema) if grid.has_header else _by_position(grid, schema)
        columns = [schema.columns[j] for j in sorted(needed)]
        require_columns([column.name for column in columns], self.names)
        self._position = {name: j for j, name in enumerate(self.names)}
        self._columns = {self._position[column.name]: column for column in columns}
        self._unseen: defaultdict[str, Counter[str]] = defaultdict(Counter)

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

    def _piece(self, block: Block, further: dict[str, int]) -> Piece:
        style = self._grid.style
        numeric = [j for j, column in self._columns.items() if column.levels is None]
        textual = {*self._columns.keys() - numeric, *further.values()}
        numbers, texts = block.parse(numeric, textual, style)
        columns: dict[str, Any] = {}
        for j, column in self._columns.items():
            if j not in numbers:
                cells = CellCollector().add(texts[j]).cells(column.name, block.lines)
                if column.levels is not None:
                    columns[column.name] = self._levels(cells, column)
                    continue
                numbers[j] = self.numbers(cells)
            columns[column.name] = without_markers(numbers[j], self.missing, style.decimal)
        frame = pd.DataFrame(columns, index=pd.RangeIndex(len(block.lines)), copy=False)
        return Piece(frame, {name: texts[j] for name, j in further.items()}, block.lines)

    def numbers(self, cells: Cells) -> Floats:
        parsed = parse_cells(cells, self._grid.style.decimal, self.missing)
        return as_numbers(cells, parsed, self._grid.style, self._grid.notes, remedy="")

    def _levels(self, cells: Cells, column: Column) -> pd.Categorical:
        assert column.levels is not None
        codes = match_levels(cells.distinct, column.levels)
        levels = list(column.levels)
        for code, (cell, count) in enumerate(zip(cells.distinct, cells.counts, strict=True)):
            if cell in self.missing or (cell in ALWAYS_MISSING and cell not in column.levels):
                codes[code] = -1
            elif codes[code] < 0 and is_missing(cell):
                note_missing(column.name, [cell], self._grid.notes)
            elif codes[code] < 0:
                self._unseen[column.name][cell] += int(count)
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
