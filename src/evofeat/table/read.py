"""Read a whole file as a table."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs

from evofeat.arrays import Ints
from evofeat.errors import EvofeatError, suggestion, warn
from evofeat.table.cells.column import Cells, collector_for
from evofeat.table.cells.date_columns import UNKNOWN, as_dates, date_orders, date_texts
from evofeat.table.cells.infer import number_column, typed_column
from evofeat.table.grid import Declared, Grid, listed, shown
from evofeat.table.layout.columns import Purpose
from evofeat.table.levels import name_key
from evofeat.table.markers import Markers
from evofeat.table.options import ReadOptions
from evofeat.table.readers.formats import open_grid
from evofeat.table.readers.source import Location
from evofeat.table.schema import Column, Origin

NO_ROWS = "It has column names but no rows."


def read_table(
    source: Location,
    *,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    skip: Iterable[int] = (),
    sheet: str | int | None = None,
    missing: Iterable[str | float] = (),
    categorical: Iterable[str] = (),
    header_rows: int | None = None,
    dates: str | None = None,
) -> pd.DataFrame:
    """Read CSV, TSV, ARFF, Excel, ODS, Parquet, SPSS, Stata or SAS, plain or compressed.

    Each parameter replaces a guess, and has a command-line option of the same name, by which
    messages call it.

    Parameters
    ----------
    source : path, open file, "-", "example:loans", "example:wine" or "example:breast_cancer"
        The format is told from the content. "-" is standard input.
    separator : str, optional
        One character, or "comma", "semicolon", "tab", "pipe" or "space".
    decimal : {".", ","}, optional
        The decimal mark. The other one may then mark thousands.
    encoding : str, optional
        Any text encoding that Python knows.
    header : bool, optional
        Whether the table starts with column names. Without them, the columns are called
        column1, column2 and so on.
    skip : iterable of int
        Lines (or rows of a sheet) to leave out, counted from 1.
    sheet : str or int, optional
        A sheet's name, or its number from 1.
    missing : iterable of str or float
        Further cells that mean a gap: "99" in any column, or "kids=99" in one.
    categorical : iterable of str
        Columns whose cells are levels as written, even if they look like numbers or dates.
    header_rows : int, optional
        How many rows the column names take, however many line breaks their cells hold.
    dates : {"day-first", "month-first", "year-first"}, optional
        How to read a date such as 01/02/24.

    Returns
    -------
    pandas.DataFrame
        Numbers are int64 or float64, true and false are Boolean, ISO dates are datetime64, and
        text is categorical. Ids and comments stay plain text, and so do other dates
        unless `dates` is given.

    Raises
    ------
    EvofeatError
        If the file is faulty or ambiguous. The message names the place and the remedy.

    Warns
    -----
    EvofeatWarning
        Once, with what was skipped or assumed.
    """
    options = ReadOptions(
        separator,
        decimal,
        encoding,
        header,
        frozenset(_several(skip)),
        sheet,
        tuple(str(marker).strip() for marker in _several(missing)),
        tuple(_several(categorical)),
        header_rows,
        dates,
    )
    with open_grid(source, options, Purpose()) as grid:
        table = read_columns(grid, options)
        if dates:
            convert_dates(table, table.columns, dates, grid)
    if notes := list(grid.notes):
        warn("\n".join(notes))
    attach_origin(table, grid, options, Origin())
    return table


def _several(values: Any) -> list[Any]:
    if values is None:
        return []
    if isinstance(values, Mapping):
        return [f"{name}={marker}" for name, own in values.items() for marker in _several(own)]
    return [values] if np.isscalar(values) else list(values)


def find_column(name: str, names: Sequence[str], option: str) -> str:
    """The column that the user means by a name, whatever its case."""
    alike = [other for other in names if name_key(other) == name_key(str(name))]
    if name in names or len(alike) == 1:
        return name if name in names else alike[0]
    hint = suggestion(str(name), names) or f" The columns are {listed(names, 12)}."
    if {part.strip() for part in str(name).split(",")} <= set(names) and "," in str(name):
        hint = f" Give each column its own {option}."
    raise EvofeatError(f"There is no column {name!r} for {option}.{hint}")


def read_columns(grid: Grid, options: ReadOptions, drop: Collection[str] = ()) -> pd.DataFrame:
    """Every column but those to drop, each typed from all of its cells."""
    categorical = {find_column(name, grid.names, "--categorical") for name in options.categorical}
    types = {
        j: _declared(grid, j, name in categorical)
        for j, name in enumerate(grid.names)
        if name not in drop
    }
    maybe_numeric = [j for j, declared in types.items() if declared.kind in ("any", "number")]
    numbers, texts = _gather(grid, maybe_numeric, types.keys() - maybe_numeric)
    # A column that turned to text part-way is read again, since its first cells are gone.
    if late := types.keys() - numbers.keys() - texts.keys():
        texts |= _gather(grid, [], late)[1]
    columns, markers = {}, Markers(options.missing, grid.names)
    for j, declared in types.items():
        name = grid.names[j]
        if j in numbers:
            values = np.frombuffer(numbers.pop(j))
            markers.look_in(name, values, grid.style.decimal)
            columns[name] = number_column(name, values, grid, markers.of(name))
        else:
            markers.look_in(name, texts[j].distinct, grid.style.decimal)
            columns[name] = typed_column(texts.pop(j), declared, grid, markers.of(name))
    markers.note_unmatched(grid)
    return pd.DataFrame(columns, copy=False)


def attach_origin(frame: pd.DataFrame, grid: Grid, options: ReadOptions, origin: Origin) -> None:
    """Leave in the frame what a model that is fitted on it should remember of the file."""
    markers = Markers(options.missing, grid.names)
    own = {
        name: (*grid.markers.get(name, ()), *markers.by_column.get(name, ()))
        for name in {*grid.markers, *markers.by_column}
    }
    columns = [
        Column(
            name,
            label=grid.labels.get(name),
            unit=grid.units.get(name),
            missing=own.get(name, ()),
            date_order=grid.date_orders.get(name),  # type: ignore[arg-type]
        )
        for name in sorted({*grid.labels, *grid.units, *own, *grid.date_orders})
    ]
    origin = structs.replace(
        origin,
        missing=tuple(markers.everywhere),
        target_missing=own.get(origin.target or "", ()),
        has_thousands_commas=grid.style.assumes_thousands,
    )
    if columns or origin != Origin():
        origin.attach(frame, columns)


def convert_dates(
    table: pd.DataFrame, names: Iterable[str], stated: str | None, grid: Grid
) -> None:
    """Turn the columns that hold dates as text into dates, where day and month can be told."""
    texts = {name: distinct for name in names if (distinct := date_texts(table[name]))}
    for name, order in date_orders(texts, stated).items():
        if order != UNKNOWN:
            dates = as_dates(table[name], order)
            first = dates.first_valid_index()
            grid.notes.add(
                f"Column {shown(name)}: dates such as {shown(table[name][first])} are read as "
                f"{dates[first]:%Y-%m-%d}; see --dates."
            )
            if lost := table[name][dates.isna()].dropna().unique().tolist():
                grid.notes.add(f"Column {shown(name)}: read as gaps: {listed(lost)}.")
            table[name] = dates
            if order:
                grid.date_orders[name] = order


def _declared(grid: Grid, position: int, is_categorical: bool) -> Declared:
    declared = grid.declared.get(position, Declared("any"))
    return Declared("categorical") if is_categorical and declared.kind != "levels" else declared


def _gather(
    grid: Grid, maybe_numeric: Collection[int], textual: Collection[int]
) -> tuple[dict[int, bytearray], dict[int, Cells]]:
    """One pass: the floats of the columns that stay plain numbers, and the cells of the text."""
    # A bytearray grows in place, where joining blocks would need the memory twice.
    numbers = {j: bytearray() for j in maybe_numeric}
    collectors = {j: collector_for(grid, j) for j in textual}
    lines: list[Sequence[int]] = []
    for block in grid.blocks():
        plain, texts = block.parse(numbers.keys(), collectors.keys(), grid.style)
        if not lines:
            collectors = {j: collector_for(grid, j) for j in texts}
        numbers = {j: numbers[j] for j in plain}
        for j, values in plain.items():
            numbers[j] += values.tobytes()
        for j, collector in collectors.items():
            collector.add(texts[j])
        lines.append(block.lines)
    if not lines:
        raise EvofeatError(NO_ROWS)
    grid.lines = np.concatenate([_as_array(part) for part in lines])
    return numbers, {j: found.cells(grid.names[j], grid.lines) for j, found in collectors.items()}


def _as_array(lines: Sequence[int]) -> Ints:
    return np.arange(lines.start, lines.stop) if isinstance(lines, range) else np.array(lines)
