"""The immutable formula."""

from collections.abc import Iterator

import msgspec

from evofeat.formula.operators import OPERATORS

COLUMN = "column"
CONSTANT = "constant"
_FIXED_POWERS = {2.0: "square", 3.0: "cube"}


class Formula(msgspec.Struct, frozen=True, order=True, cache_hash=True, array_like=True, gc=False):
    """A column, a constant, or an operator with its operands. Smaller formulas sort first.

    Build one with `column`, `constant` or `apply`. `size` counts columns and operators, since a
    constant belongs to its operator. A leaf has `depth` 0. `value` is a column's index or a
    constant's value.
    """

    size: int
    depth: int
    op: str
    value: float
    args: tuple["Formula", ...]

    @property
    def is_column(self) -> bool:
        return self.op == COLUMN

    @property
    def is_constant(self) -> bool:
        return self.op == CONSTANT

    @property
    def index(self) -> int:
        return int(self.value)

    def walk(self) -> Iterator["Formula"]:
        """Every subformula, each before its operands."""
        pending = [self]
        while pending:
            formula = pending.pop()
            yield formula
            pending += formula.args[::-1]

    def columns(self) -> list[int]:
        return sorted({part.index for part in self.walk() if part.is_column})

    def count_numbers(self) -> int:
        """The constants in the formula; a level's name is not one."""
        parts = [part for part in self.walk() if part.op != "eq"]
        return self.is_constant + sum(arg.is_constant for part in parts for arg in part.args)


def column(index: int) -> Formula:
    return Formula(1, 0, COLUMN, float(index), ())


def constant(value: float) -> Formula:
    return Formula(0, 0, CONSTANT, float(value) + 0.0, ())  # adding 0.0 turns -0.0 into 0.0


def apply(op: str, *args: Formula) -> Formula:
    """An operator on its operands, in the one form that its printed text parses back to."""
    if op == "neg" and args[0].is_constant:
        return constant(-args[0].value)
    if op == "pow" and args[1].is_constant and args[1].value in _FIXED_POWERS:
        return apply(_FIXED_POWERS[args[1].value], args[0])
    size = depth = 0
    for arg in args:
        size += arg.size
        depth = max(depth, arg.depth)
    return Formula(size + 1, depth + 1, op, 0.0, args)


def apply_ordered(op: str, *args: Formula) -> Formula:
    """Like `apply`, but `a + b` and `b + a` give one formula."""
    if OPERATORS[op].commutes:
        first, second = args
        # The larger operand goes first, where it needs the fewest brackets.
        if second.size > first.size or (second.size == first.size and second < first):
            return apply(op, second, first)
    return apply(op, *args)
