"""Checking estimators' parameters, with errors that name the choices."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import joblib
import numpy as np
from sklearn.base import is_classifier

from evofeat.errors import EvofeatError, suggestion

_MOST_SMOOTHING = 1e6


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        listed = ", ".join(map(repr, choices))
        hint = suggestion(str(value), choices)
        raise EvofeatError(f"{name} must be one of {listed}, not {value!r}.{hint}")


def check_smoothing(value: Any) -> None:
    check_number("smoothing", value, 0, _MOST_SMOOTHING)


def check_flag(name: str, value: Any) -> None:
    if not isinstance(value, bool | np.bool_):
        raise EvofeatError(f"{name} must be True or False, not {value!r}.")


def check_count(name: str, value: Any, least: int, most: int | None = None) -> None:
    is_whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not is_whole or value < least or (most is not None and value > most):
        span = f"of at least {least}" if most is None else f"from {least} to {most}"
        raise EvofeatError(f"{name} must be a whole number {span}, not {value!r}.")


def check_number(name: str, value: Any, least: float, most: float = np.inf) -> None:
    if not isinstance(value, Real) or not least <= float(value) <= most:
        span = f"of at least {least:g}" if most == np.inf else f"from {least:g} to {most:g}"
        raise EvofeatError(f"{name} must be a number {span}, not {value!r}.")


def is_classifier_instance(value: Any) -> bool:
    is_instance = hasattr(value, "__sklearn_tags__") and not isinstance(value, type)
    return is_instance and is_classifier(value)


def seed_from(random_state: Any) -> int:
    """One seed for a whole fit. NumPy's global generator is never touched."""
    if random_state is None:
        random_state = np.random.default_rng()
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**63))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    check_count("random_state", random_state, 0, 2**63 - 1)
    return int(random_state)


def thread_count(n_jobs: Any) -> int:
    """As in joblib: -1 is every core, -2 all but one, and None is one."""
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise EvofeatError(f"n_jobs must be a number of threads, or -1 for all, not {n_jobs!r}.")
    return int(n_jobs) if int(n_jobs) > 0 else max(1, joblib.cpu_count() + 1 + int(n_jobs))
