"""Reading a date in SQL, also from text such as 31/1/24 in the training file's order."""

from functools import reduce

from sqlglot import exp

from evofeat.export.code.sql import syntax as sql
from evofeat.export.code.sql.dialects import Dialect
from evofeat.export.code.sql.steps import QuerySteps
from evofeat.export.code.sql.syntax import Sql, case, fn

# Where the year, the month and the day start, once each has at least two digits.
_STARTS = {"day-first": (7, 4, 1), "month-first": (7, 1, 4), "year-first": (1, 4, 7)}
_MARKS = ["/", "-", "."]


def days_in(cell: Sql, order: str | None, dialect: Dialect, steps: QuerySteps) -> Sql:
    """Left to itself, PostgreSQL would guess the order, and SQLite would give NULL."""
    if order is None:
        return dialect.read_date(cell)
    cell = steps.part("date", cell)
    text = steps.part("date", fn("TRIM", sql.cast(cell, "TEXT")))
    for start in (1, 4):
        text = steps.part("date", _padded(text, start, _MARKS))
    year, month, day = (fn("SUBSTR", text, start, 2) for start in _STARTS[order])
    is_short = sql.among(fn("SUBSTR", text, 9, 1), ["", " "])
    century = case((sql.lt(year, "40"), "20"), otherwise="19")
    year = case((is_short, _joined(century, year)), otherwise=fn("SUBSTR", text, 7, 4))
    clock = case((is_short, fn("SUBSTR", text, 9)), otherwise=fn("SUBSTR", text, 11))
    iso = steps.part("date", _joined(year, "-", month, "-", day, clock))
    kind = fn("LOWER", sql.cast(fn(dialect.type_of_single[0], cell), "TEXT"))
    is_ordered = sql.all_of(
        sql.among(kind, ["text", "varchar", "character varying"]),
        sql.among(fn("SUBSTR", text, 3, 1), _MARKS),
    )
    written = dialect.read_date(_padded(iso, 12, [":"]))
    return case((is_ordered, written), otherwise=dialect.read_date(cell))


def _padded(text: Sql, start: int, marks: list[str]) -> Sql:
    """With a 0 before the field at `start`, if it has one digit. An ISO year is no such field."""
    is_single = sql.among(fn("SUBSTR", text, start + 1, 1), marks)
    if start == 4:
        is_single = sql.all_of(is_single, sql.among(fn("SUBSTR", text, 3, 1), marks))
    padded = _joined(fn("SUBSTR", text, 1, start - 1), "0", fn("SUBSTR", text, start))
    return case((is_single, padded), otherwise=text)


def _joined(*parts: Sql) -> Sql:
    return reduce(lambda a, b: exp.DPipe(this=a, expression=b), map(sql.node, parts))
