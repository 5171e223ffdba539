"""CART's best cut in the commonest case: two classes, one weight for each, and nothing missing.

It gives the same cut as the scan in `cuts`, and exists only for speed.
"""

from typing import Any, NamedTuple

import numpy as np

from evofeat.classic.cart.cuts import GiniSplitter, are_apart, take_cut, to_beat
from evofeat.classic.columns import Columns, Words
from evofeat.classic.nodes import Nodes, entries
from evofeat.jit.compiled import inlined
from evofeat.jit.intrinsics import count_bits, lowest_bit
from evofeat.model.scorers.tree import MISSING

_ONE, _WORDS_IN_A_BLOCK = np.uint64(1), np.uint64(8)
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
    is_dense = _MOST_WORDS_FOR_A_ROW * len(rows) >= splitter.marks.words.shape[3]
    suits = is_dense and first != last and n_first + n_second == len(rows)
    return Pair(n_first, n_second, weights[0], weights[-1]), suits


@inlined
def try_cuts_by_bits(
    splitter: GiniSplitter,
    nodes: Nodes,
    index: int,
    columns: Columns,
    slot: int,
    pair: Pair,
    words: Words,
) -> None:
    """Find the cut that `try_cuts` would, from the node's marks, of shape (2, words).

    No cut within a span of ranks can do better than to move all its rows of one class and none of
    the other. So most blocks of words, and most words of the others, are never read bit by bit.
    """
    node, n_words = nodes.table[index], np.uint64(words.shape[1])
    a = b = 0
    for start in range(np.uint64(0), n_words, _WORDS_IN_A_BLOCK):
        block = range(start, min(start + _WORDS_IN_A_BLOCK, n_words))
        next_a, next_b = a, b
        for word in block:
            next_a += count_bits(words[0, word])
            next_b += count_bits(words[1, word])
        if _may_beat(a, b, next_a, next_b, pair, to_beat(node)):
            for word in block:
                next_a, next_b = a + count_bits(words[0, word]), b + count_bits(words[1, word])
                if _may_beat(a, b, next_a, next_b, pair, to_beat(node)):
                    _scan_word(splitter, node, index, columns, slot, pair, words, word, a, b)
                a, b = next_a, next_b
        a, b = next_a, next_b


@inlined
def _may_beat(a: int, b: int, next_a: int, next_b: int, pair: Pair, bar: float) -> bool:
    return _beats(float(next_a), float(b), pair, bar) | _beats(float(a), float(next_b), pair, bar)


@inlined
def _scan_word(
    splitter: GiniSplitter,
    node: Any,
    index: int,
    columns: Columns,
    slot: int,
    pair: Pair,
    words: Words,
    word: int,
    a: int,
    b: int,
) -> None:
    """Try the cut after each marked rank. `a` and `b` rows of the classes come before the word."""
    firsts, seconds, bar = words[0, word], words[1, word], to_beat(node)
    hopeful = _hopeful_bits(firsts, seconds, float(a), float(b), pair, bar, splitter.min_leaf)
    while hopeful:
        bit, passed = lowest_bit(hopeful), hopeful ^ (hopeful - _ONE)
        hopeful &= ~passed
        left = float(a + count_bits(firsts & passed)), float(b + count_bits(seconds & passed))
        if _beats(*left, pair, bar):
            following = _next_rank(words, np.int64(word), (firsts | seconds) & ~passed)
            low = columns.values[slot, columns.order[slot, np.uint64(64 * np.int64(word)) + bit]]
            high = columns.values[slot, columns.order[slot, following]]
            if are_apart(low, high):
                above, below = _gain_as_fraction(*left, pair)
                take_cut(node, above / below, slot, low, high)
                splitter.routes[index, -1], bar = MISSING, to_beat(node)


@inlined
def _hopeful_bits(
    firsts: np.uint64,
    seconds: np.uint64,
    a: float,
    b: float,
    pair: Pair,
    bar: float,
    min_leaf: float,
) -> np.uint64:
    """The marks after which a cut beats `bar`.

    It tries all 64 places without a branch, so that the processor does several at once.
    """
    hopeful = np.uint64(0)
    for bit in range(64):
        here = _ONE << np.uint64(bit)
        passed = here | (here - _ONE)
        left = a + np.int32(count_bits(firsts & passed)), b + np.int32(count_bits(seconds & passed))
        on_left, on_right = _sides(*left, pair)
        is_ample = (on_left >= min_leaf) & (on_right >= min_leaf)
        hopeful |= here * np.uint64(is_ample & _beats(*left, pair, bar))
    return hopeful & (firsts | seconds)


@inlined
def _next_rank(words: Words, word: Any, bits: np.uint64) -> np.uint64:
    """The first of `bits`, which remain of that word, or else the first mark of a later word."""
    while not bits:
        word += 1
        bits = words[0, word] | words[1, word]
    return np.uint64(64 * word) + lowest_bit(bits)


@inlined
def _sides(a: float, b: float, pair: Pair) -> tuple[float, float]:
    """The weights of the branches, with `a` rows of one class and `b` of the other on the left."""
    on_left = a * pair.first_weight + b * pair.second_weight
    return on_left, _weight(pair) - on_left


@inlined
def _weight(pair: Pair) -> float:
    return pair.n_first * pair.first_weight + pair.n_second * pair.second_weight


@inlined
def _gain_as_fraction(a: float, b: float, pair: Pair) -> tuple[float, float]:
    on_left, on_right = _sides(a, b, pair)
    imbalance = a * pair.n_second - b * pair.n_first
    scale = 2 * (pair.first_weight * pair.second_weight) ** 2 / _weight(pair)
    return imbalance * imbalance * scale, on_left * on_right


@inlined
def _beats(a: float, b: float, pair: Pair, bar: float) -> bool:
    above, below = _gain_as_fraction(a, b, pair)
    return above > bar * below
