"""Putting an equation in its shortest form, by the rules of algebra for positive quantities.

Those rules can change a value where a quantity is negative, so the result is always fitted and
judged anew.
"""

import math
from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from evofeat.formula.operators import OPERATORS
from evofeat.search.evo.equation.prices import POWERS
from evofeat.search.evo.equation.terms import (
    BRACKET,
    COS,
    EXP,
    FUNCTIONS,
    INPUT,
    LN,
    SIN,
    Factor,
    Sum,
    Term,
    call,
)

_FACTOR_PRICE = 3.0
_ODD_POWER_PRICE = 8.0


def tidy(terms: Sum) -> Sum:
    """Like terms and factors are merged, constants folded, and common factors taken out."""
    merged = _merged(terms)
    if len(merged) > 1:
        factored = _Product(call(BRACKET, *merged)).term()
        if len(factored.factors) > 1:
            return (factored,)
    return merged


def product_of(term: Term, other: Term) -> Term:
    """The term times the other's factors, with like factors joined and nothing else changed."""
    joined: dict[Factor, Factor] = {}
    for factor in (*term.factors, *other.factors):
        held = joined.get(factor.base)
        joined[factor.base] = factor if held is None else _shifted(held, factor.power)
    return replace(term, factors=tuple(sorted(f for f in joined.values() if f.power)))


def _merged(terms: Sum) -> Sum:
    like: dict[tuple[Factor, ...], Term] = {}
    for term in (_Product(term).term() for term in terms if term.coefficient):
        parts = [term]
        if [(f.kind, f.power, f.free) for f in term.factors] == [(BRACKET, 1, False)]:
            parts = [part.scaled(term.coefficient) for part in term.factors[0].terms]
        for part in parts:
            if part.factors in like:
                part = Term(part.factors, part.coefficient + like[part.factors].coefficient)
            like[part.factors] = part
    return tuple(sorted(term for term in like.values() if term.coefficient))


class _Product:
    """Multiplies a term's factors together."""

    def __init__(self, term: Term) -> None:
        self._number = Term((), term.coefficient, term.free)
        self._factors: dict[Factor, Factor] = {}
        self._exponent: list[Term] = []
        self._brackets: list[Factor] = []
        for factor in term.factors:
            self._include(factor)

    def term(self) -> Term:
        exponent = []
        for term in _merged(tuple(self._exponent)):
            if not term.factors:
                self._scale(np.exp(term.coefficient))
            elif [(f.kind, f.power) for f in term.factors] == [(LN, 1)]:
                self._include(Factor(BRACKET, 0, term.factors[0].terms, term.coefficient, True))
            else:
                exponent.append(term)
        if exponent:
            self._multiply(Factor(EXP, 0, tidy(tuple(exponent))))
        if len(self._brackets) > 1:
            # What comes out of one pair of brackets may cancel what comes out of another.
            self._brackets = [self._balanced(each, _denominators) for each in self._brackets]
        for bracket in self._brackets:
            self._multiply(self._normalised(self._balanced(bracket, _length)))
        factors = sorted(factor for factor in self._factors.values() if factor.power)
        return replace(self._number, factors=tuple(factors))

    def _scale(self, by: float, power: float = 1.0) -> None:
        self._number = self._number.scaled(np.float64(by) ** power)

    def _multiply(self, factor: Factor) -> None:
        if held := self._factors.get(factor.base):
            power = round(held.power + factor.power, 14)
            nearest = round(power * 12) / 12 if math.isfinite(power) else power
            power = nearest if abs(power - nearest) < 1e-13 else power
            factor = replace(factor, power=power, free=held.free or factor.free)
        self._factors[factor.base] = factor

    def _include(self, factor: Factor) -> None:
        if factor.power == 0:
            return
        if factor.kind == INPUT:
            self._multiply(factor)
            return
        if factor.kind == EXP:
            self._exponent += [term.scaled(factor.power) for term in factor.terms]
            return
        terms = _merged(factor.terms) if factor.kind == BRACKET else tidy(factor.terms)
        if not any(term.factors for term in terms):
            value = sum(term.coefficient for term in terms)
            name = FUNCTIONS.get(factor.kind)
            self._scale(OPERATORS[name].function(value) if name else value, factor.power)
        elif factor.kind != BRACKET:
            self._multiply(self._upright(replace(factor, terms=terms)))
        elif len(terms) > 1:
            self._brackets.append(replace(factor, terms=terms))
        else:
            self._scale(terms[0].coefficient, factor.power)
            for inner in terms[0].factors:
                power, free = inner.power * factor.power, inner.free or factor.free
                self._include(replace(inner, power=power, free=free))

    def _upright(self, factor: Factor) -> Factor:
        """A function of a sum that ends in a positive term, and a wave with the least phase."""
        kind, terms = factor.kind, factor.terms
        if kind == LN or factor.power % 1:
            return factor
        if terms[-1].coefficient < 0:
            terms = tuple(term.scaled(-1) for term in terms)
            self._scale(1 if kind == COS else -1, factor.power)
        if kind in (SIN, COS) and not terms[0].factors and abs(terms[0].coefficient) < 1e9:
            quarters = round(terms[0].coefficient / (math.pi / 2))
            if quarters:
                phase = terms[0].coefficient - quarters * math.pi / 2
                terms = (Term((), phase),) * bool(phase) + terms[1:]
                quarters += kind == COS
                kind = COS if quarters % 2 else SIN
                self._scale(-1 if quarters % 4 > 1 else 1, factor.power)
        return replace(factor, kind=kind, terms=terms)

    def _balanced(self, bracket: Factor, cost: Callable[[list[Factor]], float]) -> Factor:
        """Move powers into or out of the brackets wherever that lowers the cost."""
        held = [{factor.base: factor for factor in term.factors} for term in bracket.terms]
        for base in sorted({base for factors in held for base in factors if base.kind != EXP}):
            absent = replace(base, power=0.0)
            inside, outside = [f.get(base, absent) for f in held], self._factors.get(base, absent)
            if bracket.free and not outside.free:
                continue

            options = [
                [_shifted(outside, shift * bracket.power), *(_shifted(f, -shift) for f in inside)]
                for shift in (0.0, *(f.power for f in inside if f.power and not f.free))
            ]
            self._factors[base], *inside = min(options, key=cost)
            for factors, factor in zip(held, inside, strict=True):
                factors[base] = factor
        terms = (
            replace(term, factors=tuple(sorted(f for f in factors.values() if f.power)))
            for term, factors in zip(bracket.terms, held, strict=True)
        )
        return replace(bracket, terms=tuple(sorted(terms)))

    def _normalised(self, bracket: Factor) -> Factor:
        """The first coefficient is 1 or -1: as in `1 - a * x / y`, but `x + a`."""
        terms = bracket.terms
        if not terms[0].factors and all(map(_is_plain_power, terms[1:])):
            terms = (*terms[1:], terms[0])
        # Where several terms share a coefficient, that is the one to take out.
        sizes = [abs(term.coefficient) for term in terms]
        shared = [sum(math.isclose(a, b, rel_tol=1e-6) for b in sizes) for a in sizes]
        at = shared.index(max(shared))
        terms, size = (terms[at], *terms[:at], *terms[at + 1 :]), sizes[at]
        signs = {term.coefficient > 0 for term in terms}
        turns = signs == {False} or (len(signs) == 2 and self._number.coefficient < 0)
        if turns and bracket.power % 2 == 1:
            size = -size
        self._scale(size, bracket.power)
        first = Term(terms[0].factors, float(np.sign(terms[0].coefficient * np.sign(size))), False)
        rest = (term.scaled(1 / np.float64(size)) for term in terms[1:])
        return replace(bracket, terms=(first, *rest))


def _is_plain_power(term: Term) -> bool:
    return [(factor.kind, factor.power > 0) for factor in term.factors] == [(INPUT, True)]


def _shifted(factor: Factor, by: float) -> Factor:
    return replace(factor, power=factor.power + by)


def _denominators(factors: list[Factor]) -> float:
    """Within the brackets: the first factor is outside."""
    return sum(f.power < 0 and f.kind == INPUT and not f.free for f in factors[1:])


def _length(factors: list[Factor]) -> float:
    return sum(
        _FACTOR_PRICE + (_ODD_POWER_PRICE if f.free else POWERS.get(f.power, _ODD_POWER_PRICE))
        for f in factors
        if f.power
    )
