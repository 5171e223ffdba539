"""Evolved trees, row by row. `codes` has the shape (rows, columns); `kinds` holds each column's
number of codes, which is also the code of a gap, and whether it is categorical."""

import math

import numpy as np


def nested(genome):
    """A prefix array as a class, or as (conditions, first child, second child)."""
    nodes = iter(genome.tolist())

    def read():
        count, *fields = next(nodes)
        conditions = [tuple(fields[3 * slot : 3 * slot + 3]) for slot in range(count)]
        return (conditions, read(), read()) if count else fields[0]

    return read()


def holds(condition, row, kinds):
    column, value, flags = condition
    n_codes, is_categorical = kinds[column]
    if row[column] == n_codes:
        passes = bool(flags & 1)
    else:
        passes = bool(value >> int(row[column]) & 1) if is_categorical else row[column] <= value
    return passes != bool(flags & 2)


def classify(tree, row, kinds):
    while isinstance(tree, tuple):
        conditions, first, second = tree
        tree = first if all(holds(c, row, kinds) for c in conditions) else second
    return tree


def least_cost(tree, codes, labels, weights, kinds, leaf_price, condition_price):
    """Errors plus entropy plus prices, for the best of all ways to cut a tree back."""
    totals = np.bincount(labels, weights, 1)
    entropy = -sum(total * math.log(total / totals.sum()) for total in totals if total)
    as_leaf = totals.sum() - totals.max() + entropy + leaf_price
    if not isinstance(tree, tuple) or not len(labels):
        return as_leaf
    conditions, *children = tree
    meets = np.array([all(holds(c, row, kinds) for c in conditions) for row in codes])
    costs = [
        least_cost(child, codes[go], labels[go], weights[go], kinds, leaf_price, condition_price)
        for child, go in zip(children, [meets, ~meets], strict=True)
        if go.any()
    ]
    if len(costs) == 1:
        return costs[0]
    return min(as_leaf, sum(costs) + condition_price * len(conditions))


def gini(labels, weights):
    totals = np.bincount(labels, weights, 1)
    return totals.sum() - (totals**2).sum() / totals.sum() if len(labels) else 0.0


def gini_after(condition, codes, labels, weights, kinds):
    meets = np.array([holds(condition, row, kinds) for row in codes])
    return gini(labels[meets], weights[meets]) + gini(labels[~meets], weights[~meets])


def least_gini_of_a_cut(codes, labels, weights, kinds):
    return min(
        gini_after((column, value, flags), codes, labels, weights, kinds)
        for column, (n_codes, _) in enumerate(kinds)
        for value in range(n_codes)
        for flags in (0, 1)
    )
