"""The one table of operators: what each means and how it is written.

An operation whose result is not finite, or that has a missing operand, gives 0. The functions
here give NaN or an infinity in those cases, and evaluation replaces it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from evofeat.arrays import Floats
from evofeat.formula import calendar


class Binding(IntEnum):
    """How tightly a piece of text holds together; a looser operand needs brackets."""

    COMPARISON = 1
    SUM = 2
    PRODUCT = 3
    SIGN = 4
    POWER = 5
    ATOM = 6


@dataclass(frozen=True)
class Operator:
    """`symbol` is the infix sign, the suffix of a fixed power, or the function's name."""

    name: str
    arity: int
    function: Callable[..., Any]
    symbol: str
    binding: Binding = Binding.ATOM
    commutes: bool = False


def _power(base: Floats, exponent: Floats) -> Floats:
    # IEEE arithmetic has 1^NaN = NaN^0 = 1, but a missing operand must give 0.
    return np.where(np.isnan(base) | np.isnan(exponent), np.nan, np.power(base, exponent))


def _indicator(comparison: np.ufunc) -> Callable[[Floats, Floats], Floats]:
    return lambda a, b: comparison(a, b) * 1.0


def _function(
    name: str, arity: int, function: Callable[..., Any], commutes: bool = False
) -> Operator:
    return Operator(name, arity, function, name, commutes=commutes)


OPERATORS = {
    operator.name: operator
    for operator in [
        Operator("add", 2, np.add, "+", Binding.SUM, commutes=True),
        Operator("sub", 2, np.subtract, "-", Binding.SUM),
        Operator("mul", 2, np.multiply, "*", Binding.PRODUCT, commutes=True),
        Operator("div", 2, np.divide, "/", Binding.PRODUCT),
        Operator("mod", 2, np.fmod, "%", Binding.PRODUCT),
        Operator("neg", 1, np.negative, "-", Binding.SIGN),
        Operator("pow", 2, _power, "^", Binding.POWER),
        Operator("square", 1, lambda a: a * a, "^2", Binding.POWER),
        Operator("cube", 1, lambda a: a * a * a, "^3", Binding.POWER),
        Operator("gt", 2, _indicator(np.greater), ">", Binding.COMPARISON),
        Operator("ge", 2, _indicator(np.greater_equal), ">=", Binding.COMPARISON),
        Operator("lt", 2, _indicator(np.less), "<", Binding.COMPARISON),
        Operator("le", 2, _indicator(np.less_equal), "<=", Binding.COMPARISON),
        # On a categorical column, the second operand is a constant: the level's index.
        Operator("eq", 2, _indicator(np.equal), "==", Binding.COMPARISON),
        _function("abs", 1, np.abs),
        _function("log", 1, lambda a: np.log(np.abs(a))),
        _function("ln", 1, np.log),
        _function("log10", 1, np.log10),
        _function("exp", 1, np.exp),
        _function("slog", 1, lambda a: np.sign(a) * np.log(1 + np.abs(a))),
        _function("sqrt", 1, np.sqrt),
        _function("sin", 1, np.sin),
        _function("cos", 1, np.cos),
        _function("tan", 1, np.tan),
        _function("asin", 1, np.arcsin),
        _function("acos", 1, np.arccos),
        _function("atan", 1, np.arctan),
        _function("tanh", 1, np.tanh),
        _function("sigmoid", 1, lambda a: 1 / (1 + np.exp(-a))),
        _function("hypot", 2, np.hypot, commutes=True),
        _function("max", 2, np.maximum, commutes=True),
        _function("min", 2, np.minimum, commutes=True),
        Operator("mean2", 2, lambda a, b: (a + b) / 2, "mean", commutes=True),
        # Rounding depends on the order of three terms, so this one does not commute.
        Operator("mean3", 3, lambda a, b, c: (a + b + c) / 3, "mean"),
        _function("days", 2, calendar.days),
        _function("month", 1, calendar.month),
        _function("weekday", 1, calendar.weekday),
        _function("hour", 1, calendar.hour),
        # Its operand is a column, read before gaps are filled.
        _function("missing", 1, lambda a: np.isnan(a) * 1.0),
    ]
}
