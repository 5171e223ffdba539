"""Finding the header, or its absence, among the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from evofeat.errors import EvofeatError
from evofeat.table.cells.dates import is_date
from evofeat.table.cells.numbers import any_number, is_bound, is_missing
from evofeat.table.grid import Record
from evofeat.table.levels import name_key

MOST_HEADER_ROWS = 4

_BRACKETED = re.compile(r"[(\[].*[)\]]|-+")
_SAMPLED_COLUMNS = 300
_FEW_ROWS = 10
_FEWEST_FOR_LEVELS = 6  # among fewer rows, a level may well occur once


def usual_length(rows: Sequence[Record]) -> int:
    """The commonest number of cells among the later rows, which lie below any title."""
    lengths = Counter(len(cells) for _, cells in rows[len(rows) // 2 :])
    overall = Counter(len(cells) for _, cells in rows)
    return max(lengths, key=lambda length: (lengths[length], overall[length], length))


def is_remark(cells: Sequence[str]) -> bool:
    return bool(cells) and cells[0].startswith(("#", "|", "//", "```")) and not is_missing(cells[0])


def is_value(cell: str) -> bool:
    return any_number(cell) is not None or is_date(cell)


@dataclass(frozen=True)
class RowComparison:
    """How one row compares with the body of the table."""

    values: list[str]  # numbers and dates, in columns of such
    labels: int  # text in those columns
    recurring: int  # text that its column holds again
    unique: dict[int, str]  # text that a column of a few levels never holds again


class Body:
    """What the columns hold, judged from the first rows (trimmed, none blank)."""

    def __init__(self, rows: Sequence[Record], missing: Collection[str]) -> None:
        self._missing = {*missing, *(marker.partition("=")[2] for marker in missing)}
        self.length = usual_length(rows)
        regular = [cells for _, cells in rows if len(cells) == self.length]
        later = [cells for _, cells in rows[len(rows) // 2 :] if len(cells) == self.length]
        self.used = [j for j in range(self.length) if any(cells[j] for cells in later)]
        half = _SAMPLED_COLUMNS // 2
        self._numeric: set[int] = set()
        textual = []
        for j in {*self.used[:half], *self.used[-half:]}:
            filled = [cells[j] for cells in later[-30:] if self._is_informative(cells[j])]
            is_ticked = len(set(filled)) == 1 and 3 < len(filled) + 2 < len(later[-30:])
            if 2 * sum(map(is_value, filled)) > len(filled) and not is_ticked:
                self._numeric.add(j)
            elif filled:
                textual.append(j)
        # Rows of a header often repeat each other's words, which makes no level of them.
        self._data = [cells for cells in regular if self._may_be_data(cells)]
        self._texts = {j: Counter(cells[j] for cells in self._data) for j in textual}

    def _may_be_data(self, cells: Sequence[str]) -> bool:
        cells = [cells[j] for j in self._numeric if j < len(cells)]
        return any(map(is_value, cells)) or not any(map(self._is_informative, cells))

    def _is_informative(self, cell: str) -> bool:
        """Gaps and bounds such as <0.5 say nothing: they lie among numbers, but are none."""
        return not (is_missing(cell) or cell in self._missing or is_bound(cell))

    def is_wide(self, cells: Sequence[str]) -> bool:
        """Whether the row fills enough columns to be their header."""
        filled = sum(map(bool, cells))
        if len(self.used) == 2 == len(cells) and not cells[0]:
            return True  # an unnamed index beside one column
        return 2 * filled > len(self.used) and not (is_remark(cells) and len(cells) != self.length)

    def compare(self, cells: Sequence[str]) -> RowComparison:
        if len(cells) == self.length - 1 and not any(map(is_value, cells)):
            cells = ["", *cells] if self.used[-1] == len(cells) else cells  # R's row names
        filled = {j: cell for j, cell in enumerate(cells) if cell}
        among_values = [cell for j, cell in filled.items() if j in self._numeric]
        values = [cell for cell in among_values if is_value(cell)]
        labels = sum(self._is_informative(cell) and not is_value(cell) for cell in among_values)
        texts = [(j, self._texts[j], cell) for j, cell in filled.items() if j in self._texts]
        itself = int(self._may_be_data(cells))
        recurring = sum(seen[cell] > itself for _, seen, cell in texts if not _is_tick_box(seen))
        unique = {
            j: cell
            for j, seen, cell in texts
            if seen[cell] <= itself and 2 * len(seen) <= seen.total() + 2
        }
        return RowComparison(values, labels, recurring, unique)

    def is_data(self, cells: Sequence[str]) -> bool:
        found = self.compare(cells)
        return bool(found.values) and not found.labels and self.is_wide(cells)

    def is_units(self, cells: Sequence[str]) -> bool:
        """Whether a row under the header has words over the numbers, and none over the text."""
        found = self.compare(cells)
        words = [cells[j] for j in self._texts if j < len(cells) and cells[j]]
        if len(cells) != self.length or found.values or not all(map(_BRACKETED.fullmatch, words)):
            return False
        # With one column and nothing beside it, a word may as well be a faulty number.
        return found.labels >= (1 if self._texts else 2)

    def is_more_header(self, cells: Sequence[str], header: Sequence[str]) -> bool:
        """Whether a row under the header has two signs of being part of it, one of them clear."""
        clear, faint = self.header_signs(cells, header)
        return clear > 0 and clear + faint >= 2

    def header_signs(self, cells: Sequence[str], header: Sequence[str]) -> tuple[int, int]:
        """How many clear and faint ones a row has. It has none if any cell is like the data.

        Clear: a word above numbers, a name that repeats or completes the header's, and, above a few
        levels, a question, one word above several columns, or any word where no level is rare.
        Faint: any other word above a few levels, and no value where all other rows have one.
        """
        if len(cells) != self.length or cells == header:
            return 0, 0
        found, others = self.compare(cells), [row for row in self._data if row is not cells]
        blanks = [j for j in self.used if not cells[j] and all(row[j] for row in others)]
        pairs = [(cells[j], header[j]) for j in self.used if j < len(header) and cells[j]]
        completed = sum(not name for _, name in pairs[1:])
        # Years or scores may stand under a name that spans their columns.
        if found.recurring or (found.values and not (completed and 0 in blanks)):
            return 0, 0
        clear = found.labels + any(a == b for a, b in pairs) + completed
        if len(others) < _FEWEST_FOR_LEVELS:
            return clear, 0
        later = others[MOST_HEADER_ROWS:]
        last_words = Counter(cell.split()[-1] for cell in cells if cell)
        odd = sum(
            self._has_no_rare_level(j)
            or cell.endswith("?")
            or len(cell.split()) > max(3, min(len(row[j].split()) for row in later))
            or last_words[cell.split()[-1]] > 1
            for j, cell in found.unique.items()
            if not is_missing(cell) and not any(cell in row for row in others if row != header)
        )
        return clear + odd, len(found.unique) - odd + bool(blanks)

    def _has_no_rare_level(self, position: int) -> bool:
        later = Counter(cells[position] for cells in self._data[MOST_HEADER_ROWS:])
        return later.total() >= 2 * _FEW_ROWS and min(later.values()) > 1

    def is_all_names(self, cells: Sequence[str]) -> bool:
        """Whether the row has a different word for each column, and is no row of units."""
        found, names = self.compare(cells), {cells[j] for j in self.used if j < len(cells)} - {""}
        is_complete = len(names) == len(self.used) and found.labels == len(self._numeric) > 1
        return is_complete and not found.recurring and not any(map(_BRACKETED.fullmatch, names))


def _is_tick_box(seen: Counter[str]) -> bool:
    """A survey's column that holds its own option or nothing, as its header does."""
    repeated = sum(bool(cell) and count > 1 for cell, count in seen.items())
    return repeated == 1 and seen[""] >= max(1, len(seen) - 1)


def adjoins(upper: Record, lower: Record) -> bool:
    """Whether no blank line lies between two rows, whose cells may hold line breaks."""
    return lower[0] <= upper[0] + 1 + sum(cell.count("\n") for cell in upper[1])


def find_header(
    rows: Sequence[Record], body: Body, stated: bool | None, known: Collection[str]
) -> int | None:
    """The header's position among the rows, or None. ``known`` are names that a model has seen."""
    if stated is False:
        return None
    if (position := row_of_names(rows, known)) is not None:
        return position
    above_data = takewhile(lambda i: not body.is_data(rows[i][1]), range(len(rows)))
    labelled = [i for i in above_data if _is_labels(body, rows[i : i + 2])]
    if labelled:
        return max(labelled, key=lambda i: _header_rank(rows, i, body))
    if len(rows) > 3 and _is_numbers_above_names(rows[0][1], rows[1][1], body):
        return 1
    # A few rows of text cannot show whether the first is a header: go by the training file.
    if stated is None and len(rows) < _FEW_ROWS and {"column1", "column2"} <= set(known):
        return None
    first = next((i for i, (_, cells) in enumerate(rows) if body.is_wide(cells)), 0)
    return first if stated or _is_header(rows[first], body, len(rows) - first) else None


def row_of_names(rows: Sequence[Record], known: Collection[str]) -> int | None:
    """The first row that holds the most of the known names, if it holds many."""
    keys = set(map(name_key, known))
    if not keys or not rows:
        return None
    counts = [len(keys.intersection(map(name_key, cells))) for _, cells in rows[:30]]
    position = counts.index(max(counts))
    cells = rows[position][1]
    if all(map(is_value, cells)) and counts[position] < min(len(keys), len(cells)):
        return None
    return position if 2 * counts[position] > min(len(keys), usual_length(rows)) else None


def _is_labels(body: Body, rows: Sequence[Record]) -> bool:
    """Whether the first row has words above the numbers. The next may fill in its blanks."""
    cells, below = rows[0][1], rows[-1][1]
    found = body.compare(cells)
    if not found.labels or found.values or found.recurring > found.labels:
        return False
    is_spanning = sum(map(bool, cells)) > 1 and adjoins(rows[0], rows[-1])
    return body.is_wide(cells) or (is_spanning and body.is_more_header(below, cells))


def _is_numbers_above_names(upper: Sequence[str], lower: Sequence[str], body: Body) -> bool:
    """Columns may be numbered, or totalled, above their names."""
    found = body.compare(upper)
    if found.labels or found.recurring or not body.is_all_names(lower):
        return False
    return len(found.values) > 2 or not all(upper[j] for j in body.used if j < len(upper))


def _header_rank(rows: Sequence[Record], position: int, body: Body) -> tuple[bool, int, bool]:
    """Higher is likelier the header: it holds no level of a column, has many different names (group
    names and units repeat), and has no blank line under it, as a title may."""
    cells = rows[position][1]
    is_repeated = sum(other == cells for _, other in rows) > 1  # as in files that were joined
    holds_no_level = is_repeated or not body.compare(cells).recurring
    is_close = position + 1 < len(rows) and adjoins(rows[position], rows[position + 1])
    return holds_no_level, len(set(cells) - {""}), is_close and not is_remark(cells)


def _is_header(row: Record, body: Body, rows_from_here: int) -> bool:
    """Judge a row that is not plainly words above numbers."""
    line, cells = row
    found = body.compare(cells)
    if not found.labels and any(cell and is_missing(cell) for cell in cells if not cell.isalpha()):
        return False
    if not found.values:
        return found.recurring <= len(found.unique)
    if found.recurring and not found.labels:
        return False
    steps = _steps(found.values)
    ordered = bool(steps) and (min(steps) > 0 or (len(steps) > 1 and max(steps) < 0))
    if found.labels:
        if not found.recurring and (ordered or found.labels >= len(found.values)):
            return True
    elif rows_from_here < 3 or not ordered:
        return False
    elif len(steps) >= 3 and (max(steps) - min(steps) < 1e-9 or found.unique):
        return True  # 0, 1, 2, 3, years or wavelengths
    elif not found.unique and cells != [str(j) for j in range(len(cells))]:
        return False
    raise EvofeatError(
        f"Line {line} could be the column names or a row of data. "
        "Say which with --header or --no-header."
    )


def _steps(values: Sequence[str]) -> list[float]:
    numbers = [number for number in map(any_number, values) if number is not None]
    return [after - before for before, after in pairwise(numbers)]
