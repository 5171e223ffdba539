"""Labelled rows on which to score a model, read by its schema."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evofeat.arrays import Floats, Ints
from evofeat.errors import EvofeatError
from evofeat.table.cells.column import CellCollector, Cells
from evofeat.table.cells.numbers import ALWAYS_MISSING, is_missing, parse_number
from evofeat.table.datasets.by_schema import Piece, SchemaReader, purpose_of
from evofeat.table.datasets.groupings import By, Grouping, grouping_of
from evofeat.table.datasets.outcome import OutcomeForm
from evofeat.table.datasets.roles import groups_in, weights_in
from evofeat.table.grid import Grid, shown
from evofeat.table.levels import level_text, match_levels
from evofeat.table.options import ReadOptions
from evofeat.table.read import find_column
from evofeat.table.readers.formats import open_grid
from evofeat.table.readers.source import Location
from evofeat.table.schema import Schema
from evofeat.table.targets import LINE


@dataclass(frozen=True)
class ScoringRoles:
    """The columns that are read beside the model's own. ``optional`` ones may be absent.

    ``fitted_to`` is the name of the outcome that the model was given, if it had one.
    """

    target: str | None = None
    group: str | None = None
    weight: str | None = None
    by: Sequence[str] = ()
    optional: bool = False
    fitted_to: str | None = None


@dataclass(frozen=True)
class Labelled:
    """A label in ``y`` is one of the model's classes, or else text.

    ``y`` and ``beside``, the exposures or follow-up times, have the file's lines as their index.
    ``texts`` holds the column ``group``, under the name that the user gave.
    """

    X: pd.DataFrame
    y: pd.Series
    beside: pd.Series | None
    groups: Ints | None
    group_names: list[str]
    weights: Floats | None
    texts: pd.DataFrame
    groupings: list[Grouping]
    notes: list[str]


def read_labelled_table(
    location: Location,
    options: ReadOptions,
    schema: Schema,
    form: OutcomeForm,
    needed: Collection[int],
    roles: ScoringRoles,
) -> Labelled:
    with open_grid(location, options, purpose_of(schema, keeps_empty_rows=False)) as grid:
        reader = SchemaReader(grid, schema, needed, options)
        name_of = _further_columns(roles, reader.names, grid)
        splits = [By.of(given, reader.names) for given in dict.fromkeys(roles.by)]
        name_of |= {by.column: by.column for by in splits}
        if form.beside is not None:
            name_of[form.beside] = find_column(form.beside, reader.names, f"the {form.task}")
        free = [name for name in reader.names if name not in name_of.values()]
        usual = roles.fitted_to if roles.fitted_to in reader.names else None
        target = _target(roles.target or usual, schema, reader.names, free, grid)
        pieces = list(reader.pieces([target, *name_of.values()]))
        written = _cells(pieces, target)
        y = _outcomes(written, form, reader, grid.style.decimal)
        kept = y.notna().to_numpy()
        if not kept.any():
            raise EvofeatError(f"The target {shown(target)} is empty, so nothing can be scored.")
        if not kept.all():
            grid.notes.add(f"Left out for want of a label: {(~kept).sum():,} of the rows.")
        X = pd.concat([piece.frame for piece in pieces], ignore_index=True)
        cells = {given: _cells(pieces, name) for given, name in name_of.items()}
        as_text = [given for given in [roles.group] if given in cells]
        texts = pd.DataFrame({given: _texts(cells[given]) for given in as_text}, X.index)
        X, y, texts = (part[kept].reset_index(drop=True) for part in (X, y, texts))
        groups, names, weights = None, list[str](), None
        if roles.group in cells:
            keys = texts[roles.group]
            gaps = {*ALWAYS_MISSING, *reader.missing(name_of[roles.group])}
            groups, names = groups_in(keys.mask(keys.isin(gaps)))
        if roles.weight in cells:
            numbers = reader.numbers(cells[roles.weight])
            weights = weights_in(pd.Series(numbers[kept], name=roles.weight))
        groupings = [grouping_of(by, cells[by.column], reader).take(kept) for by in splits]
        lines, beside = pd.Index(np.asarray(written.lines)[kept], name=LINE), None
        if form.beside is not None:
            beside = pd.Series(reader.numbers(cells[form.beside])[kept], lines, name=form.beside)
    y = y.infer_objects().rename(target).set_axis(lines)
    return Labelled(X, y, beside, groups, names, weights, texts, groupings, list(grid.notes))


def _further_columns(roles: ScoringRoles, names: list[str], grid: Grid) -> dict[str, str]:
    """For each name that the user gave, the file's own."""
    found = {}
    for option, given in {"--group": roles.group, "--weight": roles.weight}.items():
        if given is not None and roles.optional and given not in names:
            grid.notes.add(f"It has no column {shown(given)}, so {option} does not apply to it.")
        elif given is not None:
            found[given] = find_column(given, names, option)
    return found


def _target(
    given: str | None, schema: Schema, names: list[str], free: list[str], grid: Grid
) -> str:
    if given := given or schema.origin.target:
        return find_column(given, names, "the labels (--target)")
    last = (free or names)[-1]
    if last in schema.inputs:
        raise EvofeatError(
            f"Its last column, {shown(last)}, is a feature. Name the labels with --target."
        )
    grid.notes.add(f"The target is the last column, {shown(last)}; --target names another.")
    return last


def _cells(pieces: Sequence[Piece], name: str) -> Cells:
    collector = CellCollector()
    for piece in pieces:
        collector.add(piece.written[name])
    return collector.cells(name, np.concatenate([piece.lines for piece in pieces]))


def _texts(cells: Cells) -> np.ndarray:
    return np.array(cells.distinct, dtype=object)[cells.codes]


def _outcomes(cells: Cells, form: OutcomeForm, reader: SchemaReader, decimal: str) -> pd.Series:
    if form.task in ("regression", "counts"):
        return pd.Series(reader.numbers(cells))
    classes = form.classes.tolist() if form.task == "classes" else [0, 1]
    return _labels(cells, classes, reader.missing(cells.name), decimal)


def _labels(
    cells: Cells, classes: Sequence[Any], missing: Collection[str], decimal: str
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
        return None if cell in ALWAYS_MISSING or (is_missing(cell) and not is_textual) else cell

    labels = np.array([label_of(cell) for cell in cells.distinct], dtype=object)
    return pd.Series(labels[cells.codes], dtype=object)
