"""The arguments of `fit` for an outcome without classes, as rows for a search."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import column_or_1d

from evofeat.arrays import Floats
from evofeat.errors import EvofeatError
from evofeat.estimators.training import (
    Training,
    check_length,
    checked_weights,
    name_of,
    training_of,
)
from evofeat.outcomes.survival_curves import round_horizons
from evofeat.table import targets
from evofeat.table.frames import as_frame

_SURVIVAL_FORMS = (
    "y must be a frame with the columns 'time' and 'event', or a structured array of an event and "
    "a time, as in scikit-survival."
)


def prepare_amounts(
    frame: pd.DataFrame,
    y: Any,
    sample_weight: Any,
    groups: Any,
    loss: str,
    exposure: Any = None,
    takes_dates: bool = False,
) -> Training:
    """Rows of weight 0 are dropped unseen."""
    weights = checked_weights(sample_weight, frame)
    kept = np.flatnonzero(weights)
    column = as_column(y, "y", len(frame)).iloc[kept]
    values = targets.counts_in(column) if loss == "poisson" else targets.amounts_in(column)
    if loss == "gamma":
        remedy = "With loss='gamma' it must be above 0; 'poisson' allows 0"
        targets.refuse(column, values <= 0, "target", "is {}", remedy)
    offset = beside = None
    if exposure is not None:
        exposures = as_column(exposure, "exposure", len(frame)).iloc[kept]
        offset, beside = np.log(targets.exposures_in(exposures)), name_of(exposures) or "exposure"
    if offset is None or not values.any() or len(values) == 1:
        targets.require_spread(values, column.name)
    strata = np.zeros(len(frame), dtype=np.int64)
    return training_of(
        frame, strata, weights, groups, name_of(column), values, offset, beside, takes_dates
    )


def prepare_survival(
    frame: pd.DataFrame, y: Any, sample_weight: Any, groups: Any, takes_dates: bool = False
) -> Training:
    weights = checked_weights(sample_weight, frame)
    kept = np.flatnonzero(weights)
    time, event = (column.iloc[kept] for column in survival_columns(y, len(frame)))
    times, strata = targets.times_in(time), np.zeros(len(frame), dtype=np.int64)
    strata[kept] = targets.events_in(event)
    targets.require_events(strata > 0, event.name)
    name = None if event.name == "event" else name_of(event)
    return training_of(
        frame, strata, weights, groups, name, times, None, name_of(time), takes_dates
    )


def as_column(values: Any, name: str, n_rows: int) -> pd.Series:
    if values is None:
        raise EvofeatError("fit requires y to be passed, but the target y is None.")
    if not isinstance(values, pd.Series):
        try:
            cells = np.asarray(values)
            if not cells.ndim and name == "exposure":
                cells = np.full(n_rows, cells)
            if cells.dtype.names:
                raise ValueError("it has several fields. For a time and an event, use EvoSurvival")
            cells = cells if cells.ndim == 1 else column_or_1d(cells, warn=True)
        except ValueError as error:
            raise EvofeatError(f"{name} must hold one number for each row: {error}") from error
        values = pd.Series(cells, name=getattr(values, "name", None))
    check_length(name, values, n_rows)
    return values


def is_survival(y: Any) -> bool:
    has_fields = isinstance(y, np.ndarray) and len(y.dtype.names or ()) == 2
    return has_fields or {"time", "event"} <= set(getattr(y, "columns", ()))


def survival_columns(y: Any, n_rows: int) -> tuple[pd.Series, pd.Series]:
    """The times, and the events."""
    if not is_survival(y):
        raise EvofeatError(_SURVIVAL_FORMS)
    frame = pd.DataFrame(y) if isinstance(y, np.ndarray) else as_frame(y)
    event, time = ("event", "time") if {"time", "event"} <= set(frame) else frame.columns
    if frame[time].dtype == bool and frame[event].dtype != bool:
        event, time = time, event
    check_length("y", frame[time], n_rows)
    return frame[time], frame[event]


def checked_times(name: str, times: Any) -> Floats:
    values = np.atleast_1d(np.asarray(times, dtype=object))
    is_valid = (isinstance(t, Real) and 0 <= float(t) < np.inf for t in values)
    if values.ndim != 1 or not len(values) or not all(is_valid):
        raise EvofeatError(f"{name} must be one or more times, each at least 0, not {times!r}.")
    return values.astype(np.float64)


def horizons_for(times: Floats, given: Sequence[float] | None) -> tuple[float, ...]:
    """The user's horizons in order, or a few round ones."""
    if given is None:
        return round_horizons(times)
    horizons = np.unique(checked_times("horizons", given))
    if horizons[-1] > times.max():
        raise EvofeatError(
            f"No row was followed to the horizon {horizons[-1]:g}; the longest time is "
            f"{times.max():g}. Give a shorter horizon, in the unit of the times."
        )
    return tuple(horizons.tolist())
