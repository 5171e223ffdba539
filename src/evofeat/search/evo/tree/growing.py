"""One pass over a tree: each split is revised with its subtrees in place, and each leaf split."""

import dataclasses
from collections.abc import Iterator

from msgspec.structs import replace

from evofeat.arrays import Ints
from evofeat.search.evo.tree import tuning
from evofeat.search.evo.tree.cuts import NodeRows
from evofeat.search.evo.tree.nodes import NODES_A_SPLIT, Subtree
from evofeat.search.evo.tree.pruning import pruned_to, spaced_prunings
from evofeat.search.evo.tree.rows import TreeRows
from evofeat.search.evo.tree.space import parts_of
from evofeat.search.evo.tree.splitting import SplitSearch, SplitSettings


class Pass:
    """Counts the nodes that it searches, and the formulas that it screens."""

    def __init__(self, table: TreeRows, tree: Subtree, settings: SplitSettings) -> None:
        self._table = table
        self._tree = tree
        self._uses = tree.uses()
        self._settings = settings
        self.n_searched = 0
        self.n_screened = 0

    def grown(self) -> Subtree:
        return self._visited(self._tree, self._table.rows)

    def _visited(self, tree: Subtree, rows: Ints) -> Subtree:
        was_leaf = tree.split is None
        if self._is_due(tree):
            revised = self._revised(replace(tree, searched_at=tree.loss), rows)
            self._uses = self._uses - tree.uses() + revised.uses()
            tree = revised
        if was_leaf or tree.split is None:
            return tree
        parts = self._table.parted(tree.split, rows)
        return tree.branched(tree.split, *map(self._visited, tree.children, parts))

    def _is_due(self, tree: Subtree) -> bool:
        node_price = self._settings.prices.node
        if tree.split is None and (tree.counts > 0).sum() < 2:
            return False
        if tree.searched_at is None:
            return tree.loss > NODES_A_SPLIT * node_price
        return abs(tree.loss - tree.searched_at) > tuning.WORTH_A_LOOK * max(1.0, node_price)

    def _revised(self, tree: Subtree, rows: Ints) -> Subtree:
        keeps_subtrees = any(child.children for child in tree.children)
        node = NodeRows(self._table, rows, tree if keeps_subtrees else None)
        own = [] if tree.split is None else [tree.split.formula]
        paid = [formula for formula, n_uses in self._uses.items() if n_uses > own.count(formula)]
        search = SplitSearch(node, paid, self._settings)
        search.search(tree.split)
        self.n_searched += 1
        self.n_screened += search.n_screened
        if (split := search.best) is None:
            return tree
        if not keeps_subtrees:
            if split == tree.split:
                return tree
            children = self._table.stump(split, rows).children
            return self._cheapest(tree, [tree.branched(split, *children)], rows)
        preferences = node.preferences(split)
        sides = split.sides(self._table.values(split.formula, rows))
        way = 1 if preferences[sides].sum() >= preferences[~sides].sum() else -1
        rivals = [tree.branched(split, *tree.children[::way])] * (split != tree.split)
        return self._cheapest(tree, [*rivals, *(c for c in tree.children if c.children)], rows)

    def _cheapest(self, tree: Subtree, rivals: list[Subtree], rows: Ints) -> Subtree:
        elsewhere = self._uses - tree.uses()

        def cost(rival: Subtree) -> float:
            price = self._settings.prices.of_tree(rival, elsewhere + rival.uses())
            return rival.loss + price

        return min([tree, *(self._table.recounted(rival, rows) for rival in rivals)], key=cost)


def smaller_trees(table: TreeRows, tree: Subtree, settings: SplitSettings) -> Iterator[Subtree]:
    """Ever smaller trees, each revised at the price of a node that its size calls for.

    A split may fall back on a part of any of the tree's formulas, such as the start of a sum.
    """
    parts = [part for formula in tree.uses() for part in parts_of(formula) if part.size > 2]
    known = tuple(dict.fromkeys([*parts, *settings.known]))
    settings = dataclasses.replace(settings, effort=tuning.NO_EVOLUTION, known=known)
    size, first_prices = tree.size, settings.prices
    while (size := int(min(size, tree.size) * tuning.SHRINKAGE)) > 1 + NODES_A_SPLIT:
        node_price = max(settings.prices.node, pruned_to(tree, size).rate)
        prices = dataclasses.replace(settings.prices, node=node_price)
        settings = dataclasses.replace(settings, prices=prices, max_size=size)
        tree = Pass(table, tree.unsearched(), settings).grown()
        yield from spaced_prunings(tree)
    # A root that suits its subtrees is seldom the best single split.
    settings = dataclasses.replace(settings, prices=first_prices, max_size=1 + NODES_A_SPLIT)
    yield Pass(table, table.leaf_of(table.rows), settings).grown()
