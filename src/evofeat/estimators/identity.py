"""How a checkpoint knows its data and settings. Stored checkpoints depend on these digests."""

import hashlib
import inspect
import re
from typing import Any

import msgspec
import numpy as np
from sklearn.base import BaseEstimator

from evofeat.estimators.settings import portable
from evofeat.estimators.training import Training


def changed_parameters(estimator: BaseEstimator) -> dict[str, Any]:
    """The parameters that shape the model.

    Those at their defaults are left out, so that a release, of any library, can add one.
    """
    declared = inspect.signature(type(estimator)).parameters
    return {
        name: value
        for name, value in sorted(portable(estimator.get_params(deep=False)).items())
        if name not in declared or fingerprint(value) != fingerprint(declared[name].default)
    }


def search_identity(estimator: BaseEstimator, training: Training) -> dict[str, str]:
    """What must be unchanged for a checkpoint to be resumed. It may be given more time."""
    problem, schema = training.problem, training.schema
    columns = msgspec.json.encode([(column.name, column.levels) for column in schema.columns])
    data = [problem.data.T, problem.labels, problem.weights, problem.groups, columns]
    if problem.values is not None:
        data += [problem.values, problem.offset]
    changed = changed_parameters(estimator).items()
    settings = {name: fingerprint(value) for name, value in changed if name != "max_time"}
    return settings | {"method": type(estimator).__name__, "data": fingerprint(data)}


def fingerprint(value: Any) -> str:
    if isinstance(value, np.generic):
        return repr(value.item())
    if isinstance(value, np.ndarray) and value.dtype != object:
        return hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()
    if hasattr(value, "get_params") and not isinstance(value, type):
        name = getattr(value, "name_in_checkpoints", type(value).__name__)
        value = [name, *changed_parameters(value).items()]
    if isinstance(value, list | tuple):
        return hashlib.sha256(" ".join(map(fingerprint, value)).encode()).hexdigest()
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))
