"""From the search's trees to solutions."""

from collections.abc import Iterator, Sequence

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.formula.formula import Formula
from evofeat.model.model import Solution
from evofeat.model.scorers.tree import Cut, Groups, Node, Tree
from evofeat.search.evo.tree.cuts import Site
from evofeat.search.evo.tree.ground import Ground, smoothed
from evofeat.search.evo.tree.shape import Split, Twig
from evofeat.search.problem import Problem

_LEAST_PROBABILITY = 1e-9
_MOST_OTHER_LEVELS = 12
_ROWS_WORTH_NAMING = 2


def with_given(ground: Ground, trees: Sequence[Twig]) -> list[Twig]:
    """The trees with a split on each of the user's formulas, or on as many as any has room for."""
    given = ground.space.given
    for formula in given:
        trees = [_with_formula(ground, tree, formula) for tree in trees]
    counts = [len(tree.uses().keys() & given) for tree in trees]
    return [tree for tree, count in zip(trees, counts, strict=True) if count == max(counts)]


def _with_formula(ground: Ground, tree: Twig, formula: Formula) -> Twig:
    if formula in tree.uses():
        return tree
    grafted = min(_grafts(ground, tree, ground.rows, formula), key=lambda t: t.loss, default=tree)
    return grafted if grafted.size <= ground.space.max_size else tree


def _grafts(ground: Ground, tree: Twig, rows: Ints, formula: Formula) -> Iterator[Twig]:
    """The tree with each leaf in turn split on the formula."""
    if tree.split is None:
        if offer := Site(ground, rows).cut(formula):
            yield ground.stump(offer.split, rows)
        return
    (low, high), (low_rows, high_rows) = tree.children, ground.parted(tree.split, rows)
    yield from (tree.branched(tree.split, t, high) for t in _grafts(ground, low, low_rows, formula))
    yield from (
        tree.branched(tree.split, low, t) for t in _grafts(ground, high, high_rows, formula)
    )


class Finisher:
    """Counts all the training rows down trees. The leaves' probabilities come from those counts,
    or else from a tree's own, where it was grown on a guide.
    """

    def __init__(self, problem: Problem, labelled: Ground, is_guided: bool) -> None:
        self._problem = problem
        self._ground = labelled
        self._is_guided = is_guided

    def solution(self, tree: Twig) -> Solution:
        space = self._ground.space
        features = list(dict.fromkeys([*tree.uses(), *space.given]))
        nodes: list[Node] = []
        self._append(tree, self._ground.rows, features, nodes)
        return Solution(tuple(features), Tree(tuple(nodes)), space.atoms.fills_for(features))

    def _append(self, tree: Twig, rows: Ints, features: list[Formula], nodes: list[Node]) -> int:
        """Append the tree's nodes, root first, and return the root's position."""
        problem, position = self._problem, len(nodes)
        totals = np.bincount(problem.labels[rows], problem.weights[rows], problem.n_classes)
        counts = totals.astype(np.float64)
        nodes.append(Node(tuple(counts.tolist()), self._proba(tree, counts)))
        if tree.split is None:
            return position
        parts = self._ground.parted(tree.split, rows)
        feature = features.index(tree.split.formula)
        test = self._test(tree.split, feature, parts[0])
        children = tuple(
            self._append(child, part, features, nodes)
            for child, part in zip(tree.children, parts, strict=True)
        )
        nodes[position] = Node(nodes[position].counts, (), test, children, (1.0, 0.0))
        return position

    def _proba(self, tree: Twig, counts: Floats) -> tuple[float, ...]:
        proba = np.maximum(smoothed(tree.counts if self._is_guided else counts), _LEAST_PROBABILITY)
        return tuple((proba / proba.sum()).tolist())

    def _test(self, split: Split, feature: int, other_rows: Ints) -> Cut | Groups:
        if not split.levels:
            return Cut(feature, split.threshold)
        values = self._ground.values(split.formula, other_rows)
        n_levels = self._problem.n_levels[split.formula.index]
        counts = np.bincount(values[~np.isnan(values)].astype(np.int64), minlength=n_levels)
        by_count = np.argsort(-counts, kind="stable").tolist()
        unnamed = [level for level in by_count if level not in split.levels]
        others = unnamed[: np.clip((counts >= _ROWS_WORTH_NAMING).sum(), 1, _MOST_OTHER_LEVELS)]
        return Groups(feature, (tuple(sorted(others)), split.levels))
