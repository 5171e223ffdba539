"""Random formulas, and the variations of genetic programming."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from evofeat.formula.formula import Formula, apply_ordered
from evofeat.formula.operators import OPERATORS

Item = TypeVar("Item")


def pick(items: Sequence[Item], rng: np.random.Generator) -> Item:
    """One of the items, several times as fast as `rng.choice`."""
    return items[int(rng.random() * len(items))]


@dataclass(frozen=True)
class Primitives:
    """What random formulas are made of: operators' names, and columns."""

    operators: Sequence[str]
    leaves: Sequence[Formula]

    def draw(
        self, leaf_chance: Callable[[int], float], rng: np.random.Generator, depth: int = 0
    ) -> Formula:
        """A formula in which a node at each depth (the root's is 0) is a leaf by that chance."""
        if rng.random() < leaf_chance(depth):
            return pick(self.leaves, rng)
        op = pick(self.operators, rng)
        args = [self.draw(leaf_chance, rng, depth + 1) for _ in range(OPERATORS[op].arity)]
        return apply_ordered(op, *args)

    def ramped(self, depths: Sequence[int], rng: np.random.Generator) -> Formula:
        """Koza's ramped half-and-half: a full or a grown formula, of one of the depths."""
        limit, is_full = pick(depths, rng), rng.random() < 0.5
        early = 0.0 if is_full else len(self.leaves) / (len(self.leaves) + len(self.operators))
        return self.draw(lambda depth: 1.0 if depth >= limit else early if depth else 0.0, rng)


def subtree(formula: Formula, position: int) -> Formula:
    """The subformula at a position from 0 to `formula.size` - 1, counted root first."""
    while position:
        which, position = _operand_holding(formula, position)
        formula = formula.args[which]
    return formula


def replace_subtree(formula: Formula, position: int, replacement: Formula) -> Formula:
    if position == 0:
        return replacement
    which, position = _operand_holding(formula, position)
    args = list(formula.args)
    args[which] = replace_subtree(args[which], position, replacement)
    return apply_ordered(formula.op, *args)


def _operand_holding(formula: Formula, position: int) -> tuple[int, int]:
    position -= 1
    for which, arg in enumerate(formula.args):
        if position < arg.size:
            return which, position
        position -= arg.size
    raise IndexError("the position lies outside the formula")


def random_position(formula: Formula, rng: np.random.Generator) -> int:
    return int(rng.random() * formula.size)
