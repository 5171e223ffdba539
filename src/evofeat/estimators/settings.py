"""An estimator's parameters as model files and checkpoints record them."""

import hashlib
import inspect
import re
from typing import Any

import msgspec
import numpy as np
from sklearn.base import BaseEstimator

from evofeat.estimators.training import Training
from evofeat.table.levels import level_text

_OF_THE_MACHINE = {"n_jobs", "verbose", "checkpoint"}
# These say how a search is run, not what it looks for.
_OF_THE_RUN = {*_OF_THE_MACHINE, "max_time"}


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


def changed_settings(estimator: BaseEstimator) -> dict[str, str]:
    """Fingerprints of the parameters that shape the model.

    Those at their defaults are left out, so that a release can add one.
    """
    defaults = inspect.signature(type(estimator)).parameters
    return {
        name: fingerprint(value)
        for name, value in estimator.get_params(deep=False).items()
        if name not in _OF_THE_RUN and fingerprint(value) != fingerprint(defaults[name].default)
    }


def search_identity(estimator: BaseEstimator, training: Training) -> dict[str, str]:
    """What must be unchanged for a checkpoint to be resumed."""
    problem, schema = training.problem, training.schema
    columns = msgspec.json.encode([(column.name, column.levels) for column in schema.columns])
    data = [problem.data.T, problem.labels, problem.weights, problem.groups, columns]
    own = {"method": type(estimator).__name__, "data": fingerprint(data)}
    return changed_settings(estimator) | own


def fingerprint(value: Any) -> str:
    if isinstance(value, np.generic):
        return repr(value.item())
    if isinstance(value, np.ndarray) and value.dtype != object:
        return hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()
    if isinstance(value, BaseEstimator):
        value = [type(value).__name__, *sorted(value.get_params(deep=False).items())]
    if isinstance(value, list | tuple):
        return hashlib.sha256(" ".join(map(fingerprint, value)).encode()).hexdigest()
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))
