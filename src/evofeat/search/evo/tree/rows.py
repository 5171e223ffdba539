"""The rows on which a tree grows."""

from collections.abc import Sequence

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import Formula
from evofeat.search.evo.scaling import Scaling
from evofeat.search.evo.tree import tuning
from evofeat.search.evo.tree.nodes import Split, Subtree, smoothed
from evofeat.search.evo.tree.space import Space


class TreeRows:
    """Training rows, followed by any that the teacher made up.

    `shares` says how much each row counts for each class, shape (classes, rows). A node costs
    `node_share` nats for each unit of weight. Sets of rows are always in ascending order.
    """

    def __init__(
        self,
        space: Space,
        data: Floats,
        shares: Floats,
        weights: Floats,
        node_share: float = tuning.NODE_SHARE,
    ) -> None:
        self.space, self.data, self.weights = space, data, weights
        self.rows = np.arange(len(data))
        self.stats = np.ascontiguousarray((shares * weights).T)
        self.node_price = node_share * float(weights.sum())
        self.evaluator = Evaluator(data, space.fills)
        self._scalings: dict[Formula, Floats] = {}

    def counts(self, rows: Ints) -> Floats:
        return np.ones(len(rows)) @ self.stats.take(rows, axis=0)

    def leaf_of(self, rows: Ints) -> Subtree:
        return Subtree.leaf(self.counts(rows))

    def stump(self, split: Split, rows: Ints) -> Subtree:
        return self.leaf_of(rows).branched(split, *map(self.leaf_of, self.parted(split, rows)))

    def values(self, formula: Formula, rows: Ints) -> Floats:
        return self.evaluator.values(formula).take(rows)

    def parted(self, split: Split, rows: Ints) -> tuple[Ints, Ints]:
        sides = split.sides(self.values(split.formula, rows))
        return rows[~sides], rows[sides]

    def recounted(self, tree: Subtree, rows: Ints | None = None) -> Subtree:
        """The tree on these rows, or on all, without the branches that no real row takes."""
        rows = self.rows if rows is None else rows
        if tree.split is None:
            leaf = self.leaf_of(rows)
            return Subtree(leaf.counts, leaf.loss, searched_at=tree.searched_at)
        parts = self.parted(tree.split, rows)
        for part, other in zip(parts, tree.children[::-1], strict=True):
            if not len(part) or part[0] >= self.space.problem.n_rows:
                return self.recounted(other, rows)
        low, high = map(self.recounted, tree.children, parts)
        counts, loss = low.counts + high.counts, low.loss + high.loss
        return Subtree(counts, loss, tree.split, (low, high), tree.searched_at)

    def row_losses(self, tree: Subtree, rows: Ints) -> Floats:
        """The log loss of each row, if it went down the tree and the leaves stayed as they are."""
        if tree.split is None:
            return self.stats.take(rows, axis=0) @ -np.log(smoothed(tree.counts))
        sides = tree.split.sides(self.values(tree.split.formula, rows))
        losses = np.empty(len(rows))
        for child, side in zip(tree.children, (~sides, sides), strict=True):
            losses[side] = self.row_losses(child, rows[side])
        return losses

    def allows(self, split: Split) -> bool:
        """To name every level would only test for a missing value, as `missing` does."""
        if not split.levels:
            return True
        return len(split.levels) <= int(np.nanmax(self.data[:, split.formula.index]))

    def scaling(self, formulas: Sequence[Formula]) -> Scaling:
        """Over all the rows, so that a formula has one scale in every node."""
        if new := [formula for formula in formulas if formula not in self._scalings]:
            scaling = Scaling.of(self.evaluator.matrix(new), self.weights, tuning.CLIPPING_MARGIN)
            self._scalings.update(zip(new, np.transpose(scaling), strict=True))
        return Scaling(*np.transpose([self._scalings[formula] for formula in formulas]))


def margins(proba: Floats) -> Floats:
    """How far each row's likeliest class leads the next, and 0 for the other classes.

    That is what a wrong decision would cost, so a tree grown on it spends its nodes where the
    decision changes. `proba`, shape (classes, rows), need not sum to 1.
    """
    proba = proba / proba.sum(axis=0)
    return np.maximum(proba - np.sort(proba, axis=0)[-2], 0)
