"""CART's best cut in the commonest case: two classes, rows that weigh 1, and no gaps."""

from typing import Any

import numpy as np
from numba import int64
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from evofeat.learners.cart_cuts import Splitter, are_apart, take_cut, to_beat
from evofeat.learners.columns import Columns, Words, mark
from evofeat.learners.inlined import inlined
from evofeat.learners.nodes import Nodes, entries
from evofeat.learners.tree import GAP

_MOST_WORDS_FOR_A_ROW = 4
"""A node with fewer rows than this allows would spend its time on empty words."""


@inlined
def count_first_of_two(splitter: Splitter, nodes: Nodes, index: int) -> int:
    """How many rows the node's first class has, or 0 unless `try_cuts_by_bits` suits the node."""
    rows, weights = entries(nodes, index)
    first, last = nodes.labels[rows[0]], nodes.labels[rows[-1]]
    suits = nodes.counts[index, first] + nodes.counts[index, last] == len(rows)
    for weight in weights:
        suits &= weight == 1.0
    is_dense = _MOST_WORDS_FOR_A_ROW * len(rows) >= splitter.class_marks.shape[1]
    return int(nodes.counts[index, first]) if suits and is_dense else 0


@inlined
def try_cuts_by_bits(
    splitter: Splitter, nodes: Nodes, index: int, columns: Columns, slot: int, n_first: int
) -> None:
    """Find the cut that `try_cuts` would. The node's `n_first` rows of one class come first.

    Each class marks its rows' ranks. No cut within a word of 64 ranks can do better than to move
    all its rows of one class and none of the other, so most words are never read bit by bit.
    """
    rows, _ = entries(nodes, index)
    node, ranks = nodes.table[index], columns.ranks[slot]
    firsts, seconds = splitter.class_marks[0], splitter.class_marks[1]
    for row in rows[:n_first]:
        mark(firsts, ranks[row])
    for row in rows[n_first:]:
        mark(seconds, ranks[row])
    totals, a, b = (n_first, len(rows) - n_first), 0, 0
    for word in range(len(firsts)):
        next_a, next_b = a + _count_bits(firsts[word]), b + _count_bits(seconds[word])
        bar = to_beat(node)
        if _beats(next_a, b, totals, bar) | _beats(a, next_b, totals, bar):
            _scan_word(splitter, node, index, columns, slot, word, a, b, totals)
        firsts[word] = seconds[word] = 0
        a, b = next_a, next_b


@inlined
def _scan_word(
    splitter: Splitter,
    node: Any,
    index: int,
    columns: Columns,
    slot: int,
    word: int,
    a: int,
    b: int,
    totals: tuple[int, int],
) -> None:
    """Try the cut after each marked rank. `a` and `b` rows of the classes come before the word."""
    seconds = splitter.class_marks[1, word]
    bits, bar = splitter.class_marks[0, word] | seconds, to_beat(node)
    while bits:
        bit = trailing_zeros(bits)
        bits &= bits - np.uint64(1)
        is_second = int((seconds >> bit) & np.uint64(1) != 0)
        a, b = a + 1 - is_second, b + is_second
        is_ample = min(a + b, totals[0] + totals[1] - a - b) >= splitter.min_leaf
        if _beats(a, b, totals, bar) & is_ample:
            values, order = columns.values[slot], columns.order[slot]
            low = values[order[64 * word + np.int64(bit)]]
            high = values[order[_next_rank(splitter.class_marks, word, bits)]]
            if are_apart(low, high):
                above, below = _gain_as_fraction(a, b, totals)
                take_cut(node, above / below, slot, low, high)
                splitter.routes[index, -1], bar = GAP, to_beat(node)


@inlined
def _next_rank(class_marks: Words, word: int, bits: np.uint64) -> np.int64:
    """The first of `bits`, which remain of that word, or else the first mark of a later word."""
    while not bits:
        word += 1
        bits = class_marks[0, word] | class_marks[1, word]
    return 64 * word + np.int64(trailing_zeros(bits))


@inlined
def _gain_as_fraction(a: int, b: int, totals: tuple[int, int]) -> tuple[float, float]:
    """The gain of putting `a` rows of one class and `b` of the other on the left."""
    n_rows = totals[0] + totals[1]
    imbalance = float(a * totals[1] - b * totals[0])
    return imbalance * imbalance, float((a + b) * (n_rows - a - b)) * (0.5 * n_rows)


@inlined
def _beats(a: int, b: int, totals: tuple[int, int], bar: float) -> bool:
    above, below = _gain_as_fraction(a, b, totals)
    return above > bar * below


@intrinsic
def _count_bits(_: Any, word: Any) -> Any:
    return int64(word), lambda _, builder, __, args: builder.ctpop(args[0])
