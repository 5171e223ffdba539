"""Numbers and gaps as people and spreadsheets write them."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

SHEET_ERRORS = frozenset(
    {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"}
    | {"#NV", "#WERT!", "#ZAHL!", "#BEZUG!", "#VALEUR!", "#N/D", "#¡DIV/0!", "#¡VALOR!", "#ERROR!"}
)
# Gaps in any column. NA, None and the like are gaps among numbers only: in text they are levels.
ALWAYS_MISSING = SHEET_ERRORS | {"", "?", "\\N"}
USUAL_MISSING = ("", "?", "NA", "N/A", "NaN", "nan", "null", "NULL")
_MISSING_AMONG_NUMBERS = {
    "na",
    "n/a",
    "n.a.",
    "#na",
    "<na>",
    "nan",
    "-nan",
    "null",
    "(null)",
    "none",
}
_MISSING_AMONG_NUMBERS |= {"missing", ".", "..", "-", "--", "–", "—"}

_TO_ASCII = {0xFF01 + offset: 0x21 + offset for offset in range(94)}
_TO_ASCII |= str.maketrans("−–\u00a0\u202f\u2009’", "--   '")
_LONGEST = 400
_AMBIGUOUS = re.compile(r"[^\d.,]*[1-9]\d{0,2}([.,])\d{3}[^\d.,]*")
_INFINITY = re.compile(r"[+-]?(inf|infinity|∞)", re.IGNORECASE)
_WITH_UNIT = re.compile(r"[<>≤≥~]?=? ?([-+]?[\d.,]*\d) ?((?:[^\W\d]|[°%])[\w/°%. ]{0,15})?")


def _pattern(decimal: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{',' if decimal == '.' else '.'} ']\d{{3}})+"
    if decimal == ".":
        grouped += r"|[1-9]\d?(?:,\d\d)+,\d{3}"  # lakhs
    return re.compile(
        r"(?P<bracket>\()?(?P<sign>[+-])?(?:(?P<before>[$€£¥₹]) ?(?P<inner>-)?)?"
        rf"(?=[{decimal}]?\d)(?P<whole>\d*|{grouped})(?:[{decimal}](?P<fraction>\d*))?"
        r"(?:[eE](?P<exponent>[+-]?\d+))?(?: ?(?P<after>[%$€£¥₹]))?(?P<minus>-)?(?(bracket)\))",
        re.ASCII,
    )


_PATTERNS = {decimal: _pattern(decimal) for decimal in ".,"}
_NO_GROUPING = str.maketrans("", "", "., '")


class Number(NamedTuple):
    value: float
    symbol: str = ""
    accounting: bool = False


@dataclass(frozen=True)
class NumberStyle:
    """A file's decimal mark, and the marks that nothing settles in a cell such as 1,234."""

    decimal: str = "."
    doubtful: str = ""

    def is_ambiguous(self, cell: str) -> bool:
        return bool(self.doubtful) and ambiguous_mark(cell) in set(self.doubtful)


def parse_number(cell: str, decimal: str) -> Number | None:
    """The number in a trimmed cell. 12% is 0.12, and (12) and 12- are -12."""
    if len(cell) > _LONGEST:
        return None
    match = _PATTERNS[decimal].fullmatch(cell if cell.isascii() else cell.translate(_TO_ASCII))
    if match is None:
        return Number(float("inf")) if _INFINITY.fullmatch(cell) else None
    bracket, sign, before, inner, whole, fraction, exponent, after, minus = match.groups("")
    signs = bracket + sign + inner + minus
    if len(signs) > 1 or (before and after):
        return None
    power = int(exponent or 0) - 2 * (after == "%")
    value = float(f"0{whole.translate(_NO_GROUPING)}.{fraction}e{power}")
    return Number(value if signs in "+" else -value, before + after, bool(bracket or minus))


def any_number(cell: str) -> float | None:
    """The cell's value under either decimal mark."""
    number = parse_number(cell, ".") or parse_number(cell, ",")
    return None if number is None else number.value


def unit_of(cell: str) -> str | None:
    """The unit of a cell such as "12 mg"; empty for "<0.5"; None for other text."""
    match = _WITH_UNIT.fullmatch(cell) if len(cell) < _LONGEST else None
    return match[2] or "" if match and any_number(match[1]) is not None else None


def is_bound(cell: str) -> bool:
    """Whether the cell is such as "<0.5", which a laboratory reports beyond its range."""
    return cell.startswith(tuple("<>≤≥")) and any_number(cell[1:].lstrip("= ")) is not None


def is_missing(cell: str) -> bool:
    """Whether the cell is a gap in a column of numbers."""
    return cell in ALWAYS_MISSING or cell.lower() in _MISSING_AMONG_NUMBERS


def ambiguous_mark(cell: str) -> str | None:
    """The mark in a cell that is a number both with it as a decimal and as a thousands mark."""
    match = _AMBIGUOUS.fullmatch(cell) if len(cell) < _LONGEST else None
    return match[1] if match and any_number(cell) is not None else None


def decimal_votes(cells: Iterable[str]) -> Counter[str]:
    """How many of a column's first telling cells are numbers under one decimal mark only."""
    marked = (cell.strip() for cell in cells if "." in cell or "," in cell)
    readings = ([mark for mark in ".," if parse_number(cell, mark)] for cell in marked)
    return Counter(islice((marks[0] for marks in readings if len(marks) == 1), 20))
