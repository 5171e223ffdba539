"""A tree's outline, as the values of the template tree.html."""

import heapq
from typing import Any

from evofeat.export.documents.templating import longest_word
from evofeat.model.view import Outline, View

_MOST_NODES = 300
_MOST_NODES_UNFOLDED = 110
_DEEPEST = 24
_MOST_LEAVES_SIDE_BY_SIDE = 6
_LETTERS_IN_A_LINE = 115
_LETTERS_ROUND_A_BOX = 5


def outline_values(view: View, outline: Outline, spans: object) -> dict[str, Any]:
    branches, opened = outline.branches, _opened(outline, _MOST_NODES)
    shown = [branch for branch in branches.values() if not branch.depth or branch.parent in opened]
    labels = {feature: view.label(feature) for feature in view.features}
    return {
        "kind": "tree",
        "branches": branches,
        "opened": opened,
        "unfolded": _opened(outline, _MOST_NODES_UNFOLDED),
        "descendants": _descendants(outline),
        "has_probabilities": any(b.leaf and "probability" in b.leaf.support for b in shown),
        "has_fractions": any(count % 1 for branch in branches.values() for count in branch.counts),
        "labels": labels,
        "n_nodes": len(branches),
        "n_shown": len(shown),
        "is_small": _fits_side_by_side(outline, [*labels.values(), *view.classes]),
        "tree_notes": outline.notes,
    }


def _fits_side_by_side(outline: Outline, names: list[str]) -> bool:
    n_leaves = sum(not branch.children for branch in outline.branches.values())
    if n_leaves > _MOST_LEAVES_SIDE_BY_SIDE:
        return False
    tests = [clause.text for branch in outline.branches.values() for clause in branch.clauses]
    return n_leaves * (longest_word(names + tests) + _LETTERS_ROUND_A_BOX) <= _LETTERS_IN_A_LINE


def _opened(outline: Outline, most_nodes: int) -> set[int]:
    """The nodes whose children are drawn: of a huge tree, those that most rows pass."""
    opened, n_shown, waiting = set(), 1, [(0.0, 0)]
    while waiting and n_shown < most_nodes:
        index = heapq.heappop(waiting)[1]
        if (branch := outline.branches[index]).depth < _DEEPEST:
            opened.add(index)
            n_shown += len(branch.children)
            for child in branch.children:
                heapq.heappush(waiting, (-sum(outline.branches[child].counts), child))
    return opened


def _descendants(outline: Outline) -> dict[int, int]:
    counts: dict[int, int] = {}
    for index, branch in reversed(outline.branches.items()):
        counts[index] = sum(counts[child] + 1 for child in branch.children)
    return counts
