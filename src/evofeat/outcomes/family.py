"""What fitting needs to know of an outcome: its likelihood as a function of the rows' scores."""

from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from evofeat.arrays import Floats

MOST_JOINT_SCORES = 10
"""With more scores the Hessian is too large to form, and only each score's own part is."""

_VALUES_AT_ONCE = 200_000


class Likelihood(NamedTuple):
    """The log likelihood at some scores, with its derivatives of shape (scores, rows).

    `curvature` is the diagonal of the negative Hessian, or a bound on it. `detail` is whatever
    else the family needs for its `information`.
    """

    log: float
    gradient: Floats
    curvature: Floats
    detail: Any = None


class Family:
    """The outcomes of some weighted rows, and a model of how they depend on the scores.

    Scores have shape (scores, rows). The user's own scale for them is `origin + unit * score`.
    `dispersion` divides the log likelihood, so that it is in nats whatever the noise.
    """

    name: ClassVar[str]
    has_intercept: ClassVar[bool] = True
    has_fixed_curvature: ClassVar[bool] = False
    weights: Floats
    n_scores = 1
    origin = 0.0
    unit = 1.0
    dispersion = 1.0

    def start(self) -> Floats:
        """The intercepts of a model without effects, shape (scores,)."""
        return np.zeros(self.n_scores)

    def at(self, scores: Floats) -> Likelihood:
        raise NotImplementedError

    def information(self, design: Floats, likelihood: Likelihood) -> Floats:
        """The negative Hessian in the coefficients of a design of shape (columns, rows).

        With several scores, the coefficients are those of the first score, then the next.
        """
        return gram(design, likelihood.curvature[0])

    def hessian_times(self, likelihood: Likelihood, change: Floats) -> Floats:
        """How fast the gradient falls along a change of the scores. Only many scores need it."""
        raise NotImplementedError

    def refitted(self, scores: Floats, n_parameters: float) -> Self:
        """With its nuisance parameters estimated from the scores of a fitted model."""
        return self


def gram(design: Floats, weights: Floats) -> Floats:
    """design @ diag(weights) @ design.T, for weights that are not negative."""
    total = np.zeros((len(design), len(design)))
    for rows in row_blocks(len(weights), len(design)):
        scaled = design[:, rows] * np.sqrt(weights[rows])
        total += scaled @ scaled.T
    return total


def row_blocks(n_rows: int, width: int) -> list[slice]:
    """Small enough for the processor's cache."""
    step = max(256, _VALUES_AT_ONCE // width)
    return [slice(start, start + step) for start in range(0, n_rows, step)]
