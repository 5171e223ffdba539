"""Among the equal forms of a finished equation, the one that a scientist would write."""

from msgspec.structs import replace

from evofeat.search.evo.equation.prices import COEFFICIENTS
from evofeat.search.evo.equation.terms import BRACKET, INPUT, LN, Factor, Sum, Term, places, raised
from evofeat.search.evo.equation.tidy import product_of


def written(terms: Sum) -> Sum:
    if any(term.free for term, _ in places(terms)):
        terms = _with_decimals(terms)
    terms = tuple(map(_without_inner_fractions, terms))
    if len(terms) > 1:
        return terms
    return _as_polynomial(_with_upright_logarithm(terms[0]))


def _with_decimals(terms: Sum) -> Sum:
    """Beside measured constants, 12 / 5 is one too: 2.4."""

    def decimal(term: Term) -> Term:
        simple = COEFFICIENTS.get(abs(term.coefficient))
        is_decimal = simple and not simple.pis and simple.bottom > 1 and not 1000 % simple.bottom
        factors = tuple(replace(f, terms=_with_decimals(f.terms)) for f in term.factors)
        is_half = abs(term.coefficient) == 0.5 and bool(term.factors)
        return Term(factors, term.coefficient, term.free or bool(is_decimal and not is_half))

    return tuple(map(decimal, terms))


def _without_inner_fractions(term: Term) -> Term:
    """1 / (1 + K / x) is x / (x + K), where K is a fitted number."""
    result = replace(term, factors=())
    for factor in term.factors:
        factors: tuple[Factor, ...] = (factor,)
        if factor.kind == BRACKET and factor.power < 0 and not factor.free:
            for inner in factor.terms:
                is_over = all(f.kind == INPUT and f.power < 0 and not f.free for f in inner.factors)
                if inner.factors and is_over and any(t.free for t in factor.terms):
                    by = raised(inner, -1)
                    cleared = tuple(product_of(t, by) for t in factor.terms)
                    factors = (*raised(by, -factor.power).factors, replace(factor, terms=cleared))
                    break
        result = product_of(result, Term(factors))
    return result


def _with_upright_logarithm(term: Term) -> Term:
    """-ln(a / b) is ln(b / a)."""
    for at, factor in enumerate(term.factors):
        if term.coefficient < 0 and (factor.kind, factor.power, len(factor.terms)) == (LN, 1, 1):
            inner = factor.terms[0]
            if inner.coefficient == 1 and any(f.power < 0 for f in inner.factors):
                turned = replace(factor, terms=(replace(inner, factors=raised(inner, -1).factors),))
                factors = (*term.factors[:at], turned, *term.factors[at + 1 :])
                return replace(term.scaled(-1), factors=factors)
    return term


def _as_polynomial(term: Term) -> Sum:
    """a x (b + x) is a sum of two powers of x, where a and b are fitted numbers."""
    if not term.free or [f.kind for f in term.factors] != [INPUT, BRACKET]:
        return (term,)
    outside, bracket = term.factors
    inside = [factor for inner in bracket.terms for factor in inner.factors]
    is_plain = all(f.base == outside.base and not f.free for f in (outside, *inside))
    if not is_plain or bracket.power != 1 or not any(inner.free for inner in bracket.terms):
        return (term,)
    by = Term((outside,))
    return tuple(product_of(inner, by).scaled(term.coefficient) for inner in bracket.terms)
