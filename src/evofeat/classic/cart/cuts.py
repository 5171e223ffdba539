"""CART's best cut of one node on a numeric column.

A split's gain is the fall in Gini impurity times the node's weight. The node holds its best
split so far, with the gain in `score`, and each column tries to beat that.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evofeat.arrays import Floats, Ints
from evofeat.classic.cart.marks import Marks, make_marks
from evofeat.classic.columns import Columns, Rows, Sorter, make_sorter, sort_rows
from evofeat.classic.nodes import NEGLIGIBLE, Nodes, entries
from evofeat.jit.compiled import inlined
from evofeat.model.scorers.tree import MISSING

NO_GAIN = -1.0

_TIE = 1e-12
"""A later split must be better by this share of the node's weight."""

_ROUNDING = 2.0**-48
"""Values this close, for their size, differ only by the order of some arithmetic."""


class GiniSplitter(NamedTuple):
    """One thread's scratch memory for finding splits.

    routes: shape (most nodes, most levels + 1). For each test, the branch of each level, or
        `MISSING` if the node never saw it. The last entry is the branch of a missing value.
    by_row: shape (rows,). A number for each row of the current node.
    left: shape (classes,). The weights in the first branch.
    level_counts: shape (most levels + 1, classes).
    levels, level_keys: shape (most levels + 1,). The node's levels, and what they are sorted by.
    """

    sorter: Sorter
    routes: NDArray[np.int8]
    by_row: Floats
    marks: Marks
    left: Floats
    level_counts: Floats
    levels: Ints
    level_keys: Floats
    min_leaf: float


def make_splitter(
    columns: Columns, n_classes: int, most_levels: int, most_nodes: int, min_leaf: float
) -> GiniSplitter:
    n_slots, n_rows = columns.values.shape
    return GiniSplitter(
        make_sorter(n_rows),
        np.empty((most_nodes, most_levels + 1), np.int8),
        np.empty(n_rows),
        make_marks(n_rows, n_slots),
        np.empty(n_classes),
        np.empty((most_levels + 1, n_classes)),
        np.empty(most_levels + 1, np.int64),
        np.empty(most_levels + 1),
        min_leaf - NEGLIGIBLE,
    )


@inlined
def to_beat(node: Any) -> float:
    return node.score + _TIE * node.weight


@inlined
def are_apart(low: float, high: float) -> bool:
    """Whether a cut may fall between two neighbouring values."""
    return high - low > _ROUNDING * max(abs(low), abs(high))


@inlined
def take_cut(node: Any, gain: float, slot: int, low: float, high: float) -> None:
    middle = low / 2 + high / 2
    node.score, node.slot = gain, slot
    node.threshold = np.inf if np.isnan(high) else middle if middle < high else low


@inlined
def try_cuts(splitter: GiniSplitter, nodes: Nodes, index: int, columns: Columns, slot: int) -> None:
    """Try every cut, with missing values on either side. `splitter.by_row` holds the weights."""
    unsorted, _ = entries(nodes, index)
    sort_rows(splitter.sorter, columns, slot, unsorted)
    rows, values = splitter.sorter.rows[: len(unsorted)], columns.values[slot]
    n_known = len(rows)
    while n_known and np.isnan(values[rows[n_known - 1]]):
        n_known -= 1
    has_missing = n_known < len(rows)
    for attempt in range(1 + has_missing):
        missing_go_left = attempt == 1
        _start_left(splitter, nodes.labels, rows[n_known if missing_go_left else len(rows) :])
        # A cut before the first missing value parts the missing from the known.
        scanned = rows[: n_known if missing_go_left else n_known + 1]
        if _scan(splitter, nodes, index, values, slot, scanned):
            splitter.routes[index, -1] = 1 - attempt if has_missing else MISSING


@inlined
def _start_left(splitter: GiniSplitter, labels: Rows, rows: Rows) -> None:
    for label in range(len(splitter.left)):
        splitter.left[label] = 0.0
    for row in rows:
        splitter.left[labels[row]] += splitter.by_row[row]


@inlined
def _scan(
    splitter: GiniSplitter, nodes: Nodes, index: int, values: Floats, slot: int, rows: Rows
) -> bool:
    """Move sorted rows to the left, one by one. Returns whether some cut was the best so far."""
    node, totals, left = nodes.table[index], nodes.counts[index], splitter.left
    on_left, left_squares, right_squares, unsplit = sums_of_squares(left, totals)
    bar, found = to_beat(node) + unsplit, False
    for position in range(len(rows) - 1):
        row = rows[position]
        label, weight = nodes.labels[row], splitter.by_row[row]
        left_squares += weight * (2 * left[label] + weight)
        right_squares -= weight * (2 * (totals[label] - left[label]) - weight)
        left[label] += weight
        on_left += weight
        on_right = node.weight - on_left
        # Multiplied out, so that only a new best pays for dividing.
        if left_squares * on_right + right_squares * on_left > bar * on_left * on_right:
            low, high = values[row], values[rows[position + 1]]
            is_ample = min(on_left, on_right) >= splitter.min_leaf
            if is_ample and (are_apart(low, high) or np.isnan(high)):
                gain = left_squares / on_left + right_squares / on_right - unsplit
                take_cut(node, gain, slot, low, high)
                bar, found = to_beat(node) + unsplit, True
    return found


@inlined
def sums_of_squares(left: Floats, totals: Floats) -> tuple[float, float, float, float]:
    """The left weight, each side's sum of squared class weights, and the node's over its weight."""
    on_left = weight = left_squares = right_squares = squares = 0.0
    for label in range(len(left)):
        on_left += left[label]
        weight += totals[label]
        left_squares += left[label] * left[label]
        right_squares += (totals[label] - left[label]) * (totals[label] - left[label])
        squares += totals[label] * totals[label]
    return on_left, left_squares, right_squares, squares / weight
