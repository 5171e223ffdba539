"""Growing a CART tree, and sending rows down it."""

import numpy as np

from evofeat.arrays import Ints
from evofeat.classic.cart.bits import as_pair, try_cuts_by_bits
from evofeat.classic.cart.cuts import NO_GAIN, GiniSplitter, try_cuts
from evofeat.classic.cart.levels import try_groups
from evofeat.classic.columns import Columns, KernelFold
from evofeat.classic.nodes import NEGLIGIBLE, Nodes, cut_in_place, entries, start_tree, tally
from evofeat.jit.compiled import entry, inlined
from evofeat.model.scorers.tree import MISSING

_LEAF = -1


@entry
def grow(
    nodes: Nodes,
    splitter: GiniSplitter,
    columns: Columns,
    slots: Ints,
    fold: KernelFold,
    max_depth: int,
    leaves: Ints,
) -> int:
    """Grow a tree on the columns in `slots`, breadth first, and return its number of nodes.

    `leaves`, shape (test rows,), receives the leaf of each of the fold's test rows.
    """
    start_tree(nodes, fold)
    index, depth, end_of_depth = 0, 0, 1
    while index < nodes.used[0].nodes:
        if index == end_of_depth:
            depth, end_of_depth = depth + 1, nodes.used[0].nodes
        tally(nodes, index)
        node = nodes.table[index]
        node.score, node.slot = NO_GAIN, _LEAF
        if depth < max_depth and node.errors >= NEGLIGIBLE and node.weight >= 2 * splitter.min_leaf:
            _find_split(splitter, nodes, index, columns, slots)
        if node.slot != _LEAF:
            _apply_split(splitter, nodes, index, columns)
        index += 1
    _route_missing(splitter, nodes)
    for position in range(len(fold.test)):
        leaves[position] = _leaf_of(splitter, nodes, columns, fold.test[position])
    return nodes.used[0].nodes


@inlined
def _find_split(
    splitter: GiniSplitter, nodes: Nodes, index: int, columns: Columns, slots: Ints
) -> None:
    """Of splits with equal gain, the first column's lowest wins."""
    rows, weights = entries(nodes, index)
    for position in range(len(rows)):
        splitter.by_row[rows[position]] = weights[position]
    pair, is_pair = as_pair(splitter, nodes, index)
    for slot in slots:
        if columns.n_levels[slot]:
            try_groups(splitter, nodes, index, columns, slot)
        elif is_pair and not columns.has_missing[slot]:
            try_cuts_by_bits(splitter, nodes, index, columns, slot, pair)
        else:
            try_cuts(splitter, nodes, index, columns, slot)


@inlined
def _apply_split(splitter: GiniSplitter, nodes: Nodes, index: int, columns: Columns) -> None:
    rows, _ = entries(nodes, index)
    for row in rows:
        splitter.by_row[row] = _branch(splitter, nodes, index, columns, row)
    cut_in_place(nodes, index, splitter.by_row, 0.5)


@inlined
def _route_missing(splitter: GiniSplitter, nodes: Nodes) -> None:
    """Where a test met no missing value in training, they take its heavier branch."""
    for index in range(nodes.used[0].nodes):
        first = nodes.table[index].first_child
        if first and splitter.routes[index, -1] == MISSING:
            second_is_heavier = nodes.table[first + 1].weight >= nodes.table[first].weight
            splitter.routes[index, -1] = second_is_heavier


@inlined
def _branch(splitter: GiniSplitter, nodes: Nodes, index: int, columns: Columns, row: int) -> int:
    node, routes = nodes.table[index], splitter.routes[index]
    value = columns.values[node.slot, row]
    if np.isnan(value):
        return routes[-1]
    if not columns.n_levels[node.slot]:
        return int(value > node.threshold)
    return routes[-1] if routes[int(value)] == MISSING else routes[int(value)]


@inlined
def _leaf_of(splitter: GiniSplitter, nodes: Nodes, columns: Columns, row: int) -> int:
    index = 0
    while nodes.table[index].n_children:
        index = nodes.table[index].first_child + _branch(splitter, nodes, index, columns, row)
    return index
