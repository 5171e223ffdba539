"""The formulas that an expert might write, built from two features or by changing one."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np

from evofeat.formula.calendar import DATE_OPERATORS
from evofeat.formula.formula import Formula, apply, constant
from evofeat.formula.operators import OPERATORS
from evofeat.rounding import roundest
from evofeat.search.evo.effects.algebra import (
    combined,
    factors,
    product,
    skeleton,
    summands,
    total,
)
from evofeat.search.evo.effects.fitter import Fitter
from evofeat.search.evo.effects.gate import DEFAULT_OPERATORS
from evofeat.search.evo.effects.prices import columns_of, is_base

_LIKE_SPREADS = 2.5
_LIKE_MIDDLES = 1.0
_LIKE_CORRELATION = 0.5
_LIKENESS_ROWS = 512
_LARGEST_CONDITIONED = 3


class Proposer:
    """Operands go by their names, so that formulas do not depend on the table's own order."""

    def __init__(self, fitter: Fitter) -> None:
        sample, self._tuning = fitter.sample, fitter.tuning
        self._sample, self._names = sample, sample.constraints.names
        operators = sample.constraints.operators
        self._functions = sample.constraints.functions
        # A curve makes a function of one feature needless, unless the user asks for it.
        usual = {"add", "sub", "mul", "div", "max", "min"}
        covered = DEFAULT_OPERATORS if fitter.may_bend and operators >= usual else usual
        self._others = sorted(op for op in operators - covered if OPERATORS[op].arity <= 2)
        self.order = lru_cache(None)(self._order)
        self.conditions = lru_cache(None)(self._conditions)
        self._are_alike = lru_cache(None)(self._alike)

    def of_pair(self, first: Formula, second: Formula) -> Iterator[Formula | None]:
        a, b = sorted((first, second), key=self.order)
        if self._sample.is_conditional(a) or self._sample.is_conditional(b):
            return
        if not columns_of(a) & columns_of(b):
            yield from self._conditioned(a, b)
            yield from self._conditioned(b, a)
        if self._sample.levels_of(a) or self._sample.levels_of(b):
            return
        yield from self._sums(a, b)
        if self._is_amount(a) and self._is_amount(b):
            yield from self._products(a, b)
            yield from (
                f.of(*pair) for f in self._functions if f.arity == 2 for pair in ((a, b), (b, a))
            )
            for op in self._others:
                if OPERATORS[op].arity == 2:
                    yield from (
                        apply(op, a, b),
                        None if OPERATORS[op].commutes else apply(op, b, a),
                    )

    def of_one(self, formula: Formula) -> Iterator[Formula | None]:
        """Its parts, its inverse, and it with a factor or a summand less."""
        if self._is_amount(formula) and not self._sample.is_conditional(formula):
            yield from (apply(op, formula) for op in self._others if OPERATORS[op].arity == 1)
            yield from (f.of(formula) for f in self._functions if f.arity == 1)
        if is_base(formula):
            return
        yield from (arg for arg in formula.args if arg.args and not _has_constant(arg))
        if self._sample.is_conditional(formula):
            return
        powers, signs = factors(formula), summands(formula)
        yield self._product({part: -power for part, power in powers.items()})
        for part in powers:
            yield from (self._product(combined(powers, {part: 1}, by)) for by in (-1, 1))
        for part in signs:
            yield self._total({other: sign for other, sign in signs.items() if other != part})

    def swaps(self, formula: Formula, others: Sequence[Formula]) -> Iterator[Formula | None]:
        """The formula with one column exchanged for another."""
        if is_base(formula) or self._sample.is_conditional(formula) or _has_constant(formula):
            return
        powers, signs = factors(formula), summands(formula)
        for other in others:
            if (
                other.is_column
                and self._is_amount(other)
                and other.index not in columns_of(formula)
            ):
                for part, power in powers.items() if len(powers) > 1 else ():
                    yield self._product(combined(powers, {part: -1, other: 1}, power))
                for part, sign in signs.items() if len(signs) > 1 else ():
                    if self._are_alike(part, other):
                        yield self._total(combined(signs, {part: -1, other: 1}, sign))

    def distance(self, centres: Mapping[Formula, float]) -> Formula | None:
        """The squared distance of two like columns from a point."""
        a, b = sorted(centres, key=self.order)
        squares = (apply("square", self._centred(each, centres[each])) for each in (a, b))
        return apply("add", *squares) if self._are_alike(a, b) else None

    def _products(self, a: Formula, b: Formula) -> Iterator[Formula | None]:
        first, second = self._sample.profile(a), self._sample.profile(b)
        if _has_constant(a) or _has_constant(b):
            return
        yield self._product(combined(factors(a), factors(b), 1))
        # One way up is enough to screen, and the steadier feature is the likelier denominator.
        if second.low <= 0 or (
            first.low > 0 and first.spread * second.median < second.spread * first.median
        ):
            a, b, first, second = b, a, second, first
        yield self._product(combined(factors(a), factors(b), -1))
        # Over a denominator that changes sign, a ratio is of use only where a product is barred.
        yield None if "mul" in self._sample.constraints.operators else apply("div", a, b)
        if not (is_base(a) and is_base(b)):
            return
        yield apply("div", a, apply("square", b)) if self._is_never_zero(b) else None
        if second.low <= 0 and self._is_never_zero(a):
            yield apply("div", b, apply("square", a))
        centred = [self._centred(each) for each in sorted((a, b), key=self.order)]
        yield apply("mul", *centred)

    def _sums(self, a: Formula, b: Formula) -> Iterator[Formula | None]:
        first, second = summands(a), summands(b)
        if columns_of(a) & columns_of(b):
            return
        if self._are_alike(next(iter(first)), next(iter(second))):
            yield from (self._total(combined(first, second, by)) for by in (1, -1))
        if self._is_amount(a) and self._is_amount(b):
            for op in ("max", "min"):
                inner = a.args[0] if a.op == op else a
                if b.is_column and self._are_alike(next(p for p in inner.walk() if p.op != op), b):
                    yield apply(op, a, b)

    def _conditioned(self, amount: Formula, flag: Formula) -> Iterator[Formula | None]:
        if amount.size > _LARGEST_CONDITIONED or not is_base(flag):
            return
        if self._sample.levels_of(amount):
            if self.order(amount) < self.order(flag) and self._sample.levels_of(flag):
                tests = self.conditions(amount)[-2:]
                yield from (apply("mul", a, b) for a in tests for b in self.conditions(flag))
            return
        yield from (apply("mul", amount, condition) for condition in self.conditions(flag))

    def _conditions(self, formula: Formula) -> list[Formula]:
        """Tests of a column's commonest levels, or of either value of a flag."""
        if not formula.is_column:
            return [] if formula.op in DATE_OPERATORS else [formula]
        if not self._sample.levels_of(formula) and not self._sample.profile(formula).is_flag:
            return []
        values, weights = self._sample.feature(formula).distinct
        shares = weights / self._sample.weights.sum()
        common = np.argsort(-shares, kind="stable")[: self._tuning.most_conditions]
        is_fit = np.minimum(shares, 1 - shares) >= self._tuning.least_condition_share
        return [apply("eq", formula, constant(values[at])) for at in common if is_fit[at]]

    def _product(self, powers: Mapping[Formula, int]) -> Formula | None:
        below = [part for part, power in powers.items() if power < 0]
        if sum(map(bool, powers.values())) < 2 or any(
            self._sample.profile(p).low <= 0 for p in below
        ):
            return None
        return product(powers, self.order)

    def _total(self, signs: Mapping[Formula, int]) -> Formula | None:
        """The way round that is mostly positive."""
        middle = sum(sign * self._sample.profile(part).median for part, sign in signs.items())
        is_mixed = min(signs.values(), default=0) < 0
        way = -1 if is_mixed and (middle < 0 or max(signs.values()) <= 0) else 1
        return total({part: way * sign for part, sign in signs.items()}, self.order)

    def _centred(self, formula: Formula, centre: float | None = None) -> Formula:
        profile = self._sample.profile(formula)
        centre, reach = profile.median if centre is None else centre, profile.spread / 5
        return shifted(formula, roundest(centre - reach, centre + reach, centre))

    def _is_amount(self, formula: Formula) -> bool:
        return not self._sample.levels_of(formula) and not self._sample.profile(formula).is_flag

    def _is_never_zero(self, formula: Formula) -> bool:
        return bool(self._sample.values(formula).all())

    def _alike(self, a: Formula, b: Formula) -> bool:
        """Whether they might be in one unit: of one form and spread, and level or related."""
        first, second = self._sample.profile(a), self._sample.profile(b)
        if skeleton(a) != skeleton(b) or first.is_flag != second.is_flag or _has_constant(a):
            return False
        small, large = sorted((first.spread, second.spread))
        if not 0 < large <= _LIKE_SPREADS * small:
            return False
        if first.is_flag or abs(first.median - second.median) <= _LIKE_MIDDLES * small:
            return True
        values = np.array([self._sample.values(each)[:_LIKENESS_ROWS] for each in (a, b)])
        with np.errstate(all="ignore"):
            centred = np.nan_to_num((values - [[first.median], [second.median]]) / large).clip(
                -4, 4
            )
            centred -= centred.mean(axis=1, keepdims=True)
            products = centred @ centred.T
        return bool(products[0, 1] ** 2 > _LIKE_CORRELATION**2 * products[0, 0] * products[1, 1])

    def _order(self, formula: Formula) -> tuple[object, ...]:
        """Larger formulas first, where they need the fewest brackets."""
        parts = [(p.op, self._names[p.index] if p.is_column else p.value) for p in formula.walk()]
        return (-formula.size, *parts)


def shifted(formula: Formula, centre: float) -> Formula:
    if not centre:
        return formula
    return apply("sub" if centre > 0 else "add", formula, constant(abs(centre)))


def _has_constant(formula: Formula) -> bool:
    return formula.count_numbers() > 0
