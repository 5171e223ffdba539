"""The calibration line: the intercept and slope with which a score best fits some rows.

A slope below 1 means that the predictions are too extreme (Cox, "Two further applications of a
model for binary regression").
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from evofeat.arrays import Bools, Floats, Ints
from evofeat.outcomes.binomial import Binomial
from evofeat.outcomes.family import Family
from evofeat.outcomes.links import above_floor, softmax

_MOST_STEPS = 25
_MOST_HALVINGS = 30
_LAST_STEP = 1e-5
_LEAST_PROBABILITY = 1e-6
_EVENTS_FOR_A_CURVE = 30
_PLACES = (0.005, 0.05, 0.35, 0.65, 0.95, 0.998)
"""The quantiles at which a curve starts, has its knots, and ends."""

_LEAST_RANGE = 0.05
"""Of logarithms. Constant predictions from different folds differ by less."""


class Line(NamedTuple):
    """Both are NaN where the rows do not settle them."""

    intercept: float
    slope: float


NO_LINE = Line(np.nan, np.nan)


def likeliest_line(
    family: Family, scores: Floats, slope: float | None = None, near: Line = NO_LINE
) -> Line:
    """By maximum likelihood, for scores that are logarithms. A given `slope` is kept.

    There is none if the scores are constant, or part the outcomes perfectly.
    """
    counted = scores[family.weights > 0]
    if not len(counted) or (slope is None and np.ptp(counted) < _LEAST_RANGE):
        return NO_LINE
    centre = float(counted.mean())
    design = np.stack([np.ones(len(scores)), scores - centre])
    start = np.array([near.intercept + near.slope * centre, near.slope])
    if np.isnan(start).any():
        start = np.array([family.start()[0], slope or 0.0])
    level, slope = _newton(family, design, start, np.array([family.has_intercept, slope is None]))
    return Line(float(level - slope * centre) * family.has_intercept, float(slope))


def _newton(family: Family, design: Floats, point: Floats, is_free: Bools) -> Floats:
    if not is_free.any():
        return point
    at, step = family.at((point @ design)[None]), np.zeros(len(point))
    for _ in range(_MOST_STEPS):
        information = family.information(design[is_free], at)
        if not np.linalg.eigvalsh(information)[0] > 1e-13 * information.trace() > 0:
            break
        step[is_free] = np.linalg.solve(information, design[is_free] @ at.gradient[0])
        if np.abs(step).max() < _LAST_STEP:
            return point + step
        for _ in range(_MOST_HALVINGS):
            trial = family.at(((point + step) @ design)[None])
            if trial.log >= at.log:
                break
            step /= 2
        point, at = point + step, trial
    return np.full(len(point), np.nan)


def least_squares_line(
    observed: Floats, predicted: Floats, weights: Floats, slope: float | None = None
) -> Line:
    if not weights.any() or (slope is None and not np.ptp(predicted[weights > 0])):
        return NO_LINE
    shares = weights / weights.sum()
    x, y = shares @ predicted, shares @ observed
    if slope is None:
        spread = np.abs(predicted - x).max()
        apart = (predicted - x) / spread
        slope = float((shares * apart) @ (observed - y) / spread / (shares @ apart**2))
    return Line(float(y - slope * x), slope)


class RiskCalibration:
    """The slope of some rows' risks on the log odds, under many weightings of the rows."""

    def __init__(self, happened: Bools, risks: Floats) -> None:
        self._happened, self._log_odds = happened.astype(float), _log_odds(risks)
        self._first = NO_LINE

    def slope(self, weights: Floats) -> float:
        if not (weights @ self._happened and weights @ (1 - self._happened)):
            return np.nan
        line = likeliest_line(Binomial(self._happened, weights), self._log_odds, near=self._first)
        self._first = line if np.isnan(self._first.slope) else self._first
        return line.slope


def calibration_curve(happened: Bools, risks: Floats, weights: Floats) -> Floats | None:
    """Shape (4, points): risks, how often each comes true, and the ends of its 95% interval.

    It is a logistic regression on a restricted cubic spline of the log odds, with Harrell's four
    knots. Too few events or distinct risks give none.
    """
    log_odds, shares = _log_odds(risks), weights / weights.sum()
    first, *knots, last = np.quantile(log_odds, _PLACES, weights=weights, method="inverted_cdf")
    is_spread = np.diff(knots).min() > _LEAST_RANGE
    if not is_spread or min(happened.sum(), (~happened).sum()) < _EVENTS_FOR_A_CURVE:
        return None
    family = Binomial(happened.astype(float), shares / (shares @ shares))
    design = _spline(log_odds, knots)
    point = _newton(family, design, np.append(family.start(), [0, 0, 0]), np.ones(4, np.bool_))
    if np.isnan(point).any():
        return None
    covariance = np.linalg.inv(family.information(design, family.at((point @ design)[None])))
    basis = _spline(grid := np.linspace(first, last, 60), knots)
    fitted, margin = point @ basis, 1.96 * np.sqrt((basis * (covariance @ basis)).sum(axis=0))
    return expit([grid, fitted, fitted - margin, fitted + margin])


def _spline(x: Floats, knots: list[float]) -> Floats:
    """Shape (4, rows): a basis of the cubic splines that are straight beyond their outer knots."""
    span = knots[-1] - knots[0]
    cubes = [(np.maximum(x - knot, 0) / span) ** 3 for knot in knots]
    bends = [(cubes[k] - cubes[3]) * span / (knots[3] - knots[k]) for k in range(3)]
    return np.array([np.ones(len(x)), (x - knots[0]) / span, *(b - bends[2] for b in bends[:2])])


def _log_odds(risks: Floats) -> Floats:
    return logit(risks.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))


def softmax_line(
    labels: Ints, scores: Floats, weights: Floats, floor: float, slope: float | None = None
) -> tuple[Floats, float]:
    """An intercept for each class, that of the first being 0, and one slope for all.

    `scores` has the shape (rows, classes), and `floor` is as for `softmax`.
    """
    from scipy.optimize import minimize  # Slow to import.

    n_classes, shares = scores.shape[1], weights / weights.sum()
    centres = shares @ scores
    spread = float(np.sqrt(shares @ (scores - centres).var(axis=1))) or 1.0
    standard, is_true = (scores - centres) / spread, labels[:, None] == np.arange(n_classes)

    def loss(point: Floats) -> tuple[float, Floats]:
        proba = softmax(point[:-1] + point[-1] * standard)
        own = above_floor(floor, n_classes) * proba[is_true] + 1e-300
        pull = (shares * own / (own + floor))[:, None] * (proba - is_true)
        return -shares @ np.log(own + floor), np.append(pull.sum(axis=0), (pull * standard).sum())

    kept = None if slope is None else slope * spread
    bounds = [(None, None)] * n_classes + [(kept, kept)]
    start = np.append(centres, spread)
    point = minimize(loss, start, jac=True, bounds=bounds, tol=1e-13).x
    slope = float(point[-1] / spread) if slope is None else slope
    intercepts = point[:-1] - slope * centres
    return intercepts - intercepts[0], slope
