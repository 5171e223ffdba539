"""Recognising dates and times of day in text."""

import re
from collections.abc import Collection
from itertools import islice

_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_MONTH = r"(?:0?[1-9]|1[0-2])"
_YEAR = r"(?:1[89]|2[01]|99)\d\d"
_ANY_YEAR = rf"(?:{_YEAR}|\d\d)"
_NAME = (
    r"(?:jan|ene|gen|f[eé][bv]|m[aä]r|mrz|a[pbv]r|ma[yig]|mei|jun|jui|giu|jul|lug|aug|ago|ao[uû]"
    r"|se[pt]|o[ckut]t|nov|d[eéi][cz])[^\W\d]{0,7}\.?"
)
_TIME = r"\d\d?:[0-5]\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?))?"
_DATES = [
    rf"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}",
    rf"{_DAY}[-/]{_DAY}[-/]{_ANY_YEAR}",
    rf"{_DAY}\. ?{_DAY}\. ?{_ANY_YEAR}",
    rf"{_DAY}(?:st|nd|rd|th|\.)?[-/ ]?{_NAME}[-/, ]{{0,2}}{_ANY_YEAR}",
    rf"{_NAME} {_DAY}(?:st|nd|rd|th)?,? {_YEAR}",
    rf"{_NAME}[- ]{_YEAR}",
    rf"{_YEAR}[-/](?:0[1-9]|1[0-2])|{_MONTH}/{_YEAR}",
    rf"{_YEAR}[年년] ?{_MONTH}[月월] ?{_DAY}[日일]",
]
_MOMENT = re.compile(
    rf"(?:[a-z]{{3,9}},? )?(?:{'|'.join(_DATES)})(?:(?:[t:]|,? +){_TIME})?"
    rf"|(?=\d\d:|\d:\d\d:|.*m$){_TIME}",
    re.IGNORECASE,
)


def is_date(cell: str) -> bool:
    return len(cell) < 60 and _MOMENT.fullmatch(cell) is not None


def are_dates(distinct: Collection[str]) -> bool:
    """Whether most of a column's distinct values are dates; a few may be such as "unknown"."""
    sample = list(islice(distinct, 1000))
    return 2 * sum(is_date(cell.strip()) for cell in sample) > len(sample)
