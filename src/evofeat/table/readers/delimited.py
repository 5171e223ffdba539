"""CSV, TSV and their dialects."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO

from evofeat.table.cells.decimals import settle_style
from evofeat.table.cells.numbers import NumberStyle
from evofeat.table.grid import Block, CellBlock, Grid, Notes, Record
from evofeat.table.layout.columns import Layout, Purpose, find_layout
from evofeat.table.layout.rows import RowFilter
from evofeat.table.levels import name_key
from evofeat.table.options import ReadOptions
from evofeat.table.readers.encoding import Lines, open_lines
from evofeat.table.readers.records import first_rows, guess_separator, split_records
from evofeat.table.readers.regular import RegularBlock, doubtful_lines, is_rectangular

BLOCK_CHARACTERS = 2**21
_HEAD_CHARACTERS = 2**17
_EXCEL_HINT = re.compile(r'"?sep=([^\w"\n])"?[,;\t]*\n', re.IGNORECASE | re.ASCII)


def read_delimited(file: IO[bytes], encoding: str, options: ReadOptions, purpose: Purpose) -> Grid:
    notes = Notes()
    with open_lines(file, encoding) as lines:
        head = _head(lines)
        separator = options.separator
        if (hint := _EXCEL_HINT.match(head)) and hint[1].isascii():
            separator, head = separator or hint[1], head[hint.end() - 1 :]
            notes.skip(1, "it names the separator")
        separator = separator or guess_separator(head, options.skip, purpose.known)
        rows = first_rows(head, separator, options.skip, more=lines)
    layout = find_layout(rows, options, purpose, notes)
    if len(layout.names) == 1 and not options.separator and " " in rows[-1][1][0]:
        notes.add("It is read as one column; if spaces part the cells, pass --separator space.")
    reader = _Reader(file, encoding, separator, layout, options.skip, purpose, notes)
    if options.decimal:
        style = NumberStyle(options.decimal)
    else:
        coded = set(map(name_key, options.categorical))
        free = [j for j, name in enumerate(layout.names) if name_key(name) not in coded]
        columns = reader.marked_columns(free)
        style = settle_style(columns, separator, notes, purpose.has_thousands_commas)
    grid = layout.grid("text", reader.blocks, notes, style)
    grid.separator = separator
    return grid


def _head(lines: Lines) -> str:
    """The start of the file, with enough rows to judge by even if they are very wide."""
    head = lines.take(_HEAD_CHARACTERS)
    while lines.count < 20 and len(head) < BLOCK_CHARACTERS and (line := lines.take()):
        head += line
    return head


@dataclass(frozen=True)
class _Reader:
    file: IO[bytes]
    encoding: str
    separator: str
    layout: Layout
    skip: Collection[int]
    purpose: Purpose
    notes: Notes

    def blocks(self) -> Iterator[Block]:
        row_filter = RowFilter(self.layout, self.skip, self.purpose, self.notes)
        size = BLOCK_CHARACTERS * min(8, 1 + len(self.layout.names) // 1000)
        with open_lines(self.file, self.encoding) as lines:
            if self.layout.header:  # its last row may run over several lines
                self._pass(lines, self.layout.first_line - 2)
                next(split_records(lines.take(), lines.count, self.separator, lines))
            self._pass(lines, self.layout.first_line - 1)
            while True:
                start = lines.count + 1
                text = lines.take(size)
                is_last = lines.is_exhausted
                if block := self._regular(text, range(start, lines.count + 1), row_filter):
                    yield block
                elif rows := row_filter.rows(self._records(text, start, lines), is_last):
                    yield CellBlock.of(rows)
                if is_last:
                    return

    def _regular(self, text: str, numbers: range, row_filter: RowFilter) -> RegularBlock | None:
        """None if a line may need a note or an error."""
        separator, length, data = self.separator, max(self.layout.lengths), text.encode()
        if (
            not text
            or separator == " "
            or not is_rectangular(data, len(numbers), length, separator)
        ):
            return None
        spare = separator * (length - len(self.layout.names))
        if spare and text.count(f"{spare}\n") < len(numbers):
            return None
        name = self.layout.header[1][0] if self.layout.header else ""
        if not (doubtful := doubtful_lines(data, separator, name)):
            return None
        records = split_records(doubtful, 1, separator)
        is_accepted = row_filter.accepts_all(numbers, [cells for _, cells in records])
        return RegularBlock(numbers, data, separator) if is_accepted else None

    def marked_columns(self, positions: Sequence[int]) -> Iterator[Iterable[Sequence[str]]]:
        """The columns of each block, unless no cell can hold a point or a comma."""
        if self._holds_any([mark for mark in '.,"' if mark != self.separator]):
            for block in self.blocks():
                yield block.parse((), positions, NumberStyle())[1].values()

    def _holds_any(self, marks: Sequence[str]) -> bool:
        with open_lines(self.file, self.encoding) as lines:
            self._pass(lines, self.layout.first_line - 1)
            pieces = iter(lambda: lines.take(BLOCK_CHARACTERS), "")
            return any(mark in piece for piece in pieces for mark in marks)

    @staticmethod
    def _pass(lines: Lines, through: int) -> None:
        while lines.count < through and lines.take():
            pass

    def _records(self, text: str, start: int, lines: Lines) -> Iterator[Record]:
        previous = start
        for line, cells in split_records(text, start, self.separator, lines, self.skip):
            if line > previous + 1:
                self.notes.add("Some quoted cells hold line breaks, so rows and lines differ.")
            previous = line
            yield line, cells
