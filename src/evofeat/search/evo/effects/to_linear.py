"""A fitted model as a linear scorer: a term for each straight piece, with short numbers."""

from itertools import pairwise

import numpy as np

from evofeat.model.model import Solution
from evofeat.model.scorers.linear import Linear, Term
from evofeat.outcomes.binomial import Binomial
from evofeat.rounding import shortest_near
from evofeat.search.evo.effects.finishing import Member
from evofeat.search.evo.effects.task import Task
from evofeat.search.evo.effects.to_additive import decimals


def linear_solution(member: Member, task: Task) -> Solution:
    shorts, regression, family = member
    tolerance, shares = 10.0 ** -decimals(member) / 2, family.weights / family.weights.sum()
    intercepts = family.origin + family.unit * regression.posterior.scores @ shares
    blank = (0.0,) * isinstance(family, Binomial)
    order = np.argsort(
        [-regression.contribution(at).var(axis=1).sum() for at in range(len(shorts))], kind="stable"
    )
    terms = []
    for feature, position in enumerate(order.tolist()):
        short, cells = shorts[position], shorts[position].basis.cells
        heights = family.unit * regression.coefficients[1 + position] @ short.basis.table.T
        values, knots = cells.feature.values, cells.knots
        pieces = []
        for (first,), (last,) in pairwise(short.groups):
            lower, upper = float(knots[first]), float(knots[last])
            slopes = (heights[:, last] - heights[:, first]) / (upper - lower)
            rounded = [shortest_near(slope, tolerance / (upper - lower)) for slope in slopes]
            intercepts = intercepts - np.array(rounded) * (values.clip(lower, upper) @ shares)
            # An end that no training row passes is left open.
            bounds = (
                lower if values.min() < lower else None,
                upper if values.max() > upper else None,
            )
            pieces += [Term(feature, (*blank, *rounded), *bounds)] * any(rounded)
        terms += pieces or [Term(feature, (*blank, *[0.0] * family.n_scores))]
    if len(intercepts) > 1:
        intercepts = intercepts - np.median(intercepts)
    features = tuple(task.fitter.admitted(shorts[at].formula).written for at in order)
    used = sorted({index for formula in features for index in formula.columns()})
    start = (*blank, *(shortest_near(intercept, tolerance) for intercept in intercepts))
    return Solution(features, Linear(start, tuple(terms)), task.fills(used))
