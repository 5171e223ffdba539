"""A column of dates, however it is held, as days since 1970."""

import re
import warnings
from collections.abc import Collection, Mapping
from itertools import islice

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from pandas.tseries.api import guess_datetime_format

from evofeat.arrays import Floats
from evofeat.errors import EvofeatError
from evofeat.table.cells.dates import are_dates, is_date, parse_date
from evofeat.table.cells.numbers import any_number

# The order of a column in which any date, such as 01/02/2024, could be read either way.
UNKNOWN = "unknown"

_DAY_AND_MONTH = re.compile(r"(?:[^\W\d]+,? )?(\d\d?)([-/.]) ?(\d\d?)[-/.] ?\d\d")
_MOMENTS = {"datetime64", "datetime", "date", "period"}
_SECONDS_A_DAY = 86_400


def holds_moments(values: pd.Series) -> bool:
    return infer_dtype(values) in _MOMENTS


def date_texts(values: pd.Series) -> list[str]:
    """The distinct texts of a column, if they are dates, and not just times or durations."""
    if values.dtype.kind != "O" or infer_dtype(values) != "string":
        return []
    distinct = values.dropna().unique().tolist()
    is_dated = are_dates(distinct) and any(parse_date(text, None) for text in distinct[:20])
    return distinct if is_dated else []


def order_in(texts: Collection[str]) -> str | None:
    """Which of day and month comes first. None if no text leaves that open, as ISO's do not."""
    matches = [match for text in texts if (match := _DAY_AND_MONTH.match(text.strip()))]
    shown = {"day-first" for match in matches if int(match[1]) > 12}
    shown |= {"month-first" for match in matches if int(match[3]) > 12}
    if not shown and matches and all(match[2] == "." for match in matches):
        return "day-first"  # nobody writes 1.2.2024 for January
    return shown.pop() if len(shown) == 1 else UNKNOWN if matches else None


def date_orders(texts: Mapping[str, Collection[str]], stated: str | None) -> dict[str, str | None]:
    """Each column's order: as stated, or its own, or else the one that the other columns show."""
    own = {name: order_in(distinct) for name, distinct in texts.items()}
    shared = stated or order_in([text for distinct in texts.values() for text in distinct])
    orders = {n: shared if o == UNKNOWN or (o and stated) else o for n, o in own.items()}
    for name, order in orders.items():
        refuse_other_order(name, texts[name], None if order == UNKNOWN else order)
    return orders


def settled_order(name: str, texts: Collection[str], expected: str | None) -> str | None:
    """The order in which to read later rows of a column, given that of the training rows."""
    for text in texts:
        if any_number(text) is not None:
            raise EvofeatError(f"Column {name!r} holds dates, but {text!r} is a number.")
    own = order_in(texts)
    if own == UNKNOWN and not expected:
        example = next(text for text in texts if _DAY_AND_MONTH.match(text.strip()))
        raise EvofeatError(
            f"Column {name!r}: day and month cannot be told apart in dates such as {example!r}. "
            "Pass --dates day-first or --dates month-first, or write them as 2024-01-31."
        )
    refuse_other_order(name, texts, expected)
    return expected or own


def refuse_other_order(name: str, texts: Collection[str], order: str | None) -> None:
    """dateutil would swap day and month in just those dates that do not fit."""
    for match in filter(None, map(_DAY_AND_MONTH.match, texts if order else ())):
        if int(match[1 if order == "month-first" else 3]) > 12:
            raise EvofeatError(
                f"Column {name!r}: {match.string!r} is no {order} date. Mend it, or set --dates."
            )


def as_dates(values: pd.Series, order: str | None) -> pd.Series:
    """In UTC. What is no date becomes a gap."""
    if values.dtype.kind != "M":
        codes, distinct = pd.factorize(values)
        moments = _moments(list(distinct), order)
        values = pd.Series(np.append(moments, np.datetime64("NaT"))[codes], values.index)
    elif not isinstance(values.dtype, np.dtype):
        values = pd.to_datetime(values, utc=True).dt.tz_localize(None)
    return values.astype("datetime64[us]")


def as_days(dates: pd.Series) -> Floats:
    """To the whole second, as every export can read them."""
    seconds = dates.to_numpy().astype("datetime64[s]").view(np.int64)
    return np.where(dates.isna(), np.nan, seconds / _SECONDS_A_DAY)


def marker_days(markers: Collection[str], order: str | None) -> list[float]:
    """The dates among markers of a gap, such as 1900-01-01."""
    dates = pd.Series(
        [parse_date(text, order) for text in markers if is_date(text)], dtype="M8[us]"
    )
    return as_days(dates.dropna()).tolist()


def _moments(distinct: list[object], order: str | None) -> np.ndarray:
    texts = [str(v.start_time if isinstance(v, pd.Period) else v).strip() for v in distinct]
    moments = np.full(len(texts), np.datetime64("NaT", "us"))
    # pandas reads a whole column of one form a hundred times as fast as dateutil.
    if texts and (form := _form_of(texts, order)):
        parsed = pd.to_datetime(texts, format=form, errors="coerce", utc=True)
        moments[:] = parsed.tz_localize(None).to_numpy()
    for position in np.flatnonzero(np.isnat(moments)):
        moments[position] = parse_date(texts[position], order)
    return moments


def _form_of(texts: list[str], order: str | None) -> str | None:
    """A format for strptime under which the first date reads as it does by itself."""
    text = next((text for text in islice(texts, 20) if parse_date(text, order)), "")
    with warnings.catch_warnings(action="ignore"):
        is_day_first = order == "day-first" and not text[:4].isdigit()
        form = guess_datetime_format(text, dayfirst=is_day_first)
    if form is None or "%y" in form:
        return None
    moment = pd.to_datetime(text, format=form, errors="coerce", utc=True).tz_localize(None)
    return form if moment == parse_date(text, order) else None
