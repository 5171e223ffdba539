"""The rows of a node of two classes as bits: for each class, a mark at the rank of each row.

Marking rows is most of the work of finding cuts. So the first nodes of a tree keep their marks,
and the larger child has what the smaller leaves of its parent's. The root likewise has what the
fold's other rows leave of the whole column's marks, which serve one tree after another.
"""

import math
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Ints
from evofeat.classic.columns import Columns, KernelFold, Rows, Words, mark
from evofeat.classic.nodes import Nodes, entries
from evofeat.jit.compiled import inlined, inner

_KEPT_NODES = 31
"""Odd, so that siblings are kept together."""

_WHOLE, _SPARE = _KEPT_NODES, _KEPT_NODES + 1
_MOST_BYTES = 2**24


class Marks(NamedTuple):
    """words: shape (kept columns, places, 2 classes, words). A node's place is its index.

    serials: shape (kept columns,). The column whose marks of all rows are in the place `_WHOLE`.
    n_first: shape (kept nodes,). A node's rows of the first class.
    """

    words: Words
    serials: Words
    n_first: Ints


def make_marks(n_rows: int, n_slots: int) -> Marks:
    shape = _SPARE + 1, 2, n_rows // 64 + 1
    n_columns = max(1, min(n_slots, _MOST_BYTES // (8 * math.prod(shape))))
    words, no_serials = np.empty((n_columns, *shape), np.uint64), ~np.zeros(n_columns, np.uint64)
    return Marks(words, no_serials, np.empty(_KEPT_NODES, np.int64))


@inlined
def is_plain(columns: Columns, slot: int) -> bool:
    """Whether the column is numeric and has no missing value."""
    return not (columns.n_levels[slot] or columns.has_missing[slot])


@inlined
def marks_of(
    marks: Marks, is_kept: bool, index: int, position: int, ranks: Rows, rows: Rows, n_first: int
) -> tuple[Words]:
    """A node's marks on the tree's column at `position`. `is_kept` follows `mark_root`."""
    if is_kept and index < _KEPT_NODES and position < len(marks.words):
        return (marks.words[position, index],)
    _mark_rows(marks.words[0, _SPARE], ranks, rows, n_first)
    return (marks.words[0, _SPARE],)


@inner
def mark_root(marks: Marks, nodes: Nodes, columns: Columns, slots: Ints, fold: KernelFold) -> None:
    """Start to keep the marks of a tree whose labels are 0 and 1."""
    n_others = 0
    for label in range(2):
        for row in range(len(fold.is_training)):
            nodes.spare_rows[n_others] = row
            n_others += (not fold.is_training[row]) & (nodes.labels[row] == label)
    others = nodes.spare_rows[:n_others]
    others_first, own_first = _count_first(nodes, others), _count_first(nodes, fold.train)
    for position, slot in enumerate(slots[: len(marks.words)]):
        if is_plain(columns, slot):
            words, ranks = marks.words[position], columns.ranks[slot]
            _mark_rows(words[_SPARE], ranks, others, others_first)
            if marks.serials[position] == columns.serials[slot]:
                _flip(words[_WHOLE], words[_SPARE], words[0])
            else:
                _mark_rows(words[0], ranks, fold.train, own_first)
                _flip(words[0], words[_SPARE], words[_WHOLE])
                marks.serials[position] = columns.serials[slot]


@inner
def mark_children(
    marks: Marks, nodes: Nodes, start: int, stop: int, columns: Columns, slots: Ints
) -> None:
    """Of all nodes of one depth at once, so that a column's ranks stay in the CPU's cache."""
    for child in range(stop, min(nodes.used[0].nodes, _KEPT_NODES)):
        marks.n_first[child] = _count_first(nodes, entries(nodes, child)[0])
    for position, slot in enumerate(slots[: len(marks.words)]):
        words, ranks = marks.words[position], columns.ranks[slot]
        for index in range(start, stop if is_plain(columns, slot) else start):
            node = nodes.table[index]
            first = node.first_child
            if 0 < first < _KEPT_NODES:
                smaller = first + (2 * nodes.table[first].stop > node.start + node.stop)
                _mark_rows(
                    words[smaller], ranks, entries(nodes, smaller)[0], marks.n_first[smaller]
                )
                _flip(words[index], words[smaller], words[2 * first + 1 - smaller])


@inlined
def _count_first(nodes: Nodes, rows: Rows) -> int:
    count = 0
    for position in range(len(rows)):
        count += nodes.labels[rows[position]] == 0
    return count


@inlined
def _mark_rows(words: Words, ranks: Rows, rows: Rows, n_first: int) -> None:
    """The rows of the first class come first."""
    firsts, seconds = words[0], words[1]
    for word in range(len(firsts)):
        firsts[word] = seconds[word] = 0
    for position in range(n_first):
        mark(firsts, ranks[rows[position]])
    for position in range(np.uint64(n_first), np.uint64(len(rows))):
        mark(seconds, ranks[rows[position]])


@inlined
def _flip(words: Words, flipped: Words, result: Words) -> None:
    for label in range(2):
        for word in range(words.shape[1]):
            result[label, word] = words[label, word] ^ flipped[label, word]
