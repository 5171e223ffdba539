"""Growing a CART tree, and sending rows down it."""

import numpy as np

from evofeat.arrays import Ints
from evofeat.classic.cart.bits import as_pair, try_cuts_by_bits
from evofeat.classic.cart.cuts import NO_GAIN, GiniSplitter, try_cuts
from evofeat.classic.cart.levels import try_groups
from evofeat.classic.cart.marks import is_plain, mark_children, mark_root, marks_of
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
    is_marked = len(splitter.left) == 2 and as_pair(splitter, nodes, 0)[1]
    if is_marked:
        mark_root(splitter.marks, nodes, columns, slots, fold)
    start, stop, depth = 0, 1, 0
    while start < stop:
        for index in range(start, stop):
            tally(nodes, index)
            node = nodes.table[index]
            node.score, node.slot = NO_GAIN, _LEAF
            can_split = node.errors >= NEGLIGIBLE and node.weight >= 2 * splitter.min_leaf
            if depth < max_depth and can_split:
                _find_split(splitter, nodes, index, columns, slots, is_marked)
            if node.slot != _LEAF:
                _apply_split(splitter, nodes, index, columns)
        if is_marked and depth + 1 < max_depth:
            mark_children(splitter.marks, nodes, start, stop, columns, slots)
        start, stop, depth = stop, nodes.used[0].nodes, depth + 1
    _route_missing(splitter, nodes)
    for position in range(len(fold.test)):
        leaves[position] = _leaf_of(splitter, nodes, columns, fold.test[position])
    return nodes.used[0].nodes


@inlined
def _find_split(
    splitter: GiniSplitter, nodes: Nodes, index: int, columns: Columns, slots: Ints, is_marked: bool
) -> None:
    """Of splits with equal gain, the first column's lowest wins."""
    rows, weights = entries(nodes, index)
    for position in range(len(rows)):
        splitter.by_row[rows[position]] = weights[position]
    pair, is_pair = as_pair(splitter, nodes, index)
    for position, slot in enumerate(slots):
        if columns.n_levels[slot]:
            try_groups(splitter, nodes, index, columns, slot)
        elif is_pair and is_plain(columns, slot):
            ranks = columns.ranks[slot]
            (words,) = marks_of(
                splitter.marks, is_marked, index, position, ranks, rows, pair.n_first
            )
            try_cuts_by_bits(splitter, nodes, index, columns, slot, pair, words)
        else:
            try_cuts(splitter, nodes, index, columns, slot)


@inlined
def _apply_split(splitter: GiniSplitter, nodes: Nodes, index: int, columns: Columns) -> None:
    node, (rows, _) = nodes.table[index], entries(nodes, index)
    if is_plain(columns, node.slot):
        cut_in_place(nodes, index, columns.values[node.slot], node.threshold)
        return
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
