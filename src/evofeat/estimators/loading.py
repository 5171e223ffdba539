"""A saved model as a fitted estimator."""

from typing import Any

from evofeat.errors import EvofeatError
from evofeat.estimators.base import ModelEstimator
from evofeat.estimators.methods import METHODS, estimator_class
from evofeat.estimators.settings import portable
from evofeat.model.file import load_model
from evofeat.outcomes.links import task_of
from evofeat.storage import PathLike


def load(path: PathLike) -> Any:
    """Read a model that `save` or `evofeat fit` wrote. Nothing in the file is ever run.

    Returns a fitted estimator of the class that made the model. It lacks what only describes
    the search: `history_` and `front_`. A damaged, foreign or newer file is an `EvofeatError`.
    """
    model, settings = load_model(path)
    if model.method not in METHODS:
        raise EvofeatError(
            f"{path} was made by the method {model.method!r}, which this evofeat lacks. Upgrade it."
        )
    estimator: ModelEstimator = estimator_class(model.method, task_of(model.link))()
    known = estimator.get_params(deep=False).keys() & portable(settings).keys()
    return estimator.set_params(**{name: settings[name] for name in known})._adopt(model)
