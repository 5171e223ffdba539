"""New formulas for a node: known ones put into templates, and small changes to the best."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import numpy as np

from evofeat.arrays import Floats
from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import Formula, apply_ordered, column, constant
from evofeat.formula.operators import OPERATORS
from evofeat.formula.parsing import parse
from evofeat.formula.printing import Vocabulary
from evofeat.formula.simplify import simplify
from evofeat.rounding import short_between
from evofeat.search.evo.atoms import is_atom
from evofeat.search.evo.tree import tuning
from evofeat.search.evo.tree.space import Space
from evofeat.search.variation import pick

_SLOTS = Vocabulary(["a", "b", "c", "d"], [None] * 4)
_COMPARISONS = {"gt", "ge", "lt", "le"}
"""A tree compares in its nodes, not in its formulas."""

_ARITHMETIC = ("add", "sub", "mul", "div", "max", "min")
_CHANCE_OF_NEW_OPERATOR = 0.15
_QUANTILE_ROWS = 256
_EDGE = 0.02


class Variation:
    """Constants are drawn from the values that formulas take on the evaluator's rows."""

    def __init__(self, space: Space, evaluator: Evaluator, rng: np.random.Generator) -> None:
        self._space, self._evaluator, self._rng = space, evaluator, rng
        self._ordered = cache(self._sorted_values)
        self._is_flag = cache(lambda formula: len(np.unique(self._ordered(formula))) <= 2)

    def from_templates(self, appeal: Mapping[Formula, float], count: int) -> Iterator[Formula]:
        """Up to `count` formulas, on operands that are drawn in proportion to their appeal."""
        templates, operands = _templates(self._space.operators), list(appeal)
        if not templates:
            return
        largest = max([tuning.LARGEST_PROPOSAL, *(each.size + 4 for each in self._space.kept)])
        shapes = list(templates)
        pairs = self._drawn(list(appeal.values()), 2 * count)
        for which in self._drawn(list(templates.values()), count):
            shape, slots = shapes[which], [operands[pairs.pop()], operands[pairs.pop()]]
            used = _slots_of(shape)
            if self._suit(shape, slots[: 1 + (1 in used)]):
                slots += [self._quantile(slots[slot - 2]) for slot in used if slot > 1]
                formula = simplify(_filled(shape, slots))
                if 1 < formula.size <= largest:
                    yield formula

    def calls(self, appeal: Mapping[Formula, float], count: int) -> Iterator[Formula]:
        """Up to `count` calls of each of the user's functions, on operands drawn likewise."""
        operands = list(appeal)
        for function in self._space.functions:
            drawn = self._drawn(list(appeal.values()), function.arity * count)
            for start in range(count):
                args = [operands[index] for index in drawn[start::count]]
                if len(set(args)) == len(args) and not any(map(self._is_flag, args)):
                    yield function.of(*args)

    def mutant(self, formula: Formula) -> Formula:
        """With a constant moved, or an atom or an operator exchanged."""
        rng = self._rng
        if is_atom(formula) or formula.is_constant:
            other = pick(self._space.atoms.formulas, rng)
            return other if other.is_column and formula.is_column else formula
        args = list(formula.args)
        if rng.random() < _CHANCE_OF_NEW_OPERATOR and formula.op in _ARITHMETIC:
            is_free = not any(arg.is_constant or self._is_flag(arg) for arg in args)
            return apply_ordered(pick(_ARITHMETIC, rng), *args) if is_free else formula
        which = pick(range(len(args)), rng)
        if args[which].is_constant:
            args[which] = self._moved(args[which], args[0])
        else:
            args[which] = self.mutant(args[which])
        return simplify(apply_ordered(formula.op, *args))

    def _drawn(self, shares: Sequence[float], count: int) -> list[int]:
        ends = np.cumsum(shares)
        return ends.searchsorted(self._rng.random(count) * ends[-1]).tolist()

    def _suit(self, shape: Formula, operands: Sequence[Formula]) -> bool:
        if len(set(operands)) < len(operands):
            return False
        if shape.op in ("log", "sqrt"):
            # On negative values these would only exploit their protection.
            return bool(self._ordered(operands[0])[0] >= 0) and not self._is_flag(operands[0])
        # A flag may switch a formula on. Other arithmetic on one is hard to read.
        return (shape.op, shape.size) == ("mul", 3) or not any(map(self._is_flag, operands))

    def _quantile(self, formula: Formula) -> Formula:
        ordered, start = self._ordered(formula), _EDGE + self._rng.random() * (1 - 3 * _EDGE)
        low, high = (float(ordered[int(at * len(ordered))]) for at in (start, start + _EDGE))
        return constant(short_between(low, high) if low < high else low)

    def _moved(self, number: Formula, partner: Formula) -> Formula:
        """The number shifted by a hundredth to a half of its partner's spread."""
        ordered = self._ordered(partner)
        tenth = len(ordered) // 10
        spread = float(ordered[-1 - tenth]) / 2 - float(ordered[tenth]) / 2
        shift = spread * pick((-1, 1), self._rng) * 10 ** self._rng.uniform(-2, -0.3)
        ends = sorted([number.value + shift / 2, number.value + shift * 1.5])
        return constant(short_between(*ends)) if np.isfinite(ends).all() else number

    def _sorted_values(self, formula: Formula) -> Floats:
        values = self._evaluator.values(formula)
        return np.sort(values[:: 1 + len(values) // _QUANTILE_ROWS])


@cache
def _templates(operators: frozenset[str]) -> dict[Formula, float]:
    """The listed shapes that these operators allow, and a plain one for each other operator."""
    listed = {parse(text, _SLOTS): share for text, share in tuning.TEMPLATES.items()}
    templates = {shape: share for shape, share in listed.items() if _operators(shape) <= operators}
    for op in sorted(operators.difference(_COMPARISONS, *map(_operators, templates))):
        plain = apply_ordered(op, *map(column, range(OPERATORS[op].arity)))
        templates[plain] = tuning.SHARE_OF_ANOTHER_OPERATOR
    return templates


def _operators(shape: Formula) -> set[str]:
    return {part.op for part in shape.walk() if part.args}


_slots_of = cache(Formula.columns)


def _filled(shape: Formula, slots: Sequence[Formula]) -> Formula:
    if shape.is_column:
        return slots[shape.index]
    return apply_ordered(shape.op, *(_filled(arg, slots) for arg in shape.args))
