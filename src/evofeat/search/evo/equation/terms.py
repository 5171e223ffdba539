"""An equation as the search holds it: a sum of terms, each a number times powers of factors.

A factor is an input, a sum in brackets, or a function of a sum. A number is *free* if least
squares fits it, and otherwise fixed at a simple value.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

INPUT, BRACKET, EXP, LN, SIN, COS, TANH, ASIN, ATAN = range(9)
FUNCTIONS = {EXP: "exp", LN: "ln", SIN: "sin", COS: "cos", TANH: "tanh", ASIN: "asin", ATAN: "atan"}


class Factor(msgspec.Struct, frozen=True, order=True, cache_hash=True, array_like=True, gc=False):
    """`index` names an input. The other kinds hold `terms`."""

    kind: int
    index: int = 0
    terms: tuple["Term", ...] = ()
    power: float = 1.0
    free: bool = False

    @property
    def base(self) -> "Factor":
        return Factor(self.kind, self.index, self.terms)


class Term(msgspec.Struct, frozen=True, order=True, cache_hash=True, array_like=True, gc=False):
    factors: tuple[Factor, ...] = ()
    coefficient: float = 1.0
    free: bool = True

    def times(self, other: "Term") -> "Term":
        return Term(self.factors + other.factors, self.coefficient * other.coefficient)

    def scaled(self, by: float) -> "Term":
        return Term(self.factors, float(self.coefficient * by), self.free or abs(by) != 1)


Sum = tuple[Term, ...]
ONE = Term()


def of_input(index: int, power: float = 1.0) -> Term:
    return Term((Factor(INPUT, index, (), power),))


def call(kind: int, *terms: Term, power: float = 1.0) -> Term:
    """A function of the sum of the terms, or that sum in brackets."""
    return Term((Factor(kind, 0, terms, power),))


def as_term(terms: Sum) -> Term:
    return terms[0] if len(terms) == 1 else call(BRACKET, *terms)


def raised(term: Term, power: float) -> Term:
    """The term's factors to a power, without its coefficient."""
    return Term(tuple(replace(factor, power=factor.power * power) for factor in term.factors))


def factors_in(terms: Sum) -> Iterator[Factor]:
    for term in terms:
        for factor in term.factors:
            yield factor
            yield from factors_in(factor.terms)


def inputs_in(terms: Sum) -> list[int]:
    return sorted({factor.index for factor in factors_in(terms) if factor.kind == INPUT})


def skeleton(terms: Sum) -> tuple:
    """What two equations share if they differ only in their coefficients and fitted powers."""
    return tuple(
        tuple((f.kind, f.index, skeleton(f.terms), f.free or f.power) for f in term.factors)
        for term in terms
    )


def substituted(terms: Sum, argument: Term) -> Sum:
    """A function of one input, with `argument` in that input's place."""

    def put(term: Term) -> Term:
        result = replace(term, factors=())
        for factor in term.factors:
            if factor.kind != INPUT:
                inner = replace(factor, terms=substituted(factor.terms, argument))
                result = replace(result, factors=(*result.factors, inner))
            else:
                scale = np.float64(argument.coefficient) ** factor.power
                result = result.times(raised(argument, factor.power).scaled(scale))
        return result

    return tuple(map(put, terms))


def with_plain_numbers_fixed(terms: Sum) -> Sum:
    return tuple(
        Term(
            tuple(replace(f, terms=with_plain_numbers_fixed(f.terms)) for f in term.factors),
            term.coefficient,
            abs(term.coefficient) != 1,
        )
        for term in terms
    )


class Place(NamedTuple):
    """A term somewhere in an equation. `put(*terms)` is the equation with those in its stead."""

    term: Term
    put: Callable[..., Sum]


def places(terms: Sum, whole: Callable[[Sum], Sum] = tuple) -> Iterator[Place]:
    for at, term in enumerate(terms):

        def put(*new: Term, at: int = at) -> Sum:
            return whole((*terms[:at], *new, *terms[at + 1 :]))

        yield Place(term, put)
        for position, factor in enumerate(term.factors):
            if factor.terms:
                yield from places(factor.terms, _within(Place(term, put), position))


def _within(place: Place, position: int) -> Callable[[Sum], Sum]:
    def whole(inner: Sum) -> Sum:
        factors = list(place.term.factors)
        factors[position] = replace(factors[position], terms=inner)
        return place.put(replace(place.term, factors=tuple(factors)))

    return whole


def with_free_powers(term: Term, inputs: Sequence[int]) -> Term:
    """The same value, with the term's powers free, and a free power of 0 of any other input."""
    held = {factor.index for factor in term.factors if factor.kind == INPUT}
    factors = [replace(factor, free=factor.kind != EXP) for factor in term.factors]
    factors += [Factor(INPUT, index, (), 0.0, True) for index in inputs if index not in held]
    return Term(tuple(factors), term.coefficient)


def relaxed(terms: Sum, inputs: Sequence[int], holds_first: bool = False) -> Sum:
    """`with_free_powers` throughout, but for powers that would only repeat an outer number."""
    result = []
    for at, term in enumerate(terms):
        factors = tuple(
            replace(f, terms=relaxed(f.terms, inputs, f.kind in (BRACKET, LN))) if f.terms else f
            for f in term.factors
        )
        term = replace(term, factors=factors)
        result.append(term if holds_first and at == 0 else with_free_powers(term, inputs))
    return tuple(result)
