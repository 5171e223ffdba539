"""Applying a model to a file piece by piece, for `predict` and `transform`."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from tempfile import SpooledTemporaryFile
from typing import IO, TYPE_CHECKING, Annotated, Any

import typer

from evofeat.cli.output import tell_notes, write_for_programs
from evofeat.escaping import printable
from evofeat.table.options import ReadOptions

if TYPE_CHECKING:
    import pandas as pd

    from evofeat.table.schema import Schema

Keep = Annotated[
    list[str] | None,
    typer.Option(metavar="COL", help="Copy this input column, such as an id. Repeatable."),
]
Compute = Callable[["pd.DataFrame"], list[tuple[str, Any]]]

_HELD_IN_MEMORY = 2**24
_ROWS_AT_ONCE = 16_384


def print_whole(pieces: Iterable[str]) -> None:
    """Print nothing before the last piece is made, so that a fault never leaves half a result."""
    with SpooledTemporaryFile(_HELD_IN_MEMORY, "w+", encoding="utf-8", newline="\n") as spool:
        for piece in pieces:
            spool.write(piece)
        spool.seek(0)
        _print(spool)


def computed_csv(
    data: str,
    reading: ReadOptions,
    schema: Schema,
    needed: Collection[int],
    compute: Compute,
    keep: Sequence[str],
) -> Iterator[str]:
    """For each piece of the file, the named columns that `compute` gives, then those to keep."""
    from evofeat.table.datasets.by_schema import SchemaReader, purpose_of
    from evofeat.table.read import find_column
    from evofeat.table.readers.formats import open_grid
    from evofeat.table.targets import LINE
    from evofeat.table.write import csv_header, csv_rows

    with open_grid(data, reading, purpose_of(schema, keeps_empty_rows=True)) as grid:
        reader = SchemaReader(grid, schema, needed, reading)
        kept = list(dict.fromkeys(find_column(name, reader.names, "--keep") for name in keep))
        is_first = True
        for piece in reader.pieces(kept):
            frame = piece.frame.set_axis(piece.lines).rename_axis(LINE)
            for start in range(0, len(piece.frame), _ROWS_AT_ONCE):
                rows = slice(start, start + _ROWS_AT_ONCE)
                names, columns = zip(*compute(frame.iloc[rows]), strict=True)
                if is_first:
                    yield csv_header([*names, *(_unlike(name, names, kept) for name in kept)])
                    is_first = False
                yield csv_rows([*columns, *(piece.written[name][rows] for name in kept)])
    tell_notes(grid.notes)


def _unlike(name: str, computed: Collection[str], kept: Collection[str]) -> str:
    if name in computed:
        while name in computed or name in kept:
            name = f"input_{name}"
    return name


def _print(spool: IO[str]) -> None:
    if sys.stdout.isatty():
        for line in spool:
            print(printable(line.removesuffix("\n")))
        return
    write_for_programs()
    shutil.copyfileobj(spool, sys.stdout)
