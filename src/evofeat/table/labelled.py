"""Labelled rows on which to score a model, read by its schema."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from evofeat.errors import EvofeatError
from evofeat.table.by_schema import Piece, SchemaReader, purpose_of
from evofeat.table.cells import trimmed_cell
from evofeat.table.formats import open_grid
from evofeat.table.grid import Grid, shown
from evofeat.table.levels import level_text, match_levels
from evofeat.table.numbers import TEXT_GAPS, is_gap, parse_number
from evofeat.table.options import ReadOptions
from evofeat.table.read import find_column
from evofeat.table.schema import Schema
from evofeat.table.source import Location


@dataclass(frozen=True)
class Labelled:
    """A label in ``y`` is one of the model's classes, or else text. ``also`` holds text."""

    X: pd.DataFrame
    y: pd.Series
    also: pd.DataFrame
    notes: list[str]


def read_labelled_table(
    location: Location,
    options: ReadOptions,
    schema: Schema,
    classes: Sequence[Any],
    needed: Collection[int] | None,
    target: str | None,
    also: Sequence[str],
) -> Labelled:
    with open_grid(location, options, purpose_of(schema, keeps_empty_rows=False)) as grid:
        reader = SchemaReader(grid, schema, needed, options.missing)
        target = _target(target, schema, reader.names, grid)
        further = {name: find_column(name, reader.names, "--by or --group") for name in also}
        pieces = list(reader.pieces([target, *further.values()]))
        y = _labels(_written(pieces, target), classes, reader.missing, grid.style.decimal)
        kept = y.notna().to_numpy()
        if not kept.any():
            raise EvofeatError(f"The target {shown(target)} is empty, so nothing can be scored.")
    if not kept.all():
        grid.notes.add(f"Left out for want of a label: {(~kept).sum():,} of the rows.")
    X = pd.concat([piece.frame for piece in pieces], ignore_index=True)
    texts = pd.DataFrame(
        {given: _written(pieces, name) for given, name in further.items()}, X.index
    )
    X, y, texts = (part[kept].reset_index(drop=True) for part in (X, y, texts))
    return Labelled(X, y.infer_objects().rename(target), texts, list(grid.notes))


def _target(given: str | None, schema: Schema, names: list[str], grid: Grid) -> str:
    if given := given or schema.origin.target:
        return find_column(given, names, "the labels (--target)")
    if names[-1] in schema.inputs:
        raise EvofeatError(
            f"Its last column, {shown(names[-1])}, is a feature. Name the labels with --target."
        )
    grid.notes.add(f"The target is the last column, {shown(names[-1])}; --target names another.")
    return names[-1]


def _written(pieces: Sequence[Piece], name: str) -> list[str]:
    return list(map(trimmed_cell, chain.from_iterable(piece.written[name] for piece in pieces)))


def _labels(
    cells: list[str], classes: Sequence[Any], missing: Collection[str], decimal: str
) -> pd.Series:
    levels = [level_text(label) for label in classes]
    is_textual = all(isinstance(label, str) for label in classes)

    def label_of(cell: str) -> Any:
        number = None if is_textual else parse_number(cell, decimal)
        position = match_levels([number.value if number else cell], levels)[0]
        if cell in missing:
            return None
        if position >= 0:
            return classes[position]
        return None if cell in TEXT_GAPS or (is_gap(cell) and not is_textual) else cell

    labels = {cell: label_of(cell) for cell in set(cells)}
    return pd.Series(np.array([labels[cell] for cell in cells], dtype=object), dtype=object)
