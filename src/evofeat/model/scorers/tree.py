"""The fitted decision tree that every tree method ends in."""

import math
from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from evofeat.arrays import Bools, Floats, Ints
from evofeat.model.scorers.base import Scorer, require

GAP = -1
"""The branch of a row whose value is missing."""


class Cut(msgspec.Struct, frozen=True, tag="cut", tag_field="kind"):
    """Branch 0 takes values up to and including the threshold, branch 1 the rest."""

    feature: int
    threshold: float

    @property
    def n_branches(self) -> int:
        return 2

    def branches(self, values: Floats, rows: Ints) -> Ints:
        column = values[rows, self.feature]
        return np.where(np.isnan(column), GAP, column > self.threshold)

    def check(self, n_levels: Sequence[int]) -> None:
        require(0 <= self.feature < len(n_levels), "a test names an unknown feature")
        require(n_levels[self.feature] == 0, "a threshold is set on a categorical feature")


class Groups(msgspec.Struct, frozen=True, tag="groups", tag_field="kind"):
    """One branch for each group of levels. A level in no group counts as missing."""

    feature: int
    groups: tuple[tuple[int, ...], ...]

    @property
    def n_branches(self) -> int:
        return len(self.groups)

    def branches(self, values: Floats, rows: Ints) -> Ints:
        beyond = 1 + max(max(group) for group in self.groups)
        branch_of_level = np.full(beyond + 1, GAP)
        for branch, group in enumerate(self.groups):
            branch_of_level[list(group)] = branch
        return branch_of_level[np.fmin(values[rows, self.feature], beyond).astype(np.int64)]

    def check(self, n_levels: Sequence[int]) -> None:
        require(0 <= self.feature < len(n_levels), "a test names an unknown feature")
        require(self.groups and all(self.groups), "a group of levels is empty")
        levels = [level for group in self.groups for level in group]
        require(len(set(levels)) == len(levels), "a level is in two groups")
        known = all(0 <= level < n_levels[self.feature] for level in levels)
        require(known, "a test names an unknown level")


class Condition(msgspec.Struct, frozen=True):
    """Holds where `test` chooses `branch`; on a gap, it is `if_missing`."""

    test: Cut | Groups
    branch: int
    if_missing: bool

    def holds(self, values: Floats, rows: Ints) -> Bools:
        branches = self.test.branches(values, rows)
        return np.where(branches == GAP, self.if_missing, branches == self.branch)


class Rule(msgspec.Struct, frozen=True, tag="rule", tag_field="kind"):
    """Branch 0 takes rows that meet all the conditions (or any of them), branch 1 the rest."""

    conditions: tuple[Condition, ...]
    needs_all: bool

    @property
    def n_branches(self) -> int:
        return 2

    def branches(self, values: Floats, rows: Ints) -> Ints:
        held = np.array([condition.holds(values, rows) for condition in self.conditions])
        return np.where(held.all(axis=0) if self.needs_all else held.any(axis=0), 0, 1)

    def check(self, n_levels: Sequence[int]) -> None:
        require(self.conditions, "a rule has no condition")
        for condition in self.conditions:
            condition.test.check(n_levels)
            require(0 <= condition.branch < condition.test.n_branches, "a branch is unknown")


class Node(msgspec.Struct, frozen=True, omit_defaults=True):
    """A leaf, which has `proba`, or a test with a child for each branch.

    `counts` is the training weight of each class at the node. `gap_shares` divides a row whose
    value is missing among the children: C4.5 spreads it, other trees send it one way.
    """

    counts: tuple[float, ...]
    proba: tuple[float, ...] = ()
    test: Cut | Groups | Rule | None = None
    children: tuple[int, ...] = ()
    gap_shares: tuple[float, ...] = ()

    def simple_tests(self) -> list[Cut | Groups]:
        if isinstance(self.test, Rule):
            return [condition.test for condition in self.test.conditions]
        return [] if self.test is None else [self.test]

    def presence_tested(self) -> int | None:
        """The feature, if the node's rule takes both sides of one cut, and so all but a gap."""
        if not isinstance(self.test, Rule) or self.test.needs_all:
            return None
        test = self.test.conditions[0].test
        both_sides = {Condition(test, branch, if_missing=False) for branch in (0, 1)}
        is_presence = isinstance(test, Cut) and set(self.test.conditions) == both_sides
        return test.feature if is_presence else None

    def stated_tests(self) -> list[Cut | Groups]:
        """Those that a reader is shown: "is not missing" names no threshold."""
        return self.simple_tests() if self.presence_tested() is None else []


class Tree(Scorer, frozen=True, tag="tree"):
    """Nodes in a flat list: the root first, and each child after its parent."""

    nodes: tuple[Node, ...]

    def predict_proba(self, values: Floats) -> Floats:
        proba = np.zeros((len(values), len(self.nodes[0].counts)))
        for index, rows, shares in self.route(values):
            if self.nodes[index].test is None:
                proba[rows] += shares[:, None] * self.nodes[index].proba
        return proba

    def route(self, values: Floats) -> Iterator[tuple[int, Ints, Floats]]:
        """Each node that some row reaches, depth first, with those rows and their shares."""
        pending = [(0, np.arange(len(values)), np.ones(len(values)))]
        while pending:
            index, rows, shares = pending.pop()
            yield index, rows, shares
            node = self.nodes[index]
            if node.test is None:
                continue
            branches = node.test.branches(values, rows)
            gaps = branches == GAP
            for branch in reversed(range(len(node.children))):
                part = np.where(gaps, node.gap_shares[branch], branches == branch)
                going = np.flatnonzero(part)
                if len(going):
                    child_shares = shares[going] * part[going]
                    pending.append((node.children[branch], rows[going], child_shares))

    def used_features(self) -> list[int]:
        return sorted({test.feature for node in self.nodes for test in node.simple_tests()})

    def count_numbers(self) -> int:
        return sum(isinstance(test, Cut) for node in self.nodes for test in node.stated_tests())

    def count_nodes(self) -> int:
        return sum(max(1, len(node.stated_tests())) for node in self.nodes)

    def check(self, n_levels: Sequence[int], n_classes: int) -> None:
        require(self.nodes, "the tree has no node")
        children = sorted(child for node in self.nodes for child in node.children)
        require(children == list(range(1, len(self.nodes))), "the nodes do not form a tree")
        for index, node in enumerate(self.nodes):
            require(all(child > index for child in node.children), "the nodes are out of order")
            _check_node(node, n_levels, n_classes)


def _check_node(node: Node, n_levels: Sequence[int], n_classes: int) -> None:
    require(len(node.counts) == n_classes, "a node's counts do not match the classes")
    if node.test is None:
        require(not node.children, "a leaf has children")
        require(_are_shares(node.proba, n_classes), "a leaf's probabilities are not valid")
        return
    node.test.check(n_levels)
    require(len(node.children) == node.test.n_branches, "a test does not match its children")
    require(_are_shares(node.gap_shares, len(node.children)), "a node's shares are not valid")


def _are_shares(shares: Sequence[float], length: int) -> bool:
    in_range = len(shares) == length and all(0 <= share <= 1 + 1e-6 for share in shares)
    return in_range and math.isclose(sum(shares), 1, abs_tol=1e-6)
