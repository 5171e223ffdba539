"""The shapes in which new formulas are built from known ones."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from evofeat.arrays import Bools, Floats, Ints
from evofeat.formula.formula import Formula, apply_ordered, column
from evofeat.formula.operators import OPERATORS
from evofeat.formula.parsing import parse
from evofeat.formula.printing import Vocabulary

# `a` and `b` are known formulas; `c` and `d` are values that they take.
_SLOTS = Vocabulary(["a", "b", "c", "d"], [None] * 4)
A, B, C, D = range(4)

_SHARES = {
    "max(a, c)": 2.0,
    "min(a, c)": 2.0,
    "a > c": 1.0,
    "abs(a - c)": 1.0,
    "(a - c)^2": 1.0,
    "a^2": 0.2,
    "log(a)": 0.3,
    "sqrt(a)": 0.2,
    "a * b": 2.0,
    "a / b": 2.0,
    "a + b": 1.0,
    "a - b": 1.0,
    "max(a, b)": 0.5,
    "min(a, b)": 0.5,
    "a / b^2": 0.3,
    "(a - c) * b": 1.0,
    "(a - c) * (b - d)": 1.0,
}
_SHARE_OF_ANOTHER = 0.5

RULE_OPERATORS = {"mul", "gt", "le"}
RESCALINGS = ("log", "sqrt")


@dataclass(frozen=True)
class Template:
    """A formula over the slots, and how often it is proposed."""

    shape: Formula
    share: float

    @cached_property
    def slots(self) -> list[int]:
        return self.shape.columns()

    @cached_property
    def operators(self) -> list[str]:
        return [part.op for part in self.shape.walk() if part.args]

    def suits(self, a_is_flag: Bools, b_is_flag: Bools) -> Bools:
        """A flag, which takes two values, may switch a formula on or join another flag.

        Other arithmetic on one adds nothing, or nothing that a person could read.
        """
        if self.shape.op in ("max", "min") and B in self.slots:
            return a_is_flag == b_is_flag
        if self.shape.op == "mul":
            return ~(a_is_flag & (C in self.slots)) & ~(b_is_flag & (D in self.slots))
        return ~a_is_flag & ~(b_is_flag & (B in self.slots))

    def values(self, slots: Sequence[Any]) -> Any:
        """The values of many proposals at once, from arrays that broadcast together."""
        return _values(self.shape, slots)

    def build(self, slots: Sequence[Formula]) -> Formula:
        return _build(self.shape, slots)


class Shapes(NamedTuple):
    """What proposing needs to know of some templates, with an entry for each.

    `suits_flags` has two more axes: whether `a` is a flag, and whether `b` is.
    """

    shares: Floats
    sizes: Ints
    n_constants: Ints
    has_second: Bools
    is_threshold: Bools
    rescales: Bools
    suits_flags: Bools

    @staticmethod
    def of(templates: Sequence[Template]) -> "Shapes":
        shares = np.array([t.share for t in templates])
        return Shapes(
            shares / shares.sum(),
            np.array([len(t.operators) for t in templates]),
            np.array([(C in t.slots) + (D in t.slots) for t in templates]),
            np.array([B in t.slots for t in templates]),
            np.array([t.shape.op == "gt" for t in templates]),
            np.array([t.shape.op in RESCALINGS for t in templates]),
            np.array([t.suits(*np.indices((2, 2)) > 0) for t in templates]),
        )


def default_operators() -> list[str]:
    return sorted({op for template in _listed() for op in template.operators} | RULE_OPERATORS)


def templates_for(operators: Collection[str]) -> list[Template]:
    """The listed shapes that these operators allow, and a plain one for each other operator."""
    templates = [t for t in _listed() if set(t.operators) <= set(operators)]
    covered = {op for template in templates for op in template.operators}
    # Alone, `a <= c` only mirrors `a > c`.
    for op in sorted(set(operators) - covered - ({"le"} if "gt" in covered else set())):
        is_test = op in ("ge", "lt", "le")
        slots = [A, C] if is_test else [A, B][: OPERATORS[op].arity]
        templates.append(Template(apply_ordered(op, *map(column, slots)), _SHARE_OF_ANOTHER))
    return templates


@cache
def _listed() -> list[Template]:
    return [Template(parse(text, _SLOTS), share) for text, share in _SHARES.items()]


def _values(shape: Formula, slots: Sequence[Any]) -> Any:
    if shape.is_column:
        return slots[shape.index]
    values = OPERATORS[shape.op].function(*(_values(arg, slots) for arg in shape.args))
    if not np.isfinite(values.sum()):
        values[~np.isfinite(values)] = 0.0
    return values


def _build(shape: Formula, slots: Sequence[Formula]) -> Formula:
    if shape.is_column:
        return slots[shape.index]
    return apply_ordered(shape.op, *(_build(arg, slots) for arg in shape.args))
