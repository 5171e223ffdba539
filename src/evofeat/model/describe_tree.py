"""A tree as indented text."""

from evofeat.model.gaps import gap_notes, spreads_gaps
from evofeat.model.model import Model
from evofeat.model.outline import Branch, branches
from evofeat.model.scorers.tree import Node, Tree
from evofeat.model.wording import feature_names, leaf_class, leaf_support, wrapped

_HEADING = "Tree (at each leaf: the class, and how many of the leaf's training rows have it)"
_LEAST_SHARE_SHOWN = 0.005


def describe_tree(model: Model, tree: Tree) -> list[str]:
    names, lines = feature_names(model), [_HEADING]
    # To add leaves up, a reader needs each class's probability. Of two, one gives the other.
    shows_others = len(model.classes) > 2 and any(spreads_gaps(model, n) for n in tree.nodes)
    for branch in branches(model, tree):
        if branch.parent is None and branch.node.children:
            continue
        line = "  " + "|   " * (branch.depth - 1) + _condition(branch, names)
        if not branch.node.children:
            line += f"{':' * bool(branch.depth)} {_leaf_text(model, branch.node, shows_others)}"
        lines.append(line)
    notes = wrapped(gap_notes(model, tree))
    return [*lines, "", *notes] if notes else lines


def _condition(branch: Branch, names: dict[int, str]) -> str:
    if not branch.clauses:
        return "always" if branch.parent is None else "otherwise"
    texts = (f"{names[clause.feature]} {clause.code}{clause.star}" for clause in branch.clauses)
    return f" {branch.joiner} ".join(texts)


def _leaf_text(model: Model, leaf: Node, shows_others: bool) -> str:
    label, names = leaf_class(model, leaf), model.class_names
    others = "".join(
        f"; {names[other]} {share:.0%}"
        for other, share in enumerate(leaf.proba)
        if shows_others and other != label and share > _LEAST_SHARE_SHOWN
    )
    return f"{names[label]} ({leaf_support(model, leaf)}{others})"
