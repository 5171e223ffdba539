"""A saved model as a fitted estimator."""

from typing import Any

from evofeat.estimators.base import ModelClassifier
from evofeat.estimators.methods import estimator_class
from evofeat.model.file import load_model
from evofeat.storage import PathLike


def load(path: PathLike) -> Any:
    """Read a model that `save` or `evofeat fit` wrote. Nothing in the file is ever run.

    Returns a fitted estimator of the class that made the model. It lacks what only describes
    the search: `history_` and `front_`. A damaged, foreign or newer file is an `EvofeatError`.
    """
    model, settings = load_model(path)
    estimator: ModelClassifier = estimator_class(model.method)()
    known = estimator.get_params(deep=False).keys() & settings.keys()
    return estimator.set_params(**{name: settings[name] for name in known})._adopt(model)
