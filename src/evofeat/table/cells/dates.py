"""Dates, times of day and durations in text."""

import re
from collections.abc import Collection
from datetime import datetime, timedelta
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

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """dateutil's own rule moves with the clock, and puts those born in '65 in the future."""
        if year >= 100 or century_specified:
            return year
        return year + (2000 if year < 40 else 1900)


# dateutil would take GMT+1 for an hour behind, as POSIX does and no export of a table.
_ZONE_NAME = re.compile(r"(GMT|UTC)(?=[-+]\d)")
_PARSER = parser.parser(_Words())
# A field that the text leaves out is taken from a default, so two defaults show which it states.
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 3)


def is_date(cell: str) -> bool:
    """Whether the cell states a year and a month, or a time. 10-14, May and 1:40 do not."""
    if not 5 <= len(cell) < 60 or sum(map(str.isdigit, cell)) < 3 or any_number(cell) is not None:
        return False
    clock = cell.rpartition(" ")[2] if " day" in cell else cell.removeprefix("-")
    if clock.replace(":", "").isdigit():  # a time or a duration, but no titre such as 1:160
        return all(len(part) == 2 for part in clock.split(":")[1:])
    one, other = (_parse(cell, default) for default in _DEFAULTS)
    if one is None or other is None:
        return False
    if one.year != other.year or one.month != other.month:
        return ":" in cell and (one.date(), other.date()) == tuple(d.date() for d in _DEFAULTS)
    year = str(one.year)
    is_plausible = 1800 <= one.year < 2200 or one.year >= 9900
    return is_plausible and (year[2:] if one.day == other.day else year) in cell


def parse_date(cell: str, order: str | None) -> datetime | None:
    """The moment in UTC, or None if the text names no year and month, as a time does not."""
    one, other = (_parse(cell, default, order) for default in _DEFAULTS)
    if one is None or other is None or (one.year, one.month) != (other.year, other.month):
        return None
    return one.replace(tzinfo=None) - (one.utcoffset() or timedelta()) if one.year > 1 else None


def _parse(cell: str, default: datetime, order: str | None = None) -> datetime | None:
    if cell[9:10] == ":" and cell[2:5].isalpha():  # SAS writes 03JAN2024:10:00:00
        cell = cell.replace(":", " ", 1)
    cell = _ZONE_NAME.sub(" ", cell)
    is_day_first = order == "day-first" and not cell[:4].isdigit()
    try:
        moment = _PARSER.parse(
            cell,
            default,
            tzinfos=lambda _, offset: offset,
            dayfirst=is_day_first,
            yearfirst=order == "year-first",
        )
        moment.utcoffset()
    except (ValueError, ArithmeticError):
        return None
    return moment


def duration_text(duration: timedelta) -> str:
    """Hours, minutes and seconds, as a spreadsheet shows them: 26:00:00."""
    minutes, seconds = divmod(round(abs(duration.total_seconds())), 60)
    return f"{'-' * (duration.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def are_dates(distinct: Collection[str]) -> bool:
    """Whether most of a column's distinct values are dates; a few may be such as "unknown"."""
    sample = list(islice(distinct, 50))
    return 2 * sum(is_date(cell.strip()) for cell in sample) > len(sample)
