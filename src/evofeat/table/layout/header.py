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

_BRACKETED = re.compile(r"[(\[].*[)\]]|-+")
_SAMPLED_COLUMNS = 300
_FEW_ROWS = 10


def usual_length(rows: Sequence[Record]) -> int:
    """The commonest number of cells among the later rows, which lie below any title."""
    lengths = Counter(len(cells) for _, cells in rows[len(rows) // 2 :])
    overall = Counter(len(cells) for _, cells in rows)
    return max(lengths, key=lambda length: (lengths[length], overall[length], length))


def is_remark(cells: Sequence[str]) -> bool:
    return bool(cells) and cells[0].startswith(("#", "|", "//", "```")) and not is_missing(cells[0])


def _is_value(cell: str) -> bool:
    return any_number(cell) is not None or is_date(cell)


@dataclass(frozen=True)
class RowComparison:
    """How one row compares with the body of the table."""

    values: list[str]  # numbers and dates, in columns of such
    labels: int  # text in those columns
    recurring: int  # text that its column holds again
    unique: int  # text that a column of a few levels never holds again


class Body:
    """What the columns hold, judged from the first rows (trimmed, none blank)."""

    def __init__(self, rows: Sequence[Record], missing: Collection[str]) -> None:
        self._missing = missing
        self.length = usual_length(rows)
        regular = [cells for _, cells in rows if len(cells) == self.length]
        later = [cells for _, cells in rows[len(rows) // 2 :] if len(cells) == self.length]
        self.used = [j for j in range(self.length) if any(cells[j] for cells in later)]
        half = _SAMPLED_COLUMNS // 2
        self._numeric: set[int] = set()
        self._texts: dict[int, Counter[str]] = {}
        for j in {*self.used[:half], *self.used[-half:]}:
            filled = [cells[j] for cells in later[-30:] if self._is_informative(cells[j])]
            if 2 * sum(map(_is_value, filled)) > len(filled):
                self._numeric.add(j)
            elif filled:
                self._texts[j] = Counter(cells[j] for cells in regular)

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
        if len(cells) == self.length - 1 and not any(map(_is_value, cells)):
            cells = ["", *cells] if self.used[-1] == len(cells) else cells  # R's row names
        filled = {j: cell for j, cell in enumerate(cells) if cell}
        among_values = [cell for j, cell in filled.items() if j in self._numeric]
        values = [cell for cell in among_values if _is_value(cell)]
        labels = sum(self._is_informative(cell) and not _is_value(cell) for cell in among_values)
        texts = [(self._texts[j], cell) for j, cell in filled.items() if j in self._texts]
        recurring = sum(seen[cell] > 1 for seen, cell in texts)
        unique = sum(seen[cell] <= 1 and 2 * len(seen) <= seen.total() + 2 for seen, cell in texts)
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


def find_header(
    rows: Sequence[Record], body: Body, stated: bool | None, known: Collection[str]
) -> int | None:
    """The header's position among the rows, or None. ``known`` are names that a model has seen."""
    if stated is False:
        return None
    if (position := row_of_names(rows, known)) is not None:
        return position
    above_data = takewhile(lambda i: not body.is_data(rows[i][1]), range(len(rows)))
    labelled = [i for i in above_data if _is_labels(body, rows[i][1])]
    if labelled:
        return max(labelled, key=lambda i: _header_rank(rows, i, body))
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
    if all(map(_is_value, cells)) and counts[position] < min(len(keys), len(cells)):
        return None
    return position if 2 * counts[position] > min(len(keys), usual_length(rows)) else None


def _is_labels(body: Body, cells: Sequence[str]) -> bool:
    found = body.compare(cells)
    fits = found.labels > 0 and not found.values and found.recurring <= found.labels
    return fits and body.is_wide(cells)


def _header_rank(rows: Sequence[Record], position: int, body: Body) -> tuple[bool, int, bool]:
    """Higher is likelier the header: it holds no level of a column, has many different names (group
    names and units repeat), and has no blank line under it, as a title may."""
    line, cells = rows[position]
    is_repeated = sum(other == cells for _, other in rows) > 1  # as in files that were joined
    holds_no_level = is_repeated or not body.compare(cells).recurring
    adjoins = position + 1 < len(rows) and rows[position + 1][0] == line + 1
    return holds_no_level, len(set(cells) - {""}), adjoins and not is_remark(cells)


def _is_header(row: Record, body: Body, rows_from_here: int) -> bool:
    """Judge a row that is not plainly words above numbers."""
    line, cells = row
    found = body.compare(cells)
    if not found.labels and any(cell and is_missing(cell) for cell in cells if not cell.isalpha()):
        return False
    if not found.values:
        return found.recurring <= found.unique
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
