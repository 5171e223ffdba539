"""Short numbers, for models that people read."""

_MOST_DIGITS = 17


def significant(value: float, digits: int) -> float:
    rounded = float(f"{value:.{digits - 1}e}")
    return value if abs(rounded) == float("inf") else rounded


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
