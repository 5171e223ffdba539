"""A genome as linked nodes that read the table's own values, for the last steps of a fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from evofeat.arrays import Bools, Ints
from evofeat.classic.genetic_tree.genome import COUNT, FIELDS, GAPS_PASS, LABEL, NEGATED, Genome
from evofeat.classic.genetic_tree.grid import Axis
from evofeat.search.problem import Problem


@dataclass
class Clause:
    """One condition. On a numeric column, values up to `threshold` pass."""

    axis: Axis
    value: int
    flags: int
    threshold: float = np.inf

    def __post_init__(self) -> None:
        if self.axis.cuts is not None and self.value < len(self.axis.cuts):
            self.threshold = float(self.axis.cuts[self.value])

    def holds(self, problem: Problem, rows: Ints) -> Bools:
        values = problem.data[:, self.axis.column][rows]
        if self.axis.cuts is None:
            passes = (self.value >> self.axis.encode(values)) & 1 == 1
        else:
            passes = values <= self.threshold
        passes[np.isnan(values)] = self.flags & GAPS_PASS
        return passes ^ bool(self.flags & NEGATED)


@dataclass
class Branching:
    """A subtree. Rows that meet all the clauses go to the first child. A leaf has a `label`."""

    clauses: list[Clause] = field(default_factory=list)
    children: list["Branching"] = field(default_factory=list)
    label: int = 0

    def held(self, problem: Problem, rows: Ints) -> Bools:
        """Shape (clauses, rows)."""
        return np.array([clause.holds(problem, rows) for clause in self.clauses])

    def halves(self, problem: Problem, rows: Ints) -> list[tuple["Branching", Ints]]:
        meets = self.held(problem, rows).all(axis=0)
        return [(self.children[0], rows[meets]), (self.children[1], rows[~meets])]

    def is_correct(self, problem: Problem, rows: Ints) -> Bools:
        if not self.clauses or not len(rows):
            return problem.labels[rows] == self.label
        meets = self.held(problem, rows).all(axis=0)
        correct = np.empty(len(rows), dtype=bool)
        for child, going in zip(self.children, (meets, ~meets), strict=True):
            correct[going] = child.is_correct(problem, rows[going])
        return correct


def parse(genome: Genome, grid: Sequence[Axis]) -> Branching:
    done: list[Branching] = []
    for node in reversed(genome.tolist()):
        genes = np.reshape(node[1:], (-1, FIELDS))[: node[COUNT]].tolist()
        clauses = [Clause(grid[column], value, flags) for column, value, flags in genes]
        done.append(
            Branching(clauses, [done.pop(), done.pop()]) if genes else Branching(label=node[LABEL])
        )
    return done[0]
