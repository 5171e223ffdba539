"""Breiman's cost-complexity pruning, and the choice of its strength by cross-validation.

A tree's cost is the Gini impurity of its leaves, weighted by their share of the training rows,
plus a price `alpha` for each leaf.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from evofeat.arrays import Floats, Ints

Loss = Callable[[Floats], Floats]
"""From nodes' probabilities to the loss of a row of each class there. Both (nodes, classes)."""

_TIE = 1e-12


def wrong_class(proba: Floats) -> Floats:
    return 1.0 - (proba.argmax(axis=1)[:, None] == np.arange(proba.shape[1]))


def squared_error(proba: Floats) -> Floats:
    return (proba * proba).sum(axis=1, keepdims=True) - 2 * proba + 1


@dataclass(frozen=True)
class Grown:
    """An unpruned binary tree. Each child comes after its parent.

    first_child: shape (nodes,). The second child follows it. 0 marks a leaf.
    counts: shape (nodes, classes). The training weight of each class.
    """

    first_child: Ints
    counts: Floats

    def proba(self) -> Floats:
        return self.counts / self.counts.sum(axis=1, keepdims=True)

    def tests(self) -> list[tuple[int, int]]:
        """Each node that is no leaf, with its first child, parents first."""
        return [(node, first) for node, first in enumerate(self.first_child.tolist()) if first]


@dataclass(frozen=True)
class PruningPath:
    """The nested subtrees that are cheapest at some alpha.

    alphas, impurities: shape (subtrees,). From which alpha each is cheapest, and its impurity.
    leaf_from, gone_from: shape (nodes,). A node is a leaf from the one alpha up to the other.
    """

    alphas: Floats
    impurities: Floats
    leaf_from: Floats
    gone_from: Floats


def pruning_path(tree: Grown) -> PruningPath:
    weights = tree.counts.sum(axis=1)
    risks = weights / weights[0] * (1 - (tree.proba() ** 2).sum(axis=1))
    leaf_from, steps = _weakest_links(tree, risks.tolist())
    gone_from = [np.inf] * len(leaf_from)
    for node, first in tree.tests():
        leaf_from[node] = min(leaf_from[node], gone_from[node])
        gone_from[first] = gone_from[first + 1] = leaf_from[node]
    alphas, rises, _ = np.array([(0.0, risks[tree.first_child == 0].sum(), 0), *steps]).T
    return PruningPath(alphas, rises.cumsum(), np.array(leaf_from), np.array(gone_from))


def _weakest_links(
    tree: Grown, risks: list[float]
) -> tuple[list[float], list[tuple[float, float, int]]]:
    """The alpha at which each subtree, on its own, becomes a leaf, and the whole tree's steps.

    A step is an alpha, the impurity that pruning there adds, and the leaves that it saves. A
    node's step swallows those below it that would come later, so one pass upwards finds all.
    """
    leaf_from = [0.0] * len(risks)
    steps_of: dict[int, list[tuple[float, float, int]]] = {}
    for node, first in reversed(tree.tests()):
        steps = sorted(steps_of.pop(first, []) + steps_of.pop(first + 1, []))
        rise, saved = max(risks[node] - risks[first] - risks[first + 1], 0.0), 1
        while steps and steps[-1][0] >= rise / saved - _TIE:
            _, more_rise, more_saved = steps.pop()
            rise, saved = rise + more_rise, saved + more_saved
        leaf_from[node] = rise / saved
        steps_of[node] = [*steps, (leaf_from[node], rise, saved)]
    return leaf_from, steps_of.get(0, [])


def choose_alpha(
    path: PruningPath,
    held_out: Iterable[tuple[Grown, Floats]],
    loss: Loss,
    standard_errors: float,
    total_weight: float,
) -> float:
    """The alpha of the smallest subtree whose held-out loss is that near to the least.

    `held_out` gives each fold's tree and the weight of the test rows that end in each of its
    leaves, shape (nodes, classes).
    """
    starts = path.alphas[np.append(np.diff(path.alphas) > _TIE, True)] + _TIE
    # Each subtree stands for the geometric middle of its range, and the root for all beyond.
    alphas = np.append(np.sqrt(starts[:-1] * starts[1:]), np.finfo(np.float64).max)
    weight, losses, squares = np.sum([_moments(*fold, loss, alphas) for fold in held_out], axis=0)
    means = losses / weight
    best = means.argmin()
    variance = max(squares[best] / weight[best] - means[best] ** 2, 0.0)
    # Repeated folds test a row many times, which makes it no more than one row.
    error = np.sqrt(variance / min(weight[best], total_weight))
    return float(alphas[means <= means[best] + standard_errors * error + _TIE][-1])


def _moments(tree: Grown, in_leaves: Floats, loss: Loss, alphas: Floats) -> Floats:
    """Shape (3, alphas): the test rows' weight, and their sums of losses and of squared losses."""
    reaching = in_leaves.copy()
    for node, first in reversed(tree.tests()):
        reaching[node] = reaching[first] + reaching[first + 1]
    path, losses = pruning_path(tree), loss(tree.proba())
    sums = np.stack([(reaching * losses**power).sum(axis=1) for power in range(3)], axis=1)
    changes = np.zeros((len(alphas) + 1, 3))
    np.add.at(changes, np.searchsorted(alphas, path.leaf_from), sums)
    np.subtract.at(changes, np.searchsorted(alphas, path.gone_from), sums)
    return changes.cumsum(axis=0)[:-1].T
