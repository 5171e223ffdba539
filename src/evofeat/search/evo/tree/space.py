"""The training rows in one order, and the formulas that a tree may test on them."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from evofeat.formula.formula import Formula, apply, column
from evofeat.formula.units import Units
from evofeat.search.evo.atoms import find_atoms, is_atom
from evofeat.search.evo.effects.canonical import canonical
from evofeat.search.evo.effects.gate import Constraints, Gate
from evofeat.search.evo.tree import tuning
from evofeat.search.problem import Problem


class Space:
    """The search sees a `problem` whose repeated rows are merged, and whose rows and columns are
    sorted by their contents, so that their given order changes nothing.

    `to_user` and `from_user` map the columns' positions. Each unit of the user's weights counts
    as `evidence` rows. `kept` are the user's own formulas.
    """

    def __init__(self, problem: Problem, constraints: Constraints, evidence: float = 1.0) -> None:
        weighted = replace(problem, weights=problem.weights * evidence)
        rows, order = canonical(weighted, constraints.names)
        self.problem = replace(rows, data=rows.data.T[order].T, n_levels=rows.n_levels[order])
        self.evidence = evidence
        self.to_user = dict(enumerate(order.tolist()))
        self.from_user = {user: own for own, user in self.to_user.items()}
        self.kept = tuple(renumbered(formula, self.from_user) for formula in constraints.kept)
        self.operators, self.max_size = constraints.operators, constraints.max_size
        self.functions = constraints.functions
        names = tuple(constraints.names[index] for index in order)
        units = constraints.units and Units(names, [constraints.units.texts[at] for at in order])
        own = replace(constraints, names=names, kept=self.kept, units=units)
        self.gate = Gate(own, self.problem.data, self.problem.n_levels)
        self.atoms = find_atoms(self.problem)
        self._atom_length = math.log(max(len(self.atoms.formulas), 2))

    @cached_property
    def fills(self) -> dict[int, float]:
        """Only for the columns that need them, since the others are read without a copy."""
        has_missing = np.isnan(self.problem.data).sum(axis=0)
        return {index: fill for index, fill in self.atoms.fills.items() if has_missing[index]}

    @cached_property
    def common_levels(self) -> dict[int, list[int]]:
        """For each categorical column, the levels with enough rows for a split to name them."""
        common = {}
        for index in self.problem.categorical_columns():
            values = self.problem.data[:, index]
            known = ~np.isnan(values)
            # A weight is a frequency, but a light row is still a row.
            support = np.maximum(self.problem.weights[known], 1)
            counts = np.bincount(values[known].astype(np.int64), support)
            least = min(tuning.LEAST_LEVEL_SUPPORT, max(1, counts.sum() // 10))
            common[index] = np.flatnonzero(counts >= least).tolist()
        return common

    def length(self, formula: Formula) -> float:
        """In nats. An atom, or a formula that the user gave, takes the log of the atoms' count."""
        if formula.is_constant:
            return tuning.CONSTANT_LENGTH
        if is_atom(formula) or formula in self.kept:
            return self._atom_length
        calls = (function.arguments(formula) for function in self.functions)
        operands = next(filter(None, calls), formula.args)
        return tuning.OPERATOR_LENGTH + sum(map(self.length, operands))


def parts_of(formula: Formula) -> list[Formula]:
    """The formula and its subformulas, down to atoms."""
    if formula.is_constant:
        return []
    inner = [] if is_atom(formula) else [part for arg in formula.args for part in parts_of(arg)]
    return [formula, *inner]


def renumbered(formula: Formula, positions: Mapping[int, int]) -> Formula:
    if formula.args:
        return apply(formula.op, *(renumbered(arg, positions) for arg in formula.args))
    return column(positions[formula.index]) if formula.is_column else formula
