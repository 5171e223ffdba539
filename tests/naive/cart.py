"""CART's choices by brute force."""

from itertools import combinations, pairwise

import numpy as np


def risk(labels, weights):
    """Gini impurity times weight."""
    total = weights.sum()
    return total - sum(weights[labels == label].sum() ** 2 for label in set(labels)) / total


def divisions(column, is_categorical):
    """Every way to choose the rows of the first branch."""
    gaps = np.isnan(column)
    distinct = sorted(set(column[~gaps]))
    if is_categorical:
        sizes = range(1, len(distinct))
        lefts = [np.isin(column, group) for n in sizes for group in combinations(distinct, n)]
    else:
        lefts = [column <= low for low, _ in pairwise(distinct)]
    return [*lefts, *(left | gaps for left in lefts), ~gaps]


def least_risk(values, n_levels, labels, weights, min_leaf):
    """The least risk after one split, or None if no split leaves `min_leaf` on both sides."""
    risks = [
        risk(labels[left], weights[left]) + risk(labels[~left], weights[~left])
        for column, levels in zip(values.T, n_levels, strict=True)
        for left in divisions(column, levels > 0)
        if min(weights[left].sum(), weights[~left].sum()) >= min_leaf - 1e-6
    ]
    return min(risks, default=None)


def cheapest_leaves(first_child, counts, alpha, node=0):
    """The cost and the leaves of the smallest subtree of least impurity + alpha * leaves."""
    weight = counts[node].sum()
    as_leaf = (weight - (counts[node] ** 2).sum() / weight) / counts[0].sum() + alpha
    if not first_child[node]:
        return as_leaf, [node]
    left, right = (
        cheapest_leaves(first_child, counts, alpha, first_child[node] + branch) for branch in (0, 1)
    )
    if as_leaf <= left[0] + right[0] + 1e-13:
        return as_leaf, [node]
    return left[0] + right[0], left[1] + right[1]
