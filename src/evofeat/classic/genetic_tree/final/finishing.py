"""Turning an evolved tree into the fitted one, on all the rows.

Every row keeps its class. But a test or condition that decides nothing is gone, which covers
every repeated or impossible one; thresholds are short numbers in the middle of the interval
that they cut; and fused tests are one node.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.classic.genetic_tree.encoding.grid import CodedColumn
from evofeat.classic.genetic_tree.final.linked import LinkedNode
from evofeat.classic.genetic_tree.final.phrasing import binary_test, levels_in, needed_conditions
from evofeat.model.scorers.tree import Cut, Groups, Node, Rule, Tree
from evofeat.search.problem import Problem

_Part = tuple[LinkedNode, Ints]


def finish(root: LinkedNode, problem: Problem, max_depth: int, merge_alike: bool = False) -> Tree:
    """With `merge_alike`, a subtree whose leaves all have one class becomes a leaf."""
    every_row = np.arange(problem.n_rows)
    _tidy(root, problem, every_row, merge_alike)
    nodes: list[Node] = []
    _emit(nodes, problem, (root, every_row), max_depth)
    return Tree(tuple(nodes))


def _tidy(node: LinkedNode, problem: Problem, rows: Ints, merge_alike: bool) -> set[int]:
    """Remove what decides nothing, and return the classes of the leaves."""
    totals = _class_totals(problem, rows)
    if not node.clauses or np.count_nonzero(totals) == 1:
        node.clauses = []
        return {int(totals.argmax())}
    held = node.held(problem, rows)
    meets = held.all(axis=0)
    if meets.all() or not meets.any():
        child = node.children[0 if meets.any() else 1]
        node.clauses, node.children = child.clauses, child.children
        return _tidy(node, problem, rows, merge_alike)
    node.clauses = [node.clauses[slot] for slot in needed_conditions(held)]
    labels = _tidy(node.children[0], problem, rows[meets], merge_alike)
    labels |= _tidy(node.children[1], problem, rows[~meets], merge_alike)
    if merge_alike and len(labels) == 1:
        node.clauses = []
    return labels


def _class_totals(problem: Problem, rows: Ints) -> Floats:
    totals = np.bincount(problem.labels[rows], problem.weights[rows], problem.n_classes)
    return np.asarray(totals, dtype=np.float64)


def _emit(nodes: list[Node], problem: Problem, part: _Part, depth_left: int) -> int:
    index, totals = len(nodes), _class_totals(problem, part[1])
    counts = tuple(totals.tolist())
    nodes.append(Node(counts, proba=tuple((totals / totals.sum()).tolist())))
    if part[0].clauses and depth_left:
        test, parts = _test(problem, *part)
        missing_branch = _missing_branch(problem, test, [rows for _, rows in parts])
        shares = tuple(float(branch == missing_branch) for branch in range(len(parts)))
        children = tuple(_emit(nodes, problem, child, depth_left - 1) for child in parts)
        nodes[index] = Node(counts, test=test, children=children, gap_shares=shares)
    return index


def _test(
    problem: Problem, node: LinkedNode, rows: Ints
) -> tuple[Cut | Groups | Rule, list[_Part]]:
    """The fitted test of a node, and what goes down each of its branches."""
    coded = node.clauses[0].coded
    if _divides_levels(problem, node, rows, coded):
        column = problem.data[:, coded.column]
        parts = {levels_in(column[part[1]]): part for part in _fused(problem, node, rows, coded)}
        groups = tuple(sorted(parts))
        return Groups(coded.column, groups), [parts[group] for group in groups]
    columns = [clause.coded.column for clause in node.clauses]
    test, is_turned = binary_test(problem, rows, columns, node.held(problem, rows))
    return test, node.halves(problem, rows)[:: -1 if is_turned else 1]


def _divides_levels(problem: Problem, node: LinkedNode, rows: Ints, coded: CodedColumn) -> bool:
    """Whether a node tests only that categorical column, with some level on either side."""
    if len(node.clauses) != 1 or node.clauses[0].coded is not coded or coded.cuts is not None:
        return False
    column = problem.data[:, coded.column]
    return not any(np.isnan(column[half]).all() for _, half in node.halves(problem, rows))


def _fused(problem: Problem, node: LinkedNode, rows: Ints, coded: CodedColumn) -> Iterator[_Part]:
    if _divides_levels(problem, node, rows, coded):
        for child, half in node.halves(problem, rows):
            yield from _fused(problem, child, half, coded)
    else:
        yield node, rows


def _missing_branch(problem: Problem, test: Cut | Groups | Rule, parts: Sequence[Ints]) -> int:
    """The branch that missing values took or, if there were none, the heaviest."""
    if not isinstance(test, Rule):
        for branch, rows in enumerate(parts):
            if np.isnan(problem.data[:, test.feature][rows]).any():
                return branch
    return int(np.argmax([problem.weights[rows].sum() for rows in parts]))
