"""Turning the arguments of `fit` into the rows that a search sees."""

import copy
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from evofeat.arrays import Floats, Ints
from evofeat.errors import EvofeatError, warn
from evofeat.estimators.labels import as_array, checked_labels, class_factors, classes_of
from evofeat.estimators.parameters import check_count
from evofeat.model.census import Census
from evofeat.model.model import Model, Solution, training_ranges
from evofeat.search.folds import FoldPlan, restrict
from evofeat.search.problem import Problem
from evofeat.table.schema import Schema, infer_schema

_LEAST_MEAN_WEIGHT = 0.25
# Learners multiply sums of weights together, which must stay finite.
_MOST_WEIGHT = 1e30


@dataclass(frozen=True)
class Training:
    """`kept` lists the given rows that have a weight; `problem` holds those alone.

    `beside` names the column of exposures, or of follow-up times. `given_weights` are those of the
    kept rows before any class weights.
    """

    problem: Problem
    schema: Schema
    classes: np.ndarray
    target: str | None
    kept: Ints
    given_labels: np.ndarray
    given_groups: Any
    beside: str | None = None
    given_weights: Floats | None = None

    def model(self, method: str, solution: Solution) -> Model:
        solution = solution.centred(self.problem.data, self.problem.weights)
        ranges = training_ranges(solution, self.problem.data, self.schema)
        return Model(method, self.schema, self.classes, solution, ranges, self.target)

    def recorded(self, model: Model, is_final: bool = True) -> Model:
        """With its record of these rows. The many smaller models of a search score fewer."""
        if model.population is not None:
            return model
        return self._census.recorded_in(model, 50_000 if is_final else 1_000)

    @cached_property
    def _census(self) -> Census:
        problem = self.problem
        weights = problem.weights if self.given_weights is None else self.given_weights
        if problem.values is None:
            return Census(problem.data, weights, problem.labels.astype(float))
        events = float(weights @ problem.labels) if problem.labels.any() else None
        return Census(problem.data, weights, problem.values, events)

    def warn_of_mistakes(self, has_frequencies: bool = True) -> None:
        """The target left among the columns, and weights that are shares of 1."""
        problem = self.problem
        if problem.values is not None:
            what = "the times in y" if problem.labels.any() else "the target y"
            for at in np.flatnonzero(problem.data[0] == problem.values[0]).tolist():
                if (problem.data[:, at] == problem.values).all():
                    warn(
                        f"Column {self.schema.names[at]!r} is a copy of {what}. Leave it out of X."
                    )
        if self.target in self.schema.names and problem.labels.any():
            values = problem.data[:, self.schema.names.index(self.target)]
            if (pd.factorize(values)[0] == pd.factorize(problem.labels)[0]).all():
                warn(f"Column {self.target!r} is a copy of the target y. Leave it out of X.")
        weight, n_rows = self.problem.weights.sum(), self.problem.n_rows
        if has_frequencies and weight < _LEAST_MEAN_WEIGHT * n_rows:
            warn(
                f"Weights are frequencies, so these {n_rows} rows count as only {weight:.3g}, and "
                "support a small model or none. If they are not, scale them to a mean of 1."
            )

    def fold_plan(self, cv: Any, seed: int) -> FoldPlan:
        """`cv` in scikit-learn's forms: a number, a splitter, or pairs of row indices."""
        if cv is None or isinstance(cv, Integral):
            count = 5 if cv is None else cv
            check_count("cv", count, 2)
            return FoldPlan(int(count))
        n_given = len(self.given_labels)
        try:
            every_row = np.arange(n_given)
            given = [(every_row[train], every_row[test]) for train, test in self._pairs(cv, seed)]
        except (TypeError, ValueError, IndexError) as error:
            raise EvofeatError(
                "cv must be a number of folds, a splitter that suits the data, or pairs of "
                f"training and test row indices: {error}"
            ) from error
        folds = restrict(given, self.kept, n_given)
        if not folds:
            raise EvofeatError("cv gives no fold with both training and test rows.")
        return FoldPlan(len(folds), folds)

    def _pairs(self, cv: Any, seed: int) -> Any:
        if isinstance(cv, str) or not hasattr(cv, "split"):
            return ((np.asarray(train), np.asarray(test)) for train, test in cv)
        if getattr(cv, "shuffle", True) and getattr(cv, "random_state", 0) is None:
            # Else it would shuffle by NumPy's global generator, and one seed give many models.
            cv = copy.copy(cv)
            cv.random_state = seed % 2**32
        return cv.split(np.zeros((len(self.given_labels), 1)), self.given_labels, self.given_groups)


def training_of(
    frame: pd.DataFrame,
    labels: np.ndarray,
    weights: Floats,
    groups: Any,
    target: str | None,
    values: Floats | None = None,
    offset: Floats | None = None,
    beside: str | None = None,
    takes_dates: bool = False,
) -> Training:
    """`values` and `offset` are of the rows that have a weight, and the rest of all rows.

    With `values`, the `labels` are only strata, numbered from 0.
    """
    kept = np.flatnonzero(weights)
    if values is None:
        classes, codes = classes_of(labels[kept])
    else:
        classes, codes = np.array([]), labels[kept]
    if len(kept) < len(frame):
        frame = frame.iloc[kept]
    schema = infer_schema(frame, takes_dates)
    if not schema.columns:
        raise EvofeatError("No column is usable. Give at least one numeric or categorical column.")
    group_codes = None if groups is None else _groups(groups, len(labels), kept)
    data, n_labels = schema.encode(frame), int(codes.max()) + 1
    problem = Problem(
        data, schema.n_levels, codes, n_labels, weights[kept], group_codes, values, offset
    )
    return Training(problem, schema, classes, target, kept, labels, groups, beside)


def prepare(
    frame: pd.DataFrame,
    y: Any,
    sample_weight: Any,
    groups: Any,
    class_weight: Any,
    takes_dates: bool = False,
) -> Training:
    """For a classifier."""
    _refuse_empty(frame)
    labels = checked_labels(y)
    check_length("y", labels, len(frame))
    weights = checked_weights(sample_weight, frame)
    kept = np.flatnonzero(weights)
    given = weights[kept]
    weights[kept] *= class_factors(class_weight, *classes_of(labels[kept]), given)
    training = training_of(frame, labels, weights, groups, name_of(y), takes_dates=takes_dates)
    return replace(training, given_weights=given)


def name_of(column: Any) -> str | None:
    name = getattr(column, "name", None)
    return name if isinstance(name, str) and name else None


def no_columns(n_rows: int) -> pd.DataFrame:
    """Stands in for a table, so that the other arguments of `fit` can be checked cheaply."""
    return pd.DataFrame({"row": np.zeros(n_rows)})


def _refuse_empty(frame: pd.DataFrame) -> None:
    for count, noun in zip(frame.shape, ("sample(s)", "feature(s)"), strict=True):
        if count == 0:
            raise EvofeatError(
                f"Found 0 {noun} (shape={frame.shape}) while a minimum of 1 is required."
            )


def checked_weights(sample_weight: Any, frame: pd.DataFrame) -> Floats:
    _refuse_empty(frame)
    n_rows = len(frame)
    try:
        weights = np.array(1.0 if sample_weight is None else sample_weight, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise EvofeatError(f"sample_weight must hold numbers: {error}") from error
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    check_length("sample_weight", weights, n_rows)
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise EvofeatError("Each sample_weight must be a finite number, and not negative.")
    if weights.max() > _MOST_WEIGHT:
        raise EvofeatError(
            f"Weights are frequencies, and {weights.max():.3g} is too large for one. "
            "Scale sample_weight to a mean of 1."
        )
    if not weights.any():
        raise EvofeatError("Every sample_weight is zero. Give some rows a positive weight.")
    return weights


def _groups(groups: Any, n_rows: int, kept: Ints) -> Ints:
    groups = as_array(groups)
    check_length("groups", groups, n_rows)
    codes = pd.factorize(groups[kept])[0].astype(np.int64)
    if n_missing := (codes < 0).sum():
        raise EvofeatError(f"{n_missing} rows have no group. Give each one, or leave them out.")
    if not codes.any():
        raise EvofeatError("All rows are in one group, so none can be held out. Give at least two.")
    return codes


def check_length(name: str, values: np.ndarray | pd.Series, n_rows: int) -> None:
    if values.shape != (n_rows,):
        raise EvofeatError(
            f"Found inconsistent numbers of samples: X has {n_rows} rows, but {name} has the "
            f"shape {values.shape}. Give one value for each row."
        )
