"""A formula as a SymPy expression. It is built node by node, since SymPy runs text as code."""

import math
import operator
from collections.abc import Callable
from typing import Any

import sympy

from evofeat.formula.calendar import DATE_OPERATORS
from evofeat.formula.formula import Formula
from evofeat.formula.printing import Vocabulary, number_text, tested_level, to_text

_LARGEST_EXACT = 10_000


def _indicator(relation: Callable[..., Any]) -> Callable[..., Any]:
    return lambda a, b: sympy.Piecewise((1, relation(a, b)), (0, True))


_MEANINGS: dict[str, Callable[..., Any]] = {
    **{name: getattr(operator, name) for name in ["add", "sub", "mul", "neg", "pow"]},
    **{name: _indicator(getattr(sympy, name.title())) for name in ["gt", "ge", "lt", "le", "eq"]},
    **{name: getattr(sympy, name) for name in ["sqrt", "exp", "sin", "cos", "tan", "tanh"]},
    **{name: getattr(sympy, name) for name in ["asin", "acos", "atan", "ln"]},
    **{name: getattr(sympy, name.title()) for name in ["abs", "max", "min"]},
    "div": operator.truediv,
    "mod": lambda a, b: sympy.sign(a) * sympy.Mod(abs(a), abs(b)),
    "square": lambda a: a**2,
    "cube": lambda a: a**3,
    "log": lambda a: sympy.log(abs(a)),
    "log10": lambda a: sympy.log(a, 10),
    "slog": lambda a: sympy.sign(a) * sympy.log(1 + abs(a)),
    "sigmoid": lambda a: 1 / (1 + sympy.exp(-a)),
    "hypot": lambda a, b: sympy.sqrt(a**2 + b**2),
    "mean2": lambda a, b: (a + b) / 2,
    "mean3": lambda a, b, c: (a + b + c) / 3,
}


def to_sympy(formula: Formula, vocabulary: Vocabulary) -> Any:
    """A column is a plain symbol, and so is a part of a date, or a test of a level or a gap."""
    if formula.is_column:
        return sympy.Symbol(vocabulary.names[formula.index])
    if formula.is_constant:
        return _number(formula.value)
    if formula.op in ("missing", *DATE_OPERATORS) or tested_level(formula, vocabulary) is not None:
        return sympy.Symbol(to_text(formula, vocabulary))
    operands = [to_sympy(arg, vocabulary) for arg in formula.args]
    if formula.op == "pow" and formula.args[1].is_constant and not formula.args[1].value * 4 % 1:
        operands[1] = sympy.Rational(formula.args[1].value)
    return _MEANINGS[formula.op](*operands)


def _number(value: float) -> Any:
    if value == math.pi:
        return sympy.pi
    is_exact = value.is_integer() and abs(value) <= _LARGEST_EXACT
    return sympy.Integer(value) if is_exact else sympy.Float(number_text(value))
