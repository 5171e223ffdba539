"""CART's best division of a categorical column's levels into two groups."""

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.classic.cart.cuts import NO_GAIN, GiniSplitter, sums_of_squares, to_beat
from evofeat.classic.columns import Columns
from evofeat.classic.nodes import Nodes, entries
from evofeat.jit.compiled import inlined
from evofeat.jit.intrinsics import lowest_bit
from evofeat.model.scorers.tree import MISSING

MOST_LEVELS_TRIED_IN_FULL = 8


@inlined
def try_groups(
    splitter: GiniSplitter, nodes: Nodes, index: int, columns: Columns, slot: int
) -> None:
    """Missing values count as one more level.

    Of a few levels, every division is tried. More are sorted by each class's share in turn and
    cut like numbers, which for two classes also finds the best division (Breiman et al.).
    """
    levels = splitter.levels[: _count_levels(splitter, nodes, index, columns, slot)]
    if len(levels) <= MOST_LEVELS_TRIED_IN_FULL:
        _try_every_division(splitter, nodes, index, slot, levels)
        return
    n_classes = len(splitter.left)
    for label in range(1 if n_classes == 2 else n_classes):
        if nodes.counts[index, label]:
            _sort_by_share(splitter, levels, label)
            _try_in_order(splitter, nodes, index, slot, levels)


@inlined
def _count_levels(
    splitter: GiniSplitter, nodes: Nodes, index: int, columns: Columns, slot: int
) -> int:
    """Tally the classes of each level, and list the levels that occur, with `MISSING` last."""
    counts, values, n_levels = splitter.level_counts, columns.values[slot], columns.n_levels[slot]
    for level in range(MISSING, n_levels):
        _clear(counts[level])
    rows, weights = entries(nodes, index)
    for position in range(len(rows)):
        value = values[rows[position]]
        level = MISSING if np.isnan(value) else int(value)
        counts[level, nodes.labels[rows[position]]] += weights[position]
    n_present = 0
    for position in range(n_levels + 1):
        splitter.levels[n_present] = position if position < n_levels else MISSING
        n_present += _total(counts[splitter.levels[n_present]]) > 0
    return n_present


@inlined
def _try_every_division(
    splitter: GiniSplitter, nodes: Nodes, index: int, slot: int, levels: Ints
) -> None:
    """A Gray code moves one level at each step. The last level stays in the second branch."""
    node, chosen, best = nodes.table[index], 0, 0
    _clear(splitter.left)
    for step in range(1, 1 << (len(levels) - 1)):
        moved = lowest_bit(step)
        chosen ^= 1 << moved
        _move_left(splitter, levels[moved], 1.0 if chosen >> moved & 1 else -1.0)
        gain = _gain(splitter, nodes, index)
        if gain > to_beat(node):
            node.score, node.slot, best = gain, slot, chosen
    if best:
        _forget_routes(splitter, index)
        for position in range(len(levels)):
            splitter.routes[index, levels[position]] = 1 - (best >> position & 1)


@inlined
def _try_in_order(
    splitter: GiniSplitter, nodes: Nodes, index: int, slot: int, levels: Ints
) -> None:
    node, n_left = nodes.table[index], 0
    _clear(splitter.left)
    for position in range(len(levels) - 1):
        _move_left(splitter, levels[position], 1.0)
        gain = _gain(splitter, nodes, index)
        if gain > to_beat(node):
            node.score, node.slot, n_left = gain, slot, position + 1
    if n_left:
        _forget_routes(splitter, index)
        for position in range(len(levels)):
            splitter.routes[index, levels[position]] = position >= n_left


@inlined
def _sort_by_share(splitter: GiniSplitter, levels: Ints, label: int) -> None:
    """Shell's sort, which needs no room and compiles quickly."""
    keys = splitter.level_keys
    for level in levels:
        keys[level] = splitter.level_counts[level, label] / _total(splitter.level_counts[level])
    stride = len(levels)
    while stride > 1:
        stride = (stride + 1) // 3
        for start in range(stride, len(levels)):
            level, position = levels[start], start
            while position >= stride and keys[levels[position - stride]] > keys[level]:
                levels[position] = levels[position - stride]
                position -= stride
            levels[position] = level


@inlined
def _gain(splitter: GiniSplitter, nodes: Nodes, index: int) -> float:
    sums = sums_of_squares(splitter.left, nodes.counts[index])
    on_left, left_squares, right_squares, unsplit = sums
    on_right = nodes.table[index].weight - on_left
    if min(on_left, on_right) < splitter.min_leaf:
        return NO_GAIN
    return left_squares / on_left + right_squares / on_right - unsplit


@inlined
def _move_left(splitter: GiniSplitter, level: int, sign: float) -> None:
    for label in range(len(splitter.left)):
        splitter.left[label] += sign * splitter.level_counts[level, label]


@inlined
def _forget_routes(splitter: GiniSplitter, index: int) -> None:
    for level in range(splitter.routes.shape[1]):
        splitter.routes[index, level] = MISSING


@inlined
def _clear(counts: Floats) -> None:
    for label in range(len(counts)):
        counts[label] = 0.0


@inlined
def _total(counts: Floats) -> float:
    total = 0.0
    for count in counts:
        total += count
    return total
