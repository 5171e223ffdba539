"""Growing a C4.5 tree, with a cache of the splits that were found for earlier trees."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evofeat.arrays import Floats, Ints
from evofeat.classic.c45.cuts import cut_weighted, cut_whole, prepare_weighted, prepare_whole
from evofeat.classic.c45.lists import RowLists, hand_down_lists, rows_in_order, start_lists
from evofeat.classic.c45.splits import NO_SPLIT, SPLIT, Scanner, split_on_levels
from evofeat.classic.columns import Columns, KernelFold, Rows, Words
from evofeat.classic.nodes import (
    NEGLIGIBLE,
    Nodes,
    apply_test,
    children_of,
    entries,
    start_tree,
    tally,
    weigh,
)
from evofeat.jit.compiled import inlined
from evofeat.jit.intrinsics import prefetch

_MANY_LEVELS = 0.3
"""A column with this many levels for each training row stays out of the average gain."""

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_HALF_WORD = np.uint64(32)
_SPLIT_BYTES = np.uint64(SPLIT.itemsize)


class SplitCache(NamedTuple):
    """Splits by column and set of weighted rows, however a tree reached that set.

    It is a hash table in an array, since a kernel reads it at every node.

    splits: of `SPLIT`. Its length is a power of two, and 1 turns the cache off. A key has one
        place, and replaces what is there.
    salts: shape (rows,). Random numbers, from which a set of rows gets its 64-bit key.
    current: of `SPLIT`, shape (most features,). The splits of the current node.
    unknown: shape (most features,). The features whose splits were not in the cache.
    """

    splits: NDArray[Any]
    salts: Words
    current: NDArray[Any]
    unknown: Ints


class Grower(NamedTuple):
    """One thread's scratch memory for growing trees."""

    scanner: Scanner
    lists: RowLists
    cache: SplitCache


def make_split_cache(n_rows: int, most_features: int, most_bytes: int) -> SplitCache:
    length = 1 << max(0, (most_bytes // SPLIT.itemsize).bit_length() - 1)
    salts = np.random.PCG64(0).random_raw(n_rows) if length > 1 else np.empty(0, np.uint64)
    current, unknown = np.empty(most_features, SPLIT), np.empty(most_features, np.int64)
    return SplitCache(_aligned_splits(length), salts, current, unknown)


def _aligned_splits(length: int) -> NDArray[Any]:
    """Zeroed, and placed so that no split straddles two of the processor's cache lines."""
    raw = np.zeros((length + 1) * SPLIT.itemsize, np.uint8)
    start = -raw.ctypes.data % SPLIT.itemsize
    return raw[start : start + length * SPLIT.itemsize].view(SPLIT)


@inlined
def grow(nodes: Nodes, grower: Grower, columns: Columns, slots: Ints, fold: KernelFold) -> None:
    """Grow the whole tree on the columns in `slots`, breadth first."""
    min_leaf = grower.scanner.min_leaf
    least_errors = _least_errors(columns, slots, min_leaf)
    start_tree(nodes, fold)
    start_lists(grower.lists, nodes)
    _summarise(nodes, 0, grower.cache.salts)
    index = 0
    while index < nodes.used[0].nodes:
        node = nodes.table[index]
        if node.errors >= least_errors and node.weight >= 2 * min_leaf - NEGLIGIBLE:
            _find_splits(nodes, index, grower, columns, slots)
            best = _choose(grower.cache.current, columns, slots, nodes.table[0].weight)
            if best >= 0:
                threshold = _threshold(columns, slots[best], grower.cache.current[best], fold)
                apply_test(nodes, index, columns, slots[best], threshold)
                hand_down_lists(nodes, index)
                _summarise_children(nodes, index, grower.cache.salts)
                _prefetch_children(nodes, index, grower.cache, columns, slots, least_errors)
        index += 1


@inlined
def _summarise(nodes: Nodes, index: int, salts: Words) -> None:
    """Tally a node, and put the key of its rows in `origin`."""
    tally(nodes, index)
    node, (rows, weights) = nodes.table[index], entries(nodes, index)
    node.is_whole = node.is_whole or _are_ones(weights)
    node.origin = _identify(rows, weights, salts) if len(salts) else np.uint64(0)


@inlined
def _summarise_children(nodes: Nodes, index: int, salts: Words) -> None:
    """Where whole rows were cut in two, the larger child has what the smaller leaves."""
    node, table = nodes.table[index], nodes.table
    first, larger = node.first_child, -1
    if table[first].start == node.start and node.is_whole:
        larger = first + (2 * table[first].stop < node.start + node.stop)
    for child in children_of(nodes, index):
        if child != larger:
            _summarise(nodes, child, salts)
    if larger >= 0:
        smaller = 2 * first + 1 - larger
        for label in range(nodes.counts.shape[1]):
            nodes.counts[larger, label] = nodes.counts[index, label] - nodes.counts[smaller, label]
        weigh(nodes, larger)
        table[larger].origin = np.uint64(node.origin) - np.uint64(table[smaller].origin)


@inlined
def _least_errors(columns: Columns, slots: Ints, min_leaf: float) -> float:
    """A subtree of a node with fewer errors would only collapse again.

    Every leaf below a cut weighs `min_leaf`, so it takes more than half of that to outvote the
    node's class. Levels make smaller leaves.
    """
    for slot in slots:
        if columns.n_levels[slot]:
            return NEGLIGIBLE
    return min_leaf / 2 + NEGLIGIBLE


@inlined
def _find_splits(nodes: Nodes, index: int, grower: Grower, columns: Columns, slots: Ints) -> None:
    scanner, cache = grower.scanner, grower.cache
    rows_key = np.uint64(nodes.table[index].origin)
    n_unknown = _look_up(rows_key, cache, columns, slots)
    if n_unknown == 0:
        return
    whole = nodes.table[index].is_whole
    least = prepare_whole(scanner, nodes, index) if whole else 0
    has_weights = False
    for feature in cache.unknown[:n_unknown]:
        slot, split = slots[feature], cache.current[feature]
        if columns.n_levels[slot]:
            split_on_levels(scanner, nodes, index, columns, slot, split)
        else:
            values = columns.values[slot]
            (rows,) = rows_in_order(grower.lists, nodes, index, columns, slot, feature)
            if whole and not (columns.has_missing[slot] and np.isnan(values[rows[len(rows) - 1]])):
                cut_whole(scanner, values, nodes.labels, rows, least, split)
            else:
                if not has_weights:
                    prepare_weighted(scanner, nodes, index)
                    has_weights = True
                cut_weighted(scanner, nodes, index, values, rows, split)
        split.key = rows_key + columns.serials[slot]
        cache.splits[split.key & np.uint64(len(cache.splits) - 1)] = split


@inlined
def _prefetch_children(
    nodes: Nodes, index: int, cache: SplitCache, columns: Columns, slots: Ints, least_errors: float
) -> None:
    """Start to load the children's cached splits before `_look_up` asks for them."""
    mask = np.uint64(len(cache.splits) - 1)
    for child in children_of(nodes, index):
        if nodes.table[child].errors >= least_errors:
            rows_key = np.uint64(nodes.table[child].origin)
            for slot in slots:
                place = (rows_key + columns.serials[np.uint64(slot)]) & mask
                prefetch(cache.splits.ctypes.data + place * _SPLIT_BYTES)


@inlined
def _look_up(rows_key: np.uint64, cache: SplitCache, columns: Columns, slots: Ints) -> int:
    """Fill `current` and `unknown`. Returns how many are unknown.

    All are looked up before any is computed, so that the waits for memory overlap.
    """
    mask = np.uint64(len(cache.splits) - 1)
    is_off = mask == 0
    n_unknown = 0
    for feature in range(len(slots)):
        key = rows_key + columns.serials[np.uint64(slots[feature])]
        cache.current[feature] = cache.splits[key & mask]
        cache.unknown[np.uint64(n_unknown)] = feature
        n_unknown += (cache.splits[key & mask].key != key) | is_off
    return n_unknown


@inlined
def _identify(rows: Rows, weights: Floats, salts: Words) -> np.uint64:
    """A key for rows and their weights: a sum over the rows, so their order does not matter."""
    key = np.uint64(0)
    for position in range(len(rows)):
        bits = np.float64(weights[position]).view(np.uint64)
        mixed = (salts[rows[position]] ^ bits ^ (bits >> _HALF_WORD)) * _MIXER
        key += mixed ^ (mixed >> _HALF_WORD)
    return key


@inlined
def _are_ones(weights: Floats) -> bool:
    n_others = 0
    for position in range(len(weights)):
        n_others += weights[position] != 1.0
    return n_others == 0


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
def _threshold(columns: Columns, slot: int, split: Any, fold: KernelFold) -> float:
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
