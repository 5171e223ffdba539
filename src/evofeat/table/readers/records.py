"""Splitting delimited text into records, and choosing the separator."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice

from evofeat.errors import EvofeatError
from evofeat.table.cells.numbers import any_number
from evofeat.table.grid import Record, long_cell_error
from evofeat.table.layout.columns import HEAD_ROWS, filled_rows
from evofeat.table.layout.header import row_of_names, usual_length

# In the order that breaks ties: a comma is the likeliest of them to occur inside a cell.
_SEPARATORS = "\t;|,"
_ANY_SEPARATOR = re.compile(f"[{_SEPARATORS}]")


def split_records(
    text: str, first_line: int, separator: str, more: Iterable[str] = (), skip: Collection[int] = ()
) -> Iterator[Record]:
    """The records that start in ``text``; a quoted cell may run on into ``more`` lines."""
    lines = [line + "\n" for line in text.split("\n")[:-1]]
    seen: list[str] = []
    rest_of_row = range(0)  # of a skipped row whose cells hold line breaks

    def feed() -> Iterator[str]:
        for number, line in enumerate(chain(lines, more), first_line):
            if number in skip or number in rest_of_row:
                line = "\n"
            elif separator == " ":
                line = line.replace("\t", " ").strip() + "\n"
            seen.append(line)
            yield line
        seen.append("")  # the reader asked for more, so a quote is open

    reader = csv.reader(feed(), delimiter=separator, skipinitialspace=True)
    while reader.line_num < len(lines):
        line = first_line + reader.line_num
        seen.clear()
        if line in skip and line not in rest_of_row:
            rest_of_row = range(line, line + _row_height(lines, reader.line_num, separator))
        try:
            cells = next(reader)
        except csv.Error:
            raise long_cell_error(line) from None
        if len(seen) > 1:
            _check_quotes(seen, line, separator)
        yield line, cells


def _row_height(lines: list[str], start: int, separator: str) -> int:
    """How many lines the row takes. With a quote left open, one."""
    following = map(lines.__getitem__, range(start, len(lines)))
    reader = csv.reader(following, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        next(reader)
    except csv.Error:
        return 1
    return reader.line_num


def _check_quotes(lines: Sequence[str], line: int, separator: str) -> None:
    """A stray quote swallows the rows below it, so a record of several lines must be exact."""
    if separator != " ":
        lines = [re.sub(r'" +', '"', text) for text in lines]
    try:
        next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        raise EvofeatError(
            f'A quote (") on line {line} is not closed at the end of a cell. '
            f"Mend it, or leave the line out with --skip {line}."
        ) from None


def first_rows(
    head: str, separator: str, skip: Collection[int], more: Iterable[str] = ()
) -> list[Record]:
    records = split_records(head, 1, separator, more, skip)
    return list(islice(filled_rows(records, skip), HEAD_ROWS))


def guess_separator(head: str, skip: Collection[int], known: Collection[str]) -> str:
    """The separator under which the first rows are most alike, and their cells most whole."""
    present = [separator for separator in _SEPARATORS if separator in head]
    if len(present) == 1 and not known:
        return present[0]
    # An absent separator reads the file as one column, as a model of one column may need.
    absent = [separator for separator in ",;" if separator not in present]
    return max(present + absent, key=lambda mark: _separator_rank(_sample(head, mark, skip), known))


def _sample(head: str, separator: str, skip: Collection[int]) -> list[Record]:
    rows: list[Record] = []
    try:
        for row in filled_rows(split_records(head, 1, separator, skip=skip), skip):
            rows.append(row)
            if len(rows) == HEAD_ROWS:
                break
    except EvofeatError:
        pass  # the head may end inside a quoted cell; a real fault is reported when it is read
    return rows


def _separator_rank(rows: Sequence[Record], known: Collection[str]) -> tuple[bool, float]:
    if not rows:
        return False, -1.0
    length = usual_length(rows)
    header = row_of_names(rows, known)
    if header is not None:
        rows = rows[header:]
    has_names = header is not None and len(rows[0][1]) >= length - (length > 2)
    if length == 1:
        return has_names, 0.0
    regular = [cells for _, cells in rows if len(cells) == length]
    cells = [cell for row in regular[-20:] for cell in row[:50]]
    whole = sum(not _ANY_SEPARATOR.search(cell) or any_number(cell) is not None for cell in cells)
    return has_names, len(regular) / len(rows) * (1 + whole / len(cells))
