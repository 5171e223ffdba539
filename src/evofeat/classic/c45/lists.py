"""A node's rows in a column's order, made only when a split has to be found."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evofeat.arrays import Ints
from evofeat.classic.columns import Columns, Rows, Sorter, make_sorter, sort_rows
from evofeat.classic.nodes import Nodes, children_of, entries
from evofeat.jit.compiled import inlined

_MOST_LISTED = 64
"""A node marks the features that it has a list for in the bits of one word."""

_SPARSE = 6
"""Sorting a row costs as much as sifting this many."""


class RowLists(NamedTuple):
    """kept: shape (2, features, rows). A node's list lies where its entries do.

    A node and its children use different layers, so that a list is dealt out in one pass.
    `is_member`, shape (rows,), marks the rows of the node `members_of[0]`.
    """

    sorter: Sorter
    kept: Rows
    is_member: NDArray[np.uint8]
    members_of: Ints


def make_row_lists(n_rows: int, most_features: int) -> RowLists:
    kept = np.empty((2, min(most_features, _MOST_LISTED), n_rows), np.uint32)
    return RowLists(make_sorter(n_rows), kept, np.empty(n_rows, np.uint8), np.empty(1, np.int64))


@inlined
def start_lists(lists: RowLists, nodes: Nodes) -> None:
    lists.members_of[0] = -1
    root = nodes.table[0]
    root.parent, root.layer, root.listed = 0, 0, 0


@inlined
def hand_down_lists(nodes: Nodes, index: int) -> None:
    """Call once a node has its children."""
    for position in children_of(nodes, index):
        child = nodes.table[position]
        child.parent, child.layer, child.listed = index, 1 - nodes.table[index].layer, 0


@inlined
def rows_in_order(
    lists: RowLists, nodes: Nodes, index: int, columns: Columns, slot: int, feature: int
) -> tuple[Rows]:
    """Nodes must ask breadth first. `feature` is the column's position among the tree's."""
    node, (rows, _) = nodes.table[index], entries(nodes, index)
    # Below a test with levels or missing values, entries lie beyond those of the root.
    is_kept = feature < lists.kept.shape[1] and node.stop <= nodes.table[0].stop
    in_order = lists.sorter.rows[: len(rows)]
    if is_kept:
        in_order = lists.kept[node.layer, feature, node.start : node.stop]
        if node.listed >> feature & 1:
            return (in_order,)
        if nodes.table[node.parent].listed >> feature & 1:
            _deal_list(lists, nodes, node.parent, columns, feature)
            return (in_order,)
        node.listed |= 1 << feature
    if len(rows) * _SPARSE > len(lists.is_member):
        _sift(lists, index, rows, columns.order[slot], in_order)
    else:
        sorter = Sorter(lists.sorter.marks, lists.sorter.marked_words, in_order)
        sort_rows(sorter, columns, slot, rows)
    return (in_order,)


@inlined
def _sift(lists: RowLists, index: int, rows: Rows, order: Rows, in_order: Rows) -> None:
    """Pick a large node's rows out of the whole sorted column."""
    if lists.members_of[0] != index:
        lists.members_of[0] = index
        for row in range(len(lists.is_member)):
            lists.is_member[row] = 0
        for position in range(len(rows)):
            lists.is_member[rows[position]] = 1
    rank = count = np.uint64(0)
    while count < np.uint64(len(rows)):
        member = order[rank]
        in_order[count] = member
        count += lists.is_member[member]
        rank += np.uint64(1)


@inlined
def _deal_list(lists: RowLists, nodes: Nodes, index: int, columns: Columns, feature: int) -> None:
    """Make the lists of a node's two children from its own."""
    node = nodes.table[index]
    low, high = nodes.table[node.first_child], nodes.table[node.first_child + 1]
    source, target = lists.kept[node.layer, feature], lists.kept[low.layer, feature]
    values, threshold = columns.values[node.slot], node.threshold
    next_low, next_high = np.uint64(low.start), np.uint64(high.start)
    for position in range(np.uint64(node.start), np.uint64(node.stop)):
        row = source[position]
        is_high = np.uint64(values[row] > threshold)
        target[next_high if is_high else next_low] = row
        next_high += is_high
        next_low += np.uint64(1) - is_high
    low.listed |= 1 << feature
    high.listed |= 1 << feature
