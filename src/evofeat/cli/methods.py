"""Turning `--method`, `--learner` and `--set` into estimators."""

import json
from collections.abc import Sequence
from typing import Any

from evofeat.errors import EvofeatError, suggestion
from evofeat.estimators.base import ModelClassifier
from evofeat.estimators.methods import estimator_class
from evofeat.estimators.searching import SearchClassifier

_OWN_OPTION = {"n_jobs": "--jobs", "checkpoint": "--checkpoint"}
_WORDS = {"none": None, "null": None, "true": True, "false": False}


def configured(
    methods: Sequence[str], learner: str | None, assignments: Sequence[str], seed: int, jobs: int
) -> dict[str, ModelClassifier]:
    """An estimator for each method. A setting goes to every one that has such a parameter."""
    if jobs == 0:
        raise EvofeatError("--jobs must be a number of cores, or -1 for all, not 0.")
    estimators = {method: estimator_class(method)() for method in methods}
    settings = _parsed(assignments)
    if learner is not None:
        settings["learner"] = learner
    known = {name for estimator in estimators.values() for name in estimator.get_params()}
    for name in settings:
        _check_name(name, known, methods)
    for estimator in estimators.values():
        own, given = estimator.get_params(), {"random_state": seed, "n_jobs": jobs, **settings}
        estimator.set_params(**{name: value for name, value in given.items() if name in own})
        if isinstance(estimator, SearchClassifier):
            # Else `compare` would meet one method's mistake only after the others' folds.
            estimator._check_parameters()
    return estimators


def _check_name(name: str, known: set[str], methods: Sequence[str]) -> None:
    if name in _OWN_OPTION:
        raise EvofeatError(f"Use {_OWN_OPTION[name]} in place of --set {name}.")
    if name not in known:
        offered = sorted(known - {*_OWN_OPTION, "verbose"})
        raise EvofeatError(
            f"The method {' or '.join(methods)} has no setting {name!r}."
            f"{suggestion(name, offered)} The settings are: {', '.join(offered)}."
        )


def _parsed(assignments: Sequence[str]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for assignment in assignments:
        name, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise EvofeatError(f"--set takes NAME=VALUE, such as max_size=20, not {assignment!r}.")
        name = name.replace("-", "_")
        if name in ("formulas", "operators"):
            settings[name] = [*settings.get(name, []), *_items(name, text)]
        else:
            settings[name] = _value(name, text)
    return settings


def _items(name: str, text: str) -> list[str]:
    if text.startswith("["):
        return _value(name, text)
    return [text] if name == "formulas" else text.replace(",", " ").split()


def _value(name: str, text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if text.startswith(("[", "{")):
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise EvofeatError(
                f"The value of --set {name} is not valid JSON: {error}. Put text in double quotes."
            ) from error
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return text
