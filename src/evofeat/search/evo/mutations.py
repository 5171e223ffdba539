"""Small changes inside a formula."""

from collections.abc import Iterator

import numpy as np

from evofeat.formula.formula import Formula, apply_ordered, constant
from evofeat.formula.simplify import simplify
from evofeat.rounding import short_between
from evofeat.search.evo.atoms import is_atom
from evofeat.search.evo.space import Rows, Space
from evofeat.search.variation import pick

_ON_ONE = ("abs", "square")
_ON_TWO = ("add", "sub", "mul", "div", "max", "min")
_WITH_CONSTANT = ("max", "min", "gt")
_FLAGS = ("eq", "missing", "gt", "le")
_CHANCE_OF_NEW_OPERATOR = 0.15
_SPREAD_ROWS = 256


def shortenings(formula: Formula) -> Iterator[Formula]:
    """The formula with each operator in turn left out."""
    if is_atom(formula):
        return
    for which, arg in enumerate(formula.args):
        if not arg.is_constant:
            yield arg
            for shorter in shortenings(arg):
                args = (*formula.args[:which], shorter, *formula.args[which + 1 :])
                yield simplify(apply_ordered(formula.op, *args))


class Mutator:
    def __init__(self, space: Space, evaluator: Rows) -> None:
        self._space = space
        self._evaluator = evaluator

    def mutate(self, formula: Formula, rng: np.random.Generator) -> Formula:
        """Move a constant, or exchange an atom or an operator."""
        return simplify(self._somewhere(formula, rng))

    def _somewhere(self, formula: Formula, rng: np.random.Generator) -> Formula:
        if is_atom(formula) or formula.is_constant:
            other = pick(self._space.atoms.formulas, rng)
            return other if other.is_column == formula.is_column else formula
        args = list(formula.args)
        if rng.random() < _CHANCE_OF_NEW_OPERATOR:
            return self._with_another_operator(formula, rng)
        which = pick(range(len(args)), rng)
        if args[which].is_constant:
            args[which] = self._moved(args[which], args[0], rng)
        else:
            args[which] = self._somewhere(args[which], rng)
        return apply_ordered(formula.op, *args)

    def _with_another_operator(self, formula: Formula, rng: np.random.Generator) -> Formula:
        family: tuple[str, ...] = _ON_ONE
        if len(formula.args) > 1:
            family = _WITH_CONSTANT if formula.args[1].is_constant else _ON_TWO
        if any(part.op in _FLAGS for arg in formula.args for part in arg.walk()):
            return formula
        others = [op for op in family if op in self._space.operators and op != formula.op]
        if formula.op not in family or not others:
            return formula
        return apply_ordered(pick(others, rng), *formula.args)

    def _moved(self, number: Formula, partner: Formula, rng: np.random.Generator) -> Formula:
        """The number shifted by a hundredth to a half of its partner's spread."""
        values = self._evaluator.values(partner)
        ordered = np.sort(values[:: 1 + len(values) // _SPREAD_ROWS])
        tenth = len(ordered) // 10
        spread = float(ordered[-1 - tenth]) / 2 - float(ordered[tenth]) / 2
        shift = spread * pick((-1, 1), rng) * 10 ** rng.uniform(-2, -0.3)
        ends = sorted([number.value + shift / 2, number.value + shift * 1.5])
        return constant(short_between(*ends)) if np.isfinite(ends).all() else number
