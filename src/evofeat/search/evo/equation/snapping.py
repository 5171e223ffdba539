"""Fixing fitted numbers at simple values, where that shortens the description of the data."""

import numpy as np

from evofeat.arrays import Bools, Floats
from evofeat.rounding import significant
from evofeat.search.evo.equation.least_squares import TERM, moved
from evofeat.search.evo.equation.prices import BARRED, COEFFICIENTS, POWERS, Prices, fitted_price
from evofeat.search.evo.equation.rows import Fit, Rows
from evofeat.search.evo.equation.terms import Term

_POWERS = np.array([0.0, *POWERS])
_POWER_PRICES = np.array([0.0, *POWERS.values()])
_COEFFICIENTS = np.array(list(COEFFICIENTS))
_COEFFICIENT_PRICES = np.array([simple.price for simple in COEFFICIENTS.values()])
_TRIES = 10
_DIGITS = range(3, 17)
_MOST_FAILURES = 5
_PRICE_OF_A_DIGIT = 0.7
_COINCIDENCE = 1.0


def snapped(fit: Fit, rows: Rows, prices: Prices, coefficients: bool) -> Fit:
    """Powers become simple fractions and needless parts 0; `coefficients` become simple too.

    The curvature foretells what each change costs, so many are made at once and then checked.
    """
    refused = np.zeros(len(fit.layout.free), bool)
    most, failures = len(refused), 0
    while failures < _MOST_FAILURES and np.isfinite(fit.error):
        may_be_simple = _plain_coefficients(fit, prices) & coefficients
        changes, step, saving = _plan(fit, len(rows), prices, refused, may_be_simple, most)
        if not changes:
            break
        tried = _with_fixed(fit, rows, changes, step)
        kept = max(len(rows) - int(tried.layout.free.sum()), 1)
        if kept / 2 * np.log(tried.error / fit.error) < saving:
            fit, most = tried, 2 * most
        else:
            failures += 1
            refused[list(changes)] = len(changes) == 1
            most = max(len(changes) // 3, 1)
    return fit


def rounded(fit: Fit, rows: Rows) -> Fit:
    """The free numbers with only the digits that the data support, and at least three."""
    free = fit.layout.free
    # Powers go first, since a coefficient must follow them.
    for node in sorted(np.flatnonzero(free), key=lambda node: fit.layout.nodes[0, node] == TERM):
        if not fit.layout.free[node]:
            continue
        at, value = int(fit.layout.free[:node].sum()), fit.layout.numbers[node]
        covariance, units = _covariance(fit, len(rows))
        options = np.array([significant(value, digits) for digits in _DIGITS])
        prices = _PRICE_OF_A_DIGIT * np.arange(len(options))
        if fit.layout.nodes[0, node] == TERM and value:
            # 1 / 98 is shorter than its decimals.
            options = np.append(options, [1 / significant(1 / value, n) for n in _DIGITS])
            prices = np.append(prices, prices + 3.5 * _PRICE_OF_A_DIGIT)
        losses = ((options - value) / units[at]) ** 2 / (2 * covariance[at, at])
        short = options[np.argmin(losses + prices)]
        step = covariance[at] / covariance[at, at] * (short - value) / units[at] * units
        tried = _with_fixed(fit, rows, {int(node): short}, step)
        if len(rows) / 2 * np.log(tried.error / fit.error) < len(_DIGITS) * _PRICE_OF_A_DIGIT:
            fit = tried
    return fit._replace(layout=fit.layout._replace(free=free))


def _with_fixed(fit: Fit, rows: Rows, changes: dict[int, float], step: Floats) -> Fit:
    layout = fit.layout
    numbers, free = moved(*layout[:3], fit.centres, step), layout.free.copy()
    numbers[list(changes)], free[list(changes)] = list(changes.values()), False
    gone = numbers == 0
    gone &= ~free
    for node, parent in enumerate(layout.nodes[1, 1:].tolist(), 1):
        if gone[parent]:
            gone[node], free[node] = True, False
    return rows.fit(layout._replace(numbers=numbers, free=free), fit.noise, _TRIES)


def _covariance(fit: Fit, n_rows: int) -> tuple[Floats, Floats]:
    """Of the free numbers, each in a unit of its own, which keeps the matrix within range."""
    jacobian = np.nan_to_num(fit.jacobian, posinf=0, neginf=0)
    sizes = np.maximum(np.abs(jacobian).max(axis=1), 1e-300)
    jacobian = jacobian / sizes[:, None]
    curvature = jacobian @ jacobian.T
    curvature.flat[:: len(sizes) + 1] += 1e-13 * (curvature.diagonal() + 1)
    deviation = np.sqrt(fit.error / max(n_rows - len(sizes), 1))
    return np.linalg.inv(curvature), deviation / sizes


def _plain_coefficients(fit: Fit, prices: Prices) -> Bools:
    """Those that are pure numbers, and do not hang on a free power."""
    (kinds, parents, _), free = fit.layout.nodes, fit.layout.free
    plain = kinds == TERM
    if prices.dimensions.size:
        plain[kinds == TERM] = ~np.array(prices.have_units(fit.layout.terms()))
    plain[parents[free & (kinds != TERM)]] = False
    return plain


def _plan(
    fit: Fit, n_rows: int, prices: Prices, refused: Bools, may_be_simple: Bools, most: int
) -> tuple[dict[int, float], Floats, float]:
    """The new values by node, the step of all free numbers, and the nats that this saves."""
    nodes = np.flatnonzero(fit.layout.free)
    start, is_open = fit.layout.numbers[nodes], ~refused[nodes]
    if not is_open.any():
        return {}, start, 0.0
    covariance, units = _covariance(fit, n_rows)
    deviations, fitted = covariance.diagonal() ** 0.5 * units, fitted_price(n_rows, fit.error)
    values, savings = _options(fit, prices, may_be_simple, deviations, fitted)
    changes: dict[int, float] = {}
    now, saving = start.copy(), 0.0
    while len(changes) < most:
        variances = np.maximum(covariance.diagonal(), 1e-12)
        gains = savings - ((values - now[:, None]) / units[:, None]) ** 2 / (2 * variances[:, None])
        gains[~is_open] = -np.inf
        at, option = divmod(int(gains.argmax()), gains.shape[1])
        if not gains[at, option] > 0:
            break
        along = covariance[at] / variances[at]
        now += along * ((values[at, option] - now[at]) / units[at]) * units
        covariance = covariance - np.outer(along, covariance[at])
        changes[int(nodes[at])], is_open[at] = values[at, option], False
        saving += savings[at, option]
    return changes, now - start, saving


def _options(
    fit: Fit, prices: Prices, may_be_simple: Bools, deviations: Floats, fitted: float
) -> tuple[Floats, Floats]:
    """For each free number, simple values and the nats that each saves. The first value is 0."""
    layout = fit.layout
    nodes = np.flatnonzero(layout.free).tolist()
    values, savings = np.tile(_POWERS, (len(nodes), 1)), np.tile(-_POWER_PRICES, (len(nodes), 1))
    for at, node in enumerate(nodes):
        part, number = layout.parts[node], layout.numbers[node]
        if not isinstance(part, Term):
            savings[at, 0] = prices.input + prices.of_sum(part.terms, 0.0)
            if prices.bars_power(0.1):
                savings[at] += BARRED * ~np.array(list(map(prices.bars_power, _POWERS)))
            continue
        savings[at] = -np.inf
        savings[at, 0] = prices.input
        if may_be_simple[node]:
            losses = ((_COEFFICIENTS - abs(number)) / deviations[at]) ** 2 / 2
            near = np.argpartition(losses + _COEFFICIENT_PRICES, len(_POWERS))[: len(_POWERS) - 1]
            values[at, 1:] = np.copysign(_COEFFICIENTS[near], number)
            # Some simple value lies near any rough number, so only 1 gets the benefit of the doubt.
            unearned = max(fitted + _COINCIDENCE - np.log(abs(number) / deviations[at]), 0.0)
            savings[at, 1:] = -_COEFFICIENT_PRICES[near] - unearned * (_COEFFICIENTS[near] != 1)
    return values, savings + fitted
