"""A classifier's target: its labels, their classes, and the classes' weights."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import column_or_1d

from evofeat.arrays import Floats, Ints
from evofeat.errors import EvofeatError
from evofeat.estimators.parameters import check_number
from evofeat.model.model import class_index
from evofeat.table.levels import level_text


def checked_labels(y: Any) -> np.ndarray:
    if y is None:
        raise EvofeatError("fit requires y to be passed, but the target y is None.")
    if len(getattr(getattr(y, "dtype", None), "names", None) or ()) == 2:
        raise EvofeatError("This estimator only classifies. For times and events, use EvoSurvival.")
    try:
        labels = as_array(y)
        labels = labels if labels.ndim == 1 else column_or_1d(labels, warn=True)
    except ValueError as error:
        raise EvofeatError(f"y must hold one label for each row: {error}") from error
    if n_missing := pd.isna(labels).sum():
        raise EvofeatError(f"y contains NaN: {n_missing} rows have no label. Leave them out.")
    if labels.dtype == object and len(labels) and not isinstance(labels[0], str):
        labels = pd.Series(labels, dtype=object).infer_objects().to_numpy()
    is_whole = labels.dtype.kind != "f" or (np.isfinite(labels) & (labels == labels.round())).all()
    if labels.dtype.kind == "c":
        raise EvofeatError("Complex data not supported: y must hold the classes' labels.")
    if not is_whole:
        raise EvofeatError(
            "Unknown label type: continuous. This estimator only classifies. Predict the numbers "
            "with EvoRegressor, or group y into classes, as with pd.cut(y, bins).astype(str)."
        )
    return labels


def classes_of(labels: np.ndarray) -> tuple[np.ndarray, Ints]:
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


def class_factors(class_weight: Any, classes: np.ndarray, labels: Ints, weights: Floats) -> Floats:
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


def as_array(values: Any) -> np.ndarray:
    """NumPy alone would make the text "nan" of a gap in a list of texts."""
    has_gap = isinstance(values, list | tuple) and pd.isna(np.asarray(values, dtype=object)).any()
    return np.asarray(values, dtype=object if has_gap else None)
