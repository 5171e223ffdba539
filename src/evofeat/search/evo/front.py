"""What a search hands to its estimator, for each size of model."""

from typing import NamedTuple

from evofeat.model.model import Solution


class Point(NamedTuple):
    """A model with its mean log likelihood on the training rows, up to a constant."""

    solution: Solution
    score: float
    family: str = ""
    dispersion: float = 1.0
