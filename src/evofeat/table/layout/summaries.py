"""Rows such as Total, Mean and SD, which people add below a table."""

import math
import re
from collections.abc import Sequence

from evofeat.table.cells.numbers import any_number, is_missing

_TOTAL = "(?:grand )?totals?|totale|totaal|sum|summe|suma|gesamt|итого|合计|合計"
_MEAN = "mean|average|avg|mittelwert|moyenne"
_OTHER = (
    r"median|s\.?d|se|sem|st(?:d|andard)?\.? ?(?:dev|deviation)?|min|max|m(?:in|ax)imum|n|count"
)
_NAME = re.compile(rf"(?:(?P<total>{_TOTAL})|(?P<mean>{_MEAN})|{_OTHER})[.:]?", re.IGNORECASE)

Row = Sequence[str]


def may_be_summary(cells: Row) -> bool:
    """Whether the row bears the name of a statistic and otherwise holds numbers only."""
    label, *rest = [cell.strip() for cell in cells if cell.strip()] or [""]
    is_named = _NAME.fullmatch(label) is not None
    return is_named and all(is_missing(cell) or any_number(cell) is not None for cell in rest)


def end_of_data(rows: Sequence[Row], is_whole_table: bool) -> int:
    """How many of the rows lie above a closing run of statistics.

    "Total" may be a level and "Max" a name, so each must be the only one in its column, and the
    run must hold a total or a mean. That is checked if all the rows are at hand.
    """
    end = len(rows)
    while end and (not "".join(rows[end - 1]).strip() or _is_lone_summary(rows[end - 1], rows)):
        end -= 1
    for cells in rows[end:]:
        name = _NAME.fullmatch(_label(cells)[1])
        kind = name.lastgroup if name else None
        if kind and (not is_whole_table or _adds_up(cells, rows[:end], kind == "mean")):
            return end
    return len(rows)


def _label(cells: Row) -> tuple[int, str]:
    return next(((j, cell.strip()) for j, cell in enumerate(cells) if cell.strip()), (0, ""))


def _is_lone_summary(cells: Row, rows: Sequence[Row]) -> bool:
    position, label = _label(cells)
    return may_be_summary(cells) and sum(row[position].strip() == label for row in rows) == 1


def _adds_up(cells: Row, above: Sequence[Row], is_mean: bool) -> bool:
    """Whether one of the numbers is its column's sum or mean, but for rounding."""
    for j, cell in enumerate(cells):
        if stated := any_number(cell.strip()):
            column = [n for row in above if (n := any_number(row[j].strip())) is not None]
            if len(column) > 1:
                found = sum(column) / (len(column) if is_mean else 1)
                if math.isclose(stated, found, rel_tol=0.005):
                    return True
    return False
