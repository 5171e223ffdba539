"""The description length of an equation, in nats: what its symbols and its numbers cost."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Floats
from evofeat.search.evo.equation.terms import BRACKET, EXP, FUNCTIONS, INPUT, Factor, Sum, Term

TERM = 1.5
FUNCTION = 3.0
HAS_UNIT = 5.0
"""A constant with a unit is a new quantity of nature, so an equation without one is likelier."""

BARRED = 1e4
"""The price of what the user's choice of operators leaves out."""

_LEAST_FITTED = 3.0


class Simple(NamedTuple):
    """The number `top / bottom * pi^pis`. Half a power of pi is the square root of 2 pi."""

    top: int
    bottom: int
    pis: float

    @property
    def value(self) -> float:
        base = 2 * math.pi if self.pis % 1 else math.pi
        return self.top / self.bottom * base**self.pis

    @property
    def price(self) -> float:
        return 2 * math.log(self.top * self.bottom) + (
            2 + abs(self.pis) + 3 * (self.pis % 1)
        ) * bool(self.pis)


def _fractions(tops: int, bottoms: int) -> list[tuple[int, int]]:
    pairs = ((top, bottom) for top in range(1, tops + 1) for bottom in range(1, bottoms + 1))
    return [pair for pair in pairs if math.gcd(*pair) == 1]


_SIMPLE = [Simple(*pair, 0) for pair in _fractions(12, 12)] + [
    Simple(top, bottom, pis)
    for top, bottom in _fractions(8, 32)
    for pis in (1, -1, 2, -2, 3, -3, 0.5, -0.5)
    if top * bottom <= (64 if abs(pis) in (1, 2) else 8)
]
COEFFICIENTS = {simple.value: simple for simple in _SIMPLE}
POWERS = {
    sign * top / bottom: 1.5 * math.log(top) + (0, 0, 1.4, 4.0, 5.0)[bottom] + 0.2 * (sign < 0)
    for top, bottom in _fractions(12, 4)
    for sign in (1, -1)
    if bottom == 1 or top <= 9 - bottom
}


def fitted_price(n_rows: int, error: float) -> float:
    """A fitted number needs more digits the more closely the equation fits."""
    return _LEAST_FITTED + math.log(n_rows / min(error, 1.0)) / 2


@dataclass(frozen=True)
class Prices:
    """`dimensions` has a row of exponents for each input, of length 0 if no units are known."""

    dimensions: Floats
    target: Floats | None = None
    operators: Collection[str] | None = None

    @property
    def input(self) -> float:
        return 1.0 + math.log(max(len(self.dimensions), 2))

    def bars(self, factor: Factor) -> bool:
        if self.operators is None:
            return False
        if factor.kind in FUNCTIONS and FUNCTIONS[factor.kind] not in self.operators:
            return True
        return self.bars_power(0.1 if factor.free else factor.power)

    def bars_power(self, power: float) -> bool:
        if self.operators is None or "pow" in self.operators or not power % 1:
            return False
        return abs(power) != 0.5 or "sqrt" not in self.operators

    def of_sum(self, terms: Sum, fitted: float) -> float:
        """`fitted` is the price of a free number."""
        return sum(self.of_term(term, fitted) for term in terms)

    def of_term(self, term: Term, fitted: float) -> float:
        simple = None if term.free else COEFFICIENTS.get(abs(term.coefficient))
        price = TERM + (fitted if simple is None else simple.price)
        return price + sum(self.of_factor(factor, fitted) for factor in term.factors)

    def of_factor(self, factor: Factor, fitted: float) -> float:
        power = fitted if factor.free else POWERS.get(factor.power, fitted)
        if factor.free and fitted:
            # A tiny power is mostly a logarithm or a correction in disguise.
            power += 3 * math.log(0.25 / min(max(abs(factor.power), 0.04), 0.25))
        # A free power may yet become whole, while it is on trial.
        power += BARRED * self.bars(factor if fitted else factor.base)
        if factor.kind == INPUT:
            return power + self.input
        symbol = 0.0 if factor.kind == BRACKET else FUNCTION - (factor.kind == EXP)
        return power + symbol + self.of_sum(factor.terms, fitted)

    def dimension(self, term: Term) -> Floats:
        """Of the term's factors. A sum in brackets has the dimension of its first term."""
        total = np.zeros(self.dimensions.shape[1])
        for factor in term.factors:
            if factor.kind == INPUT:
                total += factor.power * self.dimensions[factor.index]
            elif factor.kind == BRACKET:
                total += factor.power * self.dimension(factor.terms[0])
        return total

    def have_units(self, terms: Sum) -> list[bool]:
        """Whether each coefficient needs a unit, in the order of `places`."""
        return list(self._have_units(terms, self.target)) if self.dimensions.size else []

    def _have_units(self, terms: Sum, wanted: Floats | None) -> Iterator[bool]:
        wanted = self.dimension(terms[0]) if wanted is None else wanted
        for term in terms:
            yield bool(np.abs(self.dimension(term) - wanted).max() > 1e-9)
            for factor in term.factors:
                if factor.terms:
                    inner = None if factor.kind == BRACKET else np.zeros(len(wanted))
                    yield from self._have_units(factor.terms, inner)
