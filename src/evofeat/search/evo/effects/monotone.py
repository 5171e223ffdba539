"""Proving that a formula never moves the wrong way in a column, whatever the others hold."""

from collections.abc import Mapping
from enum import IntEnum

from evofeat.formula.formula import Formula, apply, constant
from evofeat.rounding import rounded_down

_RISING = ("add", "max", "min", "mean2", "mean3", "cube", "tanh", "sigmoid", "slog", "sqrt")
_SIGNS = {
    **dict.fromkeys(["sub", "gt", "ge"], (1, -1)),
    **dict.fromkeys(["lt", "le"], (-1, 1)),
    "neg": (-1,),
}
_NEVER_NEGATIVE = ("hypot", "sigmoid", "gt", "ge", "lt", "le", "eq", "missing")


class _Floor(IntEnum):
    UNKNOWN = 0
    ZERO = 1
    POSITIVE = 2


def directed(
    formula: Formula, directions: Mapping[int, int], lows: Mapping[int, float]
) -> tuple[Formula, int] | None:
    """The formula as it must be written, and the way that its effect must go; None if none will do.

    A product or ratio goes one way only while its factors keep their signs. So a column whose
    least training value is in `lows` may be held above 0, as in `max(debt, 0) / max(income, 9)`.
    """
    if not directions.keys() & formula.columns():
        return formula, 0
    guards = {c: rounded_down(lows[c]) for c in formula.columns() if lows.get(c, -1) >= 0}
    if _direction(_guarded(formula, guards), directions) is None:
        return None
    for index in list(guards):
        others = {c: low for c, low in guards.items() if c != index}
        if index in _denominators(formula) and len(formula.columns()) > 1:
            continue
        for looser in (others, others | {index: 0.0}):
            if _direction(_guarded(formula, looser), directions) is not None:
                guards = looser
                break
    written = _guarded(formula, guards)
    return written, _direction(written, directions) or 0


def _denominators(formula: Formula) -> set[int]:
    return {c for part in formula.walk() if part.op == "div" for c in part.args[1].columns()}


def _guarded(formula: Formula, guards: Mapping[int, float]) -> Formula:
    if formula.is_column and formula.index in guards:
        return apply("max", formula, constant(guards[formula.index]))
    if not formula.args or formula.op in ("eq", "missing"):
        return formula
    return apply(formula.op, *(_guarded(arg, guards) for arg in formula.args))


def _direction(formula: Formula, directions: Mapping[int, int]) -> int | None:
    slopes = {c: _slope(formula, c) for c in formula.columns() if c in directions}
    return _agreed([None if s is None else s * directions[c] for c, s in slopes.items()])


def _agreed(slopes: list[int | None]) -> int | None:
    ways = set(slopes) - {0}
    return None if len(ways) > 1 else ways.pop() if ways else 0


def _slope(formula: Formula, index: int) -> int | None:
    """1 if it never falls as that column rises, -1 if it never rises, 0 if it stays put."""
    if not formula.args or formula.op == "missing":
        return int(formula.is_column and formula.index == index)
    slopes = [_slope(arg, index) for arg in formula.args]
    if all(slope == 0 for slope in slopes):
        return 0
    signs = _signs(formula)
    return _agreed(
        [s and sign and s * sign if s != 0 else 0 for s, sign in zip(slopes, signs, strict=True)]
    )


def _signs(formula: Formula) -> tuple[int | None, ...]:
    """How the operator follows each operand, where the operands' floors settle that."""
    op, args = formula.op, formula.args
    if op in _RISING or op in _SIGNS:
        return _SIGNS.get(op, (1,) * len(args))
    signs = [_sign(arg) for arg in args]
    is_positive = [_floor(arg) == _Floor.POSITIVE for arg in args]
    if op == "mul":
        return signs[1], signs[0]
    if op == "div":
        return signs[1], -signs[0] if signs[0] and is_positive[1] else None
    if op in ("square", "abs", "hypot"):
        return tuple(signs)
    if op == "log" and is_positive[0]:
        return (1,)
    if op == "pow" and is_positive[0] and args[1].is_constant:
        return signs[1], None
    return (None,) * len(args)


def _sign(formula: Formula) -> int | None:
    if formula.is_constant and formula.value < 0:
        return -1
    return 1 if _floor(formula) else None


def _floor(formula: Formula) -> _Floor:
    if formula.is_constant:
        return _Floor((formula.value >= 0) + (formula.value > 0))
    floors = [_floor(arg) for arg in formula.args]
    if formula.op in ("mul", "div", "min", "cube"):
        return min(floors)
    if formula.op == "max" or (formula.op in ("add", "mean2", "mean3") and min(floors)):
        return max(floors)
    if formula.op in ("square", "abs", "sqrt"):
        return max(_Floor.ZERO, floors[0])
    return _Floor.ZERO if formula.op in _NEVER_NEGATIVE else _Floor.UNKNOWN
