"""CART (Breiman, Friedman, Olshen and Stone): one fitted tree, or many trees on folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from evofeat.arrays import Bools, Floats, Ints
from evofeat.classic.cart.cuts import make_splitter
from evofeat.classic.cart.grow import grow
from evofeat.classic.cart.prune import Grown, Loss, choose_alpha, pruning_path, wrong_class
from evofeat.classic.columns import Columns, KernelFold, make_folds, sorted_columns, whole_fold
from evofeat.classic.nodes import make_nodes
from evofeat.model.scorers.tree import Condition, Cut, Groups, Node, Rule, Tree
from evofeat.rounding import short_between


@dataclass(frozen=True)
class CartSettings:
    """`min_leaf` is a weight. The root has depth 0."""

    max_depth: int | None = 5
    min_leaf: float = 10


@dataclass(frozen=True)
class CostComplexityPruning:
    """Keep the smallest subtree whose loss on `folds` is within `standard_errors` of the least."""

    folds: Sequence[tuple[Ints, Ints]]
    standard_errors: float = 0.0
    loss: Loss = wrong_class


DEFAULTS = CartSettings()


class CartPredictor:
    """Fits unpruned trees on some columns. It serves one thread."""

    def __init__(
        self,
        columns: Columns,
        labels: Ints,
        n_classes: int,
        most_levels: int,
        settings: CartSettings = DEFAULTS,
    ) -> None:
        n_rows = len(labels)
        self._max_depth = int(min(settings.max_depth or n_rows, n_rows))
        most_nodes = min(2 * n_rows, 2 << min(self._max_depth, 60))
        self._columns = columns
        self._nodes = make_nodes(labels, n_classes)
        self._splitter = make_splitter(
            columns, n_classes, most_levels, most_nodes, float(settings.min_leaf)
        )
        self._n_nodes = 0

    def fit(self, slots: Ints, fold: KernelFold) -> Ints:
        """Grow a tree on the fold's training rows, and return the leaf of each of its test rows."""
        leaves = np.empty(len(fold.test), np.int64)
        shared = self._nodes, self._splitter, self._columns
        self._n_nodes = grow(*shared, slots, fold, self._max_depth, leaves)
        return leaves

    def fit_predict(self, slots: Ints, fold: KernelFold) -> Floats:
        """The probabilities of the fold's test rows, shape (test rows, classes)."""
        leaves = self.fit(slots, fold)
        return self._nodes.counts[leaves] / self._nodes.table["weight"][leaves, None]

    def predict(self, slots: Ints, bounds: Ints, fold: KernelFold) -> Floats:
        """Shape (candidates, test rows, classes). `bounds` divides `slots` among the candidates."""
        return np.array([self.fit_predict(slots[a:b], fold) for a, b in pairwise(bounds)])

    def importances(self) -> Floats:
        """Each slot's share of the last tree's gain, shape (slots,). All 0 without any gain."""
        table = self._nodes.table[: self._n_nodes]
        has_gain = table["score"] > 0
        slots, gains = table["slot"][has_gain], table["score"][has_gain]
        # Summed by node, so that rounding cannot depend on which slots a cache chose.
        return np.bincount(slots, gains / gains.sum(), len(self._columns.values)).astype(float)

    def grown(self) -> Grown:
        """The last tree's shape and counts."""
        used = slice(self._n_nodes)
        return Grown(self._nodes.table["first_child"][used].copy(), self._nodes.counts[used].copy())

    def last_tree(self, is_leaf: Bools | None = None) -> Tree:
        """The last tree, cut off where `is_leaf` says, with slots as its features."""
        grown = self.grown()
        is_leaf = grown.first_child == 0 if is_leaf is None else is_leaf
        nodes, queue, proba = [], [0], grown.proba()
        for index in queue:
            counts = tuple(grown.counts[index].tolist())
            if is_leaf[index]:
                nodes.append(Node(counts, proba=tuple(proba[index].tolist())))
                continue
            test, order = self._test(index)
            missing_branch = self._splitter.routes[index, -1]
            shares = tuple(float(branch == missing_branch) for branch in order)
            nodes.append(Node(counts, (), test, (len(queue), len(queue) + 1), shares))
            queue += [grown.first_child[index] + branch for branch in order]
        return Tree(tuple(nodes))

    def _test(self, index: int) -> tuple[Cut | Groups | Rule, tuple[int, int]]:
        """A node's test, and which of the kernel's branches each of its own is."""
        slot, first = (int(self._nodes.table[name][index]) for name in ("slot", "first_child"))
        if n_levels := self._columns.n_levels[slot]:
            routes = self._splitter.routes[index, :n_levels]
            groups = [tuple(np.flatnonzero(routes == branch).tolist()) for branch in (0, 1)]
            if all(groups):
                return Groups(slot, tuple(groups)), (0, 1)
            return _has_value(Groups(slot, (max(groups),))), (0, 1) if groups[0] else (1, 0)
        low = np.fmax.reduce(self._values_at(first, slot))
        high = np.fmin.reduce(self._values_at(first + 1, slot))
        if np.isnan(high):
            return _has_value(Cut(slot, 0.0)), (0, 1)
        return Cut(slot, short_between(float(low), float(high))), (0, 1)

    def _values_at(self, index: int, slot: int) -> Floats:
        node = self._nodes.table[index]
        return self._columns.values[slot, self._nodes.rows[node["start"] : node["stop"]]]


def _has_value(test: Cut | Groups) -> Rule:
    """Parts the rows that take any branch of the test from those with a missing value."""
    branches = range(test.n_branches)
    return Rule(tuple(Condition(test, branch, False) for branch in branches), needs_all=False)


def fit_cart(
    values: Floats,
    n_levels: Ints,
    labels: Ints,
    n_classes: int,
    weights: Floats,
    settings: CartSettings = DEFAULTS,
    pruning: CostComplexityPruning | None = None,
) -> Tree:
    """`values` has shape (rows, features), `n_levels` (features,), the others (rows,)."""
    columns, slots = sorted_columns(values, n_levels), np.arange(len(n_levels))
    shared = columns, labels, n_classes, n_levels.max(initial=0), settings
    cart = CartPredictor(*shared)
    cart.fit(slots, whole_fold(labels, weights))
    if pruning is None:
        return cart.last_tree()
    path, on_folds = pruning_path(cart.grown()), CartPredictor(*shared)
    folds = make_folds(pruning.folds, labels, weights)
    held_out = (_hold_out(on_folds, slots, fold, labels, weights) for fold in folds)
    alpha = choose_alpha(path, held_out, pruning.loss, pruning.standard_errors, weights.sum())
    return cart.last_tree(path.leaf_from <= alpha)


def _hold_out(
    cart: CartPredictor, slots: Ints, fold: KernelFold, labels: Ints, weights: Floats
) -> tuple[Grown, Floats]:
    leaves = cart.fit(slots, fold)
    grown = cart.grown()
    in_leaves = np.zeros_like(grown.counts)
    np.add.at(in_leaves, (leaves, labels[fold.test]), weights[fold.test])
    return grown, in_leaves
