"""Changes to an equation. The derivative at a term tells which pieces would help there."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from evofeat.arrays import Floats
from evofeat.formula.evaluate import unprotected
from evofeat.search.evo.equation.candidates import Judge
from evofeat.search.evo.equation.library import Library, Pieces, Shelf, joined
from evofeat.search.evo.equation.openings import power_of
from evofeat.search.evo.equation.prices import HAS_UNIT
from evofeat.search.evo.equation.rows import Rows
from evofeat.search.evo.equation.screening import Remainder
from evofeat.search.evo.equation.shapes import BINOMIALS, OTHERS, THROUGH_ZERO, Shape
from evofeat.search.evo.equation.terms import (
    BRACKET,
    EXP,
    INPUT,
    ONE,
    Factor,
    Place,
    Sum,
    Term,
    as_term,
    call,
    factors_in,
    of_input,
    places,
    raised,
    substituted,
    with_free_powers,
)
from evofeat.search.evo.equation.tidy import tidy

_SHAPES_TRIED = 18
# Nats by which a piece may seem not to pay for itself, and still be tried.
_SLACK = 3.0


def shifts(terms: Sum, rows: Rows) -> Iterator[Sum]:
    """Each input in turn is measured from a fitted origin."""
    for term, put in places(terms):
        for at, factor in enumerate(term.factors):
            if factor.kind == INPUT and (factor.power != 1 or len(term.factors) > 1):
                origin = ONE.scaled(0.05 * np.abs(rows.inputs[factor.index]).min() or 1e-9)
                moved = replace(
                    factor, kind=BRACKET, index=0, terms=(of_input(factor.index), origin)
                )
                factors = (*term.factors[:at], moved, *term.factors[at + 1 :])
                yield put(replace(term, factors=factors))


class Growth:
    """The ways to grow an equation at one of its terms. The error counts as `evidence` rows'."""

    def __init__(
        self, place: Place, noise: int, judge: Judge, library: Library, evidence: float
    ) -> None:
        rows, prices, inputs = judge.rows, judge.prices, judge.adjustable
        self._rows, self._library, self._prices, self._evidence = rows, library, prices, evidence
        self._inputs, self._put, self._held = inputs, place.put, place.term
        self._term = with_free_powers(place.term, inputs)
        fit = rows.fit(rows.layout(place.put(self._term)), noise, 0)
        node = next(at for at, part in enumerate(fit.layout.parts) if part is self._term)
        self._by_term, self._by_sum = fit.slopes[node], fit.slopes[fit.layout.nodes[1, node]]
        self._remainder = Remainder(fit.residuals, fit.jacobian)
        self._logs = np.vstack([np.ones(len(rows)), rows.data[inputs]]).T
        weights = np.nan_to_num(np.abs(self._by_term), posinf=0.0)
        self._to_powers = np.linalg.pinv(self._logs * weights[:, None]) * weights

    def additions(self) -> Iterator[Sum]:
        """A new term beside this one."""
        library, put, term = self._library, self._put, self._term
        yield put(term, ONE.scaled(1e-3 * np.median(self._rows.values((term,)))))
        wanted = self._prices.dimension(self._held)
        for shelf, count in (library.products, 2), (library.differences, 1), (library.functions, 1):
            for piece, number in self._best(shelf, self._by_sum, count, wanted):
                yield put(term, piece.scaled(number))

    def multiples(self, shapes: Sequence[Shape]) -> Iterator[Sum]:
        """The term times 1 + piece, exp(piece), a power of a factor, or a shape of a piece."""
        library, groups = self._library, []
        own = Shelf(library.listed(self._own_pieces()))
        for shelf in library.products, library.differences, library.functions, own:
            for rank, (piece, number) in enumerate(self._best(shelf, self._by_term, 3)):
                if rank < 2:
                    yield self._put(self._term, self._term.times(piece.scaled(number)))
                if rank < 1:
                    yield from self._times(call(EXP, piece.scaled(number)))
                if piece.factors and (shelf is library.products or rank < 1):
                    groups.append(piece.scaled(abs(number)))
        for piece, power in self._best(library.factors, self._by_term, 3):
            yield from self._times(power_of(piece, power, self._rows))
        yield from self._shaped(groups, shapes)

    def wrappings(self, shapes: Sequence[Shape]) -> Iterator[Sum]:
        """A function of the term that starts out like the term itself."""
        values = self._rows.values((self._held,))
        size = values[np.abs(values).argmax()]
        if self._held.factors and size:
            for shape in [*THROUGH_ZERO, *shapes]:
                yield self._put(shape.at(self._held.scaled(0.9 / size)).scaled(size))

    def _own_pieces(self) -> list[Term]:
        """Laws tend to repeat their parts."""
        own = {factor.base for factor in factors_in(self._put(self._held))}
        parts = [raised(Term((base,)), power) for base in sorted(own) for power in (1, -1)]
        others = [ONE, *(of_input(index) for index in self._inputs[:6])]
        inner = [part for part in parts if part.factors[0].kind != INPUT][:6]
        return parts + [part.times(other) for part in inner for other in others[1:]]

    def _best(
        self, shelf: Shelf, multiplier: Floats, count: int, dimension: Floats | float = 0.0
    ) -> list[tuple[Term, float]]:
        lengths, numbers = self._lengths(shelf, multiplier, dimension)
        best = np.argsort(lengths)[:count]
        return [(shelf.pieces.terms[at], numbers[at]) for at in best if lengths[at] < _SLACK]

    def _lengths(
        self, shelf: Shelf, multiplier: Floats, dimension: Floats | float = 0.0
    ) -> tuple[Floats, Floats]:
        shares, numbers = self._remainder.screen(shelf, multiplier)
        prices = shelf.pieces.prices + HAS_UNIT * shelf.pieces.differ_from(dimension)
        return self._evidence / 2 * np.log(shares) + prices, numbers

    def _times(self, factor: Term) -> Iterator[Sum]:
        """The term's own powers give up what the new factor brings of them."""
        logs = np.log(np.abs(self._rows.values((factor,))))
        shift, *powers = self._to_powers @ np.where(np.isfinite(logs), logs, 0.0)
        by_input = dict(zip(self._inputs, powers, strict=True))
        factors = tuple(
            replace(f, power=f.power - by_input.get(f.index, 0.0)) if f.kind == INPUT else f
            for f in self._term.factors
        )
        yield self._put(Term(factors, self._term.coefficient * np.exp(-shift)).times(factor))

    def _shaped(self, groups: list[Term], shapes: Sequence[Shape]) -> Iterator[Sum]:
        if not groups:
            return
        arguments = self._arguments(groups)
        flat, found = arguments.values.reshape(-1, 1), []
        for shape in [*BINOMIALS, *THROUGH_ZERO, *OTHERS, *shapes]:
            values = unprotected(shape.formula, flat).reshape(arguments.values.shape)
            shelf = Shelf(arguments._replace(values=np.log(np.abs(values))))
            if not shelf.pieces.terms:
                continue
            lengths, powers = self._lengths(shelf, self._by_term)
            if shape in BINOMIALS:
                at = (lengths + 2 * np.abs(np.log(np.abs(powers) + 1e-9))).argmin()
                yield from self._binomials(shape, shelf.pieces.terms[at], powers[at])
            for sign in 1, -1:
                # A shape that needs a power far from 1 or -1 is the wrong one, or on a wrong scale.
                fitting = (
                    lengths + self._evidence / 4 * np.log(np.maximum(sign * powers, 1e-9)) ** 2
                )
                at = fitting.argmin()
                found.append(
                    (fitting[at] + shape.formula.size, shape, shelf.pieces.terms[at], sign)
                )
        for _, shape, argument, sign in sorted(found, key=lambda each: each[0])[:_SHAPES_TRIED]:
            # One free power stands for the group's root, its square and so on.
            group = Factor(BRACKET, 0, (Term(argument.factors),), 1.0, True)
            yield from self._times(raised(shape.at(Term((group,), argument.coefficient)), sign))

    def _binomials(self, shape: Shape, argument: Term, power: float) -> Iterator[Sum]:
        yield from self._times(power_of(shape.at(argument), power, self._rows))
        below = Term(tuple(f for f in raised(argument, -1).factors if f.power > 0))
        if below.factors:
            # (y + x)^p is (1 + x / y)^p y^p, with one fitted power fewer.
            terms = (as_term(tidy((t.times(below),))) for t in substituted(shape.terms, argument))
            yield from self._times(power_of(call(BRACKET, *terms), power, self._rows))

    def _arguments(self, groups: list[Term]) -> Pieces:
        """Each group, and some powers of the best, on scales from gentle to steep."""
        groups += [raised(group, power) for group in groups[:1] for power in (-1, 2, -2)]
        groups += [of_input(index) for index in self._inputs[:2]]
        pieces = self._library.listed([Term(group.factors) for group in groups])
        middle, top = np.median(np.abs(pieces.values), axis=1), np.abs(pieces.values).max(axis=1)
        fitted = np.array([group.coefficient for group in groups])
        scales = [
            np.ones(len(groups)),
            fitted,
            0.9 / top,
            *(by / middle for by in (0.15, 0.5, 1.5, 4)),
        ]
        return joined(
            [
                Pieces(
                    [term.scaled(by) for term, by in zip(pieces.terms, scale, strict=True)],
                    pieces.values * scale[:, None],
                    pieces.prices + 2.0 * (scale != 1),
                    pieces.dimensions,
                )
                for scale in scales
            ]
        )
