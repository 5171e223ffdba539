"""Whole equations that linear least squares finds at once, under a transform of the target."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from evofeat.arrays import Floats
from evofeat.search.evo.equation.library import Library, Shelf
from evofeat.search.evo.equation.rows import Rows
from evofeat.search.evo.equation.screening import Selector
from evofeat.search.evo.equation.terms import (
    BRACKET,
    EXP,
    INPUT,
    ONE,
    Factor,
    Sum,
    Term,
    call,
    of_input,
)

_EVIDENCE = 60
_KEPT = 2


def power_of(piece: Term, power: float, rows: Rows) -> Term:
    """The piece to a free power, or to a whole one if it changes sign."""
    values = rows.values((piece,))
    if (values <= 0).all():
        piece, values = piece.scaled(-1), -values
    power = float(np.clip(power, -12, 12))
    if len(piece.factors) == 1 and piece.factors[0].power == 1:
        factor = piece.factors[0]
        if piece.coefficient < 0 and factor.kind == BRACKET:
            piece = call(BRACKET, *(term.scaled(-1) for term in factor.terms))
        if piece.coefficient > 0:
            piece = Term(piece.factors)
    is_bare = len(piece.factors) == 1 and piece.factors[0].power == piece.coefficient == 1
    base = piece.factors[0] if is_bare else Factor(BRACKET, 0, (piece,))
    if (values >= 0).all():
        return Term((replace(base, power=power, free=True),))
    return Term((replace(base, power=float(round(power) or np.sign(power))),))


class Logarithms:
    """The regression of ln|y| on the logarithms of the inputs' sizes.

    If `is_absolute`, small values count for less, since absolute noise swamps their logarithms.
    """

    def __init__(self, rows: Rows, inputs: list[int], is_absolute: bool) -> None:
        self._rows, self._inputs = rows, inputs
        sizes, logs = np.abs(rows.target), np.log(np.abs(rows.inputs[inputs]))
        # A row with a 0 says nothing of a power, and an input that is often 0 is no factor.
        self._inputs = [
            i for i, log in zip(inputs, logs, strict=True) if np.isfinite(log).mean() > 0.7
        ]
        logs = logs[np.isin(inputs, self._inputs)]
        usable = np.isfinite(logs).all(axis=0) & (sizes > 0)
        self._weights = np.sqrt(rows.weights) * usable
        if is_absolute:
            self._weights *= np.minimum(sizes / (np.quantile(sizes, 0.8) or 1.0), 1.0)
        self._target = np.where(usable, np.log(sizes), 0.0) * self._weights
        self._forced = np.vstack([np.ones(len(rows)), np.where(usable, logs, 0.0)]) * self._weights

    def power_law(self) -> Sum:
        return self._product(np.linalg.lstsq(self._forced.T, self._target)[0], [])

    def plain_part(self) -> Term:
        """The inputs that have a whole or half power, as far as the rows can tell."""
        powers, *_ = np.linalg.lstsq(self._forced.T, self._target)
        variance = np.mean((self._target - powers @ self._forced) ** 2)
        reach = 3 * np.sqrt(variance * np.linalg.pinv(self._forced @ self._forced.T).diagonal())
        nearest = np.round(2 * powers) / 2
        nearest = np.where(np.abs(powers - np.round(powers)) < reach, np.round(powers), nearest)
        is_plain = (np.abs(powers - nearest) < reach) & (nearest != 0)
        pairs = zip(self._inputs, nearest[1:].tolist(), is_plain[1:], strict=True)
        return Term(
            tuple(Factor(INPUT, index, (), power) for index, power, plain in pairs if plain)
        )

    def products(self, library: Library, rng: np.random.Generator | None) -> Iterator[Sum]:
        """A power law times powers of factors, and times the exponential of a sum."""
        shelves = [library.factors, library.products, library.differences]
        for count in (1, 3):
            weighted = [(shelf, self._weights) for shelf in shelves[:count]]
            found = Selector(self._target, self._forced, weighted, _evidence(self._rows)).best(
                4, rng
            )
            for picks, coefficients, _ in found[:3]:
                factors = []
                for pick, number in zip(picks, coefficients[len(self._forced) :], strict=True):
                    piece = shelves[pick.shelf].pieces.terms[pick.piece]
                    exponential = call(EXP, piece.scaled(number))
                    factors.append(
                        exponential if pick.shelf else power_of(piece, number, self._rows)
                    )
                yield self._product(coefficients, factors)

    def _product(self, coefficients: Floats, factors: list[Term]) -> Sum:
        term = ONE
        for index, power in zip(self._inputs, coefficients[1:], strict=False):
            if self._rows.positive[index] or abs(power) > 0.4:
                term = term.times(power_of(of_input(index), power, self._rows))
        for factor in factors:
            term = term.times(factor)
        ratios = self._rows.target / self._rows.values((term,))
        ratios = ratios[np.isfinite(ratios) & (self._weights >= np.median(self._weights))]
        if not len(ratios):
            return (term,)
        return (term.scaled(np.copysign(np.median(np.abs(ratios)), np.median(ratios))),)


def sums(
    rows: Rows, library: Library, outer: Term, noise: int, rng: np.random.Generator | None
) -> Iterator[Sum]:
    """`outer` times a sum to the power 1, -1, 1/2 or -1/2, or times a ratio of sums."""
    scale = rows.values((outer,))
    rest = rows.target / scale
    usable = np.isfinite(rest) & (rest != 0)
    if usable.sum() < 3:
        return
    typical = np.copysign(np.median(np.abs(rest[usable])), np.median(rest[usable]))
    rest = np.where(usable, rest / typical, 1.0)
    weights = np.where(usable, rows.noises[noise].sensitivity * np.abs(scale * typical), 0.0)
    outer, algebraic = outer.scaled(typical), [library.products, library.differences]

    def best(
        target: Floats, shelves: list[tuple[Shelf, Floats]]
    ) -> Iterator[list[tuple[int, Term]]]:
        if all(np.isfinite(values).all() for values in (target, *(by for _, by in shelves))):
            found = Selector(target, np.empty((0, len(rows))), shelves, _evidence(rows)).best(
                8, rng
            )
            for picks, numbers, _ in found[:_KEPT]:
                yield [
                    (shelf, shelves[shelf][0].pieces.terms[piece].scaled(number))
                    for (shelf, piece), number in zip(picks, numbers, strict=True)
                ]

    transforms = [(1, [*algebraic, library.functions]), (1, algebraic), (-1, algebraic)]
    if (rest > 0).mean() > 0.8:
        transforms += [(2, algebraic), (-2, algebraic)]
    for power, shelves in transforms:
        # These weights make an error in the transform count as one in the target.
        by = weights * np.abs(rest) ** (1 - power)
        for found in best(by * rest**power, [(shelf, by) for shelf in shelves]):
            yield (outer.times(call(BRACKET, *(t for _, t in found), power=1 / power)),)
    # y = N / (1 + D) is y = N - y D, which is linear.
    both = [(library.products, -weights * rest), *((shelf, weights) for shelf in algebraic)]
    for found in best(weights * rest, both):
        above = call(BRACKET, *([term for shelf, term in found if shelf] or [ONE]))
        below = call(BRACKET, ONE, *(term for shelf, term in found if not shelf), power=-1)
        yield (outer.times(above).times(below),)


def _evidence(rows: Rows) -> int:
    return min(len(rows), _EVIDENCE)
