"""Where a table starts among the rows of a text file or a sheet, and what its columns are."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from evofeat.errors import EvofeatError
from evofeat.table.cells.numbers import NumberStyle, any_number, is_missing
from evofeat.table.grid import Block, Grid, Notes, Record, check_cell_lengths, check_width, shown
from evofeat.table.layout.header import Body, find_header, is_remark
from evofeat.table.layout.header_rows import header_span, joined_names
from evofeat.table.options import ReadOptions

HEAD_ROWS = 200

_FOOTER = re.compile(r"```|\(\d+ rows?( affected)?\)")


@dataclass(frozen=True)
class Layout:
    names: list[str]
    header: Record | None
    first_line: int
    positions: list[int]  # where each named column lies in a row
    lengths: frozenset[int]  # the numbers of cells that a row may have
    zero_padded: dict[str, str]  # for a column's name, a cell such as 007 in its first rows
    labels: dict[str, str] = field(default_factory=dict)  # the header's further words
    strays: Collection[str] = ()  # unnamed and nearly empty columns after the table

    def grid(
        self, kind: str, blocks: Callable[[], Iterator[Block]], notes: Notes, style: NumberStyle
    ) -> Grid:
        return Grid(
            kind,
            self.names,
            blocks,
            notes,
            style,
            zero_padded=self.zero_padded,
            labels=self.labels,
            strays=self.strays,
            has_header=self.header is not None,
            header_line=self.header[0] if self.header else None,
        )


@dataclass(frozen=True)
class Purpose:
    """The names that a model has seen, and whether each row of empty cells needs an answer.

    ``has_thousands_commas`` says that the model's training file had cells such as "6,718".
    """

    known: Collection[str] = ()
    keeps_empty_rows: bool = False
    has_thousands_commas: bool = False


def filled_rows(records: Iterable[Record], skip: Collection[int]) -> Iterator[Record]:
    """The records that hold anything, trimmed."""
    for line, cells in records:
        check_width(len(cells))
        trimmed = [cell.strip() for cell in cells]
        if any(trimmed) and line not in skip:
            yield line, trimmed


def find_layout(
    rows: Sequence[Record], options: ReadOptions, purpose: Purpose, notes: Notes
) -> Layout:
    """Lay the table out from its first filled rows."""
    rows = [row for row in rows if not is_footer(row[1])]
    if not rows:
        raise EvofeatError("It is empty.")
    body = Body(rows, options.missing)
    span = _header_span(rows, body, options, purpose)
    if span is None:
        start = next((i for i, row in enumerate(rows) if not _is_title(row[1], body)), 0)
        layout = _without_header(rows[start:], body)
        if options.header is None:
            notes.add(f"Line {rows[start][0]} is read as data; if it holds names, pass --header.")
    else:
        start, header, below = span.start, rows[span.start : span.stop], rows[span.stop :]
        first_line = header[-1][0] + 1
        if len(header) > 1 and not options.header_rows:
            notes.add(
                f"The header is read as {len(header)} rows, from line {header[0][0]}; "
                "--header-rows sets how many."
            )
        if options.header is None and len(below) > 1:
            line, cells = below[0]
            if _is_units(cells, body, purpose):
                notes.skip(line, "units under the header (--header reads it as data)")
                first_line = below.pop(0)[0] + 1
            elif sum(body.header_signs(cells, header[0][1])) >= 2:
                notes.add(
                    f"Line {line} is unlike the other rows, but is read as data; if it belongs to "
                    f"the header, pass --header-rows {len(header) + 1}."
                )
        layout = _with_header(header, below, first_line, body, notes)
    for line, _ in rows[:start]:
        notes.skip(line, "above the table")
    return layout


def _header_span(
    rows: Sequence[Record], body: Body, options: ReadOptions, purpose: Purpose
) -> range | None:
    if (count := options.header_rows or 0) > 1:
        # A title stands alone in the first column, or has a length of its own.
        fitting = (i for i, (_, cells) in enumerate(rows) if any(cells[1:]) or body.length == 1)
        start = next((i for i in fitting if len(rows[i][1]) >= body.length - 1), 0)
        return range(start, start + count)
    position = find_header(rows, body, options.header, purpose.known)
    if position is None:
        return None
    if count:
        return range(position, position + 1)
    span = header_span(rows, position, body, purpose.known)
    if span.stop == position + 2 and _is_units(rows[position + 1][1], body, purpose):
        names = [cell for cell in rows[position][1] if cell]
        if len(set(names)) >= len(body.used) - (not rows[position][1][0]):
            return range(span.start, position + 1)
    return span


def is_footer(cells: Sequence[str]) -> bool:
    return len(cells) == 1 and _FOOTER.fullmatch(cells[0].strip()) is not None


def _is_title(cells: Sequence[str], body: Body) -> bool:
    filled = [cell for cell in cells if cell]
    lone_words = len(filled) == 1 < len(body.used) and any_number(filled[0]) is None
    if len(cells) != body.length:
        return lone_words or is_remark(cells)
    return lone_words and not is_missing(filled[0]) and not body.compare(cells).recurring


def _is_units(cells: Sequence[str], body: Body, purpose: Purpose) -> bool:
    # Dashes say "no unit", or are the gaps of a row that needs an answer.
    return not purpose.keeps_empty_rows if set(cells) <= {"-", ""} else body.is_units(cells)


def _without_header(rows: Sequence[Record], body: Body) -> Layout:
    used = [j for j in range(body.length) if any(any(cells[j : j + 1]) for _, cells in rows)]
    # A few rows to predict may all have a gap at the edge; in many, it is a stray separator.
    positions = list(range(used[0], used[-1] + 1) if len(rows) > 5 else range(body.length))
    names = [f"column{number}" for number in range(1, len(positions) + 1)]
    padded = _zero_padded(names, positions, rows)
    return Layout(names, None, rows[0][0], positions, frozenset({body.length}), padded)


def _with_header(
    rows: Sequence[Record], below: Sequence[Record], first_line: int, body: Body, notes: Notes
) -> Layout:
    for line, cells in rows:
        check_cell_lengths(line, cells)
    labels, further = joined_names([cells for _, cells in rows])
    if _lacks_row_names(labels, below):
        labels, further = ["", *labels], ["", *further]
    positions = [
        j
        for j, label in enumerate(labels)
        if label or any(any(cells[j : j + 1]) for _, cells in below)
    ]
    lengths = {len(labels)}
    # A separator may end every row but not the header, or the header but no row.
    if body.length > positions[-1] and all(len(cells) != len(labels) for _, cells in below):
        lengths.add(body.length)
    names = distinct_names([labels[j] for j in positions], notes)
    padded = _zero_padded(names, positions, below)
    position_of = dict(zip(names, positions, strict=True))
    described = {name: further[j] for name, j in position_of.items() if further[j]}
    last_named = max((j for j in positions if labels[j]), default=len(labels))
    strays = [
        name
        for name, j in position_of.items()
        if j > last_named and 2 * sum(any(cells[j : j + 1]) for _, cells in below) < len(below)
    ]
    return Layout(
        names, rows[0], first_line, positions, frozenset(lengths), padded, described, strays
    )


def _zero_padded(names: list[str], positions: list[int], rows: Sequence[Record]) -> dict[str, str]:
    found = {
        j: cell
        for _, cells in reversed(rows)
        for j, cell in enumerate(cells)
        if cell.startswith("0") and cell[1:].isdigit()
    }
    return {name: found[j] for name, j in zip(names, positions, strict=True) if j in found}


def _lacks_row_names(header: Sequence[str], below: Sequence[Record]) -> bool:
    """R numbers its rows in a first column for which the header has no cell."""
    numbered = all(
        len(cells) == len(header) + 1 and cells[0] == str(number)
        for number, (_, cells) in enumerate(below, 1)
    )
    return numbered and len(below) > 2 and any(cells[-1] for _, cells in below)


def distinct_names(labels: Sequence[str], notes: Notes) -> list[str]:
    tidy = [unicodedata.normalize("NFC", re.sub("\r?\n", " ", label)) for label in labels]
    reserved, names = set(tidy), dict[str, None]()
    for number, label in enumerate(tidy, 1):
        name = label
        if not label or label in names:
            name = f"{label}_{number}" if label else f"column{number}"
            while name in reserved or name in names:
                name += "_"
            fault = f"repeats the name {shown(label)}" if label else "has no name"
            notes.add(f"Column {number} {fault}, and is called {shown(name)}.")
        names[name] = None
    return list(names)
