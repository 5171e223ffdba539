"""Where a table lies among the rows of a text file or a sheet, accounting for every line."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from evofeat.errors import EvofeatError
from evofeat.table.grid import Notes, Record, check_cell_lengths, check_width, shown
from evofeat.table.header import Body, find_header, is_remark
from evofeat.table.numbers import any_number, is_gap
from evofeat.table.options import ReadOptions

HEAD_ROWS = 200

_FOOTER = re.compile(r"```|\(\d+ rows?( affected)?\)")
_TOTAL = re.compile(
    r"((grand )?totals?|totale|totaal|sum|summe|suma|gesamt|итого|合计|合計):?", re.I
)


@dataclass(frozen=True)
class Layout:
    names: list[str]
    header: Record | None
    first_line: int
    positions: list[int]  # where each named column lies in a row
    lengths: frozenset[int]  # the numbers of cells that a row may have


@dataclass(frozen=True)
class Purpose:
    """The names that a model has seen, and whether each row of empty cells needs an answer."""

    known: Collection[str] = ()
    keeps_empty_rows: bool = False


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
    rows = [row for row in rows if not _is_footer(row[1])]
    if not rows:
        raise EvofeatError("It is empty.")
    body = Body(rows)
    position = find_header(rows, body, options.header, purpose.known)
    if position is None:
        start = next((i for i, row in enumerate(rows) if not _is_title(row[1], body)), 0)
        layout = _without_header(rows[start:], body)
        if options.header is None:
            notes.add(f"Line {rows[start][0]} is read as data; if it holds names, pass --header.")
    else:
        start = position
        layout = _with_header(rows[start:], body, options.header is None, notes)
    for line, _ in rows[:start]:
        notes.skip(line, "above the table")
    return layout


def _is_footer(cells: Sequence[str]) -> bool:
    return len(cells) == 1 and _FOOTER.fullmatch(cells[0].strip()) is not None


def _is_title(cells: Sequence[str], body: Body) -> bool:
    filled = [cell for cell in cells if cell]
    lone_words = len(filled) == 1 < len(body.used) and any_number(filled[0]) is None
    if len(cells) != body.length:
        return lone_words or is_remark(cells)
    return lone_words and not is_gap(filled[0]) and not body.weigh(cells).recurring


def _without_header(rows: Sequence[Record], body: Body) -> Layout:
    used = [j for j in range(body.length) if any(any(cells[j : j + 1]) for _, cells in rows)]
    # A few rows to predict may all have a gap at the edge; in many, it is a stray separator.
    positions = list(range(used[0], used[-1] + 1) if len(rows) > 5 else range(body.length))
    names = [f"column{number}" for number in range(1, len(positions) + 1)]
    return Layout(names, None, rows[0][0], positions, frozenset({body.length}))


def _with_header(rows: Sequence[Record], body: Body, guess_units: bool, notes: Notes) -> Layout:
    (line, header), *below = rows
    check_cell_lengths(line, header)
    first_line = line + 1
    if guess_units and len(below) > 1 and body.is_units(below[0][1]):
        notes.skip(below[0][0], "units under the header (--header reads it as data)")
        first_line = below.pop(0)[0] + 1
    labels = ["", *header] if _lacks_row_names(header, below) else header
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
    return Layout(names, rows[0], first_line, positions, frozenset(lengths))


def _lacks_row_names(header: Sequence[str], below: Sequence[Record]) -> bool:
    """R numbers its rows in a first column for which the header has no cell."""
    numbered = all(
        len(cells) == len(header) + 1 and cells[0] == str(number)
        for number, (_, cells) in enumerate(below, 1)
    )
    return numbered and len(below) > 2 and any(cells[-1] for _, cells in below)


def distinct_names(labels: Sequence[str], notes: Notes) -> list[str]:
    tidy = [unicodedata.normalize("NFC", " ".join(label.split("\n"))) for label in labels]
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


class RowFilter:
    """One pass over the records under the header: each is a row, a note or an error."""

    def __init__(
        self, layout: Layout, skip: Collection[int], purpose: Purpose, notes: Notes
    ) -> None:
        self._layout, self._skip, self._purpose, self._notes = layout, skip, purpose, notes
        self._header = layout.header[1] if layout.header else []
        self._empty_lines: list[int] = []
        self.passed = 0
        for line in sorted(skip):
            notes.skip(line, "as asked")

    @property
    def is_waiting(self) -> bool:
        """Whether empty rows wait to learn if the table goes on below them."""
        return bool(self._empty_lines)

    def rows(self, records: Iterable[Record], is_last: bool) -> list[Record]:
        rows: list[Record] = []
        for line, cells in records:
            if line >= self._layout.first_line and self._is_row(line, cells):
                rows.extend((empty, [""] * len(self._layout.names)) for empty in self._empty_lines)
                self._empty_lines.clear()
                rows.append((line, self._named_cells(line, cells)))
        if is_last:
            if rows and _is_total(rows, is_whole_table=not self.passed):
                self._notes.skip(rows.pop()[0], "a row of totals")
            for line in self._empty_lines:
                self._notes.skip(line, "empty cells below the table")
        self.passed += len(rows)
        return rows

    def _is_row(self, line: int, cells: list[str]) -> bool:
        if line in self._skip:
            return False
        text = "".join(cells)
        if not text.strip():
            has_cells = len(cells) > 1 or len(self._layout.names) == 1
            if has_cells and self._purpose.keeps_empty_rows:
                self._empty_lines.append(line)
            else:
                self._notes.skip(line, "blank")
        elif _is_footer(cells):
            self._notes.skip(line, "not part of the table")
        elif self._repeats_header(cells):
            self._notes.skip(line, "the header again")
        else:
            check_cell_lengths(line, [text] if len(text) < 1000 else cells)
            return True
        return False

    def _repeats_header(self, cells: list[str]) -> bool:
        if not len(cells) == len(self._header) > 1 or cells[1].strip() != self._header[1]:
            return False
        return all(cell.strip() == name for cell, name in zip(cells, self._header, strict=True))

    def _named_cells(self, line: int, cells: list[str]) -> list[str]:
        positions = self._layout.positions
        if len(cells) in self._layout.lengths:
            if len(cells) == len(positions):
                return cells
            named = [cells[j] for j in positions]
            if _count_filled(named) == _count_filled(cells):
                return named
            if len(cells) <= len(self._header) or not self._header:
                raise EvofeatError(
                    f"Line {line} has a cell in a column with no name that is empty above it. "
                    f"Name the column, or leave the line out with --skip {line}."
                )
        expected = f"the header has {len(self._header)}"
        if not self._header:
            expected = f"most have {max(self._layout.lengths)}"
        raise EvofeatError(
            f"Line {line} has {len(cells)} cell{'s' * (len(cells) != 1)} where {expected}; it "
            f"starts with {shown(cells[0])}. Mend it, leave it out with --skip {line}, or set "
            "--separator if that was guessed wrongly."
        )


def _count_filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def may_be_total(cells: Sequence[str]) -> bool:
    """Whether the row is called a total and otherwise holds numbers only."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    is_named = bool(filled) and _TOTAL.fullmatch(filled[0]) is not None
    return is_named and None not in map(any_number, filled[1:])


def _is_total(rows: Sequence[Record], is_whole_table: bool) -> bool:
    """Judge the last row. "Total" may be a level, so it must be the only one, and add up."""
    *above, last = (cells for _, cells in rows)
    if not may_be_total(last):
        return False
    filled = [(j, cell.strip()) for j, cell in enumerate(last) if cell.strip()]
    (position, label), *rest = filled
    sums = {j: any_number(cell) for j, cell in rest}
    if any(cells[position].strip() == label for cells in above):
        return False
    if not is_whole_table:
        return len(above) > HEAD_ROWS
    return len(above) > 1 and any(
        total and math.isclose(total, _column_sum(above, j), rel_tol=1e-4)
        for j, total in sums.items()
    )


def _column_sum(rows: Sequence[Sequence[str]], position: int) -> float:
    return sum(any_number(cells[position].strip()) or 0 for cells in rows)
