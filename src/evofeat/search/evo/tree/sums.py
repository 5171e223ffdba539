"""Short weighted sums that send each row of a node to the side where it loses less."""

from collections.abc import Iterator, Sequence

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.fitting.logistic import Posterior, Prior, Targets, fit_logistic
from evofeat.formula.formula import Formula, apply, constant
from evofeat.rounding import shortest_near
from evofeat.search.evo.screening import Screen
from evofeat.search.evo.tree.ground import Ground, Tariff

_MOST_TERMS = 6
_SWAPS = 2
_PRECISION = 1.0
_FLOOR = 0.01
_TOLERANCE = 0.5
_ROUNDING = 0.04
"""Rounding a weight moves the sum by no more than this share of its largest term."""


def weighted_sums(
    ground: Ground, rows: Ints, leanings: Floats, terms: Sequence[Formula], tariff: Tariff
) -> list[Formula]:
    """A sum of each length, from a logistic model of the sign of the `leanings`."""
    if not {"add", "mul"} <= set(ground.space.operators) or len(terms) < 2:
        return []
    if not leanings.min() < 0 < leanings.max():
        return []
    bench = ground.bench
    values = np.array([bench.values(term) for term in terms]).take(rows, axis=1)
    weights = abs(leanings) / abs(leanings).sum() * bench.targets.weights[rows].sum()
    values -= (values @ (weights / weights.sum()))[:, None]
    targets = Targets(np.array([leanings <= 0, leanings > 0], dtype=np.float64), weights)
    prices = np.array([tariff.of_formula(term) for term in terms])
    by_length = {len(chosen): (chosen, slopes) for chosen, slopes in _path(values, targets, prices)}
    return [
        _written(ground, [terms[index] for index in chosen], slopes)
        for chosen, slopes in by_length.values()
        if len(chosen) > 1 and slopes.any()
    ]


def summands(formula: Formula) -> list[Formula]:
    """The terms of a sum, without their weights."""
    varying = [arg for arg in formula.args if not arg.is_constant]
    if (formula.op, len(varying)) in (("add", 2), ("sub", 2), ("mul", 1)):
        return [term for arg in varying for term in summands(arg)]
    return [formula]


def _path(values: Floats, targets: Targets, prices: Floats) -> Iterator[tuple[list[int], Floats]]:
    """Forward selection by the score test, with a few exchanges: the terms, and their slopes."""
    chosen: list[int] = []
    model = _fitted(values[chosen], targets, np.zeros(1))
    swaps = _SWAPS
    while True:
        screen = Screen(model)
        added, swapped = screen.estimate(screen.products(values))
        added, swapped = added[:, 0] - prices, swapped[:, 1:] + prices[chosen] - prices[:, None]
        added[chosen] = swapped[chosen] = -np.inf
        start = model.coefficients[1]
        if swaps and chosen and swapped.max() > 1:
            swaps -= 1
            new, old = divmod(int(swapped.argmax()), len(chosen))
            rivals = [*chosen[:old], *chosen[old + 1 :], new]
            rival = _fitted(values[rivals], targets, np.append(np.delete(start, 1 + old), 0.0))
            if rival.log_evidence - prices[new] > model.log_evidence - prices[chosen[old]]:
                chosen, model = rivals, rival
                yield chosen, model.coefficients[1, 1:]
                continue
        if len(chosen) == _MOST_TERMS or not added.max() > 0:
            return
        chosen = [*chosen, int(added.argmax())]
        model = _fitted(values[chosen], targets, np.append(start, 0.0))
        yield chosen, model.coefficients[1, 1:]


def _fitted(values: Floats, targets: Targets, start: Floats) -> Posterior:
    design = np.vstack([np.ones(values.shape[1]), values])
    active, coefficients = targets.all_active(len(values)), np.array([0 * start, start])
    prior = Prior(_PRECISION, _FLOOR)
    return fit_logistic(design, targets, active, coefficients, prior, tolerance=_TOLERANCE)


def _written(ground: Ground, terms: list[Formula], slopes: Floats) -> Formula:
    """The sum in the user's units: the strongest term first and bare, then short weights."""
    first, *others = np.argsort(-abs(slopes), kind="stable")
    formula, unit = terms[first], ground.bench.scaling(terms[first]).scale
    for index in others:
        term, ratio = terms[index], unit / ground.bench.scaling(terms[index]).scale
        weight = shortest_near(slopes[index] / slopes[first] * ratio, _ROUNDING * ratio)
        op = "sub" if weight < 0 and "sub" in ground.space.operators else "add"
        weight = -weight if op == "sub" else weight
        if weight:
            weighted = term if weight == 1 else apply("mul", constant(weight), term)
            formula = apply(op, formula, weighted)
    return formula
