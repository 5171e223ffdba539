"""Numbers and gaps as people and spreadsheets write them."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import NamedTuple

from evofeat.rounding import in_both_precisions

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
_DOTTED = re.compile(r"\d+(\.\d+){3,}")
_CHOICES = re.compile(r"[1-9]\d?(,[1-9]\d?)*")
_INFINITY = re.compile(r"[+-]?(inf|infinity|∞)", re.IGNORECASE)
_CURRENCY = (
    r"[A-Z]{0,3}[$€£¥₹₩₽₺₪₫₱₦฿]|Rs\.?|Rp|RM|kr\.?|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|BRL|SEK|NOK|DKK"
    r"|PLN|CZK|HUF|RUB|TRY|MXN|ZAR|NGN|KES|AED|SAR|NZD|SGD|HKD|KRW|IDR|MYR|PHP|THB"
)
_QUANTITY = re.compile(
    rf"(?P<bound>[<>≤≥]=? ?)?(?P<sign>[-(](?={_CURRENCY}))?(?P<currency>{_CURRENCY})? *"
    r"(?P<digits>[-+]?[.,]?\d(?:[\d.,' ]*\d)?(?:[eE][-+]?\d+)?|-+|(?(currency)\([\d.,]+\)|(?!))) *"
    r"(?P<unit>(?:[^\W\d]|[°%‰/$€£×]|(?<= )10[*^])[\w/°%.·^* $€£]{0,19})?(?(sign)\)?)"
)
_POWERS = {"k": 3, "m": 6, "mm": 6, "mn": 6, "million": 6, "b": 9, "bn": 9, "billion": 9, "t": 12}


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
    """``symbol`` is its unit, currency or per cent sign."""

    value: float
    symbol: str = ""
    accounting: bool = False
    is_bound: bool = False


@dataclass(frozen=True)
class NumberStyle:
    """A file's decimal mark, and the marks that nothing settles in a cell such as 1,234."""

    decimal: str = "."
    doubtful: str = ""
    assumes_thousands: bool = False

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


def parse_quantity(cell: str, decimal: str) -> Number | None:
    """As `parse_number`, and also <0.5 (as 0.5), 12 mg, R$ 12, $5.6M and accounting's zero, $ -."""
    if number := parse_number(cell, decimal):
        return number
    if not (match := _match_quantity(cell)):
        return None
    bound, sign, currency, digits, unit = match.groups("")
    if not digits.strip("-"):
        is_money = not bound and is_currency(currency + unit)
        return Number(0.0, currency + unit) if is_money else None
    number = parse_number(digits + "%" * (unit == "%"), decimal)
    if number is None:
        return None
    value = -number.value if sign else number.value
    if currency and unit.lower() in _POWERS and math.isfinite(value):
        value, unit = float(Decimal(repr(value)).scaleb(_POWERS[unit.lower()])), ""
    return Number(value, f"{currency} {unit}".strip(), "(" in sign + digits, bool(bound))


def _match_quantity(cell: str) -> re.Match[str] | None:
    if len(cell) > _LONGEST:
        return None
    return _QUANTITY.fullmatch(cell if cell.isascii() else cell.translate(_TO_ASCII))


def digits_of(cell: str) -> str:
    """The cell without the bound, currency or unit round its number."""
    match = _match_quantity(cell)
    return match["digits"] if match else cell


def any_quantity(cell: str) -> Number | None:
    return parse_quantity(cell, ".") or parse_quantity(cell, ",")


def is_currency(symbol: str) -> bool:
    return re.fullmatch(_CURRENCY, symbol) is not None


def unit_key(unit: str) -> str:
    """What one unit's spellings share: µg/dL and ug/dl, day and days. Mg is not mg."""
    unit = unicodedata.normalize("NFKC", unit).replace(" ", "").rstrip(".").replace("μ", "u")
    if len(unit) > 2 and unit.isalpha() and unit[1:].islower():
        return unit.lower().removesuffix("s")
    return "M".join(part.lower() for part in unit.split("M"))


def is_bound(cell: str) -> bool:
    """Whether the cell is such as "<0.5", which a laboratory reports beyond its range."""
    return cell.startswith(tuple("<>≤≥")) and any_quantity(cell) is not None


def are_codes(distinct: Collection[str]) -> bool:
    """Whether numbers stand among codes such as "PC 17599" or 10.0.0.1, and so are codes too."""
    words = [cell for cell in distinct if any_number(cell) is None and not is_bound(cell)]
    units = [number.symbol for number in map(any_quantity, words) if number]
    lettered = sum(any(map(str.isdigit, word)) and any(map(str.isalpha, word)) for word in words)
    lettered += sum(_DOTTED.fullmatch(word) is not None for word in words)
    kinds = len(set(map(unit_key, units)))
    are_units = kinds < 2 or (kinds <= 3 and not all(map(str.isalnum, words)))  # unlike 12A and 7B
    return lettered - len(units) * are_units >= max(3, 0.05 * len(distinct))


def most_choices(distinct: Iterable[str]) -> int:
    """The longest list in a column of a survey's ticked boxes, such as 1,2,4. Else 0."""
    most = 0
    for cell in distinct:
        if not is_missing(cell := cell.strip()):
            choices = list(map(int, cell.split(","))) if _CHOICES.fullmatch(cell) else None
            if choices is None or choices != sorted(set(choices)):
                return 0
            most = max(most, len(choices))
    return most


def is_missing(cell: str) -> bool:
    """Whether the cell is a gap in a column of numbers."""
    return cell in ALWAYS_MISSING or cell.lower() in _MISSING_AMONG_NUMBERS


def marker_values(markers: Iterable[str], decimal: str = ".") -> list[float]:
    """The numbers among markers of a gap."""
    numbers = (
        (parse_number(cell, decimal) or parse_number(cell, ".") or parse_number(cell, ","))
        for cell in markers
    )
    return sorted(in_both_precisions(n.value for n in numbers if n and math.isfinite(n.value)))


def ambiguous_mark(cell: str) -> str | None:
    """The mark in a cell that is a number both with it as a decimal and as a thousands mark."""
    match = _AMBIGUOUS.fullmatch(cell) if len(cell) < _LONGEST else None
    return match[1] if match and any_number(cell) is not None else None


def decimal_votes(cells: Iterable[str]) -> Counter[str]:
    """How many of a column's first telling cells are numbers under one decimal mark only."""
    marked = (cell.strip() for cell in cells if "." in cell or "," in cell)
    readings = ([mark for mark in ".," if parse_number(cell, mark)] for cell in marked)
    return Counter(islice((marks[0] for marks in readings if len(marks) == 1), 20))
