"""Equations whose inner numbers matter: one or two curves, each found on a grid of those numbers.

A curve is an outer function (none, exp, 1 / (c + .) or ln(c + .)) of an inner one (a power, an
exponential or a square about a centre) of a product of inputs. Least squares tries all pairs of
grid points, and the best of each pair of families starts a fit.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Floats
from evofeat.search.evo.equation.prices import Prices
from evofeat.search.evo.equation.rows import Rows
from evofeat.search.evo.equation.terms import (
    BRACKET,
    EXP,
    INPUT,
    LN,
    ONE,
    Factor,
    Sum,
    Term,
    call,
    factors_in,
    inputs_in,
    of_input,
    places,
    raised,
)

_MOST_ARGUMENTS = 3
_POWERS = (-4, -2, -0.5, 0.3, 0.6, 1.5, 2, 3, 5)
_RATES = np.array([-40, -18, -8, -4, -2, -0.7, 0.7, 2, 4, 8, 18])
_SINGLES, _PAIRS = 10, 16
_EVIDENCE = 20
_PRICE_OF_A_NUMBER = 2.0


class Family(NamedTuple):
    """A row of `values` for each grid point, and what makes its term. A simple one pairs up."""

    values: Floats
    terms: Sequence[Callable[[], Term]]
    is_simple: bool


def curves(source: Sum, rows: Rows, prices: Prices, noise: int, ranked: list[int]) -> Iterator[Sum]:
    """The plain factors of `source` stay, and its other inputs and products are the arguments."""
    outer, arguments = _split(source, ranked)
    scale = rows.values((outer,))
    rest = rows.target / scale
    usable = np.isfinite(rest) & (rest != 0)
    if not arguments or usable.sum() < 5:
        return
    typical = np.copysign(np.median(np.abs(rest[usable])), np.median(rest[usable]))
    rest, outer = np.where(usable, rest / typical, 1.0), outer.scaled(typical)
    weights = np.where(usable, rows.noises[noise].sensitivity * np.abs(scale * typical), 0.0)
    grid = _Grid(list(_families(arguments, rows)), prices)
    for terms in grid.sums(rest, weights):
        yield (outer.times(call(BRACKET, *terms)),)
    if (rest > 0).mean() < 0.8:
        return
    # These weights make an error in the transform count as one in the target.
    sizes, weights = np.abs(rest), weights * (rest > 0)
    for terms in grid.sums(np.log(sizes), weights * sizes):
        # The constant in the exponent is the one that moves, which keeps the fit well posed.
        yield (Term(outer.times(call(EXP, *terms)).factors, outer.coefficient, False),)
    for power in -1, 2:
        for terms in grid.sums(sizes**power, weights * sizes ** (1 - power)):
            yield (outer.times(call(BRACKET, *terms, power=1 / power)),)


def _split(source: Sum, ranked: list[int]) -> tuple[Term, list[Term]]:
    inside = {i for factor in factors_in(source) for i in inputs_in(factor.terms)}
    shared = set.intersection(*(set(term.factors) for term in source))
    plain = sorted(f for f in shared if f.kind == INPUT and not f.free and f.index not in inside)
    others = set(inputs_in(source)) - {factor.index for factor in plain}
    bending = [index for index in ranked if index in others] or ranked[:1]
    products = (_whole(term) for f in factors_in(source) for term, _ in places(f.terms))
    groups = list(dict.fromkeys(term for term in products if len(term.factors) > 1))[:1]
    arguments = [*groups, *map(of_input, bending)][:_MOST_ARGUMENTS]
    return Term(tuple(factor for factor in plain if factor.index not in bending)), arguments


def _whole(term: Term) -> Term:
    """The product of the term's inputs, with whole powers in about the same proportions."""
    factors = [factor for factor in term.factors if factor.kind == INPUT]
    most = max((abs(factor.power) for factor in factors), default=0.0)
    factors = [factor for factor in factors if abs(factor.power) > most / 4]
    unit = min((abs(factor.power) for factor in factors), default=1.0)
    return Term(tuple(Factor(INPUT, f.index, (), float(round(f.power / unit))) for f in factors))


def _families(arguments: list[Term], rows: Rows) -> Iterator[Family]:
    values = [rows.values((argument,)) for argument in arguments]
    for argument, own in zip(arguments, values, strict=True):
        for rank, inner in enumerate(_inner(argument, own)):
            for family in inner, *_outer(inner, rank == 0):
                yield family
                for other, by in zip(arguments, values, strict=True):
                    if family.is_simple and other is not argument:
                        terms = [partial(_times, term, other) for term in family.terms]
                        yield Family(family.values * by, terms, False)


def _inner(u: Term, values: Floats) -> Iterator[Family]:
    def family(grid: Floats, make: Callable[[float], Term], own: Floats) -> Family:
        return Family(own, [partial(make, number) for number in grid.tolist()], True)

    for power in 1.0, -1.0, 2.0:
        yield family(np.array([power]), partial(raised, u), values[None] ** power)
    if values.min() >= 0:
        powers = np.array(_POWERS, float)
        free = partial(Factor, BRACKET, 0, (Term(u.factors, 1.0, False),), free=True)
        yield family(powers, lambda p: Term((free(p),)), values ** powers[:, None])
    rates = _RATES / np.ptp(values)
    yield family(rates, lambda k: call(EXP, u.scaled(k)), np.exp(np.outer(rates, values)))
    centres = np.quantile(values, np.linspace(0.1, 0.9, 9))
    squares = (values - centres[:, None]) ** 2
    yield family(centres, lambda c: call(BRACKET, u, ONE.scaled(-c), power=2), squares)


def _outer(inner: Family, is_simple: bool) -> Iterator[Family]:
    """A pole, or the end of a logarithm, lies outside the range of the inner values."""
    values = inner.values[:, None]
    low, high = (end(inner.values, axis=1)[:, None] for end in (np.min, np.max))
    gaps = np.quantile(inner.values - low, [0.03, 0.15, 0.4, 0.7, 1.0], axis=1).T
    ends = np.hstack([low - gaps, low - 3 * (high - low), high + (high - low) * [0.03, 0.3, 2]])
    distances = np.abs(values - ends[:, :, None])

    def family(make: Callable[..., Term], own: Floats, numbers: Floats) -> Family:
        terms = [
            partial(make, term, number, float(lowest))
            for term, line, (lowest,) in zip(inner.terms, numbers.tolist(), low, strict=True)
            for number in line
        ]
        return Family(own.reshape(len(terms), -1), terms, is_simple)

    yield family(partial(_from_end, BRACKET, -1), 1 / distances, ends)
    yield family(partial(_from_end, LN, 1), np.log(distances), ends)
    if is_simple:
        yield Family(np.log(inner.values), [lambda: call(LN, inner.terms[0]())], True)
    else:
        rates = np.hstack([-1 / gaps, np.array([1, 4]) / (high - low)])
        yield family(_exponential, np.exp(rates[:, :, None] * values), rates)


def _from_end(kind: int, power: int, inner: Callable[[], Term], end: float, low: float) -> Term:
    sign = 1.0 if end < low else -1.0
    term = inner().scaled(sign)
    return call(
        kind, Term(term.factors, term.coefficient, False), Term((), -sign * end), power=power
    )


def _exponential(inner: Callable[[], Term], rate: float, _: float) -> Term:
    return call(EXP, inner().scaled(rate))


def _times(term: Callable[[], Term], other: Term) -> Term:
    return term().times(other)


class _Grid:
    def __init__(self, families: list[Family], prices: Prices) -> None:
        values = np.vstack([family.values for family in families])
        sizes = np.abs(values).max(axis=1)
        kept = np.flatnonzero((sizes > 1e-250) & (sizes < 1e250))
        self._values, self._sizes = values[kept] / sizes[kept, None], sizes[kept]
        self._values[np.abs(self._values) < 1e-30] = 0.0
        terms = [term for family in families for term in family.terms]
        self._terms = [terms[at] for at in kept]
        owners = np.repeat(np.arange(len(families)), [len(f.terms) for f in families])[kept]
        present, starts = np.unique(owners, return_index=True)
        self._spans = [np.flatnonzero(owners == at) for at in present]
        self._starts, self._simple = (
            starts,
            np.flatnonzero([families[at].is_simple for at in present]),
        )
        self._prices = np.array(
            [prices.of_term(self._terms[at](), _PRICE_OF_A_NUMBER) for at in starts]
        )

    def sums(self, target: Floats, weights: Floats) -> Iterator[Sum]:
        """The likeliest sums of a constant and one or two curves."""
        weights = weights / weights.max()
        if not (np.isfinite(weights * target).all() and len(self._simple)):
            return
        columns = _centred(self._values, weights)
        along = columns @ _centred(target[None] / np.abs(target).max(), weights)[0]
        shares = np.maximum(1 - along**2, 1e-12)
        lengths = _EVIDENCE / 2 * np.log(np.minimum.reduceat(shares, self._starts)) + self._prices
        for span in (self._spans[at] for at in np.argsort(lengths)[:_SINGLES]):
            yield self._solved([span[shares[span].argmin()]], target, weights)
        pairs = []
        for first in self._simple.tolist():
            span = self._spans[first]
            cosines = columns[span] @ columns.T
            gains = (along - cosines * along[span, None]) ** 2 / (1 + 1e-10 - cosines**2)
            left = np.maximum(shares[span, None] - gains, 1e-12)
            best = left.min(axis=0)
            lengths = _EVIDENCE / 2 * np.log(np.minimum.reduceat(best, self._starts))
            lengths += self._prices + self._prices[first]
            lengths[self._simple[self._simple < first]] = np.inf
            for second in np.argsort(lengths)[: _PAIRS // 3]:
                at = self._spans[second][best[self._spans[second]].argmin()]
                pairs.append((lengths[second], span[left[:, at].argmin()], at))
        for _, *pair in sorted(pairs)[:_PAIRS]:
            yield self._solved(pair, target, weights)

    def _solved(self, chosen: list[int], target: Floats, weights: Floats) -> Sum:
        """The constant is last, since it may well be 0, and a bracket holds its first number."""
        matrix = np.vstack([self._values[chosen], np.ones(len(target))]) * weights
        sizes = np.abs(matrix).max(axis=1) + 1e-300
        *numbers, level = np.linalg.lstsq(matrix.T / sizes, target * weights)[0] / sizes
        pairs = zip(chosen, numbers, strict=True)
        return *(self._terms[at]().scaled(n / self._sizes[at]) for at, n in pairs), ONE.scaled(
            level
        )


def _centred(values: Floats, weights: Floats) -> Floats:
    """Weighted, less their means, and of length 1."""
    shares = weights**2 / (weights @ weights)
    centred = (values - (values @ shares)[:, None]) * weights
    return centred / (np.linalg.norm(centred, axis=1)[:, None] + 1e-100)
