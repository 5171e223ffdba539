"""Links: how a model's scores become its predictions."""

import numpy as np

from evofeat.arrays import Floats


def softmax(scores: Floats, floor: float = 0.0) -> Floats:
    """Probabilities from scores, both of shape (rows, classes). Each is at least `floor`."""
    with np.errstate(under="ignore"):
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        shares = odds / odds.sum(axis=1, keepdims=True)
        return floor + above_floor(floor, scores.shape[1]) * shares


def above_floor(floor: float, n_classes: int) -> float:
    """The probability that is left for the softmax to share out."""
    return round(1 - n_classes * floor, 12)
