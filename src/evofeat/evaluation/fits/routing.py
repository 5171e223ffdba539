"""Handing weights and groups to any scikit-learn estimator, or to the steps within it."""

from typing import Any

from sklearn import config_context, get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRouter, get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from evofeat.errors import EvofeatError
from evofeat.evaluation.rows import Rows


def fit_on(estimator: Any, train: Rows) -> None:
    """Under metadata routing, what the steps request decides; without a request, their names do."""
    y, weights, further = train.target.fit_inputs(estimator, train.weights)
    offered = {"sample_weight": weights, "groups": train.inner_groups}
    given = {name: values for name, values in offered.items() if values is not None}
    if requested := _requested(estimator, given):
        arguments = {name: given[name] for name in requested}
    else:
        arguments = {path: given[name] for name in given for path in _paths_to(estimator, name)}
    if weights is not None and not any(path.endswith("sample_weight") for path in arguments):
        raise EvofeatError(
            f"{type(estimator).__name__} takes no sample_weight. Compare it without weights or "
            "an exposure."
        )
    with config_context(enable_metadata_routing=False if arguments and not requested else None):
        estimator.fit(train.X, y, **arguments, **further)


def _requested(estimator: Any, given: dict[str, Any]) -> set[str]:
    if not (given and get_config()["enable_metadata_routing"]):
        return set()
    routing = get_routing_for_object(estimator)
    requested = routing.consumes("fit", given) if isinstance(routing, MetadataRouter) else set()
    # A splitter requests its groups unasked, which says nothing of the user's wish for weights.
    return requested if "sample_weight" in requested or "sample_weight" not in given else set()


def _paths_to(estimator: Any, argument: str) -> list[str]:
    if isinstance(estimator, Pipeline):
        steps = [(name, step) for name, step in estimator.steps if hasattr(step, "fit")]
        return [f"{name}__{path}" for name, step in steps for path in _paths_to(step, argument)]
    if has_fit_parameter(estimator, argument):
        return [argument]
    if not (hasattr(estimator, "refit") and hasattr(estimator, "estimator")):
        return []
    # A tuner keeps the groups for its splitter, and hands all else to the estimator within.
    if argument == "groups":
        return [argument] if hasattr(getattr(estimator, "cv", None), "split") else []
    return _paths_to(estimator.estimator, argument)
