"""Units of measurement: which formulas respect them, and the unit that each constant must have.

A unit is held as exponents of the units that the user named. Two are alike only if they convert
with a factor of 1, so metres plus kilometres needs a constant, and so does a sine of degrees.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from evofeat.arrays import Floats
from evofeat.errors import EvofeatError
from evofeat.formula.evaluate import unprotected
from evofeat.formula.formula import Formula
from evofeat.formula.operators import OPERATORS, Binding

_POWERS = {"square": 2.0, "cube": 3.0, "sqrt": 0.5}
_KEEP_UNIT = {"add", "sub", "mod", "neg", "abs", "hypot", "max", "min", "mean2", "mean3"}
_LONGEST_UNIT = 100


class _Mismatch(Exception):
    pass


class Units:
    """The units of the columns, with "" for a pure number, and of the target if it is known."""

    def __init__(self, names: Sequence[str], units: Sequence[Any], target: Any = None) -> None:
        self.texts, self.target_text = list(units), target
        parsed = [_parse(unit, f"column {name!r}") for name, unit in zip(names, units, strict=True)]
        parsed.append(_parse("" if target is None else target, "the target"))
        self._named = sorted({name for unit in parsed for name in unit})
        exponents = np.array([[unit.get(name, 0.0) for name in self._named] for unit in parsed])
        self._columns, self._target = exponents[:-1], None if target is None else exponents[-1]
        self._pure = np.zeros(len(self._named))
        self._to_base = _base_exponents(self._named)

    def allows(self, formula: Formula) -> bool:
        """Whether it has no sum of unlike quantities, and no function of one with a unit."""
        try:
            list(self._constants(formula, None))
        except _Mismatch:
            return False
        return True

    def of_constants(self, equation: Formula) -> list[tuple[float, str]]:
        """The constants that have a unit in an equation for the target, each with that unit."""
        found = self._constants(equation, self._target)
        return [
            (value, self._text(unit)) for value, unit in found if not self._alike(unit, self._pure)
        ]

    def dimensions(self, formulas: Sequence[Formula]) -> tuple[Floats, Floats | None]:
        """A vector for each formula, and one for the target. Like units have equal vectors."""
        units = [self._pure if (unit := self._of(f)) is None else unit for f in formulas]
        target = None if self._target is None else self._target @ self._to_base
        return np.array(units) @ self._to_base, target

    def _of(self, formula: Formula) -> Floats | None:
        """The formula's unit, or None if a constant in it can give it any."""
        if not formula.args:
            return self._columns[formula.index] if formula.is_column else None
        units = [self._of(arg) for arg in formula.args]
        if formula.op in _KEEP_UNIT:
            return next((unit for unit in units if unit is not None), None)
        if formula.op in ("mul", "div"):
            left, right = units
            if left is None or right is None:
                return None
            return left + right if formula.op == "mul" else left - right
        if (power := _fixed_power(formula)) is not None:
            return None if units[0] is None else units[0] * power
        return self._pure

    def _bare(self, formula: Formula) -> Floats:
        """The unit that the formula has if its constants have as few as they can."""
        if (unit := self._of(formula)) is not None:
            return unit
        if formula.op in ("mul", "div"):
            left, right = map(self._bare, formula.args)
            return left + right if formula.op == "mul" else left - right
        if formula.op in _KEEP_UNIT:
            return self._bare(min(formula.args, key=lambda arg: bool(arg.columns())))
        return (
            self._bare(formula.args[0]) * (_fixed_power(formula) or 0)
            if formula.args
            else self._pure
        )

    def _constants(self, formula: Formula, wanted: Floats | None) -> Iterator[tuple[float, Floats]]:
        """Each constant with the unit that gives the formula the `wanted` one."""
        own, args = self._of(formula), formula.args
        wanted = self._bare(formula) if wanted is None else wanted
        if own is not None and not self._alike(own, wanted):
            raise _Mismatch
        if formula.is_constant:
            yield formula.value, wanted
        elif formula.op in ("mul", "div"):
            sign = 1 if formula.op == "mul" else -1
            if self._of(args[0]) is None and (
                _has_coefficient(args[0]) or self._of(args[1]) is not None
            ):
                left = wanted - sign * self._bare(args[1])
            else:
                left = self._bare(args[0])
            yield from self._constants(args[0], left)
            yield from self._constants(args[1], sign * (wanted - left))
        elif (power := _fixed_power(formula)) is not None:
            yield from self._constants(args[0], wanted / power if power else None)
        elif args and formula.op != "missing":
            if OPERATORS[formula.op].binding == Binding.COMPARISON:
                wanted = self._bare(min(args, key=lambda arg: self._of(arg) is None))
            for arg in args:
                yield from self._constants(arg, wanted)

    def _alike(self, first: Floats, second: Floats) -> bool:
        return bool(np.allclose((first - second) @ self._to_base, 0, atol=1e-9))

    def _text(self, unit: Floats) -> str:
        def product(sign: int) -> list[str]:
            powers = zip(self._named, sign * unit, strict=True)
            return [_registry().get_symbol(name) + _exponent(p) for name, p in powers if p > 1e-9]

        return "/".join(["*".join(product(1)) or "1", *product(-1)])


def _has_coefficient(formula: Formula) -> bool:
    while formula.op in ("mul", "div"):
        formula = formula.args[0]
    return formula.is_constant


def _fixed_power(formula: Formula) -> float | None:
    if formula.op == "pow" and not formula.args[1].columns():
        return float(unprotected(formula.args[1], np.empty((1, 0)))[0])
    return _POWERS.get(formula.op)


def _exponent(power: float) -> str:
    fraction = Fraction(power).limit_denominator(12)
    if math.isclose(fraction, power) and fraction.denominator % 3 == 0:
        return f"^({fraction})"
    return "" if math.isclose(power, 1) else f"^{power:.10g}"


@cache
def _registry() -> Any:
    import pint  # It takes half a second, and only fitting with units needs it.

    return pint.UnitRegistry()


def _parse(text: Any, owner: str) -> dict[str, float]:
    from pint.util import to_units_container

    if not isinstance(text, str) or len(text) > _LONGEST_UNIT:
        raise EvofeatError(f'The unit of {owner} must be a short text, such as "m/s".')
    try:
        exponents: Any = to_units_container(_registry().parse_units(text))
        return dict(exponents)
    except Exception as error:  # Pint's parser raises errors of many kinds.
        raise EvofeatError(
            f"Cannot read {text!r} as the unit of {owner}. Write it as Pint does, such as "
            '"m/s^2", "mg/dL" or "degC", and "" for a pure number.'
        ) from error


def _base_exponents(names: Sequence[str]) -> Floats:
    """For each named unit: its exponents of the base dimensions, and the logarithm of its size."""
    registry = _registry()
    dimensions = [registry.get_dimensionality(name) for name in names]
    bases = sorted({base for dimension in dimensions for base in dimension})
    exponents = [
        [*(dimension[base] for base in bases), math.log(abs(registry.get_root_units(name)[0]))]
        for name, dimension in zip(names, dimensions, strict=True)
    ]
    return np.array(exponents, float).reshape(len(names), len(bases) + 1)
