"""Changes that may make an equation shorter."""

from collections.abc import Iterator, Sequence

from evofeat.search.evo.equation.terms import (
    BRACKET,
    COS,
    INPUT,
    ONE,
    SIN,
    Factor,
    Sum,
    Term,
    call,
    places,
    with_free_powers,
)
from evofeat.search.evo.equation.tidy import tidy

_MOST_TERMS = 12


def removals(terms: Sum, inputs: Sequence[int]) -> Iterator[Sum]:
    """Each way to lose a term or a factor. The powers of `inputs` may make up for a factor."""
    for term, put in places(terms):
        yield put()
        for at, factor in enumerate(term.factors):
            rest = Term(term.factors[:at] + term.factors[at + 1 :], term.coefficient)
            yield put(rest if factor.kind == INPUT else with_free_powers(rest, inputs))


def rewritings(terms: Sum) -> Iterator[Sum]:
    """Each product multiplied out, so that its parts can cancel or be grouped another way."""
    for term, put in places(terms):
        if 1 < len(parts := _multiplied_out(term)) <= _MOST_TERMS:
            yield tidy(put(*parts))


def _multiplied_out(term: Term) -> Sum:
    parts: Sum = (Term((), term.coefficient),)
    for factor in term.factors:
        parts = _product(parts, _as_sum(factor))
    return parts


def _as_sum(factor: Factor) -> Sum:
    if factor.kind == BRACKET and factor.power in (1, 2):
        inner = tuple(part for term in factor.terms for part in _multiplied_out(term))
        return inner if factor.power == 1 else _product(inner, inner)
    if factor.kind in (SIN, COS) and factor.power == 2:
        doubled = call(COS, *(term.scaled(2) for term in factor.terms))
        return ONE.scaled(0.5), doubled.scaled(0.5 if factor.kind == COS else -0.5)
    return (Term((factor,)),)


def _product(first: Sum, second: Sum) -> Sum:
    return tuple(a.times(b) for a in first for b in second)[: _MOST_TERMS + 1]
