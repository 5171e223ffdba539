"""The target of each task, from what a user gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import _safe_indexing, indexable

from evofeat.estimators.survival import hazards_of
from evofeat.estimators.targets import (
    as_column,
    horizons_for,
    prepare_amounts,
    prepare_survival,
)
from evofeat.estimators.training import Training, no_columns, prepare
from evofeat.evaluation.rows import Rows
from evofeat.evaluation.tasks.base import Target
from evofeat.evaluation.tasks.classes.target import Classes
from evofeat.evaluation.tasks.numbers.target import Amounts, Counts
from evofeat.evaluation.tasks.survival.target import Survival
from evofeat.model.model import Model
from evofeat.outcomes.links import task_of
from evofeat.table import targets
from evofeat.table.datasets.outcome import OutcomeForm, events_by_label
from evofeat.table.frames import collected


@dataclass(frozen=True)
class Task:
    """`name` is "classes", "regression", "counts" or "survival"."""

    name: str = "classes"
    exposure: Any = None
    horizons: Sequence[float] | None = None


def checked_rows(
    X: Any, y: Any, weights: Any, groups: Any, task: Task | None = None
) -> tuple[Rows, Training]:
    """The rows that have a weight, checked as `fit` checks them, and the outcome of that check."""
    (X,) = indexable(collected(X))
    n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
    target, training = _checked_target(task or Task(), n_rows, y, weights, groups)
    problem, kept = training.problem, training.kept
    X = X if len(kept) == n_rows else _safe_indexing(X, kept)
    return Rows(X, target, None if weights is None else problem.weights, problem.groups), training


def _checked_target(
    task: Task, n_rows: int, y: Any, weights: Any, groups: Any
) -> tuple[Target, Training]:
    given = no_columns(n_rows), y, weights, groups
    if task.name == "classes":
        training = prepare(*given, None)
        return Classes(training.problem.labels, training.classes), training
    if task.name == "survival":
        training = prepare_survival(*given)
        times = np.asarray(training.problem.values)
        horizons = horizons_for(times, task.horizons)
        return Survival(times, training.problem.labels > 0, horizons), training
    training = prepare_amounts(
        *given, "poisson" if task.name == "counts" else "auto", task.exposure
    )
    values, exposure = np.asarray(training.problem.values), task.exposure
    if exposure is not None:
        exposure = targets.exposures_in(as_column(exposure, "exposure", n_rows).iloc[training.kept])
    return (Counts if task.name == "counts" else Amounts)(values, exposure), training


def form_of(model: Model) -> OutcomeForm:
    task = task_of(model.link)
    if task != "survival":
        return OutcomeForm(task, model.classes, model.scale.exposure)
    link = hazards_of(model)
    return OutcomeForm(task, model.classes, link.follow_up or "time", link.event, link.horizons)


def target_in(form: OutcomeForm, y: pd.Series, beside: Any) -> Target:
    """Of new rows on which to score a model. They may be constant, or hold other classes."""
    if form.task == "classes":
        return Classes.of_new_rows(y, form.classes)
    if form.task == "survival":
        times = targets.times_in(beside)
        horizons = form.horizons or horizons_for(times, None)
        return Survival(times, events_by_label(y, form.event), horizons)
    if form.task == "regression":
        return Amounts(targets.amounts_in(y))
    return Counts(targets.counts_in(y), None if beside is None else targets.exposures_in(beside))
