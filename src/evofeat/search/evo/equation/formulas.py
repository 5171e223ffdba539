"""Between the search's terms and formulas, which are written as a scientist would write them."""

import math
from collections.abc import Callable, Sequence
from functools import reduce

from msgspec.structs import replace

from evofeat.formula.formula import Formula, apply, constant
from evofeat.rounding import significant
from evofeat.search.evo.equation.prices import COEFFICIENTS
from evofeat.search.evo.equation.terms import (
    ASIN,
    BRACKET,
    COS,
    EXP,
    FUNCTIONS,
    INPUT,
    LN,
    ONE,
    SIN,
    Factor,
    Sum,
    Term,
    as_term,
    call,
    of_input,
)

_PI = constant(math.pi)
_KINDS = {name: kind for kind, name in FUNCTIONS.items()} | {"log": LN}


def to_formula(terms: Sum, inputs: Sequence[Formula]) -> Formula:
    """Positive terms come first, and a fitted constant last."""
    if not terms:
        return constant(0)
    first, *rest = sorted(terms, key=lambda t: (t.coefficient < 0, t.free and not t.factors))
    total = _product(first, inputs)
    for term in rest:
        op, sign = ("sub", -1) if term.coefficient < 0 else ("add", 1)
        total = apply(op, total, _product(term.scaled(sign), inputs))
    return total


def _product(term: Term, inputs: Sequence[Formula]) -> Formula:
    above, below = _coefficient(term)
    roots: tuple[list[Formula], list[Formula]] = [], []
    for factor in term.factors:
        base, size = _base(factor, inputs), abs(factor.power)
        if factor.free:
            (below if factor.power < 0 else above).append(apply("pow", base, constant(size)))
        elif size == 0.5 and factor.kind == INPUT:
            roots[factor.power < 0].append(base)
        else:
            (below if factor.power < 0 else above).append(_power(base, size))
    if roots[0]:
        above.append(apply("sqrt", _fraction(*roots)))
    elif roots[1]:
        below.append(apply("sqrt", _fraction(roots[1], [])))
    if term.coefficient < 0:
        above[:1] = [apply("neg", above[0] if above else constant(1))]
    return _fraction(above, below)


def _coefficient(term: Term) -> tuple[list[Formula], list[Formula]]:
    """Its factors above and below the line, without its sign."""
    simple = None if term.free else COEFFICIENTS.get(abs(term.coefficient))
    if simple is None:
        size = abs(term.coefficient)
        inverse = significant(1 / size, 12) if 1e-300 < size < 1 and term.factors else 0.0
        is_shorter = inverse and 1 / inverse == size and len(repr(inverse)) + 3 < len(repr(size))
        return ([], [constant(inverse)]) if is_shorter else ([constant(size)], [])
    above, below = ([constant(whole)] * (whole != 1) for whole in simple[:2])
    if simple.pis:
        base = apply("mul", constant(2), _PI) if simple.pis % 1 else _PI
        (above if simple.pis > 0 else below).append(_power(base, abs(simple.pis)))
    return above, below


def _base(factor: Factor, inputs: Sequence[Formula]) -> Formula:
    if factor.kind == INPUT:
        return inputs[factor.index]
    if factor.kind == EXP and len(factor.terms) == 1:
        term = factor.terms[0]
        for log in (f for f in term.factors if (f.kind, f.power) == (LN, 1)):
            rest = replace(term, factors=tuple(f for f in term.factors if f is not log))
            return apply("pow", to_formula(log.terms, inputs), _product(rest, inputs))
    inner = to_formula(factor.terms, inputs)
    return inner if factor.kind == BRACKET else apply(FUNCTIONS[factor.kind], inner)


def _power(base: Formula, power: float) -> Formula:
    if power in (1, 0.5):
        return base if power == 1 else apply("sqrt", base)
    if power * 4 % 1 and not power * 3 % 1:
        return apply("pow", base, apply("div", constant(power * 3), constant(3)))
    return apply("pow", base, constant(power))


def _fraction(above: list[Formula], below: list[Formula]) -> Formula:
    def product(factors: list[Formula]) -> Formula:
        return reduce(lambda a, b: apply("mul", a, b), factors) if factors else constant(1)

    return apply("div", product(above), product(below)) if below else product(above)


def _negated(terms: Sum) -> Sum:
    return tuple(term.scaled(-1) for term in terms)


def _raise(terms: Sum, power: float) -> Term:
    return call(BRACKET, *terms, power=power)


_REWRITES: dict[str, Callable[..., Sum]] = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a + _negated(b),
    "neg": _negated,
    "mul": lambda a, b: (as_term(a).times(as_term(b)),),
    "div": lambda a, b: (as_term(a).times(_raise(b, -1)),),
    "square": lambda a: (_raise(a, 2),),
    "cube": lambda a: (_raise(a, 3),),
    "sqrt": lambda a: (_raise(a, 0.5),),
    "pow": lambda a, b: (call(EXP, as_term(b).times(call(LN, *a))),),
    "log10": lambda a: (call(LN, *a).scaled(1 / math.log(10)),),
    "tan": lambda a: (call(SIN, *a).times(call(COS, *a, power=-1)),),
    "acos": lambda a: (Term((), math.pi / 2), call(ASIN, *a).scaled(-1)),
    "sigmoid": lambda a: (_raise((ONE, call(EXP, *_negated(a))), -1),),
    "hypot": lambda a, b: (_raise((_raise(a, 2), _raise(b, 2)), 0.5),),
}


def to_terms(formula: Formula, inputs: list[Formula]) -> Sum:
    """A part with no derivative, such as `max(a, b)`, becomes an input, and joins `inputs`."""
    if formula.is_constant:
        return (Term((), formula.value),)
    if formula.op not in _KINDS and formula.op not in _REWRITES:
        if formula not in inputs:
            inputs.append(formula)
        return (of_input(inputs.index(formula)),)
    operands = [to_terms(arg, inputs) for arg in formula.args]
    if formula.op == "pow" and formula.args[1].is_constant:
        return (_raise(operands[0], formula.args[1].value),)
    if formula.op in _KINDS:
        return (call(_KINDS[formula.op], *operands[0]),)
    return _REWRITES[formula.op](*operands)
