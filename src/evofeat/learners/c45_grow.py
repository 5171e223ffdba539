"""Growing a C4.5 tree, with a memory of the splits that were found for earlier trees."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evofeat.arrays import Ints
from evofeat.learners.c45_splits import (
    NO_SPLIT,
    SPLIT,
    Scanner,
    split_on_levels,
    split_on_values,
)
from evofeat.learners.columns import Columns, Fold, Words
from evofeat.learners.inlined import inlined
from evofeat.learners.nodes import NEGLIGIBLE, Nodes, apply_test, entries, plant, tally

_MANY_LEVELS = 0.3
"""A column with this many levels for each training row stays out of the average gain."""

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_HALF_WORD = np.uint64(32)


class Memory(NamedTuple):
    """Splits by column and set of weighted rows, however a tree reached that set.

    splits: of `SPLIT`. Its length is a power of two, and 1 turns the memory off. A key has one
        place, and replaces what is there.
    salts: shape (rows,). Random numbers, from which a set of rows gets its 64-bit key.
    current: of `SPLIT`, shape (most features,). The splits of the node in hand.
    """

    splits: NDArray[Any]
    salts: Words
    current: NDArray[Any]


def make_memory(n_rows: int, most_features: int, most_bytes: int) -> Memory:
    length = 1 << max(0, (most_bytes // SPLIT.itemsize).bit_length() - 1)
    salts = np.random.PCG64(0).random_raw(n_rows)
    return Memory(np.zeros(length, SPLIT), salts, np.empty(most_features, SPLIT))


@inlined
def grow(
    nodes: Nodes, scanner: Scanner, memory: Memory, columns: Columns, slots: Ints, fold: Fold
) -> None:
    """Grow the whole tree on the columns in `slots`, breadth first."""
    plant(nodes, fold)
    index = 0
    while index < nodes.used[0].nodes:
        tally(nodes, index)
        node = nodes.table[index]
        if node.errors >= NEGLIGIBLE and node.weight >= 2 * scanner.min_leaf - NEGLIGIBLE:
            _find_splits(nodes, index, scanner, memory, columns, slots)
            best = _choose(memory.current, columns, slots, nodes.table[0].weight)
            if best >= 0:
                threshold = _threshold(columns, slots[best], memory.current[best], fold)
                apply_test(nodes, index, columns, slots[best], threshold)
        index += 1


@inlined
def _find_splits(
    nodes: Nodes, index: int, scanner: Scanner, memory: Memory, columns: Columns, slots: Ints
) -> None:
    rows_key, whole = _identify(nodes, index, memory.salts)
    if not whole:
        rows, weights = entries(nodes, index)
        for position in range(len(rows)):
            scanner.row_weights[rows[position]] = weights[position]
    last = np.uint64(len(memory.splits) - 1)
    for position, slot in enumerate(slots):
        key = rows_key + columns.serials[slot]
        split = memory.splits[key & last]
        if split.key != key or not last:
            split.key = key
            if columns.n_levels[slot]:
                split_on_levels(scanner, nodes, index, columns, slot, split)
            else:
                split_on_values(scanner, nodes, index, columns, slot, whole, split)
        memory.current[position] = split


@inlined
def _identify(nodes: Nodes, index: int, salts: Words) -> tuple[np.uint64, bool]:
    """A key for the node's rows and their weights, and whether each of them weighs 1."""
    rows, weights = entries(nodes, index)
    key, whole = np.uint64(0), True
    for position in range(len(rows)):
        bits = np.float64(weights[position]).view(np.uint64)
        mixed = (salts[rows[position]] ^ bits ^ (bits >> _HALF_WORD)) * _MIXER
        key += mixed ^ (mixed >> _HALF_WORD)
        whole &= weights[position] == 1.0
    return key, whole


@inlined
def _choose(splits: NDArray[Any], columns: Columns, slots: Ints, training_weight: float) -> int:
    """The position of the best gain ratio among splits of at least average gain, or -1."""
    many = _MANY_LEVELS * training_weight - NEGLIGIBLE
    all_have_many = True
    for slot in slots:
        all_have_many &= columns.n_levels[slot] > max(many, 0.0)
    total, count = 0.0, 0
    for position, slot in enumerate(slots):
        counts = all_have_many or columns.n_levels[slot] <= max(many, 0.0)
        counts &= splits[position].gain != NO_SPLIT
        total += splits[position].gain * counts
        count += counts
    if count == 0:
        return -1
    best, best_ratio, least_gain = -1, 0.0, total / count - 1e-3
    for position in range(len(slots)):
        split = splits[position]
        if (split.gain >= least_gain) & (split.ratio > best_ratio + NEGLIGIBLE):
            best, best_ratio = position, split.ratio
    return best


@inlined
def _threshold(columns: Columns, slot: int, split: Any, fold: Fold) -> float:
    """The largest value of the training rows, at any node, that is not above the cut's middle."""
    if columns.n_levels[slot]:
        return 0.0
    values, order = columns.values[slot], columns.order[slot]
    middle = values[split.below] / 2 + values[split.above] / 2
    if middle == values[split.above]:
        middle = values[split.below]
    rank = np.int64(columns.ranks[slot, split.below])
    span = np.int64(columns.ranks[slot, split.above]) - rank
    while span > 1:
        half = span >> 1
        rank += half * (values[order[rank + half]] - middle < NEGLIGIBLE)
        span -= half
    while not fold.is_training[order[rank]]:
        rank -= 1
    return values[order[rank]]
