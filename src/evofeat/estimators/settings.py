"""An estimator's parameters as model files record them."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from evofeat.table.levels import level_text

_OF_THE_MACHINE = {"n_jobs", "verbose", "checkpoint"}


def saved_settings(estimator: BaseEstimator) -> dict[str, Any]:
    """The parameters that JSON can hold, without those that name this machine's files or cores."""
    parameters = portable(estimator.get_params(deep=False))
    if isinstance(by_class := parameters.get("class_weight"), dict):
        parameters["class_weight"] = {level_text(k): weight for k, weight in by_class.items()}
    plain = {name: _listed(value) for name, value in sorted(parameters.items())}
    return {name: value for name, value in plain.items() if _is_plain(value)}


def portable(parameters: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if name not in _OF_THE_MACHINE}


def _listed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _listed(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return list(value) if isinstance(value, tuple | range | np.ndarray | pd.Index) else value


def _is_plain(value: Any) -> bool:
    """A list of lists, such as a user's folds, would be as long as the table."""
    if isinstance(value, dict):
        return all(_is_single(key) and _is_plain(item) for key, item in value.items())
    return all(map(_is_single, value)) if isinstance(value, list) else _is_single(value)


def _is_single(value: Any) -> bool:
    return value is None or isinstance(value, str | int | float | np.number | np.bool_)
