"""Shortening a formula without changing its value on any row.

Protected arithmetic forbids most of algebra: `a / a` is 0 where `a` is 0, and `a + 0` differs
from a plain column `a` where that is missing.
"""

import numpy as np

from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import Formula, apply, apply_ordered, constant

_ZERO = constant(0)
_ONE = constant(1)
_RIGHT_IDENTITY = {"add": _ZERO, "sub": _ZERO, "mul": _ONE, "div": _ONE}
_OPPOSITE = {"add": "sub", "sub": "add"}


def simplify(formula: Formula) -> Formula:
    if not formula.args:
        return formula
    formula = apply_ordered(formula.op, *map(simplify, formula.args))
    if not formula.args:
        return formula
    if all(arg.is_constant for arg in formula.args):
        return constant(Evaluator(np.empty((1, 0))).values(formula)[0])
    shorter = _shorten_unary(formula) if len(formula.args) == 1 else _shorten_binary(formula)
    return formula if shorter is None else simplify(shorter)


def _shorten_unary(formula: Formula) -> Formula | None:
    inner = formula.args[0]
    if formula.op in ("abs", "square", "log") and inner.op in ("neg", "abs"):
        return apply(formula.op, *inner.args)
    if formula.op == "abs" and inner.op in ("square", "sqrt", "hypot", "sigmoid"):
        return inner
    if formula.op == "neg" and inner.op == "neg":
        return _unless_column(inner.args[0])
    if formula.op == "neg" and inner.op == "sub":
        return apply("sub", *inner.args[::-1])
    return None


def _shorten_binary(formula: Formula) -> Formula | None:
    op, (left, right, *_) = formula.op, formula.args
    if op in ("mul", "div", "mod") and _ZERO in (left, right):
        return _ZERO
    if left == right:
        return _on_equal_operands(op, left)
    if _RIGHT_IDENTITY.get(op) == right:
        return _unless_column(left)
    if op == "sub" and left == _ZERO:
        return apply("neg", right)
    if op in _OPPOSITE and right.op == "neg" and not right.args[0].is_column:
        return apply(_OPPOSITE[op], left, right.args[0])
    if op in _OPPOSITE and right.is_constant and right.value < 0:
        return apply(_OPPOSITE[op], left, constant(-right.value))
    if op == "mod" and left.op == "mod" and left.args[1] == right:
        return left
    return None


def _on_equal_operands(op: str, operand: Formula) -> Formula | None:
    if op in ("sub", "mod", "gt", "lt"):
        return _ZERO
    if op == "mul":
        return apply("square", operand)
    return _unless_column(operand) if op in ("max", "min") else None


def _unless_column(formula: Formula) -> Formula | None:
    return None if formula.is_column else formula
