"""One pass over a tree: each split is revised with its subtrees in place, and each leaf split."""

from msgspec.structs import replace

from evofeat.arrays import Ints
from evofeat.search.evo.tree.cuts import Site
from evofeat.search.evo.tree.ground import Ground
from evofeat.search.evo.tree.shape import NODES_A_SPLIT, Twig
from evofeat.search.evo.tree.splitting import Effort, Means, Splitter

_WORTH_A_LOOK = 4.0
"""A node is searched again once its loss has moved by this many nats or nodes' prices."""


class Pass:
    """Counts the nodes that it searches, and the formulas that it screens."""

    def __init__(self, ground: Ground, tree: Twig, means: Means, effort: Effort) -> None:
        self._ground = ground
        self._tree = tree
        self._uses = tree.uses()
        self._means = means
        self._effort = effort
        self.n_searched = 0
        self.n_screened = 0

    def grown(self) -> Twig:
        return self._visited(self._tree, self._ground.rows)

    def _visited(self, tree: Twig, rows: Ints) -> Twig:
        was_leaf = tree.split is None
        if self._is_due(tree):
            revised = self._revised(replace(tree, searched_at=tree.loss), rows)
            self._uses = self._uses - tree.uses() + revised.uses()
            tree = revised
        if was_leaf or tree.split is None:
            return tree
        parts = self._ground.parted(tree.split, rows)
        return tree.branched(tree.split, *map(self._visited, tree.children, parts))

    def _is_due(self, tree: Twig) -> bool:
        node_price = self._means.tariff.node
        if tree.split is None and (tree.counts > 0).sum() < 2:
            return False
        if tree.searched_at is None:
            return tree.loss > NODES_A_SPLIT * node_price
        return abs(tree.loss - tree.searched_at) > _WORTH_A_LOOK * max(1.0, node_price)

    def _revised(self, tree: Twig, rows: Ints) -> Twig:
        keeps_subtrees = any(child.children for child in tree.children)
        site = Site(self._ground, rows, tree if keeps_subtrees else None)
        own = [] if tree.split is None else [tree.split.formula]
        paid = [formula for formula, n_uses in self._uses.items() if n_uses > own.count(formula)]
        splitter = Splitter(site, paid, self._means)
        splitter.search(self._effort, tree.split)
        self.n_searched += 1
        self.n_screened += splitter.n_screened
        if (split := splitter.best) is None:
            return tree
        if not keeps_subtrees:
            if split == tree.split:
                return tree
            children = self._ground.stump(split, rows).children
            return self._cheapest(tree, [tree.branched(split, *children)], rows)
        leanings = site.leanings(split)
        sides = split.sides(self._ground.values(split.formula, rows))
        way = 1 if leanings[sides].sum() >= leanings[~sides].sum() else -1
        rivals = [tree.branched(split, *tree.children[::way])] * (split != tree.split)
        return self._cheapest(tree, [*rivals, *(c for c in tree.children if c.children)], rows)

    def _cheapest(self, tree: Twig, rivals: list[Twig], rows: Ints) -> Twig:
        elsewhere = self._uses - tree.uses()

        def cost(rival: Twig) -> float:
            price = self._means.tariff.of_tree(rival, elsewhere + rival.uses())
            return rival.loss + price

        return min([tree, *(self._ground.recounted(rival, rows) for rival in rivals)], key=cost)
