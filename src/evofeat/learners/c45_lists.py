"""A node's rows in a column's order, made only when a split has to be found."""

from typing import NamedTuple

import numpy as np

from evofeat.learners.columns import Columns, Rows, Sorter, make_sorter, sort_rows
from evofeat.learners.inlined import inlined
from evofeat.learners.nodes import Nodes, children_of, entries

_MOST_LISTED = 64
"""A node marks the features that it has a list for in the bits of one word."""


class RowLists(NamedTuple):
    """kept: shape (2, features, rows). A node's list lies where its entries do.

    A node and its children use different layers, so that a list is dealt out in one pass.
    """

    sorter: Sorter
    kept: Rows


def make_row_lists(n_rows: int, most_features: int) -> RowLists:
    shape = 2, min(most_features, _MOST_LISTED), n_rows
    return RowLists(make_sorter(n_rows), np.empty(shape, np.uint32))


@inlined
def start_lists(nodes: Nodes) -> None:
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
    # Below a test with levels or gaps, entries lie beyond those of the root.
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
    sort_rows(Sorter(lists.sorter.marks, lists.sorter.marked_words, in_order), columns, slot, rows)
    return (in_order,)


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
