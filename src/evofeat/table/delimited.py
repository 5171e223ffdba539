"""CSV, TSV and their dialects."""

import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
import pandas as pd

from evofeat import limits
from evofeat.arrays import Floats
from evofeat.table.decimals import settle_style
from evofeat.table.encoding import Lines, open_lines
from evofeat.table.grid import Block, CellBlock, Grid, Notes, Parsed, Record
from evofeat.table.layout import Layout, Purpose, RowFilter, find_layout, may_be_total
from evofeat.table.numbers import USUAL_GAPS, NumberStyle
from evofeat.table.options import ReadOptions
from evofeat.table.records import first_rows, guess_separator, split_records

BLOCK_CHARACTERS = 2**21
_HEAD_CHARACTERS = 2**17
_EXCEL_HINT = re.compile(r'"?sep=([^\w"\n])"?[,;\t]*\n', re.IGNORECASE | re.ASCII)
# Before 3.1, pandas' default parser may miss the nearest float by one step.
_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
_EXACT: dict[str, Any] = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}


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
        free = [j for j, name in enumerate(layout.names) if name not in options.categorical]
        style = settle_style(reader.marked_columns(free), separator, notes)
    return Grid(
        "text",
        layout.names,
        reader.blocks,
        notes,
        style,
        has_header=layout.header is not None,
        header_line=layout.header[0] if layout.header else None,
        separator=separator,
    )


def _head(lines: Lines) -> str:
    """The start of the file, with enough rows to judge by even if they are very wide."""
    head = lines.take(_HEAD_CHARACTERS)
    while lines.count < 20 and len(head) < BLOCK_CHARACTERS and (line := lines.take()):
        head += line
    return head


@dataclass(frozen=True)
class PlainBlock:
    """Rows known to be one a line and of one length, which pandas parses quickly."""

    data: bytes
    lines: range
    separator: str

    def parse(
        self, numeric: Collection[int], textual: Collection[int], style: NumberStyle
    ) -> Parsed:
        in_doubt = style.decimal in style.doubtful and style.decimal.encode() in self.data
        hopeful = sorted({*numeric} - {*textual})
        numbers: dict[int, Floats] = {}
        texts: dict[int, Sequence[str]] = {}
        if hopeful and not in_doubt and style.decimal != self.separator:
            with suppress(OverflowError, ValueError):
                numbers, texts = self._in_one_pass(hopeful, textual, style.decimal)
        if rest := {*numeric, *textual} - numbers.keys() - texts.keys():
            frame = self._parsed(rest, dtype=object, na_filter=False)
            texts |= {j: frame[j].tolist() for j in sorted(rest)}
        return numbers, texts

    def _in_one_pass(self, numeric: list[int], textual: Collection[int], decimal: str) -> Parsed:
        frame = self._parsed(
            [*numeric, *textual],
            decimal=decimal,
            dtype=dict.fromkeys(textual, object),
            na_values=dict.fromkeys(numeric, USUAL_GAPS) if textual else USUAL_GAPS,
            **_EXACT,
        )
        plain = [j for j, dtype in frame.dtypes.items() if dtype.kind in "if"]
        columns = zip(plain, frame[plain].to_numpy(np.float64).T, strict=True)
        numbers = {j: values.copy() for j, values in columns if not np.isinf(values).any()}
        return numbers, {j: frame[j].tolist() for j in textual}

    def _parsed(self, positions: Collection[int], **conversion: Any) -> pd.DataFrame:
        return pd.read_csv(
            io.BytesIO(self.data),
            sep=self.separator,
            header=None,
            usecols=list(positions),
            skip_blank_lines=False,
            skipinitialspace=True,
            keep_default_na=False,
            low_memory=False,
            **conversion,
        )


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
        width, separator = len(self.layout.names), self.separator
        length = max(self.layout.lengths)
        if not text or width == 1 or separator == " " or any(line in lines for line in self.skip):
            return None
        if self.layout.positions[-1] != width - 1 or length > width + 1:
            return None
        data = text.encode()
        content = bytes(set(range(256)).difference(f'{separator}\n"'.encode()))
        # Quotes pair off here only where no separator or line break lies between them.
        skeleton = data.translate(None, content).replace(b'""', b"")
        if skeleton != f"{separator * (length - 1)}\n".encode() * len(lines):
            return None
        if length > width and text.count(f"{separator}\n") != len(lines):
            return None
        if self._has_odd_line(text, is_last):
            return None
        return PlainBlock(data, lines, separator)

    def _has_odd_line(self, text: str, is_last: bool) -> bool:
        """Whether a line may be blank, overlong, the header again or a row of totals."""
        mark = re.escape(self.separator)
        odd = rf"(?:[^\S\n]|{mark}|\x22)*+\n"
        if self.layout.header:
            names = self.layout.header[1][:3]
            odd += '|[ "]*+' + f'[ "]*+{mark}[ "]*+'.join(map(re.escape, names))
        if re.match(odd, text) or re.search(rf"\n(?:{odd})", text):
            return True
        step = limits.MAX_CELL_CHARACTERS // 2
        stretches = (text[at : at + step] for at in range(0, len(text) - step, step))
        if any(self.separator not in stretch for stretch in stretches):
            return True
        last_line = text[text.rfind("\n", 0, -1) + 1 :].replace('"', "")
        return is_last and may_be_total(last_line.split(self.separator))
