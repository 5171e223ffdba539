"""Cutting a tree back, weakest branch first."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from evofeat.search.evo.tree.nodes import NODES_A_SPLIT, Subtree, added_size
from evofeat.search.evo.tree.prices import TreePrices

_STRIDE = 1 / 12


class Pruning(NamedTuple):
    """`rate` is the loss that the last cut added, for each node that it saved."""

    tree: Subtree
    rate: float


def pruned_to(tree: Subtree, max_size: int) -> Pruning:
    return next(pruning for pruning in _prunings(tree) if pruning.tree.size <= max_size)


def cheapest_pruning(tree: Subtree, prices: TreePrices) -> Subtree:
    return min((pruning.tree for pruning in _prunings(tree)), key=prices.cost)


def spaced_prunings(tree: Subtree) -> list[Subtree]:
    """The tree, and prunings of it whose sizes lie some way apart, down to a leaf."""
    trees = [tree]
    for pruning in _prunings(tree):
        if pruning.tree.size <= trees[-1].size * (1 - _STRIDE):
            trees.append(pruning.tree)
    return trees


def _prunings(tree: Subtree) -> Iterator[Pruning]:
    """The tree, and then ever smaller ones down to a leaf."""
    yield Pruning(tree, 0.0)
    while tree.children:
        rate, weakest = _weakest(tree)
        tree = _without(tree, weakest)
        yield Pruning(tree, rate)


def _weakest(tree: Subtree) -> tuple[float, Subtree]:
    uses, rates = tree.uses(), []

    def nodes(node: Subtree) -> float:
        if node.split is None:
            return 0.0
        formula = node.split.formula
        count = NODES_A_SPLIT + added_size(formula) / uses[formula] + sum(map(nodes, node.children))
        rates.append(((Subtree.leaf(node.counts).loss - node.loss) / count, node))
        return count

    nodes(tree)
    return min(rates, key=lambda entry: entry[0])


def _without(tree: Subtree, branch: Subtree) -> Subtree:
    if tree is branch:
        leaf = Subtree.leaf(tree.counts)
        return replace(leaf, searched_at=leaf.loss)
    if tree.split is None:
        return tree
    return tree.branched(tree.split, *(_without(child, branch) for child in tree.children))
