"""Turning `--method`, `--learner` and `--set` into estimators."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from evofeat.cli.constraints import OPTION_OF
from evofeat.errors import EvofeatError, suggestion
from evofeat.estimators.base import ModelEstimator
from evofeat.estimators.evo_base import LEARNERS_OF_DATES
from evofeat.estimators.methods import estimator_class, tasks_of
from evofeat.estimators.searching import SearchEstimator

_OWN_OPTION = {"n_jobs": "--jobs", "checkpoint": "--checkpoint"}
_WORDS = {"none": None, "null": None, "true": True, "false": False}


@dataclass(frozen=True)
class Methods:
    """Making one refuses a misspelt method or setting, before any table is read."""

    names: Sequence[str]
    settings: dict[str, Any]
    seed: int
    jobs: int

    @classmethod
    def of(
        cls,
        names: Sequence[str],
        learner: str | None,
        assignments: Sequence[str],
        seed: int,
        jobs: int,
    ) -> "Methods":
        if jobs == 0:
            raise EvofeatError("--jobs must be a number of cores, or -1 for all, not 0.")
        settings = _parsed(assignments) | ({} if learner is None else {"learner": learner})
        kinds = [estimator_class(name, task) for name in names for task in tasks_of(name)]
        for name in settings:
            _check_name(name, {own for kind in kinds for own in kind().get_params()}, names)
        return cls(names, settings, seed, jobs)

    def implied_task(self, beside: str | None) -> str | None:
        """The task that the settings are for, unless a column `beside` the target tells it."""
        if beside is not None:
            return None
        if "loss" in self.settings or self.settings.get("learner") == "equation":
            return "counts" if self.settings.get("loss") == "poisson" else "regression"
        return None if "evo" in self.names else "classes"

    @property
    def takes_dates(self) -> bool:
        return "evo" in self.names and self.settings.get("learner", "additive") in LEARNERS_OF_DATES

    def estimators(self, task: str = "classes", **options: Any) -> dict[str, ModelEstimator]:
        """One for each method. A setting, or an option, goes to all that have such a parameter."""
        estimators = {name: estimator_class(name, task)() for name in self.names}
        known = {name for estimator in estimators.values() for name in estimator.get_params()}
        for name in options:
            if name not in known:
                methods = " or ".join(self.names)
                raise EvofeatError(f"The method {methods} cannot honour {OPTION_OF[name]}.")
            if name in self.settings:
                raise EvofeatError(f"Give either {OPTION_OF[name]} or --set {name}, not both.")
        for name in self.settings:
            _check_name(name, known, self.names, f" for {task}")
        given = {"random_state": self.seed, "n_jobs": self.jobs, **self.settings, **options}
        if task == "counts" and given.setdefault("loss", "poisson") != "poisson":
            raise EvofeatError(f"Counts have the loss 'poisson', not {given['loss']!r}.")
        for estimator in estimators.values():
            estimator.set_params(**{n: v for n, v in given.items() if n in estimator.get_params()})
            if isinstance(estimator, SearchEstimator):
                # Else `compare` would meet one method's mistake only after the others' folds.
                estimator._check_parameters()
        return estimators


def _check_name(name: str, known: set[str], methods: Sequence[str], where: str = "") -> None:
    if name in _OWN_OPTION:
        raise EvofeatError(f"Use {_OWN_OPTION[name]} in place of --set {name}.")
    if name not in known:
        offered = sorted(known - {*_OWN_OPTION, "verbose"})
        raise EvofeatError(
            f"The method {' or '.join(methods)} has no setting {name!r}{where}."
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
