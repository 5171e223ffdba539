"""An estimator's parameters as model files record them."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from evofeat.table.levels import level_text

_OF_THE_MACHINE = {"n_jobs", "verbose", "checkpoint"}


def saved_settings(estimator: BaseEstimator) -> dict[str, Any]:
    """The parameters that JSON can hold, without those that name this machine's files or cores."""
    parameters = portable(estimator.get_params(deep=False))
    if isinstance(by_class := parameters.get("class_weight"), dict):
        parameters["class_weight"] = {level_text(k): weight for k, weight in by_class.items()}
    return {name: value for name, value in sorted(parameters.items()) if _is_plain(value)}


def portable(parameters: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if name not in _OF_THE_MACHINE}


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(isinstance(item, str) for item in value)
    if isinstance(value, dict):
        return all(_is_plain(item) for pair in value.items() for item in pair)
    return value is None or isinstance(value, str | int | float | np.number | np.bool_)
