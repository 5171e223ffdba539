"""What every format's reader gives: named columns of cells, in blocks of rows."""

import re
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce
from operator import iadd
from typing import Protocol

import numpy as np

from evofeat import limits
from evofeat.arrays import Floats, Ints
from evofeat.errors import EvofeatError
from evofeat.table.cells.numbers import USUAL_MISSING, NumberStyle

Record = tuple[int, list[str]]
Parsed = tuple[dict[int, Floats], dict[int, Sequence[str]]]
BLOCK_CELLS = 200_000

_NOT_PLAIN = re.compile(r"[^-+0-9eEna \t.]")
_AS_NAN = dict.fromkeys(USUAL_MISSING, "nan")


class Block(Protocol):
    """Consecutive rows, each with the line on which it starts."""

    @property
    def lines(self) -> Sequence[int]: ...

    def parse(
        self, numeric: Collection[int], textual: Collection[int], style: NumberStyle
    ) -> Parsed:
        """The columns at these positions, each as numbers or as its cells.

        Numbers are a short cut for a ``numeric`` column of plain finite numbers and the usual
        gaps. Any such column may come back as cells instead.
        """


class CellBlock:
    """Rows of text, all of one length."""

    def __init__(self, lines: Sequence[int], rows: Sequence[list[str]]) -> None:
        self.lines = lines
        self._width = len(rows[0])
        self._cells: list[str] = reduce(iadd, rows, [])

    @classmethod
    def of(cls, records: Sequence[Record]) -> "CellBlock":
        return cls([line for line, _ in records], [cells for _, cells in records])

    def column(self, position: int) -> list[str]:
        return self._cells[position :: self._width]

    def parse(
        self, numeric: Collection[int], textual: Collection[int], style: NumberStyle
    ) -> Parsed:
        tried = {j: _plain_numbers(self.column(j), style) for j in numeric}
        numbers = {j: values for j, values in tried.items() if values is not None}
        return numbers, {
            j: self.column(j) for j in sorted({*numeric} - numbers.keys() | {*textual})
        }


def _plain_numbers(cells: list[str], style: NumberStyle) -> Floats | None:
    if style.decimal == "," or "." in style.doubtful:
        text = "\t".join(cells)
        if "." in text or text.count("\t") >= len(cells):
            return None
        if style.decimal == ",":
            cells = text.replace(",", ".").split("\t")
    cells = list(map(_AS_NAN.get, cells, cells))
    with suppress(ValueError):
        if not _NOT_PLAIN.search("".join(cells)):
            values = np.fromiter(map(float, cells), np.float64, len(cells))
            return None if np.isinf(values).any() else values
    return None


class Notes:
    """What was skipped or assumed. Reading the same rows again adds nothing."""

    def __init__(self) -> None:
        self._sentences: dict[str, None] = {}
        self._skipped: dict[str, set[int]] = {}
        self._counted: dict[str, set[int]] = {}

    def add(self, sentence: str) -> None:
        self._sentences[sentence] = None

    def skip(self, line: int, reason: str) -> None:
        self._skipped.setdefault(reason, set()).add(line)

    def count(self, sentence: str, lines: Iterable[int]) -> None:
        """A note that ends with the number of rows, which may come in several blocks."""
        self._counted.setdefault(sentence, set()).update(lines)

    def __iter__(self) -> Iterator[str]:
        for reason, lines in self._skipped.items():
            yield f"Skipped line{'s' * (len(lines) > 1)} {listed(sorted(lines))}: {reason}."
        yield from self._sentences
        for sentence, lines in self._counted.items():
            yield f"{sentence}, in {len(lines):,} row{'s' * (len(lines) > 1)}."


def listed(items: Sequence[object], most: int = 5) -> str:
    text = ", ".join(shown(item) if isinstance(item, str) else str(item) for item in items[:most])
    return text if len(items) <= most else f"{text} and {len(items) - most:,} more"


def shown(cell: str) -> str:
    """A cell, quoted and cut short for a message."""
    return repr(cell if len(cell) <= 60 else cell[:57] + "...")


def pasted(text: str) -> str:
    """The whole text, quoted so that a shell hands it on unchanged."""
    quoted = shlex.quote(text)
    return quoted if quoted != text else f"'{text}'"


@dataclass(frozen=True)
class Declared:
    """A type that the file itself states: "number", "text", "date" or "levels".

    "any" leaves the type to be inferred, and "categorical" is the user's word for levels.
    """

    kind: str
    levels: tuple[str, ...] = ()
    date_format: str = "ISO8601"

    @property
    def missing(self) -> str:
        """The cell that stands for a gap. Declared levels are exact, and one may be empty."""
        return next(cell for cell in ("", "?", "\0") if cell not in self.levels)


@dataclass
class Grid:
    """An open file. Each call of ``blocks`` starts again at its first row."""

    format: str
    names: list[str]
    blocks: Callable[[], Iterator[Block]]
    notes: Notes = field(default_factory=Notes)
    style: NumberStyle = field(default_factory=NumberStyle)
    declared: dict[int, Declared] = field(default_factory=dict)
    zero_padded: dict[str, str] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)  # a description of a column, by its name
    units: dict[str, str] = field(default_factory=dict)  # as its cells write it, once read
    markers: dict[str, tuple[str, ...]] = field(default_factory=dict)  # of gaps in one column
    date_orders: dict[str, str] = field(default_factory=dict)
    strays: Collection[str] = ()
    lines: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # of each row, once read
    has_header: bool = True
    header_line: int | None = None
    compression: str | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None

    @property
    def has_lines(self) -> bool:
        """Whether its rows are lines or rows of a sheet, which ``--skip`` can leave out."""
        return self.format in ("text", "arff") or self.sheet is not None


def check_width(columns: int) -> None:
    if columns > limits.MAX_COLUMNS:
        raise EvofeatError(
            f"It has more than the limit of {limits.MAX_COLUMNS:,} columns. "
            "Is each sample a column? Make it a row."
        )


def check_cells(cells: int, limit: int) -> None:
    if cells > limit:
        raise EvofeatError(f"It spans more than the limit of {limit:,} cells. Split or trim it.")


def check_cell_lengths(line: int, cells: Sequence[str]) -> None:
    if max(map(len, cells), default=0) > limits.MAX_CELL_CHARACTERS:
        raise long_cell_error(line)


def long_cell_error(line: int) -> EvofeatError:
    return EvofeatError(
        f"A cell on line {line} is longer than the limit of {limits.MAX_CELL_CHARACTERS:,} "
        "characters. Is a closing quote missing?"
    )
