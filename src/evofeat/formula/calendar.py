"""The operators on dates, which are days since the start of 1970. Each gives NaN for no date."""

import numpy as np

from evofeat.arrays import Floats

DATE_OPERATORS = ("days", "month", "weekday", "hour")
# From the year 1 to the end of 9999, which every export can work with.
FIRST_DAY, END_OF_DAYS = -719_162, 2_932_897
SECONDS_A_DAY = 86_400


def days(start: Floats, end: Floats) -> Floats:
    """To the whole second, so that three days are 3 whatever the time of day."""
    return _seconds(_dated(end) - _dated(start)) / SECONDS_A_DAY


def month(date: Floats) -> Floats:
    day = np.floor(_dated(date))
    months = np.nan_to_num(day).astype(np.int64).astype("datetime64[D]").astype("datetime64[M]")
    return np.where(np.isnan(day), np.nan, months.astype(np.int64) % 12 + 1)


def weekday(date: Floats) -> Floats:
    """From 1 on Monday to 7 on Sunday. 1970 began on a Thursday."""
    return (np.floor(_dated(date)) + 3) % 7 + 1


def hour(date: Floats) -> Floats:
    return np.floor(_seconds(_dated(date)) / 3600) % 24


def _dated(date: Floats) -> Floats:
    return np.where((date >= FIRST_DAY) & (date < END_OF_DAYS), date, np.nan)


def _seconds(span: Floats) -> Floats:
    return np.floor(span * SECONDS_A_DAY + 0.5)
