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


def changed_settings(estimator: BaseEstimator) -> dict[str, str]:
    """Fingerprints of the parameters that shape the model. A resumed run may have more time.

    Those at their defaults are left out, so that a release can add one.
    """
    defaults = inspect.signature(type(estimator)).parameters
    return {
        name: fingerprint(value)
        for name, value in portable(estimator.get_params(deep=False)).items()
        if name != "max_time" and fingerprint(value) != fingerprint(defaults[name].default)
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
