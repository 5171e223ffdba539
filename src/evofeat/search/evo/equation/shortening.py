"""Changes that may make an equation shorter."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from msgspec.structs import replace

from evofeat.search.evo.equation.terms import (
    ASIN,
    ATAN,
    BRACKET,
    COS,
    INPUT,
    ONE,
    SIN,
    TANH,
    Factor,
    Sum,
    Term,
    call,
    places,
    skeleton,
    with_free_powers,
)
from evofeat.search.evo.equation.tidy import tidy

_MOST_TERMS = 12
_LIKE_THEIR_ARGUMENT = (SIN, TANH, ASIN, ATAN)


def removals(terms: Sum, inputs: Sequence[int]) -> Iterator[Sum]:
    """Each way to lose a term, factor or function. Powers of `inputs` may make up for a factor."""
    for term, put in places(terms):
        yield put()
        for at, factor in enumerate(term.factors):
            rest = Term(term.factors[:at] + term.factors[at + 1 :], term.coefficient)
            yield put(rest if factor.kind == INPUT else with_free_powers(rest, inputs))
            if factor.kind in _LIKE_THEIR_ARGUMENT:
                yield put(rest.times(Term((replace(factor, kind=BRACKET),))))


def rewritings(terms: Sum) -> Iterator[Sum]:
    """Each product multiplied out, so that its parts can cancel, and like terms collected."""
    for term, put in places(terms):
        if 1 < len(parts := _multiplied_out(term)) <= _MOST_TERMS:
            yield tidy(put(*parts))
    yield from _collected(terms)
    for term, put in places(terms):
        for at, factor in enumerate(term.factors):
            for inner in _collected(factor.terms):
                factors = (
                    *term.factors[:at],
                    replace(factor, terms=inner),
                    *term.factors[at + 1 :],
                )
                yield put(replace(term, factors=factors))


def _collected(terms: Sum) -> Iterator[Sum]:
    """Two terms with a factor that differs only in its fitted numbers share one copy of it."""
    for pair in combinations(terms, 2):
        forms = [
            {skeleton((Term((f,)),)): f for f in term.factors if f.terms or f.free} for term in pair
        ]
        for form in [form for form in forms[0] if form in forms[1]]:
            rests = (
                Term(tuple(f for f in term.factors if f is not own[form]), term.coefficient)
                for term, own in zip(pair, forms, strict=True)
            )
            shared = call(BRACKET, *rests).times(Term((forms[0][form],)))
            yield (*(term for term in terms if term not in pair), shared)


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
