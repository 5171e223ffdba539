"""Short numbers, for models that people read."""

import math
from collections.abc import Iterable

import numpy as np

_MOST_DIGITS = 17
_MOST_TYPED_DIGITS = 9
_FIRST_WHOLE_SINGLE = 2.0**23
_SINGLE_DIGITS = (6, 7, 8, 9)
_TENS = np.array([float(f"1e{power}") for power in range(60)])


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


def in_both_precisions(values: Iterable[float]) -> tuple[float, ...]:
    return tuple(dict.fromkeys(each for v in values for each in (v, in_other_precision(v))))


def as_doubles(values: np.ndarray) -> np.ndarray:
    """Singles as the decimals that they print as: 1.1, where a cast gives 1.100000023841858."""
    if values.dtype != np.float32:
        return values
    doubles = values.astype(np.float64)
    left = np.flatnonzero(np.isfinite(doubles) & (doubles != 0))
    for digits in _SINGLE_DIGITS:
        exact = doubles[left]
        places = digits - 1 - np.floor(np.log10(np.abs(exact))).astype(np.int64)
        up, down = _TENS[np.maximum(places, 0)], _TENS[np.maximum(-places, 0)]
        short = np.rint(exact * up / down) * down / up
        with np.errstate(over="ignore"):
            fits = short.astype(np.float32) == values[left]
        doubles[left[fits]], left = short[fits], left[~fits]
    return doubles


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
