"""From the search's trees to solutions."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from evofeat.arrays import Ints
from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import Formula
from evofeat.model.model import Solution
from evofeat.model.scorers.tree import Cut, Groups, Node, Tree
from evofeat.rounding import short_between
from evofeat.search.evo.front import Point
from evofeat.search.evo.tree.cuts import SAME_VALUE, NodeRows
from evofeat.search.evo.tree.nodes import Split, Subtree, smoothed
from evofeat.search.evo.tree.rows import TreeRows
from evofeat.search.evo.tree.space import renumbered

_LEAST_PROBABILITY = 1e-9
_MOST_OTHER_LEVELS = 12
_ROWS_WORTH_NAMING = 2
_SINGLE_PRECISION = 2.0**-22
_SAFETY = 8


class Finisher:
    """Counts all the `training` rows down trees that were grown on a `table`.

    The leaves' probabilities come from those counts, or else from the teacher's rows, `taught`.
    """

    def __init__(self, training: TreeRows, table: TreeRows, taught: TreeRows | None) -> None:
        self._training, self._table, self._taught = training, table, taught or training
        self._space = training.space
        self._thresholds: dict[Split, float] = {}

    def front(self, finals: Sequence[Subtree], others: Sequence[Subtree]) -> list[Point]:
        """By size, each tree that beats all smaller ones, up to the best of the `finals`.

        Every one tests as many of the user's formulas as that one has room for.
        """
        trees = [*finals, *others]
        for formula in self._space.kept:
            trees = [self._with_formula(tree, formula) for tree in trees]
        n_kept = [len(tree.uses().keys() & self._space.kept) for tree in trees]
        wanted = max(n_kept[: len(finals)])
        points = {at: self._point(tree) for at, tree in enumerate(trees) if n_kept[at] >= wanted}
        final = max((points[at] for at in points if at < len(finals)), key=lambda p: p.score)
        front: list[Point] = []
        for point in sorted(points.values(), key=lambda point: (point.solution.size, -point.score)):
            is_smaller = point.solution.size < final.solution.size
            if is_smaller and (not front or point.score > front[-1].score):
                front.append(point)
        return [*front, final]

    def _with_formula(self, tree: Subtree, formula: Formula) -> Subtree:
        if formula in tree.uses():
            return tree
        grown = self._with_leaf_split(tree, self._table.rows, formula)
        best = min(grown, key=lambda each: each.loss, default=tree)
        return best if best.size <= self._space.max_size else tree

    def _with_leaf_split(self, tree: Subtree, rows: Ints, formula: Formula) -> Iterator[Subtree]:
        """The tree with each leaf in turn split on the formula."""
        if tree.split is None:
            if scored := NodeRows(self._table, rows).cut(formula):
                yield self._table.stump(scored.split, rows)
            return
        (low, high), (low_rows, high_rows) = tree.children, self._table.parted(tree.split, rows)
        for changed in self._with_leaf_split(low, low_rows, formula):
            yield tree.branched(tree.split, changed, high)
        for changed in self._with_leaf_split(high, high_rows, formula):
            yield tree.branched(tree.split, low, changed)

    def _point(self, tree: Subtree) -> Point:
        space, nodes = self._space, list[Node]()
        features = list(dict.fromkeys([*tree.uses(), *space.kept]))
        self._append(tree, self._training.rows, self._taught.rows, features, nodes)
        fills = {space.to_user[c]: fill for c, fill in space.atoms.fills_for(features).items()}
        written = tuple(renumbered(feature, space.to_user) for feature in features)
        log = sum(np.log(node.proba) @ node.counts for node in nodes if not node.children)
        solution = Solution(written, Tree(tuple(nodes)), dict(sorted(fills.items())))
        return Point(solution, float(log / sum(nodes[0].counts)))

    def _append(
        self, tree: Subtree, rows: Ints, taught: Ints, features: list[Formula], nodes: list[Node]
    ) -> int:
        """Append the tree's nodes, root first, and return the root's position."""
        position = len(nodes)
        counts = tuple((self._training.counts(rows) / self._space.evidence).tolist())
        if tree.split is None:
            proba = np.maximum(smoothed(self._taught.counts(taught)), _LEAST_PROBABILITY)
            nodes.append(Node(counts, tuple((proba / proba.sum()).tolist())))
            return position
        nodes.append(Node(counts, ()))
        split = self._off_the_data(tree.split)
        parts = self._training.parted(split, rows)
        taught_parts = self._taught.parted(split, taught)
        children = tuple(
            self._append(*each, features, nodes)
            for each in zip(tree.children, parts, taught_parts, strict=True)
        )
        test = self._test(split, features.index(split.formula), parts[0])
        nodes[position] = Node(counts, (), test, children, (1.0, 0.0))
        return position

    def _off_the_data(self, split: Split) -> Split:
        """With a threshold that no training row would cross if it came in single precision."""
        if split.levels:
            return split
        if split not in self._thresholds:
            self._thresholds[split] = self._safe_threshold(split.formula, split.threshold)
        return Split(split.formula, split.length, self._thresholds[split])

    def _safe_threshold(self, formula: Formula, threshold: float) -> float:
        values = self._training.evaluator.values(formula)
        with np.errstate(all="ignore"):
            errors = _SAFETY * abs(self._single.values(formula) - values)
            if (abs(values - threshold) > errors + _SINGLE_PRECISION * abs(threshold)).all():
                return threshold
        is_low = values <= threshold + SAME_VALUE * abs(threshold)
        if is_low.all() or not is_low.any():
            return threshold
        return short_between(float(values[is_low].max()), float(values[~is_low].min()))

    @cached_property
    def _single(self) -> Evaluator:
        with np.errstate(over="ignore"):
            return Evaluator(self._training.data.astype(np.float32), self._space.fills)

    def _test(self, split: Split, feature: int, other_rows: Ints) -> Cut | Groups:
        if not split.levels:
            return Cut(feature, split.threshold)
        values = self._training.values(split.formula, other_rows)
        known, n_levels = ~np.isnan(values), self._space.problem.n_levels[split.formula.index]
        support = np.maximum(self._training.weights[other_rows][known], 1)
        counts = np.bincount(values[known].astype(np.int64), support, n_levels)
        by_count = np.argsort(-counts, kind="stable").tolist()
        unnamed = [level for level in by_count if level not in split.levels]
        others = unnamed[: np.clip((counts >= _ROWS_WORTH_NAMING).sum(), 1, _MOST_OTHER_LEVELS)]
        return Groups(feature, (tuple(sorted(others)), split.levels))
