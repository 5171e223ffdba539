"""From a model over standardised terms to one in the user's units, with short constants."""

import math
from collections.abc import Iterator

import numpy as np

from evofeat.arrays import Floats
from evofeat.fitting.logistic import Targets, likelihood
from evofeat.formula.formula import Formula
from evofeat.model.model import Solution
from evofeat.model.scorers.linear import Linear, Term
from evofeat.rounding import shortest_near, significant
from evofeat.search.evo.pruning import Elimination
from evofeat.search.evo.scaling import Scaling
from evofeat.search.evo.workbench import Fitted, Workbench

_SCORE_TOLERANCE = 0.02
"""Rounding a constant moves a typical row's score by no more than this."""

_BOUND_TOLERANCE = 0.05
_WILD_TAIL = 4.0
"""A bound stays if values lie this many standard deviations beyond it: new rows may go further."""


def needed_clipping(bench: Workbench, model: Fitted) -> dict[Formula, Scaling]:
    """The terms' scalings, with each bound rounded or, where it does not matter, made infinite."""
    scores = model.posterior.coefficients @ model.posterior.design
    scalings = {}
    for term, slopes in zip(model.terms, model.posterior.coefficients.T[1:], strict=True):
        scaling, values = bench.scaling(term), bench.evaluator.values(term)
        bounds = []
        for bound, sign in ((scaling.lower, -1), (scaling.upper, 1)):
            with np.errstate(all="ignore"):
                excess = np.maximum(sign * (values - bound), 0) / scaling.scale
            if _matters(bench, model, scores, sign * slopes, excess):
                bounds.append(shortest_near(bound, _BOUND_TOLERANCE * scaling.scale))
            else:
                bounds.append(sign * math.inf)
        scalings[term] = scaling._replace(lower=bounds[0], upper=bounds[1])
    return scalings


def _matters(
    bench: Workbench, model: Fitted, scores: Floats, slopes: Floats, excess: Floats
) -> bool:
    rows = np.flatnonzero(excess > 0)
    if not len(rows) or excess[rows].max() > _WILD_TAIL:
        return bool(len(rows))
    targets = Targets(bench.targets.proba[:, rows], bench.targets.weights[rows])
    floor, clipped = model.posterior.prior.floor, scores[:, rows]
    unclipped = clipped + np.outer(slopes, excess[rows])
    harm = likelihood(clipped, targets, floor).log - likelihood(unclipped, targets, floor).log
    return harm > bench.prices.length + bench.prices.node


def smaller_models(bench: Workbench, model: Fitted, stride: float) -> Iterator[Fitted]:
    """Remove terms one by one, least useful first, or at once those of a `stride` of the size."""
    while True:
        plan, limit = Elimination(bench, model), model.size - max(1, int(stride * model.size))
        while plan.remove_beyond(limit):
            pass
        if not plan.n_removals:
            return
        model = bench.fit(plan.draft())
        yield model


def in_user_units(bench: Workbench, model: Fitted, steepness: float = 1.0) -> Solution:
    """`steepness` is a factor on every score."""
    coefficients = model.posterior.coefficients * steepness
    intercepts = coefficients[:, 0].copy()
    spreads = np.sqrt([np.square(values) @ bench.shares for values in model.posterior.design[1:]])
    effects = np.ptp(coefficients[:, 1:], axis=0) * spreads
    features: list[Formula] = []
    terms = []
    for index in np.argsort(-effects, kind="stable"):
        formula, scaling = model.terms[index], bench.scaling(model.terms[index])
        slopes = _short_slopes(coefficients[:, 1 + index], scaling.scale)
        if any(slopes) or formula in bench.space.given:
            intercepts -= np.multiply(slopes, scaling.centre)
            lower, upper = (bound if math.isfinite(bound) else None for bound in scaling[:2])
            terms.append(Term(len(features), slopes, lower, upper))
            features.append(formula)
    short = [shortest_near(value, _SCORE_TOLERANCE / 2) for value in intercepts - intercepts[0]]
    floor = significant(model.posterior.prior.floor, 2)
    fills = bench.space.atoms.fills_for(features)
    return Solution(tuple(features), Linear(tuple(short), tuple(terms), floor), fills)


def _short_slopes(standardised: Floats, scale: float) -> tuple[float, ...]:
    # Never coarser than a tenth of itself, so that rounding does not remove a term.
    tolerances = np.minimum(_SCORE_TOLERANCE, abs(standardised) / 10)
    return tuple(map(shortest_near, standardised / scale, tolerances / scale))
