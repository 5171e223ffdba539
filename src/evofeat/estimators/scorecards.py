"""From a scorecard's parameters to its limits, with clear errors."""

from collections.abc import Mapping
from typing import Any

from evofeat.errors import EvofeatError
from evofeat.estimators.parameters import check_count, check_number
from evofeat.model.scorers.additive import Scaling
from evofeat.search.evo.scorecard.settings import Limits

MAX_POINTS = 5

_MOST_POINTS = 100
_SCALING = {"score": (-1e6, 1e6), "odds": (1e-6, 1e6), "double": (1, 1e4)}


def check_points(learner: str, max_points: Any, scaling: Any) -> None:
    check_count("max_points", max_points, 1, _MOST_POINTS)
    given = ["max_points"] * (max_points != MAX_POINTS) + ["scaling"] * (scaling is not None)
    if given and learner != "scorecard":
        raise EvofeatError(
            f"The learner {learner!r} cannot honour {given[0]}, since it has no points. Use "
            "'scorecard', or leave it out."
        )
    if len(given) == 2:
        raise EvofeatError(
            "scaling fixes what a point is worth, so max_points cannot bound the points too. "
            "Leave out one of them."
        )
    _scaling(scaling)


def check_two_classes(count: int) -> None:
    if count != 2:
        raise EvofeatError(
            f"Only binary classification is supported by a scorecard, and there are {count} "
            "classes. Merge them into two, or use learner='additive'."
        )


def limits_of(estimator: Any) -> Limits:
    scaling, size = _scaling(estimator.scaling), int(estimator.max_size)
    points = int(estimator.max_points) if scaling is None else _MOST_POINTS
    return Limits(size, int(estimator.max_effects or size), points, scaling)


def _scaling(given: Any) -> Scaling | None:
    if given is None:
        return None
    if not isinstance(given, Mapping) or given.keys() != _SCALING.keys():
        raise EvofeatError(
            'scaling must be like {"score": 600, "odds": 50, "double": 20}: at 600 points the odds '
            f"are 50 to 1 against the positive class, and 20 more double them. It is {given!r}."
        )
    for name, (least, most) in _SCALING.items():
        check_number(f"scaling[{name!r}]", given[name], least, most)
    return Scaling(**{name: float(given[name]) for name in _SCALING})
