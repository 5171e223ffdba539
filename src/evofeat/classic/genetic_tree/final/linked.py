"""A genome as linked nodes that read the table's own values, for the last steps of a fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from evofeat.arrays import Bools, Ints
from evofeat.classic.genetic_tree.encoding.genome import (
    COUNT,
    FIELDS,
    LABEL,
    MISSING_PASSES,
    NEGATED,
    Genome,
)
from evofeat.classic.genetic_tree.encoding.grid import CodedColumn
from evofeat.search.problem import Problem


@dataclass
class NodeCondition:
    """One condition. On a numeric column, values up to `threshold` pass."""

    coded: CodedColumn
    value: int
    flags: int
    threshold: float = np.inf

    def __post_init__(self) -> None:
        if self.coded.cuts is not None and self.value < len(self.coded.cuts):
            self.threshold = float(self.coded.cuts[self.value])

    def holds(self, problem: Problem, rows: Ints) -> Bools:
        values = problem.data[:, self.coded.column][rows]
        if self.coded.cuts is None:
            passes = (self.value >> self.coded.encode(values)) & 1 == 1
        else:
            passes = values <= self.threshold
        passes[np.isnan(values)] = self.flags & MISSING_PASSES
        return passes ^ bool(self.flags & NEGATED)


@dataclass
class LinkedNode:
    """A subtree. Rows that meet all the clauses go to the first child. A leaf has a `label`."""

    clauses: list[NodeCondition] = field(default_factory=list)
    children: list["LinkedNode"] = field(default_factory=list)
    label: int = 0

    def held(self, problem: Problem, rows: Ints) -> Bools:
        """Shape (clauses, rows)."""
        return np.array([clause.holds(problem, rows) for clause in self.clauses])

    def halves(self, problem: Problem, rows: Ints) -> list[tuple["LinkedNode", Ints]]:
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


def parse(genome: Genome, grid: Sequence[CodedColumn]) -> LinkedNode:
    done: list[LinkedNode] = []
    for node in reversed(genome.tolist()):
        genes = np.reshape(node[1:], (-1, FIELDS))[: node[COUNT]].tolist()
        clauses = [NodeCondition(grid[column], value, flags) for column, value, flags in genes]
        done.append(
            LinkedNode(clauses, [done.pop(), done.pop()])
            if genes
            else LinkedNode(label=node[LABEL])
        )
    return done[0]
