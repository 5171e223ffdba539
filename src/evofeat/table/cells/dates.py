"""Recognising dates and times of day in text."""

from collections.abc import Collection
from datetime import datetime
from itertools import islice

from dateutil import parser

from evofeat.table.cells.numbers import any_number

_OTHER_MONTHS = [
    "januar janvier janv enero ene gennaio gen januari janeiro",
    "februar février févr fév febrero febbraio februari fevereiro fev",
    "märz mär mrz mars marzo maart março",
    "avril avr abril abr aprile",
    "mai mayo maggio mag mei maio",
    "juni juin junio giugno giu junho",
    "juli juillet juil julio luglio lug julho",
    "août agosto ago augustus",
    "septembre septiembre settembre set setembro",
    "oktober okt octobre octubre ottobre ott outubro out",
    "novembre noviembre novembro",
    "dezember dez décembre déc diciembre dic dicembre dezembro",
]


class _Words(parser.parserinfo):
    JUMP = [*parser.parserinfo.JUMP, *"年月日년월일:"]  # noqa: RUF012
    MONTHS = [  # noqa: RUF012
        (*english, *others.split())
        for english, others in zip(parser.parserinfo.MONTHS, _OTHER_MONTHS, strict=True)
    ]


_PARSER = parser.parser(_Words())
# A field that the text leaves out is taken from a default, so two defaults show which it states.
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 3)


def is_date(cell: str) -> bool:
    """Whether the cell states a year and a month, or a time. 10-14, May and 1:40 do not."""
    if not 5 <= len(cell) < 60 or sum(map(str.isdigit, cell)) < 3 or any_number(cell) is not None:
        return False
    if cell.replace(":", "").isdigit():  # a time or a duration, but no titre such as 1:160
        return all(len(part) == 2 for part in cell.split(":")[1:])
    if cell[9:10] == ":" and cell[2:5].isalpha():  # SAS writes 03JAN2024:10:00:00
        cell = cell.replace(":", " ", 1)
    try:
        one, other = (_PARSER.parse(cell, default, ignoretz=True) for default in _DEFAULTS)
    except (ValueError, ArithmeticError):
        return False
    if one.year != other.year or one.month != other.month:
        return ":" in cell and (one.date(), other.date()) == tuple(d.date() for d in _DEFAULTS)
    year = str(one.year)
    is_plausible = 1800 <= one.year < 2200 or one.year >= 9900
    return is_plausible and (year[2:] if one.day == other.day else year) in cell


def are_dates(distinct: Collection[str]) -> bool:
    """Whether most of a column's distinct values are dates; a few may be such as "unknown"."""
    sample = list(islice(distinct, 50))
    return 2 * sum(is_date(cell.strip()) for cell in sample) > len(sample)
