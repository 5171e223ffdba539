"""Products and sums in one written form, so that no formula is proposed twice or cancels itself."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import Any

from evofeat.formula.formula import Formula, apply

Order = Callable[[Formula], Any]

_PRODUCT = {"mul": (1, 1), "div": (1, -1), "square": (2,)}
_SUM = {"add": (1, 1), "sub": (1, -1)}


def factors(formula: Formula) -> dict[Formula, int]:
    """Each factor with its exponent."""
    return _flattened(formula, _PRODUCT)


def summands(formula: Formula) -> dict[Formula, int]:
    """Each summand with its sign. A column less a constant is one summand."""
    return _flattened(formula, _SUM)


def combined(first: Mapping[Formula, int], second: Mapping[Formula, int], by: int) -> Counter:
    total = Counter(first)
    total.update({part: by * count for part, count in second.items()})
    return total


def product(powers: Mapping[Formula, int], order: Order) -> Formula | None:
    """As `a * b / (c * d^2)`; None where nothing is left above the line, or a power is above 2."""
    if not any(power > 0 for power in powers.values()) or max(map(abs, powers.values())) > 2:
        return None
    above, below = (
        [
            part if abs(powers[part]) == 1 else apply("square", part)
            for part in sorted(powers, key=order)
            if powers[part] * side > 0
        ]
        for side in (1, -1)
    )
    numerator = reduce(partial(apply, "mul"), above)
    return apply("div", numerator, reduce(partial(apply, "mul"), below)) if below else numerator


def total(signs: Mapping[Formula, int], order: Order) -> Formula | None:
    """As `a + b - c`; None where nothing is added, or something is counted twice."""
    parts = sorted((p for p in signs if signs[p]), key=lambda part: (-signs[part], order(part)))
    if not parts or signs[parts[0]] < 0 or max(map(abs, signs.values())) > 1:
        return None
    return reduce(lambda sum_, part: apply("add" if signs[part] > 0 else "sub", sum_, part), parts)


def skeleton(formula: Formula) -> tuple[Any, ...]:
    """The formula without its columns and constants."""
    return (formula.op, *map(skeleton, formula.args))


def _flattened(formula: Formula, rules: Mapping[str, tuple[int, ...]]) -> dict[Formula, int]:
    if formula.op not in rules or any(arg.is_constant for arg in formula.args):
        return {formula: 1}
    parts: dict[Formula, int] = {}
    for arg, by in zip(formula.args, rules[formula.op], strict=True):
        for part, count in _flattened(arg, rules).items():
            parts[part] = parts.get(part, 0) + by * count
    return parts
