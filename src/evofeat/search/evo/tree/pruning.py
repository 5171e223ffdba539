"""Cutting a tree back, weakest branch first."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from evofeat.search.evo.tree.ground import Ground, Tariff
from evofeat.search.evo.tree.shape import NODES_A_SPLIT, Twig, added_size

_STRIDE = 1 / 12


class Pruning(NamedTuple):
    """`rate` is the loss that the last cut added, for each node that it saved."""

    tree: Twig
    rate: float


def pruned_to(ground: Ground, tree: Twig, max_size: int) -> Pruning:
    return next(pruning for pruning in _prunings(ground, tree) if pruning.tree.size <= max_size)


def cheapest_pruning(ground: Ground, tree: Twig) -> Twig:
    return min((pruning.tree for pruning in _prunings(ground, tree)), key=Tariff(ground).cost)


def spaced_prunings(ground: Ground, tree: Twig) -> list[Twig]:
    """The tree, and prunings of it whose sizes lie some way apart, down to a leaf."""
    trees = [tree]
    for pruning in _prunings(ground, tree):
        if pruning.tree.size <= trees[-1].size * (1 - _STRIDE):
            trees.append(pruning.tree)
    return trees


def _prunings(ground: Ground, tree: Twig) -> Iterator[Pruning]:
    """The tree, and then ever smaller ones down to a leaf."""
    yield Pruning(tree, 0.0)
    while tree.children:
        rate, weakest = _weakest(ground, tree)
        tree = _without(ground, tree, weakest)
        yield Pruning(tree, rate)


def _weakest(ground: Ground, tree: Twig) -> tuple[float, Twig]:
    uses, rates = tree.uses(), []

    def nodes(twig: Twig) -> float:
        if twig.split is None:
            return 0.0
        formula = twig.split.formula
        count = NODES_A_SPLIT + added_size(formula) / uses[formula] + sum(map(nodes, twig.children))
        rates.append(((ground.leaf(twig.counts).loss - twig.loss) / count, twig))
        return count

    nodes(tree)
    return min(rates, key=lambda entry: entry[0])


def _without(ground: Ground, tree: Twig, branch: Twig) -> Twig:
    if tree is branch:
        leaf = ground.leaf(tree.counts)
        return replace(leaf, searched_at=leaf.loss)
    if tree.split is None:
        return tree
    return tree.branched(tree.split, *(_without(ground, child, branch) for child in tree.children))
