"""The fitted decision tree that every tree method ends in."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from evofeat.arrays import Floats, Ints
from evofeat.formula.formula import Formula
from evofeat.model.scorers.base import Columns, Context, Scorer, require
from evofeat.model.scorers.tree_nodes import MISSING, Condition, Cut, Groups, Node, Rule
from evofeat.model.scorers.tree_wording import outline, paths
from evofeat.model.view import Outline

__all__ = ["MISSING", "Condition", "Cut", "Groups", "Node", "Rule", "Tree"]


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
            missing = branches == MISSING
            for branch in reversed(range(len(node.children))):
                part = np.where(missing, node.gap_shares[branch], branches == branch)
                going = np.flatnonzero(part)
                if len(going):
                    child_shares = shares[going] * part[going]
                    pending.append((node.children[branch], rows[going], child_shares))

    def smoothed(self, imagined: float) -> "Tree":
        """With that many more rows of each class at each leaf. An empty one takes its parent's."""
        if not imagined:
            return self
        parents = {child: node for node in self.nodes for child in node.children}

        def leaf(index: int, node: Node) -> Node:
            counts = np.add((node if any(node.counts) else parents[index]).counts, imagined)
            return replace(node, proba=tuple((counts / counts.sum()).tolist()))

        return Tree(tuple(n if n.children else leaf(i, n) for i, n in enumerate(self.nodes)))

    def explain(self, model: Context, values: Floats, decided: Ints | None) -> Columns:
        return {"path": paths(model, self.nodes, self.route(values), len(values))}

    def view(self, model: Context) -> Outline:
        return outline(model, self.nodes)

    def strongest_first(self) -> list[int]:
        """By the information that each feature's tests gain."""
        gains = dict.fromkeys(self.used_features(), 0.0)
        for node in self.nodes:
            after = sum(entropy(np.array(self.nodes[child].counts)) for child in node.children)
            for test in (tests := node.simple_tests()):
                gains[test.feature] += (entropy(np.array(node.counts)) - after) / len(tests)
        return sorted(gains, key=lambda feature: -gains[feature])

    def thresholds(self, feature: int) -> list[float]:
        return list(dict.fromkeys(c.threshold for c in self.cuts() if c.feature == feature))

    def cuts(self) -> list[Cut]:
        return [test for n in self.nodes for test in n.stated_tests() if isinstance(test, Cut)]

    def used_features(self) -> list[int]:
        return sorted({test.feature for node in self.nodes for test in node.simple_tests()})

    def count_numbers(self) -> int:
        return len(self.cuts())

    def count_nodes(self) -> int:
        return sum(max(1, len(node.stated_tests())) for node in self.nodes)

    def size(self, used: Sequence[Formula]) -> int:
        # A node that tests a plain column already names it.
        return sum(formula.size for formula in used if not formula.is_column) + self.count_nodes()

    def check(self, n_levels: Sequence[int], n_classes: int) -> None:
        require(self.nodes, "the tree has no node")
        children = sorted(child for node in self.nodes for child in node.children)
        require(children == list(range(1, len(self.nodes))), "the nodes do not form a tree")
        for index, node in enumerate(self.nodes):
            require(all(child > index for child in node.children), "the nodes are out of order")
            _check_node(node, n_levels, n_classes)


def entropy(counts: Floats) -> float:
    """Of the classes with these counts, summed over the rows."""
    from scipy.special import xlogy  # Slow to import, and predicting does not need it.

    return float(xlogy(counts.sum(), counts.sum()) - xlogy(counts, counts).sum())


def _check_node(node: Node, n_levels: Sequence[int], n_classes: int) -> None:
    require(len(node.counts) == n_classes, "a node's counts do not match the classes")
    require(min(node.counts) >= 0, "a node's counts are negative")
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
