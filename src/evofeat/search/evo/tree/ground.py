"""The rows on which a tree grows, and what its leaves and formulas cost there."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from evofeat.arrays import Floats, Ints
from evofeat.formula.formula import Formula
from evofeat.search.evo.tree.shape import NODES_A_SPLIT, Split, Twig, added_size
from evofeat.search.evo.workbench import Workbench


class Ground:
    """The first `n_real` rows of the bench are real, and any others made up.

    `stats` is each row's weight of each class, shape (rows, classes), from `proba` or else the
    bench's targets. A node costs `node_share` nats for each unit of the bench's weight. Sets of
    rows are always in ascending order.
    """

    def __init__(
        self, bench: Workbench, n_real: int, node_share: float, proba: Floats | None = None
    ) -> None:
        self.bench = bench
        self.space = bench.space
        self.rows = np.arange(bench.n_rows)
        self._proba = bench.targets.proba if proba is None else proba
        self.node_price = node_share * float(bench.targets.weights.sum())
        self._n_real = n_real

    @cached_property
    def stats(self) -> Floats:
        return np.ascontiguousarray((self._proba * self.bench.targets.weights).T)

    def leaf(self, counts: Floats) -> Twig:
        """Its loss is the length of the labels, given one imagined row shared by the classes."""
        prior = 1 / len(counts)
        loss = gammaln(counts.sum() + 1) - (gammaln(counts + prior) - gammaln(prior)).sum()
        return Twig(counts, float(loss))

    def leaf_of(self, rows: Ints) -> Twig:
        return self.leaf(np.ones(len(rows)) @ self.stats.take(rows, axis=0))

    def stump(self, split: Split, rows: Ints) -> Twig:
        return self.leaf_of(rows).branched(split, *map(self.leaf_of, self.parted(split, rows)))

    def values(self, formula: Formula, rows: Ints) -> Floats:
        return self.bench.evaluator.values(formula).take(rows)

    def parted(self, split: Split, rows: Ints) -> tuple[Ints, Ints]:
        sides = split.sides(self.values(split.formula, rows))
        return rows[~sides], rows[sides]

    def recounted(self, tree: Twig, rows: Ints) -> Twig:
        """The tree on these rows, without the branches that no real row takes."""
        if tree.split is None:
            leaf = self.leaf_of(rows)
            return Twig(leaf.counts, leaf.loss, searched_at=tree.searched_at)
        parts = self.parted(tree.split, rows)
        for part, other in zip(parts, tree.children[::-1], strict=True):
            if not len(part) or part[0] >= self._n_real:
                return self.recounted(other, rows)
        low, high = map(self.recounted, tree.children, parts)
        counts, loss = low.counts + high.counts, low.loss + high.loss
        return Twig(counts, loss, tree.split, (low, high), tree.searched_at)

    def row_losses(self, tree: Twig, rows: Ints) -> Floats:
        """The log loss of each row, if it went down the tree and the leaves stayed as they are."""
        if tree.split is None:
            return self.stats.take(rows, axis=0) @ -np.log(smoothed(tree.counts))
        sides = tree.split.sides(self.values(tree.split.formula, rows))
        losses = np.empty(len(rows))
        for child, side in zip(tree.children, (~sides, sides), strict=True):
            losses[side] = self.row_losses(child, rows[side])
        return losses

    def allows(self, split: Split) -> bool:
        """Naming every level would leave only gaps for the other side: `missing` tests those."""
        if not split.levels:
            return True
        return len(split.levels) <= int(np.nanmax(self.bench.data[:, split.formula.index]))

    @cached_property
    def common_levels(self) -> dict[int, list[int]]:
        """For each categorical column, the levels that a split may name."""
        levels = defaultdict(list)
        for atom in self.space.atoms.formulas:
            if atom.op == "eq":
                levels[atom.args[0].index].append(atom.args[1].index)
        return dict(levels)


class Tariff:
    """The price of a tree's parts, in nats. A formula is paid for once, and the user's never."""

    def __init__(self, ground: Ground, least_node_price: float = 0.0) -> None:
        self._space = ground.space
        self.length = ground.bench.prices.length
        self.node = max(ground.node_price, least_node_price)

    def of_formula(self, formula: Formula, n_uses: int = 1) -> float:
        """The share of each of its uses."""
        if formula in self._space.given:
            return 0.0
        naming = self.length * self._space.length(formula) if self.length else 0.0
        return naming if formula.is_column else (naming + self.node * added_size(formula)) / n_uses

    def of_split(self, split: Split, uses: Counter[Formula]) -> float:
        fixed = self.node * NODES_A_SPLIT + self.length * split.length
        return fixed + self.of_formula(split.formula, uses[split.formula])

    def of_tree(self, tree: Twig, uses: Counter[Formula]) -> float:
        return sum(self.of_split(split, uses) for split in tree.splits())

    def cost(self, tree: Twig) -> float:
        return tree.loss + self.of_tree(tree, tree.uses())


class RowEvaluator:
    """Some of a ground's rows, without a copy of their table."""

    def __init__(self, ground: Ground, rows: Ints) -> None:
        self._ground = ground
        self._rows = rows

    def values(self, formula: Formula) -> Floats:
        return self._ground.values(formula, self._rows)

    def matrix(self, formulas: Sequence[Formula]) -> Floats:
        return self._ground.bench.evaluator.matrix(formulas).T.take(self._rows, axis=1).T


def margins(proba: Floats) -> Floats:
    """How far each row's likeliest class leads the next, and 0 for the other classes.

    That is what a wrong decision would cost, so a tree grown on it spends its nodes where the
    decision changes. `proba`, shape (classes, rows), need not sum to 1.
    """
    proba = proba / proba.sum(axis=0)
    return np.maximum(proba - np.sort(proba, axis=0)[-2], 0)


def smoothed(counts: Floats) -> Floats:
    """The classes' probabilities, with one imagined row shared among them."""
    return (counts + 1 / len(counts)) / (counts.sum() + 1)
