"""Columns sorted once, from which any set of rows can be listed in order in linear time."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evofeat.arrays import Bools, Floats, Ints
from evofeat.classic.radix import sort_slots
from evofeat.jit.compiled import entry, inlined
from evofeat.jit.intrinsics import lowest_bit

Rows = NDArray[np.uint32]
"""Indices that are unsigned, which spares kernels the check for a negative one."""

Words = NDArray[np.uint64]

BYTES_OF_A_CELL = 16
CELLS_TO_SORT_AT_ONCE = 1 << 19


class Columns(NamedTuple):
    """Numbered slots, each holding one column.

    values: shape (slots, rows). NaN is a missing value.
    order: shape (slots, rows). The rows by ascending value, missing last.
    ranks: shape (slots, rows). The position of each row in `order`.
    n_levels, has_missing: shape (slots,). 0 levels marks a numeric column.
    serials: shape (slots,). A number that no other column in these slots has had, for caches.
    """

    values: Floats
    order: Rows
    ranks: Rows
    n_levels: Ints
    has_missing: Bools
    serials: Words


class KernelFold(NamedTuple):
    """Rows to fit on and rows to predict.

    train, weights: shape (training rows,). Each row comes once, and those of a class together.
    test: shape (test rows,).
    is_training: shape (rows,).
    """

    train: Rows
    weights: Floats
    test: Rows
    is_training: Bools


class Sorter(NamedTuple):
    """One thread's scratch memory for `sort_rows`: a bit for each rank, and for each word."""

    marks: Words
    marked_words: Words
    rows: Rows


def empty_columns(n_slots: int, n_rows: int) -> Columns:
    return Columns(
        np.empty((n_slots, n_rows)),
        np.empty((n_slots, n_rows), np.uint32),
        np.empty((n_slots, n_rows), np.uint32),
        np.zeros(n_slots, np.int64),
        np.zeros(n_slots, np.bool_),
        np.zeros(n_slots, np.uint64),
    )


def store_columns(
    columns: Columns, slots: Ints, values: Floats, n_levels: Ints, first_serial: int
) -> None:
    """Sort the columns of `values`, shape (rows, len(slots)), into those slots."""
    columns.values[slots] = values.T
    sort_slots(columns.values, columns.order, slots)
    columns.n_levels[slots] = n_levels
    _index_columns(columns, slots, first_serial)


@entry
def _index_columns(columns: Columns, slots: Ints, first_serial: int) -> None:
    for position, slot in enumerate(slots):
        order, ranks = columns.order[slot], columns.ranks[slot]
        for rank in range(len(order)):
            ranks[order[rank]] = rank
        columns.has_missing[slot] = np.isnan(columns.values[slot, order[-1]])
        columns.serials[slot] = first_serial + position


def sorted_columns(values: Floats, n_levels: Ints) -> Columns:
    """Each column of `values`, shape (rows, features), in the slot of its own number."""
    columns = empty_columns(values.shape[1], len(values))
    slots, step = np.arange(values.shape[1]), max(1, CELLS_TO_SORT_AT_ONCE // len(values))
    for start in range(0, len(slots), step):
        part = slice(start, start + step)
        store_columns(columns, slots[part], values[:, part], n_levels[part], start)
    return columns


def make_folds(
    folds: Iterable[tuple[Ints, Ints]], labels: Ints, weights: Floats
) -> Iterator[KernelFold]:
    """`labels` and `weights` have shape (rows,). A training row given twice weighs double."""
    by_class = labels.argsort(kind="stable")
    for train, test in folds:
        repeats = np.bincount(train, minlength=len(labels))
        is_training = repeats > 0
        rows = by_class[is_training[by_class]]
        yield KernelFold(
            rows.astype(np.uint32), (weights * repeats)[rows], test.astype(np.uint32), is_training
        )


def whole_fold(labels: Ints, weights: Floats) -> KernelFold:
    """Every row to fit on, and none to predict."""
    return next(make_folds([(np.arange(len(labels)), np.arange(0))], labels, weights))


def make_sorter(n_rows: int) -> Sorter:
    n_words = n_rows // 64 + 1
    return Sorter(
        np.zeros(n_words, np.uint64),
        np.zeros(n_words // 64 + 1, np.uint64),
        np.empty(n_rows, np.uint32),
    )


@inlined
def sort_rows(sorter: Sorter, columns: Columns, slot: int, rows: Rows) -> None:
    """List distinct `rows` at the start of `sorter.rows` by a column's values, missing last.

    Marking each row's rank and reading the marks off needs no sorted list for each node and
    column, so a scan that a cache makes needless costs nothing at all.
    """
    ranks, order = columns.ranks[slot], columns.order[slot]
    for position in range(len(rows)):
        mark(sorter.marks, ranks[rows[position]])
    count = 0
    if len(rows) >= len(sorter.marks):
        for word in range(len(sorter.marks)):
            count = _read_word(sorter, order, word, count)
        return
    for row in rows:
        mark(sorter.marked_words, ranks[row] >> 6)
    for group in range(len(sorter.marked_words)):
        bits, sorter.marked_words[group] = sorter.marked_words[group], 0
        while bits:
            count = _read_word(sorter, order, 64 * group + np.intp(lowest_bit(bits)), count)
            bits &= bits - np.uint64(1)


@inlined
def mark(words: Words, position: int) -> None:
    words[np.uint64(position >> 6)] |= np.uint64(1) << np.uint64(position & 63)


@inlined
def _read_word(sorter: Sorter, order: Rows, word: int | np.intp, count: int) -> int:
    bits, sorter.marks[word] = sorter.marks[word], 0
    while bits:
        sorter.rows[np.uint64(count)] = order[np.uint64(64 * word) + lowest_bit(bits)]
        bits &= bits - np.uint64(1)
        count += 1
    return count
