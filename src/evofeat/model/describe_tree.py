"""A tree as indented text."""

from collections.abc import Iterator

import numpy as np

from evofeat.learners.tree import Cut, Groups, Node, Tree
from evofeat.model.model import Model
from evofeat.model.wording import branch_text, feature_names, weight_text

_ONE_WAY = "* also takes a row whose value is missing, or is a level that is not listed."
_SPREAD = (
    "A row whose value is missing, or is a level that is not listed, goes down every",
    "  branch in proportion to the branch's training rows, and the probabilities of",
    "  the leaves that it reaches are added up.",
)


def describe_tree(model: Model, tree: Tree) -> list[str]:
    lines = list(_branch_lines(model, tree)) or [f"always {_leaf_text(model, tree.nodes[0])}"]
    notes = []
    if any(" *" in line for line in lines):
        notes.append(_ONE_WAY)
    if any(_can_meet_gaps(model, node) and 1 not in node.gap_shares for node in tree.nodes):
        notes += _SPREAD
    heading = "Tree (at each leaf: the class, and how many of the leaf's training rows have it)"
    return [heading, *(f"  {line}" for line in lines), *([""] if notes else []), *notes]


def _branch_lines(model: Model, tree: Tree) -> Iterator[str]:
    names = feature_names(model)
    pending = _branches(tree.nodes[0], 0)
    while pending:
        node, branch, depth = pending.pop()
        child = tree.nodes[node.children[branch]]
        text = "|   " * depth + branch_text(model, names, node, branch)
        if _can_meet_gaps(model, node) and node.gap_shares[branch] == 1:
            text += " *"
        yield text if child.children else f"{text}: {_leaf_text(model, child)}"
        pending += _branches(child, depth + 1)


def _branches(node: Node, depth: int) -> list[tuple[Node, int, int]]:
    return [(node, branch, depth) for branch in reversed(range(len(node.children)))]


def _can_meet_gaps(model: Model, node: Node) -> bool:
    if not isinstance(node.test, Cut | Groups):
        return False
    formula = model.features[node.test.feature]
    return formula.is_column and formula.index not in model.fills


def _leaf_text(model: Model, leaf: Node) -> str:
    label, total = model.decide(np.array([leaf.proba]))[0], sum(leaf.counts)
    detail = f"{weight_text(leaf.counts[label])} of {weight_text(total)}" if total else "no rows"
    if not total or abs(leaf.proba[label] - leaf.counts[label] / total) > 1e-6:
        detail += f", p = {leaf.proba[label]:.3g}"
    return f"{model.class_names[label]} ({detail})"
