"""Turning an evolved genome into the fitted tree, on all the rows.

Every row ends in the same leaf as in the genome. But a test or condition that decides nothing
is gone, which covers every repeated or impossible one; thresholds are short numbers in the
middle of the gap that they cut; and fused tests are one node.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from evofeat.arrays import Bools, Floats, Ints
from evofeat.fitness.problem import Problem
from evofeat.learners.tree import Cut, Groups, Node, Rule, Tree
from evofeat.search.genetic_tree.genome import COUNT, FIELDS, GAPS_PASS, NEGATED, Genome
from evofeat.search.genetic_tree.grid import Axis
from evofeat.search.genetic_tree.phrasing import binary_test, levels_in, needed_conditions


@dataclass(frozen=True)
class _Literal:
    axis: Axis
    value: int
    flags: int

    def holds(self, problem: Problem, rows: Ints) -> Bools:
        values = problem.data[:, self.axis.column][rows]
        if self.axis.cuts is None:
            passes = (self.value >> self.axis.encode(values)) & 1 == 1
        else:
            passes = values <= np.append(self.axis.cuts, np.inf)[self.value]
        passes[np.isnan(values)] = self.flags & GAPS_PASS
        return passes ^ bool(self.flags & NEGATED)


@dataclass
class _Branching:
    """A subtree of the genome. Rows that meet all the literals go to the first child."""

    literals: list[_Literal] = field(default_factory=list)
    children: list["_Branching"] = field(default_factory=list)


_Part = tuple[_Branching, Ints]


def finish(
    genome: Genome, grid: Sequence[Axis], problem: Problem, max_depth: int, merge_alike: bool
) -> Tree:
    """With `merge_alike`, a subtree whose leaves all have one class becomes a leaf."""
    root = _parse(genome, grid)
    every_row = np.arange(problem.n_rows)
    _tidy(root, problem, every_row, merge_alike)
    nodes: list[Node] = []
    _emit(nodes, problem, (root, every_row), max_depth)
    return Tree(tuple(nodes))


def _parse(genome: Genome, grid: Sequence[Axis]) -> _Branching:
    done: list[_Branching] = []
    for node in reversed(genome.tolist()):
        genes = np.reshape(node[1:], (-1, FIELDS))[: node[COUNT]].tolist()
        literals = [_Literal(grid[column], value, flags) for column, value, flags in genes]
        done.append(_Branching(literals, [done.pop(), done.pop()] if literals else []))
    return done[0]


def _tidy(branching: _Branching, problem: Problem, rows: Ints, merge_alike: bool) -> set[int]:
    """Remove what decides nothing, and return the classes of the leaves."""
    while branching.literals:
        held = _held(branching, problem, rows)
        meets = held.all(axis=0)
        if meets.any() and not meets.all():
            break
        child = branching.children[0 if meets.any() else 1]
        branching.literals, branching.children = child.literals, child.children
    else:
        return {int(_class_totals(problem, rows).argmax())}
    branching.literals = [branching.literals[slot] for slot in needed_conditions(held)]
    labels = _tidy(branching.children[0], problem, rows[meets], merge_alike)
    labels |= _tidy(branching.children[1], problem, rows[~meets], merge_alike)
    if merge_alike and len(labels) == 1:
        branching.literals, branching.children = [], []
    return labels


def _held(branching: _Branching, problem: Problem, rows: Ints) -> Bools:
    return np.array([literal.holds(problem, rows) for literal in branching.literals])


def _class_totals(problem: Problem, rows: Ints) -> Floats:
    totals = np.bincount(problem.labels[rows], problem.weights[rows], problem.n_classes)
    return np.asarray(totals, dtype=np.float64)


def _emit(nodes: list[Node], problem: Problem, part: _Part, depth_left: int) -> int:
    index, totals = len(nodes), _class_totals(problem, part[1])
    counts = tuple(totals.tolist())
    nodes.append(Node(counts, proba=tuple((totals / totals.sum()).tolist())))
    if part[0].literals and depth_left:
        test, parts = _test(problem, part)
        gap_branch = _gap_branch(problem, test, [rows for _, rows in parts])
        shares = tuple(float(branch == gap_branch) for branch in range(len(parts)))
        children = tuple(_emit(nodes, problem, child, depth_left - 1) for child in parts)
        nodes[index] = Node(counts, test=test, children=children, gap_shares=shares)
    return index


def _test(problem: Problem, part: _Part) -> tuple[Cut | Groups | Rule, list[_Part]]:
    """The fitted test of a node, and what goes down each of its branches."""
    (branching, rows), halves = part, _halves(problem, part)
    axis = branching.literals[0].axis
    if _divides_levels(problem, part, axis):
        fused = _fused(problem, part, axis)
        by_group = {levels_in(problem.data[:, axis.column][p[1]]): p for p in fused}
        groups = tuple(sorted(by_group))
        return Groups(axis.column, groups), [by_group[group] for group in groups]
    columns = [literal.axis.column for literal in branching.literals]
    test, is_turned = binary_test(problem, rows, columns, _held(branching, problem, rows))
    return test, halves[::-1] if is_turned else halves


def _halves(problem: Problem, part: _Part) -> list[_Part]:
    branching, rows = part
    meets = _held(branching, problem, rows).all(axis=0)
    return [(branching.children[0], rows[meets]), (branching.children[1], rows[~meets])]


def _divides_levels(problem: Problem, part: _Part, axis: Axis) -> bool:
    """Whether a node tests only that categorical column, with some level on either side."""
    literals = part[0].literals
    if len(literals) != 1 or literals[0].axis is not axis or axis.cuts is not None:
        return False
    return all(levels_in(problem.data[:, axis.column][rows]) for _, rows in _halves(problem, part))


def _fused(problem: Problem, part: _Part, axis: Axis) -> Iterator[_Part]:
    if _divides_levels(problem, part, axis):
        for half in _halves(problem, part):
            yield from _fused(problem, half, axis)
    else:
        yield part


def _gap_branch(problem: Problem, test: Cut | Groups | Rule, parts: Sequence[Ints]) -> int:
    """The branch that the rows with a gap took or, if there were none, the heaviest."""
    if not isinstance(test, Rule):
        for branch, rows in enumerate(parts):
            if np.isnan(problem.data[:, test.feature][rows]).any():
                return branch
    return int(np.argmax([problem.weights[rows].sum() for rows in parts]))
