"""Short weighted sums that send each row of a node to the side where it loses less."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from evofeat.arrays import Floats
from evofeat.fitting.newton import Posterior, Prior, fit
from evofeat.formula.formula import Formula, apply, constant
from evofeat.outcomes.binomial import Binomial
from evofeat.outcomes.family import Likelihood
from evofeat.rounding import shortest_near
from evofeat.search.evo.tree import tuning
from evofeat.search.evo.tree.cuts import NodeRows
from evofeat.search.evo.tree.prices import TreePrices

_INTERCEPT_PRECISION = 1e-3
_TOLERANCE = 2.0


@dataclass(frozen=True)
class _Sides(Binomial):
    """Logistic regression in which a few rows far on the wrong side do not turn the boundary."""

    def at(self, scores: Floats) -> Likelihood:
        proba = 1 / (1 + np.exp(-scores.clip(-300, 300)))
        misses = self.shares - proba
        followed = (1 - abs(misses)) * (1 - 2 * tuning.WRONG_SIDE)
        own = followed + tuning.WRONG_SIDE
        trust = self.weights * followed / own
        log = float(np.log(own[0]) @ self.weights)
        return Likelihood(log, trust * misses, trust * proba * (1 - proba))


def weighted_sums(
    node: NodeRows, preferences: Floats, terms: Sequence[Formula], prices: TreePrices
) -> list[Formula]:
    """A sum of each length, from a logistic model of the side that each row prefers."""
    operators = prices.space.operators
    if not {"add", "mul"} <= operators or len(terms) < 2:
        return []
    if not preferences.min() < 0 < preferences.max():
        return []
    scaling, shares = node.table.scaling(terms), abs(preferences) / abs(preferences).sum()
    values = scaling.applied(node.evaluator.matrix(terms)).T
    values -= (values @ shares)[:, None]
    sides = _Sides((preferences > 0).astype(float), shares * node.table.weights[node.rows].sum())
    path = _selected(values, sides, np.array([prices.of_formula(term) for term in terms]))
    by_length = {len(chosen): (chosen, slopes) for chosen, slopes in path}
    return [
        _written([terms[index] for index in chosen], slopes, scaling.scale[chosen], operators)
        for chosen, slopes in by_length.values()
        if len(chosen) > 1 and slopes.all()
    ]


def summands(formula: Formula) -> list[Formula]:
    """The terms of a sum, without their weights."""
    varying = [arg for arg in formula.args if not arg.is_constant]
    if (formula.op, len(varying)) in (("add", 2), ("sub", 2), ("mul", 1)):
        return [term for arg in varying for term in summands(arg)]
    return [formula]


def _selected(values: Floats, sides: _Sides, prices: Floats) -> Iterator[tuple[list[int], Floats]]:
    """Forward selection by the score test, with a few exchanges: the terms, and their slopes."""

    def design(terms: list[int]) -> Floats:
        return np.vstack([np.ones(values.shape[1]), values[terms]])

    def fitted(terms: list[int], start: Floats) -> Posterior:
        prior = Prior(np.diag([_INTERCEPT_PRECISION] + [1.0] * len(terms)))
        return fit(design(terms), sides, prior, np.append(start, 0.0)[None], _TOLERANCE)

    chosen: list[int] = []
    model, swaps, squares = fitted(chosen, np.zeros(0)), tuning.SWAPS, np.square(values)
    while True:
        added, swapped = _estimated_gains(values, squares, design(chosen), model)
        added, swapped = added - prices, swapped[:, 1:] + prices[chosen] - prices[:, None]
        added[chosen] = swapped[chosen] = -np.inf
        start = model.coefficients[0]
        if swaps and chosen and swapped.max() > 1:
            swaps -= 1
            new, old = divmod(int(swapped.argmax()), len(chosen))
            others = [*chosen[:old], *chosen[old + 1 :], new]
            other = fitted(others, np.delete(start, 1 + old))
            if other.log_evidence - prices[new] > model.log_evidence - prices[chosen[old]]:
                chosen, model = others, other
                yield chosen, model.coefficients[0, 1:]
                continue
        if len(chosen) == tuning.MOST_TERMS or not added.max() > 0:
            return
        chosen = [*chosen, int(added.argmax())]
        model = fitted(chosen, start)
        yield chosen, model.coefficients[0, 1:]


def _estimated_gains(
    values: Floats, squares: Floats, design: Floats, model: Posterior
) -> tuple[Floats, Floats]:
    """In evidence: of adding each term, and of putting it in place of each of the design's."""

    def gain(slope: Floats, information: Floats) -> Floats:
        return (slope / (information + 1) * slope - np.log1p(information)) / 2

    curvature, covariance = model.likelihood.curvature[0], model.covariances[0]
    coefficients, variances = model.coefficients[0], covariance.diagonal()
    slopes, overlaps = values @ model.likelihood.gradient[0], values @ (design * curvature).T
    regressions = overlaps @ covariance
    information = np.maximum(squares @ curvature - (regressions * overlaps).sum(axis=1), 0)
    freed = regressions / variances
    removed = (coefficients**2 / variances + np.log(variances)) / 2
    instead = gain(
        slopes[:, None] + freed * coefficients, information[:, None] + freed * regressions
    )
    return gain(slopes, information), instead - removed


def _written(
    terms: list[Formula], slopes: Floats, scales: Floats, operators: frozenset[str]
) -> Formula:
    """The sum in the user's units: the strongest term first and bare, then short weights."""
    first, *others = np.argsort(-abs(slopes), kind="stable")
    formula = terms[first]
    for index in others:
        term, ratio = terms[index], scales[first] / scales[index]
        exact = slopes[index] / slopes[first] * ratio
        weight = shortest_near(exact, tuning.WEIGHT_ROUNDING * ratio)
        op = "sub" if weight < 0 and "sub" in operators else "add"
        weight = -weight if op == "sub" else weight
        if weight:
            weighted = term if weight == 1 else apply("mul", constant(weight), term)
            formula = apply(op, formula, weighted)
    return formula
