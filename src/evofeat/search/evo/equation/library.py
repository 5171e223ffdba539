"""Thousands of small expressions with their values, so that one product of matrices tries all."""

import math
from collections.abc import Sequence
from functools import cached_property, reduce
from itertools import combinations, permutations, product
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Floats
from evofeat.search.evo.equation.prices import FUNCTION, HAS_UNIT, POWERS, TERM, Prices
from evofeat.search.evo.equation.rows import Rows
from evofeat.search.evo.equation.terms import (
    BRACKET,
    COS,
    EXP,
    INPUT,
    LN,
    ONE,
    SIN,
    Factor,
    Term,
    call,
    of_input,
    raised,
)

# The powers in a product, and how many of the most relevant inputs it may draw on.
_PRODUCTS: list[tuple[tuple[float, ...], int]] = [
    ((1,), 60),
    ((2,), 60),
    *(((power,), 14) for power in (0.5, 3, 4)),
    ((1, 1), 14),
    *((powers, 8) for powers in [(1, 2), (2, 2), (0.5, 0.5), (1, 1, 1)]),
    *((powers, 6) for powers in [(1, 3), (1, 0.5), (1, 1, 2)]),
    ((1, 1, 1, 1), 7),
    ((1, 1, 1, 1, 1), 6),
    ((1, 2, 2), 5),
]
_PLAIN_FREQUENCIES = {1.0: 0.0, 0.5: 1.4, 2.0: 1.4, math.pi: 3.0, 2 * math.pi: 3.0}
_FITTED = 6.0
_NEGLIGIBLE = 1e-9


class Pieces(NamedTuple):
    """Expressions, with a row of `values` and of `dimensions` each."""

    terms: list[Term]
    values: Floats
    prices: Floats
    dimensions: Floats

    def take(self, chosen: np.ndarray) -> "Pieces":
        return Pieces(
            [self.terms[at] for at in np.flatnonzero(chosen)], *(a[chosen] for a in self[1:])
        )

    def wrapped(self, terms: list[Term], values: Floats, price: float | Floats) -> "Pieces":
        """A function of each piece."""
        prices = self.prices + price + HAS_UNIT * self.differ_from(0.0)
        return Pieces(terms, values, prices, np.zeros_like(self.dimensions))

    def differ_from(self, dimension: Floats | float) -> np.ndarray:
        return np.abs(self.dimensions - dimension).sum(axis=1) > 1e-9


def joined(parts: Sequence[Pieces]) -> Pieces:
    terms = [term for part in parts for term in part.terms]
    return Pieces(terms, *(np.concatenate([part[k] for part in parts]) for k in (1, 2, 3)))


class Shelf:
    """Pieces that are finite on all rows, each scaled to at most 1, in single precision."""

    def __init__(self, pieces: Pieces) -> None:
        sizes = np.abs(pieces.values).max(axis=1)
        usable = np.isfinite(sizes) & (sizes > 1e-290)
        pieces, self.sizes = pieces.take(usable), sizes[usable]
        self.values = single(pieces.values / self.sizes[:, None])
        self.squares = self.values**2
        self.pieces = pieces._replace(values=self.values)


def single(values: Floats) -> np.ndarray:
    """Tiny values become 0, since arithmetic near underflow is very slow."""
    values = values.astype(np.float32)
    values *= np.abs(values) > _NEGLIGIBLE
    return values


class Library:
    """`ranked` lists the inputs, the most relevant first. Each shelf is made when first used."""

    def __init__(self, rows: Rows, prices: Prices, ranked: list[int]) -> None:
        self._rows, self._prices, self._ranked = rows, prices, ranked

    @cached_property
    def products(self) -> Shelf:
        """Products of powers of the inputs."""
        return Shelf(joined([self._products(*family) for family in _PRODUCTS]))

    @cached_property
    def differences(self) -> Shelf:
        """Differences and their squares, alone or with another input."""
        plain, scaled = self._differences(10), self._scaled(self._differences(6), 6)
        squares = [_squared(pieces) for pieces in (plain, scaled, self._differences(6, 1.0))]
        middles = {at: Term((), -self._rows.inputs[at].mean()) for at in self._ranked[:10]}
        peaks = [call(BRACKET, of_input(at), middle, power=2) for at, middle in middles.items()]
        return Shelf(joined([self.listed([ONE, *peaks]), plain, scaled, *squares]))

    @cached_property
    def functions(self) -> Shelf:
        """Waves, exponentials and logarithms, and the simplest of them with another input."""
        first = self._plain(4)
        simplest = [self._logarithms(5), *_exponentials(first, (-3, -1, 1))]
        simplest += [_of(kind, first, 1.0, 0.0) for kind in (SIN, COS)]
        simplest.append(self.listed([call(LN, ONE, term) for term in first.terms]))
        groups = joined([self._products((1,), 8), self._products((1, 1), 4)])
        alone = [self._waves, *_exponentials(groups, (-8, -3, -1, 1, 3)), self._logarithms(10)]
        return Shelf(joined([*alone, self._scaled(joined(simplest), 5)]))

    @cached_property
    def factors(self) -> Shelf:
        """The logarithms of the sizes of what may be a factor: 1 + m, 1 - m, ln(m), or a wave."""
        families = [((1,), 14), ((2,), 8), ((1, 1), 9), ((2, 2), 6), ((1, 1, 1), 6), ((1, 1, 2), 4)]
        groups = joined([self._products(*family) for family in families])
        groups = groups.take(~groups.differ_from(0.0))
        binomials = [
            groups.wrapped(
                [call(BRACKET, ONE, Term(term.factors, sign, False)) for term in groups.terms],
                1 + sign * groups.values,
                2 * TERM,
            )
            for sign in (1.0, -1.0)
        ]
        sums = [self._differences(10), self._differences(10, 1.0)]
        pieces = joined([*sums, *binomials, self._logarithms(10), self._waves])
        sizes = np.abs(pieces.values)
        return Shelf(pieces._replace(values=np.log(sizes + 1e-9 * sizes.mean(axis=1)[:, None])))

    def listed(self, terms: list[Term]) -> Pieces:
        values = np.array([self._rows.values((term,)) for term in terms])
        prices = np.array([self._prices.of_term(term, 0.0) - TERM for term in terms])
        dimensions = np.array([self._prices.dimension(term) for term in terms])
        shapes = (len(terms), len(self._rows)), (len(terms), self._prices.dimensions.shape[1])
        return Pieces(terms, values.reshape(shapes[0]), prices, dimensions.reshape(shapes[1]))

    def _products(self, sizes: tuple[float, ...], among: int) -> Pieces:
        inputs = sorted(self._ranked[:among])
        levels = sorted({sign * float(size) for size in sizes for sign in (1, -1)})
        factors = [Factor(INPUT, index, (), power) for index in inputs for power in levels]
        patterns = sorted(
            {
                tuple(levels.index(sign * size) for sign, size in zip(signs, order, strict=True))
                for order in permutations(sizes)
                for signs in product((1, -1), repeat=len(sizes))
            }
        )
        subsets = np.array(list(combinations(range(len(inputs)), len(sizes))), int)
        subsets = subsets.reshape(-1, 1, len(sizes))
        picks = (subsets * len(levels) + np.array(patterns)).reshape(-1, len(sizes))
        indices, powers = np.repeat(inputs, len(levels)).astype(int), np.tile(levels, len(inputs))
        values = self._rows.inputs[indices] ** powers[:, None]
        dimensions = self._prices.dimensions[indices] * powers[:, None]
        prices = np.array([self._prices.input + POWERS[factor.power] for factor in factors])
        return Pieces(
            [Term(tuple(factors[at] for at in pick)) for pick in picks.tolist()],
            reduce(np.multiply, (values[pick] for pick in picks.T)),
            prices[picks].sum(axis=1),
            dimensions[picks].sum(axis=1),
        )

    def _differences(self, among: int, sign: float = -1.0) -> Pieces:
        dimensions = self._prices.dimensions
        return self.listed(
            [
                call(BRACKET, of_input(a), Term(of_input(b).factors, sign, False))
                for a, b in combinations(sorted(self._ranked[:among]), 2)
                if np.allclose(dimensions[a], dimensions[b])
            ]
        )

    def _scaled(self, pieces: Pieces, among: int) -> Pieces:
        """Each piece times, and over, each input."""
        by = self._products((1,), among)
        count = len(pieces.terms) * len(by.terms)
        return Pieces(
            [piece.times(other) for piece in pieces.terms for other in by.terms],
            (pieces.values[:, None] * by.values).reshape(count, len(self._rows)),
            (pieces.prices[:, None] + by.prices).ravel(),
            (pieces.dimensions[:, None] + by.dimensions).reshape(count, by.dimensions.shape[1]),
        )

    def _logarithms(self, among: int) -> Pieces:
        groups = joined([self._products((1,), 3 * among), self._products((1, 1), among)])
        groups = groups.take(np.array([term.factors[0].power > 0 for term in groups.terms], bool))
        terms = [call(LN, term) for term in groups.terms]
        return groups.wrapped(terms, np.log(groups.values), FUNCTION)

    def _plain(self, among: int) -> Pieces:
        return self.listed([of_input(index) for index in self._ranked[:among]])

    @cached_property
    def _waves(self) -> Pieces:
        """At plain frequencies of many angles, and at all frequencies of the simplest."""
        plain, pairs = self._plain(14), self._products((1, 1), 7)
        differences = [self._differences(7), self._scaled(self._differences(6), 6)]
        angles = joined([plain, pairs, self._products((1, 1, 1), 5), *differences])
        turns = np.subtract(*np.quantile(angles.values, [0.9, 0.1], axis=1)) / (2 * math.pi)
        parts = []
        for frequency, price in _PLAIN_FREQUENCIES.items():
            # A wave that is far too fast or slow for the rows is only noise, or a power.
            seen = (turns * frequency > 0.02) & (turns * frequency < len(self._rows) / 8)
            usable = angles.take(seen & ~angles.differ_from(0.0))
            parts += [_of(kind, usable, frequency, price) for kind in (SIN, COS)]
        for groups, most in (plain, 400 // len(plain.terms)), (self._products((1, 1), 3), 16):
            spans = np.ptp(groups.values, axis=1)
            for step in range(1, min(most, 80, len(self._rows)) + 1):
                frequencies = step * math.pi / 2 / spans
                parts += [_of(kind, groups, frequencies, _FITTED) for kind in (SIN, COS)]
        return joined(parts)


def _of(kind: int, groups: Pieces, scales: Floats | float, price: float) -> Pieces:
    scales = np.broadcast_to(scales, len(groups.terms))
    terms = [call(kind, t.scaled(s)) for t, s in zip(groups.terms, scales.tolist(), strict=True)]
    inner = groups.values * scales[:, None]
    if kind == EXP:
        return groups.wrapped(terms, np.exp(inner), FUNCTION + price)
    wave = np.sin if kind == SIN else np.cos
    return groups.wrapped(terms, wave(inner.astype(np.float32)), FUNCTION + price)


def _exponentials(groups: Pieces, rates: Sequence[float]) -> list[Pieces]:
    spreads = np.subtract(*np.quantile(groups.values, [0.85, 0.15], axis=1))
    return [_of(EXP, groups, rate / spreads, _FITTED) for rate in rates]


def _squared(pieces: Pieces) -> Pieces:
    terms = [raised(term, 2) for term in pieces.terms]
    return Pieces(terms, pieces.values**2, pieces.prices + POWERS[2], 2 * pieces.dimensions)
