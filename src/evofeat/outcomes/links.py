"""Links: how a model's scores become its predictions.

Classes have the softmax. Any other outcome has one score, and a link that is stored as plain data.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Literal

import msgspec
import numpy as np

from evofeat.arrays import Floats
from evofeat.formula.printing import number_text

LARGEST_EXPONENT = 500.0
"""A score is held within this distance of 0 before it is exponentiated, so results are finite."""


def softmax(scores: Floats, floor: float = 0.0) -> Floats:
    """Probabilities from scores, both of shape (rows, classes). Each is at least `floor`."""
    with np.errstate(under="ignore"):
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        shares = odds / odds.sum(axis=1, keepdims=True)
        return floor + above_floor(floor, scores.shape[1]) * shares


def above_floor(floor: float, n_classes: int) -> float:
    """The probability that is left for the softmax to share out."""
    return round(1 - n_classes * floor, 12)


def exponential(scores: Floats) -> Floats:
    return np.exp(np.clip(scores, -LARGEST_EXPONENT, LARGEST_EXPONENT))


class Identity(msgspec.Struct, frozen=True, tag="identity", tag_field="kind"):
    """The score is the mean.

    `dispersion` is the variance, and `residuals` holds the quantiles of the errors that
    `intervals.py` makes and reads. With a `knee` they are errors of asinh(outcome / knee), which
    are relative above the knee.
    """

    family: Literal["squared_error"] = "squared_error"
    dispersion: float = 1.0
    residuals: tuple[float, ...] = ()
    knee: Annotated[float, msgspec.Meta(gt=0)] | msgspec.UnsetType = msgspec.UNSET

    def __post_init__(self) -> None:
        _check_spread(self.dispersion, self.residuals)

    def outputs(self, scores: Floats, exposure: Floats | None = None) -> dict[str, Floats]:
        """The `prediction`, and whatever goes with it. All have the shape (rows,)."""
        return {"prediction": scores}


class Log(msgspec.Struct, frozen=True, tag="log", tag_field="kind"):
    """The mean is exp(score), times the row's exposure if the model has an `exposure` column.

    `dispersion` is 1 / shape of a gamma outcome, or the variance of a count over its mean.
    `residuals` is as for `Identity`, of the logarithm; counts have none.
    """

    family: Literal["gamma", "poisson"]
    dispersion: float = 1.0
    residuals: tuple[float, ...] = ()
    exposure: str | None = None

    def __post_init__(self) -> None:
        _check_spread(self.dispersion, self.residuals)

    def outputs(self, scores: Floats, exposure: Floats | None = None) -> dict[str, Floats]:
        """Without an exposure, the prediction is for one unit of it."""
        return {"prediction": exponential(scores) * (1.0 if exposure is None else exposure)}


class Hazards(msgspec.Struct, frozen=True, tag="hazards", tag_field="kind"):
    """Proportional hazards: survival to a time is exp(-baseline cumulative hazard * exp(score)).

    The baseline is 0 before the first of `times`, and steps up to `cumulative` at each. Survival
    is printed and exported at the `horizons`. `follow_up` names the column of times, and `event`
    the target's value that marks an event in a file, if that is not 1 or true.
    """

    times: tuple[float, ...]
    cumulative: tuple[float, ...]
    horizons: tuple[float, ...] = ()
    follow_up: str | None = None
    event: str | None = None

    def __post_init__(self) -> None:
        if not 0 < len(self.times) == len(self.cumulative):
            raise ValueError("the baseline hazard does not match its times")
        if not (_ascend(self.times) and _ascend((0, *self.cumulative, 1e50))):
            raise ValueError("the baseline hazard is out of order")
        if not _ascend((0, *self.horizons)) or len(set(self.horizons)) < len(self.horizons):
            raise ValueError("the horizons are negative, repeated or out of order")

    def baseline(self, times: Sequence[float] | Floats) -> Floats:
        """The cumulative hazard of a score of 0, at each of the times."""
        return np.array([0.0, *self.cumulative])[np.searchsorted(self.times, times, side="right")]

    def survival(self, scores: Floats, times: Sequence[float] | Floats) -> Floats:
        """Shape (rows, times)."""
        with np.errstate(under="ignore"):
            return np.exp(-np.outer(exponential(scores), self.baseline(times)))

    @property
    def horizon_names(self) -> list[str]:
        return [f"survival_at_{number_text(horizon)}" for horizon in self.horizons]

    def outputs(self, scores: Floats, exposure: Floats | None = None) -> dict[str, Floats]:
        """The prediction is the score: the log of the hazard ratio."""
        by_horizon = zip(self.horizon_names, self.survival(scores, self.horizons).T, strict=True)
        return {"prediction": scores, **dict(by_horizon)}


Link = Identity | Log | Hazards


def task_of(link: Link | None) -> str:
    if link is None:
        return "classes"
    if isinstance(link, Hazards):
        return "survival"
    return "counts" if link.family == "poisson" else "regression"


def _ascend(values: Sequence[float]) -> bool:
    return all(a <= b for a, b in pairwise(values))


def _check_spread(dispersion: float, residuals: Sequence[float]) -> None:
    if not (dispersion >= 0 and _ascend(residuals)):
        raise ValueError("the dispersion is negative, or the residuals are out of order")
