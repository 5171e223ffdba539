"""Kernels that evaluate an equation and fit its numbers by Levenberg-Marquardt.

The equation is a list of nodes, each after its parent and each with one number: a term's
coefficient, or a factor's power. Node 0 is the whole sum. Arrays of values have the shape
(nodes, rows). Loops are written out because array expressions take far longer to compile.
"""

import math

import numpy as np

from evofeat.arrays import Bools, Floats, Ints
from evofeat.jit.compiled import kernel
from evofeat.search.evo.equation.terms import ASIN, ATAN, BRACKET, COS, EXP, INPUT, LN, SIN, TANH

TERM = 9
POSITIVE = 10
"""An input that is above 0 on every row, so that its powers add up as logarithms."""

_LEAST_GAIN = 2e-4
_ROUNDING = 1e-28


@kernel
def _function(kind: int, x: float) -> float:
    if kind == LN:
        return np.log(x)
    if kind == SIN:
        return np.sin(x)
    if kind == COS:
        return np.cos(x)
    if kind == TANH:
        return np.tanh(x)
    if kind == ASIN:
        return np.arcsin(x)
    return np.arctan(x) if kind == ATAN else x


@kernel
def _derivative(kind: int, x: float, value: float) -> float:
    if kind == LN:
        return 1 / x
    if kind == SIN:
        return np.cos(x)
    if kind == COS:
        return -np.sin(x)
    if kind == TANH:
        return 1 - value * value
    if kind == ASIN:
        return 1 / np.sqrt(1 - x * x)
    return 1 / (1 + x * x) if kind == ATAN else 1.0


@kernel
def _add(total: Floats, number: float, values: Floats) -> None:
    for row in range(len(total)):
        total[row] += number * values[row]


@kernel
def _set_product(result: Floats, number: float, first: Floats, second: Floats) -> None:
    for row in range(len(result)):
        result[row] = number * first[row] * second[row]


@kernel
def _multiply(product: Floats, values: Floats, power: float) -> None:
    if power == 1 or power == 2:
        for row in range(len(product)):
            product[row] *= values[row] if power == 1 else values[row] * values[row]
    elif power == -1:
        for row in range(len(product)):
            product[row] /= values[row]
    else:
        for row in range(len(product)):
            product[row] *= values[row] ** power


@kernel
def evaluate(nodes: Ints, numbers: Floats, data: Floats, inner: Floats, base: Floats) -> None:
    """Fill `inner` with each factor's sum, and `base` with each node's value less its number.

    `nodes` has the rows kind, parent and input. `data` holds the logarithms of positive inputs.
    A term's `inner` is the logarithm of its positive inputs and exponentials.
    """
    for node in range(len(numbers)):
        if nodes[0, node] != POSITIVE:
            inner[node].fill(0.0)
            base[node].fill(1.0)
    for node in range(len(numbers) - 1, 0, -1):
        kind, up, source, number = nodes[0, node], nodes[1, node], nodes[2, node], numbers[node]
        values, sums = base[node], inner[node]
        if kind in (POSITIVE, EXP):
            _add(inner[up], number, data[source] if kind == POSITIVE else sums)
        elif kind == TERM:
            for row in range(len(values)):
                if sums[row] != 0:
                    values[row] *= np.exp(sums[row])
            _add(inner[up], number, values)
        else:
            sums = data[source] if kind == INPUT else sums
            for row in range(len(values)):
                values[row] = sums[row] if kind <= BRACKET else _function(kind, sums[row])
            _multiply(base[up], values, number)


@kernel
def _residuals(
    values: Floats, target: Floats, weights: Floats, knee: float, residuals: Floats
) -> float:
    total = 0.0
    for row in range(len(target)):
        value = values[row]
        if knee > 0:
            size = abs(value) / knee
            size = np.log(2 * size) if size > 1e8 else np.log(size + np.sqrt(size * size + 1))
            value = math.copysign(size, value)
        residuals[row] = weights[row] * (target[row] - value)
        total += residuals[row] ** 2
    return total if np.isfinite(total) else np.inf


@kernel
def _sensitivities(values: Floats, weights: Floats, knee: float, result: Floats) -> None:
    for row in range(len(values)):
        large, small = max(abs(values[row]), knee), min(abs(values[row]), knee)
        stretch = large * np.sqrt(1 + (small / large) ** 2) if knee > 0 else 1.0
        result[row] = weights[row] / stretch


@kernel
def _slopes(nodes: Ints, numbers: Floats, inner: Floats, base: Floats, slopes: Floats) -> None:
    """From row 0 of `slopes`, the derivatives by each factor's sum and each term's logarithm."""
    for node in range(1, len(numbers)):
        kind, up, number = nodes[0, node], nodes[1, node], numbers[node]
        line, values, sums, outer = slopes[node], base[node], inner[node], slopes[up]
        if kind in (TERM, EXP):
            _set_product(line, number, outer, values)
        elif kind not in (POSITIVE, INPUT):
            for row in range(len(line)):
                slope = (
                    number * outer[row] * _derivative(kind, sums[row], values[row]) / values[row]
                )
                line[row] = slope if np.isfinite(slope) else 0.0


@kernel
def _jacobian(
    nodes: Ints, free: Bools, data: Floats, base: Floats, slopes: Floats, centres: Floats
) -> Floats:
    """Shape (free numbers, rows).

    A power turns about its factor's typical value, whose logarithm goes in `centres`. Otherwise
    a small change of the power of 1e30 would need a vast change of the coefficient.
    """
    jacobian, at = np.empty((np.count_nonzero(free), data.shape[1])), 0
    for node in range(len(free)):
        if not free[node]:
            continue
        kind, up, line = nodes[0, node], nodes[1, node], jacobian[at]
        at += 1
        outer, logs = slopes[up], data[nodes[2, node]]
        if kind == TERM:
            _set_product(line, 1.0, outer, base[node])
            continue
        if kind != POSITIVE:
            logs = base[node].copy()
            for row in range(len(logs)):
                logs[row] = np.log(logs[row]) if logs[row] > 0 else 0.0
        _set_product(line, 1.0, outer, logs)
        centres[node] = np.dot(line, outer) / (np.dot(outer, outer) + 1e-300) if free[up] else 0.0
        _add(line, -centres[node], outer)
    return jacobian


@kernel
def moved(nodes: Ints, numbers: Floats, free: Bools, centres: Floats, step: Floats) -> Floats:
    """The numbers after a step of the free ones."""
    result, at = numbers.copy(), 0
    for node in range(len(numbers)):
        if free[node]:
            result[node] += step[at]
            if nodes[0, node] != TERM:
                result[nodes[1, node]] *= np.exp(-step[at] * centres[node])
            at += 1
    return result


@kernel
def _damped_step(curvature: Floats, gradient: Floats, damping: Floats) -> Floats:
    """By Cholesky's method. NaN where that fails, which no step survives."""
    size = len(gradient)
    lower, step = curvature.copy(), gradient.copy()
    for i in range(size):
        lower[i, i] += damping[i]
        for j in range(i + 1):
            rest = lower[i, j]
            for k in range(j):
                rest -= lower[i, k] * lower[j, k]
            lower[i, j] = np.sqrt(rest) if i == j else rest / lower[j, j]
        for k in range(i):
            step[i] -= lower[i, k] * step[k]
        step[i] /= lower[i, i]
    for i in range(size - 1, -1, -1):
        for k in range(i + 1, size):
            step[i] -= lower[k, i] * step[k]
        step[i] /= lower[i, i]
    return step


@kernel
def _fix_powers_of_negatives(nodes: Ints, free: Bools, base: Floats) -> None:
    for node in range(len(free)):
        if free[node] and nodes[0, node] not in (TERM, POSITIVE):
            for value in base[node]:
                if value < 0:
                    free[node] = False


@kernel
def minimise(
    nodes: Ints,
    numbers: Floats,
    free: Bools,
    data: Floats,
    target: Floats,
    weights: Floats,
    knee: float,
    tries: int,
) -> tuple[int, float, Floats, Floats, Floats, Floats, Floats, Floats]:
    """Least squares of `weights * (target - asinh(equation / knee))`; a `knee` of 0 is no asinh.

    Gives the tries left, the sum of squares, the numbers, and at those: the equation's values, the
    residuals, the Jacobian, the slopes and the centres. A power that must stay whole is taken out
    of `free`.
    """
    shape = len(numbers), len(target)
    inner, base, slopes = np.empty(shape), np.empty(shape), np.empty(shape)
    residuals, centres = np.empty(len(target)), np.zeros(len(numbers))
    evaluate(nodes, numbers, data, inner, base)
    _fix_powers_of_negatives(nodes, free, base)
    error = _residuals(inner[0], target, weights, knee, residuals)
    caution, is_done = 1e-4, not np.isfinite(error)
    while True:
        _sensitivities(inner[0], weights, knee, slopes[0])
        _slopes(nodes, numbers, inner, base, slopes)
        jacobian = _jacobian(nodes, free, data, base, slopes, centres)
        values, kept = inner[0].copy(), residuals.copy()
        if is_done or tries <= 0 or error < _ROUNDING or len(jacobian) == 0:
            return tries, error, numbers, values, kept, jacobian, slopes, centres
        curvature, gradient = np.dot(jacobian, jacobian.T), np.dot(jacobian, residuals)
        damping, before = np.empty(len(gradient)), error
        while error >= before:
            if tries <= 0 or caution > 1e4:
                return tries, error, numbers, values, kept, jacobian, slopes, centres
            tries -= 1
            for at, node in enumerate(np.flatnonzero(free)):
                # The powers of a term that hardly counts would otherwise leap.
                least = 1e-300 if nodes[0, node] == TERM else error
                damping[at] = caution * (curvature[at, at] + least)
            step, pull = np.zeros(len(gradient)), gradient
            # A step that leaves a curved valley is bent back into it, with the same Jacobian.
            for _ in range(2):
                _add(step, 1.0, _damped_step(curvature, pull, damping))
                tried = moved(nodes, numbers, free, centres, step)
                evaluate(nodes, tried, data, inner, base)
                tried_error = _residuals(inner[0], target, weights, knee, residuals)
                if tried_error < error or tried_error == np.inf:
                    break
                pull = np.dot(jacobian, residuals)
            if tried_error < error * (1 + 1e-12):
                # Slow progress may be the damping's doing, so it is first all but removed.
                is_slow = tried_error > error * (1 - _LEAST_GAIN)
                is_done = is_slow and caution < 1e-7
                numbers, error = tried, tried_error
                caution = max(caution / (1000 if is_slow else 10), 1e-14)
                break
            caution = max(caution * 8, 1e-10)
