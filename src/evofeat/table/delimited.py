"""CSV, TSV and their dialects."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO

from evofeat.table.decimals import settle_style
from evofeat.table.encoding import Lines, open_lines
from evofeat.table.grid import Block, CellBlock, Grid, Notes, Record
from evofeat.table.layout import Layout, Purpose, find_layout
from evofeat.table.levels import name_key
from evofeat.table.numbers import NumberStyle
from evofeat.table.options import ReadOptions
from evofeat.table.plain import PlainBlock, plain_block
from evofeat.table.records import first_rows, guess_separator, split_records
from evofeat.table.rows import RowFilter
from evofeat.table.summaries import may_be_summary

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
        style = settle_style(reader.marked_columns(free), separator, notes)
    grid = layout.grid("text", reader.blocks, notes, style)
    grid.separator = separator
    return grid


def _head(lines: Lines) -> str:
    """The start of the file, with enough rows to judge by even if they are very wide."""
    head = lines.take(_HEAD_CHARACTERS)
    while lines.count < 20 and len(head) < BLOCK_CHARACTERS and (line := lines.take()):
        head += line
    return head


def _columns_of(block: Block, batches: Iterable[Sequence[int]]) -> Iterator[Sequence[str]]:
    for positions in batches:
        yield from block.parse((), positions, NumberStyle())[1].values()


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
            if self.layout.header and self.layout.first_line == self.layout.header[0] + 1:
                self._pass(lines, self.layout.header[0] - 1)
                next(split_records(lines.take(), lines.count, self.separator, lines))
            self._pass(lines, self.layout.first_line - 1)
            while True:
                start = lines.count + 1
                text = lines.take(size)
                is_last = lines.is_exhausted
                plain = self._plain(text, range(start, lines.count + 1), is_last)
                if plain and not row_filter.is_waiting:
                    row_filter.passed += len(plain.lines)
                    yield plain
                elif rows := row_filter.rows(self._records(text, start, lines), is_last):
                    yield CellBlock(rows)
                if is_last:
                    return

    def marked_columns(self, positions: Sequence[int]) -> Iterator[Iterator[Sequence[str]]]:
        """The columns of each block that may hold a point or a comma."""
        marks = [mark for mark in ".," if mark != self.separator]
        # Outside quotes, and so in any plain block, no cell holds the separator.
        if not self._holds_any([*marks, '"']):
            return
        batches = [positions[at : at + 1000] for at in range(0, len(positions), 1000)]
        for block in self.blocks():
            if not isinstance(block, PlainBlock) or any(m.encode() in block.data for m in marks):
                yield _columns_of(block, batches)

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

    def _plain(self, text: str, lines: range, is_last: bool) -> PlainBlock | None:
        if any(line in lines for line in self.skip):
            return None
        last_line = text[text.rfind("\n", 0, -1) + 1 :].replace('"', "")
        if is_last and may_be_summary(last_line.split(self.separator)):
            return None
        return plain_block(text, lines, self.separator, self.layout)
