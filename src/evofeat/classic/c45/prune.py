"""Collapsing a C4.5 tree, and pruning it by pessimistic errors with subtree raising."""

import math
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Floats
from evofeat.classic.columns import Columns
from evofeat.classic.nodes import (
    NEGLIGIBLE,
    Nodes,
    add_leaf,
    append_entries,
    apply_test,
    children_of,
    entries,
    push_subtree,
    tally,
    weigh,
)
from evofeat.jit.compiled import inlined

_ALLOWANCE = 0.1 + NEGLIGIBLE
"""A simpler tree is taken even if it is expected to make this many more errors."""


class Pessimism(NamedTuple):
    """A confidence level, its normal deviate, and the bound for a pure leaf of each whole size."""

    confidence: float
    z: float
    of_pure_leaves: Floats


@lru_cache(maxsize=8)
def make_pessimism(confidence: float) -> Pessimism:
    bounds = [0.0] + [size * (1 - confidence ** (1 / size)) for size in range(1, 256)]
    return Pessimism(float(confidence), -NormalDist().inv_cdf(confidence), np.array(bounds))


@inlined
def collapse(nodes: Nodes) -> None:
    """Turn into a leaf each subtree that makes no fewer training errors than a leaf would."""
    for index in range(nodes.used[0].nodes - 1, -1, -1):
        node = nodes.table[index]
        node.score = _sum_of_scores(nodes, index) if node.n_children else node.errors
        if node.score >= node.errors - 1e-3:
            node.n_children = 0


@inlined
def _sum_of_scores(nodes: Nodes, index: int) -> float:
    total = 0.0
    for child in children_of(nodes, index):
        total += nodes.table[child].score
    return total


@inlined
def prune(nodes: Nodes, columns: Columns, pessimism: Pessimism) -> None:
    """From the leaves up, keep each subtree or put a leaf or its largest branch in its place.

    Each node's `score` becomes the pessimistic errors of what is kept there.
    """
    height = push_subtree(nodes, 0, 0)
    is_complete = _tests_complete_columns(nodes, columns, height)
    while height:
        height -= 1
        index = nodes.pending[height]
        node = nodes.table[index]
        node.score = as_leaf = _pessimistic_errors(pessimism, node.weight, node.errors)
        if node.n_children == 0:
            continue
        as_subtree, largest = _sum_of_scores(nodes, index), _largest_child(nodes, index)
        as_branch = as_leaf
        if nodes.table[largest].n_children:
            as_branch = _errors_if_raised(nodes, index, largest, columns, pessimism, is_complete)
        if as_leaf < min(as_subtree, as_branch) + _ALLOWANCE:
            node.n_children = 0
        elif as_branch < as_subtree + _ALLOWANCE:
            _raise_branch(nodes, index, largest, columns)
            height = push_subtree(nodes, index, height)
        else:
            node.score = as_subtree


@inlined
def _tests_complete_columns(nodes: Nodes, columns: Columns, height: int) -> bool:
    is_complete = True
    for index in nodes.pending[:height]:
        if nodes.table[index].n_children and columns.has_missing[nodes.table[index].slot]:
            is_complete = False
    return is_complete


@inlined
def _largest_child(nodes: Nodes, index: int) -> int:
    """The last of the heaviest."""
    largest, weight = 0, 0.0
    for child in children_of(nodes, index):
        if nodes.table[child].weight > weight - NEGLIGIBLE:
            largest, weight = child, nodes.table[child].weight
    return largest


@inlined
def _errors_if_raised(
    nodes: Nodes,
    index: int,
    largest: int,
    columns: Columns,
    pessimism: Pessimism,
    is_complete: bool,
) -> float:
    """The pessimistic errors of a node's largest branch, were it given all the node's rows.

    With no missing values the branch's own rows stay in place, so only the others are sent down.
    """
    used = nodes.used[0]
    n_nodes, n_entries = used.nodes, used.entries
    if is_complete:
        for child in children_of(nodes, index):
            if child != largest:
                append_entries(nodes, *entries(nodes, child))
    else:
        append_entries(nodes, *entries(nodes, index))
    _copy_subtree(nodes, largest, n_entries, used.entries, columns)
    errors = 0.0
    for copy in range(n_nodes, used.nodes):
        if nodes.table[copy].n_children == 0:
            errors += _errors_of_copy(nodes, copy, pessimism, is_complete)
    used.nodes, used.entries = n_nodes, n_entries
    return errors


@inlined
def _errors_of_copy(nodes: Nodes, index: int, pessimism: Pessimism, with_origin: bool) -> float:
    leaf = nodes.table[index]
    if with_origin and leaf.start == leaf.stop:
        return nodes.table[leaf.origin].score
    tally(nodes, index)
    if with_origin:
        for label in range(nodes.counts.shape[1]):
            nodes.counts[index, label] += nodes.counts[leaf.origin, label]
        weigh(nodes, index)
    return _pessimistic_errors(pessimism, leaf.weight, leaf.errors)


@inlined
def _raise_branch(nodes: Nodes, index: int, largest: int, columns: Columns) -> None:
    root = nodes.used[0].nodes
    _copy_subtree(nodes, largest, nodes.table[index].start, nodes.table[index].stop, columns)
    for copy in range(root, nodes.used[0].nodes):
        tally(nodes, copy)
    nodes.table[index] = nodes.table[root]


@inlined
def _copy_subtree(nodes: Nodes, origin: int, start: int, stop: int, columns: Columns) -> None:
    """Send entries `start` to `stop` through new nodes that have a subtree's tests."""
    index = add_leaf(nodes, start, stop)
    nodes.table[index].origin = origin
    while index < nodes.used[0].nodes:
        copy = nodes.table[index]
        model = nodes.table[copy.origin]
        if model.n_children and copy.start < copy.stop:
            apply_test(nodes, index, columns, model.slot, model.threshold)
            for branch in range(model.n_children):
                nodes.table[copy.first_child + branch].origin = model.first_child + branch
        index += 1


@inlined
def _pessimistic_errors(pessimism: Pessimism, weight: float, errors: float) -> float:
    """An upper confidence limit on a leaf's errors, interpolated between none and one."""
    if weight < NEGLIGIBLE:
        return 0.0
    if errors >= 1:
        return errors + _added_errors(pessimism.z, weight, errors)
    if weight < len(pessimism.of_pure_leaves) and weight == int(weight):
        exact = pessimism.of_pure_leaves[int(weight)]
    else:
        exact = weight * (1 - pessimism.confidence ** (1 / weight))
    if errors == 0:
        return exact
    return errors + exact + errors * (_added_errors(pessimism.z, weight, 1.0) - exact)


@inlined
def _added_errors(z: float, weight: float, errors: float) -> float:
    """By the Wilson score limit, with a continuity correction."""
    corrected = errors + 0.5
    if corrected >= weight:
        return max(weight - errors, 0.0)
    spread = z * math.sqrt(corrected * (1 - corrected / weight) + z * z / 4)
    return (corrected + z * z / 2 + spread) * weight / (weight + z * z) - errors
