"""Formulas as mathematicians write them: what MathML and LaTeX have in common."""

import math
import re
from abc import ABC, abstractmethod

from evofeat.formula.formula import Formula, apply
from evofeat.formula.operators import OPERATORS, Binding
from evofeat.formula.printing import Vocabulary, binding, number_text, tested_level

_FIXED_EXPONENTS = {"square": 2, "cube": 3}
_READS_AS_MATHS = re.compile(r"[+*/^<>=|×÷−]|(^| )-|^[\d.]+$")


class Notation(ABC):
    """A subclass writes the pieces; `formula` puts them together, with the fewest brackets."""

    pi: str

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary

    @abstractmethod
    def name(self, text: str) -> str: ...

    @abstractmethod
    def digits(self, text: str) -> str: ...

    @abstractmethod
    def sign(self, op: str) -> str:
        """The sign of an infix operator, of "neg", or "times" for a power of ten."""

    @abstractmethod
    def row(self, *pieces: str) -> str: ...

    @abstractmethod
    def fenced(self, opening: str, inner: str, closing: str) -> str: ...

    @abstractmethod
    def fraction(self, top: str, bottom: str) -> str: ...

    @abstractmethod
    def power(self, base: str, exponent: str) -> str: ...

    @abstractmethod
    def root(self, inner: str) -> str: ...

    @abstractmethod
    def call(self, function: str, *operands: str) -> str: ...

    def level(self, text: str) -> str:
        return self.name(f"“{text}”")

    def column(self, name: str) -> str:
        """Quoted where need be: the square of a column ALT/AST is not ALT/AST^2."""
        return self.name(f"‘{name}’" if _READS_AS_MATHS.search(name) else name)

    def number(self, value: float) -> str:
        mantissa, _, exponent = number_text(abs(value)).partition("e")
        pieces = [self.sign("neg")] * (value < 0) + [self.digits(mantissa)]
        if exponent:
            ten = self.power(self.digits("10"), self.number(int(exponent)))
            pieces += [self.sign("times"), ten]
        return self.row(*pieces)

    def formula(self, formula: Formula) -> str:
        if formula.is_column:
            return self.column(self.vocabulary.names[formula.index])
        if formula.is_constant:
            return self.pi if formula.value == math.pi else self.number(formula.value)
        form = OPERATORS[formula.op].binding
        if form == Binding.ATOM:
            return self._function(formula)
        if form == Binding.COMPARISON:
            return self._comparison(formula)
        if form == Binding.POWER:
            return self._power(formula)
        if formula.op == "div":
            return self.fraction(*map(self.formula, formula.args))
        if formula.op == "neg":
            return self.row(self.sign("neg"), self.factor(formula.args[0]))
        return self._infix(formula)

    def factor(self, formula: Formula) -> str:
        """The formula, in brackets where a product or a minus sign before it would need them."""
        return self._bracketed(formula, _is_loose(formula) or formula.op == "mod")

    def _bracketed(self, formula: Formula, needed: bool) -> str:
        text = self.formula(formula)
        return self.fenced("(", text, ")") if needed else text

    def _infix(self, formula: Formula) -> str:
        left, right = formula.args
        if binding(formula) == Binding.SUM:
            pieces = self.formula(left), self._bracketed(right, _is_loose(right))
        elif formula.op == "mod":
            loose = [_is_loose(x) or x.op in ("mul", "mod") for x in formula.args]
            pieces = self._bracketed(left, loose[0]), self._bracketed(right, loose[1])
        else:
            first = self.formula(left) if _opens_with_minus(left) else self.factor(left)
            pieces = first, self.factor(right)
        return self.row(pieces[0], self.sign(formula.op), pieces[1])

    def _comparison(self, formula: Formula) -> str:
        """In Iverson's brackets: 1 where it holds, else 0."""
        left, right = formula.args
        level = tested_level(formula, self.vocabulary)
        other = self.formula(right) if level is None else self.level(level)
        return self.fenced("[", self.row(self.formula(left), self.sign(formula.op), other), "]")

    def _power(self, formula: Formula) -> str:
        base = formula.args[0]
        stands_alone = (
            base.is_column
            or base.value == math.pi
            or base.op == "abs"
            or binding(base) == Binding.COMPARISON
        )
        fixed = _FIXED_EXPONENTS.get(formula.op)
        exponent = self.number(fixed) if fixed else self.formula(formula.args[1])
        return self.power(self._bracketed(base, not stands_alone), exponent)

    def _function(self, formula: Formula) -> str:
        if formula.op == "log":
            inner = formula.args[0]
            size = inner if inner.op == "abs" else apply("abs", inner)
            return self.row(self.call("ln"), self.formula(size))
        operands = [self.formula(operand) for operand in formula.args]
        if formula.op == "abs":
            return self.fenced("|", operands[0], "|")
        if formula.op == "sqrt":
            return self.root(operands[0])
        return self.call(OPERATORS[formula.op].symbol, *operands)


def _is_loose(formula: Formula) -> bool:
    return binding(formula) in (Binding.SUM, Binding.SIGN) or _opens_with_minus(formula)


def _opens_with_minus(formula: Formula) -> bool:
    """A negative number, or a product that starts with one."""
    if formula.op == "mul":
        return _opens_with_minus(formula.args[0])
    return formula.is_constant and formula.value < 0
