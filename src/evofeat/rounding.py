"""Short numbers, for models that people read."""

_MOST_DIGITS = 17


def significant(value: float, digits: int) -> float:
    rounded = float(f"{value:.{digits - 1}e}")
    return value if abs(rounded) == float("inf") else rounded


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
