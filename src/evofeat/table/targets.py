"""Checking a column of amounts, counts, exposures, times or events.

An error names the first row at fault by its label in the index, as in "row 7", or as in "line 9"
if the index has the name `LINE`.
"""

from typing import Any

import numpy as np
import pandas as pd

from evofeat.arrays import Bools, Floats
from evofeat.errors import EvofeatError
from evofeat.table.levels import level_text, match_levels

LINE = "line"
# Squares of outcomes are summed over the rows, and must stay finite.
_LARGEST = 1e100
_NO_AND_YES = ("0", "1", "false", "true", "no", "yes")


def row_name(index: pd.Index, position: int) -> str:
    return f"{LINE if index.name == LINE else 'row'} {index[position]}"


def amounts_in(values: pd.Series, role: str = "target") -> Floats:
    if values.dtype.kind == "c":
        raise EvofeatError(f"Complex data not supported: the {role} must hold real numbers.")
    refuse(values, values.isna(), role, "is missing (NaN)", "Fill it in, or leave the row out")
    is_time = values.dtype.kind in "mM"
    cells = values if values.dtype.kind in "biuf" else values.astype(object)
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    remedy = "Turn it into a number, such as of days" if is_time else "It must be a number"
    refuse(values, is_time | np.isnan(numbers), role, "is {}", remedy)
    remedy = f"It must be finite, and within {_LARGEST:g} of 0"
    refuse(values, np.abs(numbers) > _LARGEST, role, "is {}", remedy)
    return numbers


def counts_in(values: pd.Series) -> Floats:
    counts = amounts_in(values)
    refuse(values, counts < 0, "target", "is {}", "A count cannot be negative")
    return counts


def exposures_in(values: pd.Series, allows_zero: bool = False) -> Floats:
    """A row without exposure can be predicted, as 0, but teaches nothing."""
    exposures = amounts_in(values, "exposure")
    remedy = "An exposure must be above 0: leave out the rows that were never at risk"
    refuse(values, exposures < 0 if allows_zero else exposures <= 0, "exposure", "is {}", remedy)
    return exposures


def times_in(values: pd.Series) -> Floats:
    times = amounts_in(values, "follow-up time")
    refuse(values, times < 0, "follow-up time", "is {}", "A time cannot be negative")
    return times


def events_in(values: pd.Series, label: str | None = None, remedy: str = "") -> Bools:
    """Whether each row had the event: if it is 1 or true, or else if it has that `label`."""
    refuse(values, values.isna(), "event", "is missing (NaN)", "Fill it in, or leave the row out")
    codes, distinct = pd.factorize(values)
    texts = [level_text(value) for value in distinct.tolist()]
    if label is not None:
        return np.asarray(match_levels(texts, [label]))[codes] == 0
    meanings = np.asarray(match_levels([text.lower() for text in texts], _NO_AND_YES))[codes]
    meaning = f"It must be 1 or true where the event happened, and 0 or false where not{remedy}"
    refuse(values, meanings < 0, "event", "is {}", meaning)
    return meanings % 2 == 1


def survival_array(
    events: Bools, times: Floats, names: tuple[str, str] = ("event", "time")
) -> np.ndarray:
    """As scikit-survival holds them."""
    y = np.empty(len(times), dtype=[(names[0], np.bool_), (names[1], np.float64)])
    y[names[0]], y[names[1]] = events, times
    return y


def require_spread(values: Floats, name: Any) -> None:
    if len(values) == 1:
        raise EvofeatError("There is only 1 sample. Give more rows.")
    if (values == values[0]).all():
        raise EvofeatError(
            f"The {_subject('target', name)} is {values[0]:g} in every row, so there is nothing "
            "to predict."
        )


def require_events(events: Bools, name: Any) -> None:
    if not events.any():
        raise EvofeatError(
            f"The {_subject('event', name)} happens in no row: all are censored, so there is "
            "nothing to predict."
        )


def refuse(values: pd.Series, is_wrong: Any, role: str, fault: str, remedy: str) -> None:
    """If any row is wrong. In `fault`, {} stands for the row's value."""
    wrong = np.flatnonzero(is_wrong)
    if len(wrong):
        value = values.iloc[wrong[0]]
        shown = repr(value[:60]) if isinstance(value, str) else level_text(value)
        more = f" (the first of {len(wrong):,} such rows)" if len(wrong) > 1 else ""
        raise EvofeatError(
            f"The {_subject(role, values.name)} {fault.format(shown)} in "
            f"{row_name(values.index, wrong[0])}{more}. {remedy}."
        )


def _subject(role: str, name: Any) -> str:
    return f"{role} {name!r}" if isinstance(name, str) and name != role else role
