"""Moving thresholds off the grid, where a column had more places to cut than the grid holds."""

import numpy as np

from evofeat.arrays import Ints
from evofeat.classic.genetic_tree.encoding.genome import NEGATED
from evofeat.classic.genetic_tree.encoding.grid import MOST_CUTS
from evofeat.classic.genetic_tree.final.linked import LinkedNode, NodeCondition
from evofeat.search.problem import Problem

_REACH = 2
"""How many of the grid's cuts a threshold may move by."""


def refine_thresholds(node: LinkedNode, problem: Problem, rows: Ints) -> None:
    """Move each threshold of a subtree to where it makes the fewest errors, the deepest first."""
    if not node.clauses:
        return
    for child, child_rows in node.halves(problem, rows):
        refine_thresholds(child, problem, child_rows)
    for slot, clause in enumerate(node.clauses):
        if clause.coded.cuts is not None and clause.value < len(clause.coded.cuts) == MOST_CUTS:
            decided = np.delete(node.held(problem, rows), slot, axis=0).all(axis=0)
            clause.threshold = _best_threshold(node, clause, problem, rows[decided])


def _best_threshold(node: LinkedNode, clause: NodeCondition, problem: Problem, rows: Ints) -> float:
    assert clause.coded.cuts is not None
    low, high = clause.coded.cuts.take([clause.value - _REACH, clause.value + _REACH], mode="clip")
    column = problem.data[:, clause.coded.column]
    near = rows[(column[rows] > low) & (column[rows] <= high)]
    first, second = (child.is_correct(problem, near).astype(int) for child in node.children)
    gains = problem.weights[near] * (second - first if clause.flags & NEGATED else first - second)
    values, positions = np.unique(column[near], return_inverse=True)
    thresholds = np.append(low, values)
    totals = np.append(0, np.bincount(positions, gains).cumsum())
    present = totals[np.searchsorted(values, clause.threshold, side="right")]
    return float(thresholds[totals.argmax()]) if totals.max() > present else clause.threshold
