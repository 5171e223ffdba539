"""scikit-learn's `scoring`, applied to the held-out probabilities of all folds at once."""

import inspect
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn import config_context

from evofeat.arrays import Floats, Ints
from evofeat.errors import EvofeatError, suggestion
from evofeat.jit.compiled import entry
from evofeat.replay import Replay

_COMPILED = ("accuracy", "balanced_accuracy")
_DECIMALS = 12
"""Scores are rounded, so that the order of a sum cannot break a tie."""


class Scoring:
    """A scorer's name, a callable `scorer(estimator, X, y)`, or None for accuracy.

    Folds are pooled, not averaged: a small fold may lack a class, and a scorer's call costs more
    than fitting ten trees. `classes` holds the user's labels, which the scorer sees.
    """

    def __init__(self, scoring: Any, classes: np.ndarray) -> None:
        self._given = "accuracy" if scoring is None else scoring
        self._scorer: Any = None if self._given in _COMPILED else _scorer(self._given)
        self._classes = classes

    def scores(
        self, proba: Floats, labels: Ints, weights: Floats, values_of: Callable[[int], Floats]
    ) -> Floats:
        """Shape (candidates,), from `proba` of shape (candidates, rows, classes).

        `values_of(candidate)` gives its features on those rows, for a scorer that reads them.
        """
        if self._given not in _COMPILED:
            scores = np.array(
                [
                    self._call_scorer(own, labels, weights, values_of(i))
                    for i, own in enumerate(proba)
                ]
            )
            return scores.round(_DECIMALS)
        if self._given == "balanced_accuracy":
            weights = weights / np.bincount(labels, weights)[labels]
        hits = np.empty(len(proba))
        _weigh_hits(proba, labels, weights, hits)
        return (hits / weights.sum()).round(_DECIMALS)

    def _call_scorer(self, proba: Floats, labels: Ints, weights: Floats, values: Floats) -> float:
        """The scorer's result, or the worst score where it is undefined."""
        is_weighted = (weights != 1).any() and _takes_weights(self._scorer)
        options = {"sample_weight": weights} if is_weighted else {}
        estimator = Replay(self._classes, proba)
        try:
            with warnings.catch_warnings(), config_context(skip_parameter_validation=True):
                warnings.simplefilter("ignore")
                score = float(self._scorer(estimator, values, self._classes[labels], **options))
        except (TypeError, ValueError, AttributeError) as error:
            raise EvofeatError(
                f"scoring={self._given!r} cannot score these classes: {error}"
            ) from error
        return score if np.isfinite(score) else -np.inf


def _scorer(scoring: Any) -> Any:
    from sklearn.metrics import get_scorer, get_scorer_names  # Slow to import.

    if isinstance(scoring, str) and scoring not in get_scorer_names():
        raise EvofeatError(
            f"scoring={scoring!r} is not among sklearn.metrics.get_scorer_names()."
            + suggestion(scoring, get_scorer_names())
        )
    if not isinstance(scoring, str) and not callable(scoring):
        raise EvofeatError(f"scoring must be one scorer, or its name, not {scoring!r}.")
    if getattr(scoring, "__module__", "").startswith("sklearn.metrics") and (
        inspect.isfunction(scoring)
    ):
        raise EvofeatError("scoring is a metric, not a scorer. Wrap it in make_scorer.")
    return get_scorer(scoring)


def _takes_weights(scorer: Any) -> bool:
    parameters = inspect.signature(scorer).parameters.values()
    return any(p.name == "sample_weight" or p.kind is p.VAR_KEYWORD for p in parameters)


@entry
def _weigh_hits(proba: Floats, labels: Ints, weights: Floats, hits: Floats) -> None:
    for candidate in range(len(proba)):
        total = 0.0
        for row in range(len(labels)):
            likeliest = 0
            for label in range(1, proba.shape[2]):
                if proba[candidate, row, label] > proba[candidate, row, likeliest]:
                    likeliest = label
            total += weights[row] * (likeliest == labels[row])
        hits[candidate] = total
