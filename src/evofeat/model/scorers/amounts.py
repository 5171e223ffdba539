"""How the numbers of a sum of effects are printed."""

import math
from collections.abc import Iterable
from decimal import Decimal

import numpy as np

from evofeat.formula.printing import number_text
from evofeat.model.scale import Grid, percent_text
from evofeat.outcomes.links import exponential, softmax
from evofeat.rounding import significant

_MOST_DIGITS = 5
_MOST_DECIMALS = 7
_MOST_TOTALS_IN_FULL = 51
_TOTALS_OF_A_LONG_CARD = 12


class Amounts:
    """Writes what effects add with one number of decimals, or as the factors that they give."""

    def __init__(self, amounts: Iterable[float], as_factors: bool) -> None:
        sizes = [abs(amount) for amount in amounts if amount] or [1.0]
        needed = max(map(_decimals_of, sizes))
        room = max(0, _MOST_DIGITS - 1 - math.floor(math.log10(max(sizes))))
        self._decimals = min(needed, room)
        self._is_plain = self._decimals <= _MOST_DECIMALS and max(sizes) < 1e15
        self._as_factors = as_factors
        self.are_rounded = as_factors or needed > room

    def text(self, amount: float) -> str:
        if self._as_factors:
            return f"x{_factor_text(amount, min(max(self._decimals, 2), 4))}"
        if not amount:
            return "0"
        return f"{amount:+.{self._decimals}f}" if self._is_plain else f"{amount:+.{_MOST_DIGITS}g}"

    def start(self, amount: float) -> str:
        if self._as_factors:
            return short_text(float(exponential(np.array(amount))), 4)
        is_short = self._decimals < _decimals_of(amount) <= self._decimals + 3
        return number_text(amount) if is_short else self.text(amount).removeprefix("+")

    def slope(self, amount: float) -> str:
        if self._as_factors:
            return f"x{_factor_text(amount, 2 if abs(amount) > 0.1 else 3)}"
        return "+" * (amount > 0) + short_text(amount, 2 if abs(amount) < 1 else 3)


def short_text(value: float, digits: int) -> str:
    return number_text(significant(value, digits) + 0.0)


def sensible_unit(span: float) -> float:
    """The power of ten that goes into the span between 2 and 20 times."""
    return float(f"1e{max(math.floor(math.log10(span) - math.log10(2) + 1e-9), -300)}")


def risk_grid(subject: str, start: float, per_point: float, base: int, totals: range) -> Grid:
    """A scorecard's probability at every total, or at round ones if there are many."""
    if len(totals) > _MOST_TOTALS_IN_FULL:
        steps = (size * 10**power for power in range(15) for size in (1, 2, 5))
        step = next(step for step in steps if len(totals) <= step * _TOTALS_OF_A_LONG_CARD)
        totals = range(-(-totals.start // step) * step, totals.stop, step)
    scores = start + per_point * (np.array(totals) - base)
    risks = softmax(np.column_stack([np.zeros(len(scores)), scores]))[:, 1]
    above = f"(total {'-' if base > 0 else '+'} {abs(base)})" if base else "total"
    score = (
        f"{short_text(start, 5)} {'+' if per_point > 0 else '-'} {short_text(abs(per_point), 5)}"
    )
    return Grid(
        f"{subject}, by total:",
        ["total", *map(str, totals)],
        ["probability", *map(percent_text, risks)],
        f"For any total, it is 1 / (1 + exp(-s)), where s = {score} * {above}.",
    )


def _decimals_of(value: float) -> int:
    return max(0, -int(Decimal(number_text(value)).as_tuple().exponent))


def _factor_text(amount: float, decimals: int) -> str:
    factor = float(exponential(np.array(amount)))
    return f"{factor:.{decimals}f}" if 0.2 <= factor < 100 else short_text(factor, 3)
