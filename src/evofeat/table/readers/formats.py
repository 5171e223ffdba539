"""Opening a file with the reader for its format."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from evofeat.errors import EvofeatError, suggestion
from evofeat.table.grid import Grid, shown
from evofeat.table.layout.columns import Purpose
from evofeat.table.options import ReadOptions
from evofeat.table.readers.arff import is_arff, read_arff
from evofeat.table.readers.delimited import read_delimited
from evofeat.table.readers.encoding import detect_encoding, open_lines, refuse_other_content
from evofeat.table.readers.loans import simulated_loans
from evofeat.table.readers.source import Location, Source, first_bytes, name_of, open_source
from evofeat.table.readers.statistics import PROGRAMS, read_statistics

_EXAMPLE = "example:"
_EXAMPLES = ("loans", "wine", "breast_cancer")


@contextmanager
def open_grid(location: Location, options: ReadOptions, purpose: Purpose) -> Iterator[Grid]:
    """Open a table. An error raised while it is open is given the file's name."""
    name = name_of(location)
    try:
        if isinstance(location, str) and location.startswith(_EXAMPLE):
            location = _example(location.removeprefix(_EXAMPLE))
        if isinstance(location, io.TextIOBase):  # decoded already, and copied as UTF-8
            options = replace(options, encoding="utf-8")
        with open_source(location) as source:
            grid = _read(source, options, purpose)
            grid.compression = source.compression
            yield grid
    except EvofeatError as error:
        raise EvofeatError(f"{name}: {error}") from None


def _read(source: Source, options: ReadOptions, purpose: Purpose) -> Grid:
    if source.format == "text":
        return _read_text(source, options, purpose)
    if source.format == "zip":
        raise EvofeatError("It is an archive inside an archive. Unpack it first.")
    if source.format in PROGRAMS:
        return read_statistics(source, options)
    if source.format == "parquet":
        from evofeat.table.readers.parquet import read_parquet

        return read_parquet(source.file, options.decimal)
    from evofeat.table.readers.spreadsheet import read_spreadsheet

    return read_spreadsheet(source, options, purpose)


def _read_text(source: Source, options: ReadOptions, purpose: Purpose) -> Grid:
    encoding, example = (options.encoding, "") if options.encoding else detect_encoding(source.file)
    if example:  # binary data would fail to decode, with a less helpful message
        refuse_other_content(first_bytes(source.file, 4096).decode(encoding, "replace"))
    with open_lines(source.file, encoding) as lines:
        start = lines.take(2**16)
    refuse_other_content(start)
    if is_arff(start):
        grid = read_arff(source.file, encoding, options.skip)
    else:
        grid = read_delimited(source.file, encoding, options, purpose)
    grid.encoding = encoding
    if example and not encoding.startswith("utf"):
        grid.notes.add(
            f"The text is read as {encoding}, as in {shown(example)}; if letters look wrong, "
            "set --encoding."
        )
    return grid


def _example(name: str) -> io.StringIO:
    if name not in _EXAMPLES:
        known = ", ".join(_EXAMPLE + example for example in _EXAMPLES)
        raise EvofeatError(f"The examples are {known}.{suggestion(name, _EXAMPLES)}")
    if name == "loans":
        return io.StringIO(simulated_loans().to_csv(index=False))
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")(as_frame=True)
    table = bunch.data.rename(columns=lambda column: column.replace(" ", "_").replace("/", "_"))
    table["class"] = bunch.target_names[bunch.target]
    return io.StringIO(table.to_csv(index=False))
