"""What the model view shows of a tree."""

import heapq
from dataclasses import dataclass
from typing import Any

from evofeat.export.documents.templating import longest_word
from evofeat.model.gaps import gap_notes
from evofeat.model.model import Model
from evofeat.model.outline import Branch, branches
from evofeat.model.scorers.tree import Tree
from evofeat.model.wording import feature_labels, leaf_class, leaf_support

_MOST_NODES = 300
_MOST_NODES_UNFOLDED = 110
_DEEPEST = 24
_MOST_LEAVES_SIDE_BY_SIDE = 6
_LETTERS_IN_A_LINE = 115
_LETTERS_ROUND_A_BOX = 5


@dataclass(frozen=True)
class _Box:
    """A node. `mix` has each class's share of its training rows; a leaf has a `label`."""

    branch: Branch
    mix: list[tuple[int, float]]
    label: int | None
    support: str
    n_hidden: int
    children: list["_Box"]


def tree_view(model: Model, tree: Tree) -> dict[str, Any]:
    opened, below = _opened(tree, _MOST_NODES), _descendants(tree)
    boxes: dict[int, _Box] = {}
    for branch in branches(model, tree, opened):
        node, total = branch.node, sum(branch.node.counts)
        boxes[branch.index] = _Box(
            branch,
            mix=[(label, count / total) for label, count in enumerate(node.counts) if count],
            label=None if node.children else leaf_class(model, node),
            support="" if node.children else leaf_support(model, node),
            n_hidden=0 if branch.index in opened else below[branch.index],
            children=[],
        )
        if branch.parent is not None:
            boxes[branch.parent].children.append(boxes[branch.index])
    return {
        "root": boxes[0],
        "unfolded": _opened(tree, _MOST_NODES_UNFOLDED),
        "has_probabilities": any("probability" in box.support for box in boxes.values()),
        "has_fractions": any(count % 1 for node in tree.nodes for count in node.counts),
        "labels": feature_labels(model),
        "n_nodes": len(tree.nodes),
        "n_shown": len(boxes),
        "is_small": _fits_side_by_side(model, tree),
        "gap_notes": gap_notes(model, tree),
    }


def _fits_side_by_side(model: Model, tree: Tree) -> bool:
    n_leaves = sum(not node.children for node in tree.nodes)
    if n_leaves > _MOST_LEAVES_SIDE_BY_SIDE:
        return False
    tests = [clause.text for branch in branches(model, tree) for clause in branch.clauses]
    widest = longest_word([*feature_labels(model).values(), *tests, *model.class_names])
    return n_leaves * (widest + _LETTERS_ROUND_A_BOX) <= _LETTERS_IN_A_LINE


def _opened(tree: Tree, most_nodes: int) -> set[int]:
    """The nodes whose children are drawn: of a huge tree, those that most rows pass."""
    opened, n_shown = set(), 1
    waiting = [(0.0, 0, 0)]
    while waiting and n_shown < most_nodes:
        _, index, depth = heapq.heappop(waiting)
        if depth < _DEEPEST:
            opened.add(index)
            n_shown += len(tree.nodes[index].children)
            for child in tree.nodes[index].children:
                heapq.heappush(waiting, (-sum(tree.nodes[child].counts), child, depth + 1))
    return opened


def _descendants(tree: Tree) -> list[int]:
    counts = [0] * len(tree.nodes)
    for index, node in reversed(list(enumerate(tree.nodes))):
        counts[index] = sum(counts[child] + 1 for child in node.children)
    return counts
