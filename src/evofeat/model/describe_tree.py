"""A tree as indented text."""

from collections.abc import Iterator

from evofeat.learners.tree import Node, Tree
from evofeat.model.gaps import gap_notes, meets_gaps
from evofeat.model.model import Model
from evofeat.model.wording import branch_text, feature_names, leaf_class, leaf_support, wrapped


def describe_tree(model: Model, tree: Tree) -> list[str]:
    lines = list(_branch_lines(model, tree)) or [f"always {_leaf_text(model, tree.nodes[0])}"]
    notes = wrapped(gap_notes(model, tree))
    heading = "Tree (at each leaf: the class, and how many of the leaf's training rows have it)"
    return [heading, *(f"  {line}" for line in lines), *([""] if notes else []), *notes]


def _branch_lines(model: Model, tree: Tree) -> Iterator[str]:
    names = feature_names(model)
    pending = _branches(tree.nodes[0], 0)
    while pending:
        node, branch, depth = pending.pop()
        child = tree.nodes[node.children[branch]]
        text = "|   " * depth + branch_text(model, names, node, branch)
        if meets_gaps(model, node) and node.gap_shares[branch] == 1:
            text += " *"
        yield text if child.children else f"{text}: {_leaf_text(model, child)}"
        pending += _branches(child, depth + 1)


def _branches(node: Node, depth: int) -> list[tuple[Node, int, int]]:
    return [(node, branch, depth) for branch in reversed(range(len(node.children)))]


def _leaf_text(model: Model, leaf: Node) -> str:
    return f"{model.class_names[leaf_class(model, leaf)]} ({leaf_support(model, leaf)})"
