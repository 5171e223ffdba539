"""Turning the arguments of `fit` into the rows that a search sees."""

import copy
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import column_or_1d

from evofeat.arrays import Floats, Ints
from evofeat.errors import EvofeatError, warn
from evofeat.estimators.parameters import check_count, check_number
from evofeat.model.model import Model, Solution, class_index, training_ranges
from evofeat.search.folds import FoldPlan, restrict
from evofeat.search.problem import Problem
from evofeat.table.levels import level_text
from evofeat.table.schema import Schema, infer_schema

_LEAST_MEAN_WEIGHT = 0.25
# Learners multiply sums of weights together, which must stay finite.
_MOST_WEIGHT = 1e30


@dataclass(frozen=True)
class Training:
    """`kept` lists the given rows that have a weight; `problem` holds those alone."""

    problem: Problem
    schema: Schema
    classes: np.ndarray
    target: str | None
    kept: Ints
    given_labels: np.ndarray
    given_groups: Any

    def model(self, method: str, solution: Solution) -> Model:
        solution = solution.centred(self.problem.data, self.problem.weights)
        ranges = training_ranges(solution, self.problem.data, self.schema)
        return Model(method, self.schema, self.classes, solution, ranges, self.target)

    def warn_of_mistakes(self, has_frequencies: bool = True) -> None:
        """The target left among the columns, and weights that are shares of 1."""
        if self.target in self.schema.names:
            values = self.problem.data[:, self.schema.names.index(self.target)]
            if (pd.factorize(values)[0] == pd.factorize(self.problem.labels)[0]).all():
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


def prepare(
    frame: pd.DataFrame, y: Any, sample_weight: Any, groups: Any, class_weight: Any
) -> Training:
    _refuse_empty(frame)
    given_labels = _labels(y, len(frame))
    weights = _weights(sample_weight, len(frame))
    kept = np.flatnonzero(weights)
    classes, labels = _classes(given_labels[kept])
    weights = weights[kept] * _class_factors(class_weight, classes, labels, weights[kept])
    if not weights.all():
        kept, weights = kept[weights > 0], weights[weights > 0]
        classes, labels = _classes(given_labels[kept])
    if len(kept) < len(frame):
        frame = frame.iloc[kept]
    schema = infer_schema(frame)
    if not schema.columns:
        raise EvofeatError("No column is usable. Give at least one numeric or categorical column.")
    group_codes = None if groups is None else _groups(groups, len(given_labels), kept)
    problem = Problem(
        schema.encode(frame), schema.n_levels, labels, len(classes), weights, group_codes
    )
    name = getattr(y, "name", None)
    target = name if isinstance(name, str) and name else None
    return Training(problem, schema, classes, target, kept, given_labels, groups)


def no_columns(n_rows: int) -> pd.DataFrame:
    """Stands in for a table, so that the other arguments of `fit` can be checked cheaply."""
    return pd.DataFrame({"row": np.zeros(n_rows)})


def _refuse_empty(frame: pd.DataFrame) -> None:
    for count, noun in zip(frame.shape, ("sample(s)", "feature(s)"), strict=True):
        if count == 0:
            raise EvofeatError(
                f"Found 0 {noun} (shape={frame.shape}) while a minimum of 1 is required."
            )


def _labels(y: Any, n_rows: int) -> np.ndarray:
    if y is None:
        raise EvofeatError("fit requires y to be passed, but the target y is None.")
    try:
        labels = _as_array(y)
        labels = labels if labels.ndim == 1 else column_or_1d(labels, warn=True)
    except ValueError as error:
        raise EvofeatError(f"y must hold one label for each row: {error}") from error
    _check_length("y", labels, n_rows)
    if n_missing := pd.isna(labels).sum():
        raise EvofeatError(f"y contains NaN: {n_missing} rows have no label. Leave them out.")
    if labels.dtype == object and not isinstance(labels[0], str):
        labels = pd.Series(labels, dtype=object).infer_objects().to_numpy()
    is_whole = labels.dtype.kind != "f" or (np.isfinite(labels) & (labels == labels.round())).all()
    if labels.dtype.kind == "c":
        raise EvofeatError("Complex data not supported: y must hold the classes' labels.")
    if not is_whole:
        raise EvofeatError(
            "Unknown label type: continuous. evofeat predicts classes, so group y into classes, "
            "as with pd.cut(y, bins).astype(str)."
        )
    return labels


def _as_array(values: Any) -> np.ndarray:
    """NumPy alone would make the text "nan" of a gap in a list of texts."""
    has_gap = isinstance(values, list | tuple) and pd.isna(np.asarray(values, dtype=object)).any()
    return np.asarray(values, dtype=object if has_gap else None)


def _classes(labels: np.ndarray) -> tuple[np.ndarray, Ints]:
    codes, distinct = pd.factorize(labels)
    try:
        order = np.argsort(distinct)
    except TypeError:
        order = np.argsort([str(label) for label in distinct], kind="stable")
    if len(order) < 2:
        raise EvofeatError(
            f"The rows hold only one class, {str(distinct[0])!r}. Give rows of at least two."
        )
    return np.asarray(distinct, dtype=labels.dtype)[order], np.argsort(order)[codes]


def _weights(sample_weight: Any, n_rows: int) -> Floats:
    try:
        weights = np.asarray(1.0 if sample_weight is None else sample_weight, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise EvofeatError(f"sample_weight must hold numbers: {error}") from error
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    _check_length("sample_weight", weights, n_rows)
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


def _class_factors(class_weight: Any, classes: np.ndarray, labels: Ints, weights: Floats) -> Floats:
    """Each row's class weight, rescaled to a mean of 1 over the rows."""
    totals = np.bincount(labels, weights)
    factors = np.ones(len(classes))
    if class_weight is None:
        return factors[labels]
    if isinstance(class_weight, dict):
        # As in scikit-learn, a dict of all these classes may name more, which a fold can lack.
        names = {level_text(label) for label in classes.tolist()}
        is_complete = names <= set(map(level_text, class_weight))
        for label, factor in class_weight.items():
            check_number(f"class_weight[{label!r}]", factor, 0, 1e100)
            if level_text(label) in names or not is_complete:
                factors[class_index(classes, label)] = factor
    elif isinstance(class_weight, str) and class_weight == "balanced":
        factors = 1 / totals
    else:
        raise EvofeatError(
            f"class_weight must be None, 'balanced' or a weight by class, not {class_weight!r}."
        )
    if not factors.any():
        raise EvofeatError("Every class_weight is zero. Give some classes a positive weight.")
    return (factors * totals.sum() / (factors * totals).sum())[labels]


def _groups(groups: Any, n_rows: int, kept: Ints) -> Ints:
    groups = _as_array(groups)
    _check_length("groups", groups, n_rows)
    codes = pd.factorize(groups[kept])[0].astype(np.int64)
    if n_missing := (codes < 0).sum():
        raise EvofeatError(f"{n_missing} rows have no group. Give each one, or leave them out.")
    if not codes.any():
        raise EvofeatError("All rows are in one group, so none can be held out. Give at least two.")
    return codes


def _check_length(name: str, values: np.ndarray, n_rows: int) -> None:
    if values.shape != (n_rows,):
        raise EvofeatError(
            f"Found inconsistent numbers of samples: X has {n_rows} rows, but {name} has the "
            f"shape {values.shape}. Give one value for each row."
        )
