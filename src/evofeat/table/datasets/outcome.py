"""What a file's target is for: the task, and the columns that go with it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evofeat import limits
from evofeat.errors import EvofeatError, suggestion
from evofeat.table import targets
from evofeat.table.column_types import FEW_LEVELS, why_unusable
from evofeat.table.grid import listed, pasted, shown
from evofeat.table.levels import level_text

TASKS = ("classes", "regression", "counts", "survival")

_TASK_OF_OPTION = {"--exposure": "counts", "--follow-up": "survival"}


@dataclass(frozen=True)
class Outcome:
    """`y` and `exposure` are as `fit` takes them. `reason` says why the task is that one."""

    task: str
    reason: str
    y: Any
    exposure: pd.Series | None = None


@dataclass(frozen=True)
class OutcomeForm:
    """How to read the outcome of new rows as that of the training rows was read.

    `beside` names the column of exposures, or of follow-up times.
    """

    task: str
    classes: np.ndarray
    beside: str | None = None
    event: str | None = None
    horizons: tuple[float, ...] = ()


def stated_task(task: str | None, exposure: str | None, follow_up: str | None) -> str | None:
    """The task that the options ask for, if they do."""
    if task is not None and task not in TASKS:
        raise EvofeatError(
            f"--task is {', '.join(TASKS[:-1])} or {TASKS[-1]}, not {task!r}."
            + suggestion(task, TASKS)
        )
    for (option, implied), column in zip(
        _TASK_OF_OPTION.items(), (exposure, follow_up), strict=True
    ):
        if column is not None and task not in (None, implied):
            raise EvofeatError(f"{option} is for {implied}, but the task is {task}.")
        task = task if column is None else implied
    if task == "survival" and follow_up is None:
        raise EvofeatError("Survival needs --follow-up, the column of each row's time.")
    return task


def outcome_of(columns: Mapping[str, pd.Series], task: str | None, event: str | None) -> Outcome:
    """`columns` is by role. `event` is the target's value that marks an event, if not 1 or true."""
    y, reason = columns["target"], "as asked"
    if not len(y):
        raise _unsuited(y, "is empty. Fill it in")
    if task is None:
        task = "regression" if _is_continuous(y) else "classes"
        reason = f"the target has {y.nunique():,} different values; --task names another"
    if task == "classes":
        _check_classes(y)
        return Outcome(task, reason, y)
    if task == "survival":
        times = columns["follow-up"]
        events = events_by_label(y, event)
        if event is not None and not events.any():
            held = listed([level_text(value) for value in y.unique().tolist()])
            raise EvofeatError(f"No row has the event {event!r}. The target holds {held}.")
        targets.require_events(events, y.name)
        reason = f"{events.sum():,} events in {len(events):,} rows; the other rows are censored"
        names = str(y.name), str(times.name)
        return Outcome(task, reason, targets.survival_array(events, targets.times_in(times), names))
    values = targets.counts_in(y) if task == "counts" else targets.amounts_in(y)
    if (exposure := columns.get("exposure")) is not None:
        targets.exposures_in(exposure)
        reason = f"per unit of {shown(str(exposure.name))}"
    if exposure is None or not values.any():
        targets.require_spread(values, y.name)
    return Outcome(task, reason, pd.Series(values, y.index, name=y.name), exposure)


def events_by_label(y: pd.Series, label: str | None) -> np.ndarray:
    return targets.events_in(y, label, "; or name the value that marks it with --positive")


def _is_continuous(y: pd.Series) -> bool:
    distinct = y.nunique()
    is_sparse = distinct > FEW_LEVELS and len(y) < 5 * distinct
    is_many = y.dtype.kind == "i" and (is_sparse or distinct > 5 * FEW_LEVELS)
    return distinct > 1 and (y.dtype.kind == "f" or is_many)


def _check_classes(y: pd.Series) -> None:
    distinct = y.nunique()
    if distinct == 1:
        only = listed([level_text(y.iloc[0])])
        raise _unsuited(y, f"has one class only, {only}. Add rows of another")
    if _is_continuous(y):
        raise _unsuited(
            y,
            f"is continuous ({distinct:,} different numbers), and the task or method only "
            "classifies. Predict it with --method evo --task regression, pass --categorical "
            f"{pasted(str(y.name))} if each number is a class",
        )
    if distinct > limits.MAX_CLASSES:
        limit = f"over the limit of {limits.MAX_CLASSES:,}"
        raise _unsuited(y, f"has {distinct:,} classes, {limit}. Merge some")
    if reason := why_unusable(y):
        raise _unsuited(y, f"is no set of classes: {reason.partition(';')[0]}. Recode it")


def _unsuited(y: pd.Series, fault: str) -> EvofeatError:
    name = shown(str(y.name))
    return EvofeatError(f"The target {name} {fault}, or name another column with --target.")
