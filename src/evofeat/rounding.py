"""Short numbers, for models that people read."""

import math
from collections.abc import Iterable

import numpy as np

_MOST_DIGITS = 17
_MOST_TYPED_DIGITS = 9
_FIRST_WHOLE_SINGLE = 2.0**23


def significant(value: float, digits: int) -> float:
    rounded = float(f"{value:.{digits - 1}e}")
    return value if abs(rounded) == float("inf") else rounded


def scaled(values: Iterable[float], factor: float) -> tuple[float, ...]:
    """The products, without the last digits that binary arithmetic adds to short numbers."""
    return tuple(significant(value * factor, 14) for value in values)


def shortest_near(value: float, tolerance: float) -> float:
    """The number with the fewest digits within `tolerance` of the value."""
    if abs(value) <= tolerance:
        return 0.0
    rounded = (significant(value, digits) for digits in range(1, _MOST_DIGITS))
    return float(next((short for short in rounded if abs(short - value) <= tolerance), value))


def short_between(low: float, high: float) -> float:
    """A threshold t with low <= t < high and few digits, near the middle of that gap."""
    middle, reach = low / 2 + high / 2, high / 4 - low / 4
    if abs(middle) <= reach and low <= 0 < high:
        return 0.0
    for digits in range(1, _MOST_DIGITS):
        candidate = significant(middle, digits)
        if abs(candidate - middle) <= reach and low <= candidate < high:
            return candidate
    return float(low)


def in_other_precision(value: float) -> float:
    """A double as single precision holds it, or the decimal that a single was made from.

    It is the value itself where the single might be a measurement in its own right.
    """
    if abs(value) >= _FIRST_WHOLE_SINGLE:
        return value
    single = np.float32(value)
    if significant(float(single), _MOST_TYPED_DIGITS) == float(single):
        return value
    return float(str(single)) if float(single) == value else float(single)


def rounded_down(value: float) -> float:
    """A number that is not negative, cut to its first digit."""
    first, _, exponent = f"{value:.15e}".partition("e")
    return min(float(f"{first[0]}e{exponent}"), value)


def roundest(low: float, high: float, near: float) -> float:
    """The roundest number from `low` to `high`: 10 before 15 before 12. Of several, the nearest."""
    if low <= 0 <= high:
        return 0.0
    if not 1e-300 < high - low < math.inf:
        return near
    exponent = math.floor(math.log10(high - low))
    for factor, power in ((1, exponent + 1), (5, exponent), (1, exponent), (5, exponent - 1)):
        step = factor * 10.0**power
        first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
        if first <= last:
            return float(f"{factor * min(max(round(near / step), first), last)}e{power}")
    return near
