"""The formulas that a search may build, and the length of their descriptions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from evofeat.arrays import Floats
from evofeat.formula.formula import Formula
from evofeat.search.evo.atoms import Atoms, is_atom
from evofeat.search.evo.templates import Shapes, Template, templates_for

OPERATOR_LENGTH = 1.7
CONSTANT_LENGTH = 1.0
LARGEST_GROWTH = 9


class Rows(Protocol):
    """Some rows on which formulas can be evaluated, as by an `Evaluator`."""

    def values(self, formula: Formula) -> Floats: ...

    def matrix(self, formulas: Sequence[Formula]) -> Floats: ...


@dataclass(frozen=True)
class Space:
    """`given` are the user's own formulas, which every model keeps."""

    atoms: Atoms
    operators: tuple[str, ...]
    given: tuple[Formula, ...]
    max_size: int

    @cached_property
    def templates(self) -> list[Template]:
        return templates_for(self.operators)

    @cached_property
    def shapes(self) -> Shapes:
        return Shapes.of(self.templates)

    @cached_property
    def largest_formula(self) -> int:
        """The size of the largest proposal, with room to build on the user's formulas."""
        largest_given = max((formula.size for formula in self.given), default=0)
        return min(max(LARGEST_GROWTH, largest_given + 4), self.max_size)

    @cached_property
    def _atom_length(self) -> float:
        return math.log(max(len(self.atoms.formulas), 2))

    def length(self, formula: Formula) -> float:
        """In nats. An atom, or a formula that the user gave, takes the log of the atoms' count."""
        if formula.is_constant:
            return CONSTANT_LENGTH
        if is_atom(formula) or formula in self.given:
            return self._atom_length
        return OPERATOR_LENGTH + sum(map(self.length, formula.args))

    def parts(self, formula: Formula) -> list[Formula]:
        """The formula and its subformulas, down to atoms."""
        if formula.is_constant:
            return []
        inner = [] if is_atom(formula) else [p for arg in formula.args for p in self.parts(arg)]
        return [formula, *inner]
