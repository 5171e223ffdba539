"""The ways in which a law may bend, level off or swing: functions of one scaled quantity."""

from typing import NamedTuple

from evofeat.formula.formula import Formula
from evofeat.formula.parsing import parse
from evofeat.formula.printing import Vocabulary
from evofeat.search.evo.equation.formulas import to_terms
from evofeat.search.evo.equation.terms import (
    Sum,
    Term,
    as_term,
    substituted,
    with_plain_numbers_fixed,
)
from evofeat.search.evo.equation.tidy import tidy


class Shape(NamedTuple):
    """A function of column 0, as a formula and as terms."""

    formula: Formula
    terms: Sum

    @classmethod
    def of(cls, formula: Formula) -> "Shape":
        return cls(formula, with_plain_numbers_fixed(tidy(to_terms(formula, []))))

    def at(self, argument: Term) -> Term:
        return as_term(substituted(self.terms, argument))


def _shapes(*texts: str) -> list[Shape]:
    return [Shape.of(parse(text, Vocabulary(["x"], [None]))) for text in texts]


BINOMIALS = _shapes("1 + x", "1 - x")
"""Factors that may have any power."""

THROUGH_ZERO = _shapes(
    "exp(x) - 1", "1 - exp(-x)", "ln(1 + x)", "tanh(x)", "atan(x)", "asin(x)", "sin(x)"
)
"""These start out like x itself."""

# The two with a fitted 50 turn far from the origin.
OTHERS = _shapes(
    *("1 + exp(x)", "1 + exp(-x)", "1 + exp(x) / 50", "1 + 50 * exp(-x)", "exp(x) + exp(-x)"),
    *("1 + sqrt(1 + x)", "ln(x)", "cos(x)"),
)
