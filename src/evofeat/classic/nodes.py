"""A growing tree as flat arrays. An *entry* is a row at a node, with its weight there."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evofeat.arrays import Floats, Ints
from evofeat.classic.columns import Columns, KernelFold, Rows
from evofeat.jit.compiled import inlined
from evofeat.model.scorers.tree import MISSING

NEGLIGIBLE = 1e-6
"""Weights and scores that differ by less than this are equal."""

NODE = np.dtype(
    [
        ("start", np.int64),  # its rows are entries `start` to `stop`
        ("stop", np.int64),
        ("slot", np.int64),  # the column that it tests
        ("threshold", np.float64),
        ("first_child", np.int64),  # children are neighbours, and come after their parent
        ("n_children", np.int64),
        ("weight", np.float64),
        ("errors", np.float64),  # the weight outside its heaviest class
        ("score", np.float64),  # whatever the current pass over the tree computes
        ("origin", np.int64),  # while growing, the key of its rows; in a copy, the node copied
        ("listed", np.int64),  # this and the next two belong to `c45.lists`
        ("parent", np.int32),
        ("layer", np.int16),
        ("is_whole", np.int16),  # whether each of its rows is known to weigh 1
    ]
)
USAGE = np.dtype([("nodes", np.int64), ("entries", np.int64)])


class OutOfRoom(Exception):
    """The arrays are too short for this tree. `with_room` lengthens them and starts again."""


class Nodes(NamedTuple):
    """One thread's tree. Node 0 is the root.

    table: shape (room for nodes,), of `NODE`.
    counts: shape (room for nodes, classes). The weight of each class, once tallied.
    pending: shape (room for nodes,). A stack for passes over the tree.
    rows, weights: shape (room for entries,). A missing value sends a row to several nodes.
    labels, branches, spare_rows, spare_weights: shape (rows,).
    used: shape (1,), of `USAGE`.
    """

    table: NDArray[Any]
    counts: Floats
    pending: Ints
    rows: Rows
    weights: Floats
    labels: Rows
    branches: Ints
    spare_rows: Rows
    spare_weights: Floats
    used: NDArray[Any]


def make_nodes(labels: Ints, n_classes: int, room: int | None = None) -> Nodes:
    # Pages that no tree reaches are never touched, so ample room costs no memory.
    n_rows = len(labels)
    room = room or 2 * n_rows + 64
    return Nodes(
        np.empty(room, NODE),
        np.empty((room, n_classes)),
        np.empty(room, np.int64),
        np.empty(8 * room, np.uint32),
        np.empty(8 * room),
        labels.astype(np.uint32),
        np.empty(n_rows, np.int64),
        np.empty(n_rows, np.uint32),
        np.empty(n_rows),
        np.zeros(1, USAGE),
    )


def with_room(nodes: Nodes, build: Callable[[Nodes], None]) -> Nodes:
    """Call `build`, with longer arrays until they suffice, and return those."""
    while True:
        try:
            build(nodes)
        except OutOfRoom:
            room, n_classes = nodes.counts.shape
            nodes = make_nodes(nodes.labels.astype(np.int64), n_classes, 4 * room)
        else:
            return nodes


@inlined
def start_tree(nodes: Nodes, fold: KernelFold) -> None:
    """Clear the tree, and give a new root the fold's training rows."""
    nodes.used[0].nodes = nodes.used[0].entries = 0
    add_leaf(nodes, 0, len(fold.train))
    append_entries(nodes, fold.train, fold.weights)


@inlined
def add_leaf(nodes: Nodes, start: int, stop: int) -> int:
    index = nodes.used[0].nodes
    if index == len(nodes.table):
        raise OutOfRoom
    nodes.used[0].nodes += 1
    node = nodes.table[index]
    node.start, node.stop, node.first_child, node.n_children, node.weight = start, stop, 0, 0, 0.0
    node.is_whole = False
    return index


@inlined
def entries(nodes: Nodes, index: int) -> tuple[Rows, Floats]:
    """The rows that reach a node, each once, and their weights there."""
    node = nodes.table[index]
    return nodes.rows[node.start : node.stop], nodes.weights[node.start : node.stop]


@inlined
def append_entries(nodes: Nodes, rows: Rows, weights: Floats) -> None:
    start = _reserve_entries(nodes, len(rows))
    _copy_entries(rows, weights, nodes.rows[start:], nodes.weights[start:])


@inlined
def _reserve_entries(nodes: Nodes, count: int) -> int:
    start = nodes.used[0].entries
    if start + count > len(nodes.rows):
        raise OutOfRoom
    nodes.used[0].entries += count
    return start


@inlined
def _copy_entries(rows: Rows, weights: Floats, to_rows: Rows, to_weights: Floats) -> None:
    for position in range(len(rows)):
        to_rows[position], to_weights[position] = rows[position], weights[position]


@inlined
def tally(nodes: Nodes, index: int) -> None:
    """Set a node's counts, weight and errors from its rows."""
    rows, weights = entries(nodes, index)
    counts = nodes.counts[index]
    for label in range(len(counts)):
        counts[label] = 0.0
    # Rows of a class lie together, so their sum can stay in a register.
    current, run = np.uint32(0), 0.0
    for position in range(len(rows)):
        if nodes.labels[rows[position]] != current:
            counts[current] += run
            current, run = nodes.labels[rows[position]], 0.0
        run += weights[position]
    counts[current] += run
    weigh(nodes, index)


@inlined
def weigh(nodes: Nodes, index: int) -> None:
    """Set a node's weight and errors from its counts."""
    total = heaviest = 0.0
    for count in nodes.counts[index]:
        total += count
        heaviest = max(heaviest, count)
    nodes.table[index].weight, nodes.table[index].errors = total, total - heaviest


@inlined
def branch_of(value: float, n_levels: int, threshold: float) -> int:
    """A branch for each level, or two about the threshold."""
    if np.isnan(value):
        return MISSING
    return int(value) if n_levels else int(value > threshold)


@inlined
def apply_test(nodes: Nodes, index: int, columns: Columns, slot: int, threshold: float) -> None:
    """Turn a leaf into a test, as `branch_of` reads it, and deal its rows to new leaves."""
    nodes.table[index].slot, nodes.table[index].threshold = slot, threshold
    values, n_levels = columns.values[slot], columns.n_levels[slot]
    rows, _ = entries(nodes, index)
    if n_levels == 0 and not (columns.has_missing[slot] and _any_missing(values, rows)):
        cut_in_place(nodes, index, values, threshold)
        return
    for position in range(len(rows)):
        nodes.branches[position] = branch_of(values[rows[position]], n_levels, threshold)
    divide(nodes, index, n_levels if n_levels else 2)


@inlined
def _any_missing(values: Floats, rows: Rows) -> bool:
    n_missing = 0
    for position in range(len(rows)):
        n_missing += np.isnan(values[rows[position]])
    return n_missing > 0


@inlined
def cut_in_place(nodes: Nodes, index: int, values: Floats, threshold: float) -> None:
    """Give a leaf two children, the second with the rows above the threshold. Order is kept."""
    rows, weights = entries(nodes, index)
    n_low = n_high = 0
    for position in range(len(rows)):
        # Writing to both sides is faster than a branch that cannot be predicted.
        row, weight = rows[position], weights[position]
        rows[np.uint64(n_low)], weights[np.uint64(n_low)] = row, weight
        nodes.spare_rows[np.uint64(n_high)], nodes.spare_weights[np.uint64(n_high)] = row, weight
        is_high = values[row] > threshold
        n_low += 1 - is_high
        n_high += is_high
    _copy_entries(nodes.spare_rows[:n_high], nodes.spare_weights, rows[n_low:], weights[n_low:])
    node = nodes.table[index]
    node.first_child, node.n_children = add_leaf(nodes, node.start, node.start + n_low), 2
    add_leaf(nodes, node.start + n_low, node.stop)
    for child in children_of(nodes, index):
        nodes.table[child].is_whole = node.is_whole


@inlined
def divide(nodes: Nodes, index: int, n_branches: int) -> None:
    """Give a leaf children, by the branch that `nodes.branches` holds for each of its rows.

    A row whose branch is `MISSING` enters every child, in proportion to the weight of the others.
    """
    rows, weights = entries(nodes, index)
    _add_children(nodes, index, n_branches)
    children = nodes.table[nodes.table[index].first_child : nodes.used[0].nodes]
    for position in range(len(rows)):
        branch = nodes.branches[position]
        if branch != MISSING:
            _enter(nodes, children[branch], rows[position], weights[position])
            continue
        for child in children:
            if child.score > NEGLIGIBLE:
                _enter(nodes, child, rows[position], weights[position] * child.score)


@inlined
def _add_children(nodes: Nodes, index: int, n_branches: int) -> None:
    """Empty leaves with room for their rows, and their share of a missing value in `score`."""
    node = nodes.table[index]
    node.first_child, node.n_children = nodes.used[0].nodes, n_branches
    for _ in range(n_branches):
        add_leaf(nodes, 0, 0)
    children = nodes.table[node.first_child : nodes.used[0].nodes]
    _, weights = entries(nodes, index)
    n_missing, known = 0, 0.0
    for position in range(len(weights)):
        branch = nodes.branches[position]
        if branch == MISSING:
            n_missing += 1
        else:
            children[branch].stop += 1
            children[branch].weight += weights[position]
            known += weights[position]
    for child in children:
        child.score = child.weight / known if known > 0 else 1 / n_branches
        size = child.stop + (n_missing if child.score > NEGLIGIBLE else 0)
        child.start = child.stop = _reserve_entries(nodes, size)


@inlined
def _enter(nodes: Nodes, node: Any, row: int, weight: float) -> None:
    nodes.rows[node.stop], nodes.weights[node.stop] = row, weight
    node.stop += 1


@inlined
def children_of(nodes: Nodes, index: int) -> range:
    node = nodes.table[index]
    return range(node.first_child, node.first_child + node.n_children)


@inlined
def push_subtree(nodes: Nodes, index: int, height: int) -> int:
    """Stack a node and all below it on `pending`, parents first. Returns the new height."""
    nodes.pending[height] = index
    visited, height = height, height + 1
    while visited < height:
        for child in children_of(nodes, nodes.pending[visited]):
            nodes.pending[height] = child
            height += 1
        visited += 1
    return height
