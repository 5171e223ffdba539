"""CART's best cut in the commonest case: two classes, one weight for each, and nothing missing.

It gives the same cut as the scan in `cuts`, and exists only for speed.
"""

from typing import Any, NamedTuple

import numpy as np

from evofeat.classic.cart.cuts import GiniSplitter, are_apart, take_cut, to_beat
from evofeat.classic.columns import Columns, Words, mark
from evofeat.classic.nodes import Nodes, entries
from evofeat.jit.compiled import inlined
from evofeat.jit.intrinsics import count_bits, lowest_bit
from evofeat.model.scorers.tree import MISSING

_MOST_WORDS_FOR_A_ROW = 4
"""A node with fewer rows than this allows would spend its time on empty words."""


class Pair(NamedTuple):
    """A node's two classes: how many rows each has, and what one of those rows weighs."""

    n_first: int
    n_second: int
    first_weight: float
    second_weight: float


@inlined
def as_pair(splitter: GiniSplitter, nodes: Nodes, index: int) -> tuple[Pair, bool]:
    """The node's first and last class, and whether `try_cuts_by_bits` suits the node."""
    rows, weights = entries(nodes, index)
    first, last = nodes.labels[rows[0]], nodes.labels[rows[-1]]
    n_first = n_second = 0
    for position in range(len(rows)):
        label, weight = nodes.labels[rows[position]], weights[position]
        n_first += (label == first) & (weight == weights[0])
        n_second += (label == last) & (weight == weights[-1])
    is_dense = _MOST_WORDS_FOR_A_ROW * len(rows) >= splitter.class_marks.shape[1]
    suits = is_dense and first != last and n_first + n_second == len(rows)
    return Pair(n_first, n_second, weights[0], weights[-1]), suits


@inlined
def try_cuts_by_bits(
    splitter: GiniSplitter, nodes: Nodes, index: int, columns: Columns, slot: int, pair: Pair
) -> None:
    """Find the cut that `try_cuts` would. The rows of the node's first class come first.

    Each class marks its rows' ranks. No cut within a word of 64 ranks can do better than to move
    all its rows of one class and none of the other, so many words are never read bit by bit.
    """
    rows, _ = entries(nodes, index)
    node, ranks = nodes.table[index], columns.ranks[slot]
    firsts, seconds = splitter.class_marks[0], splitter.class_marks[1]
    for row in rows[: pair.n_first]:
        mark(firsts, ranks[row])
    for row in rows[pair.n_first :]:
        mark(seconds, ranks[row])
    a = b = 0
    for word in range(len(firsts)):
        next_a, next_b = a + count_bits(firsts[word]), b + count_bits(seconds[word])
        bar = to_beat(node)
        if _beats(next_a, b, pair, bar) | _beats(a, next_b, pair, bar):
            _scan_word(splitter, node, index, columns, slot, pair, word, a, b)
        firsts[word] = seconds[word] = 0
        a, b = next_a, next_b


@inlined
def _scan_word(
    splitter: GiniSplitter,
    node: Any,
    index: int,
    columns: Columns,
    slot: int,
    pair: Pair,
    word: int,
    a: int,
    b: int,
) -> None:
    """Try the cut after each marked rank. `a` and `b` rows of the classes come before the word."""
    seconds = splitter.class_marks[1, word]
    bits, bar = splitter.class_marks[0, word] | seconds, to_beat(node)
    while bits:
        bit = lowest_bit(bits)
        bits &= bits - np.uint64(1)
        is_second = int((seconds >> bit) & np.uint64(1) != 0)
        a, b = a + 1 - is_second, b + is_second
        if _beats(a, b, pair, bar) and min(_sides(a, b, pair)) >= splitter.min_leaf:
            values, order = columns.values[slot], columns.order[slot]
            low = values[order[64 * word + np.int64(bit)]]
            high = values[order[_next_rank(splitter.class_marks, word, bits)]]
            if are_apart(low, high):
                above, below = _gain_as_fraction(a, b, pair)
                take_cut(node, above / below, slot, low, high)
                splitter.routes[index, -1], bar = MISSING, to_beat(node)


@inlined
def _next_rank(class_marks: Words, word: int, bits: np.uint64) -> np.int64:
    """The first of `bits`, which remain of that word, or else the first mark of a later word."""
    while not bits:
        word += 1
        bits = class_marks[0, word] | class_marks[1, word]
    return 64 * word + np.int64(lowest_bit(bits))


@inlined
def _sides(a: int, b: int, pair: Pair) -> tuple[float, float]:
    """The weights of the branches, with `a` rows of one class and `b` of the other on the left."""
    on_left = a * pair.first_weight + b * pair.second_weight
    return on_left, _weight(pair) - on_left


@inlined
def _weight(pair: Pair) -> float:
    return pair.n_first * pair.first_weight + pair.n_second * pair.second_weight


@inlined
def _gain_as_fraction(a: int, b: int, pair: Pair) -> tuple[float, float]:
    on_left, on_right = _sides(a, b, pair)
    imbalance = float(a * pair.n_second - b * pair.n_first)
    scale = 2 * (pair.first_weight * pair.second_weight) ** 2 / _weight(pair)
    return imbalance * imbalance * scale, on_left * on_right


@inlined
def _beats(a: int, b: int, pair: Pair, bar: float) -> bool:
    above, below = _gain_as_fraction(a, b, pair)
    return above > bar * below
