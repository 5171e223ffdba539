"""Rows as bits, 64 to a word, so that testing them is AND and counting them is popcount."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evofeat.arrays import Floats, Ints
from evofeat.classic.genetic_tree.encoding.grid import CodedColumn
from evofeat.search.problem import Problem

WORD = 64

FIRST_PLANE, END_PLANE, N_CODES, IS_CATEGORICAL, HAS_MISSING = range(5)

EVERY_ROW = 0
"""The plane that marks the places that hold a row."""

MIXED = -1.0

_DIGITS = 1 << np.arange(8, dtype=np.uint8)[:, None]

Bits = Ints
"""A set of rows, shape (words,)."""


class Packed(NamedTuple):
    """Rows in order of class and weight. Each class starts a new word, so some places are empty.

    columns: shape (coded columns, 5), the facts named above.
    planes: shape (planes, words). Each is a set of rows. A column's first marks its missing
        values. Then comes one for each binary digit of its codes or, if it has levels, each code.
    codes: shape (coded columns, places).
    class_starts: shape (classes + 1,), in words.
    weights: shape (places,).
    word_weights: shape (words,), the weight that a word's rows share, or `MIXED`.
    """

    columns: Ints
    planes: Ints
    codes: NDArray[np.uint8]
    class_starts: Ints
    weights: Floats
    word_weights: Floats


def pack(
    problem: Problem, rows: Ints, grid: Sequence[CodedColumn], check: Callable[[], None]
) -> Packed:
    rows = rows[np.lexsort((problem.weights[rows], problem.labels[rows]))]
    places, class_starts = _places(problem.labels[rows], problem.n_classes)
    weights = np.zeros(class_starts[-1] * WORD)
    weights[places] = problem.weights[rows]
    codes = np.zeros((len(grid), len(weights)), dtype=np.uint8)
    planes, columns, first = [_words(weights[None] > 0)], [], 1
    for coded, own_codes in zip(grid, codes, strict=True):
        check()
        own_codes[places] = coded.encode(problem.data[:, coded.column][rows])
        own = _planes(coded, own_codes)
        columns.append((first, first + len(own), coded.n_codes, coded.cuts is None, own[0].any()))
        planes.append(own)
        first += len(own)
    facts = np.array(columns, dtype=np.int64).reshape(-1, 5)
    return Packed(facts, np.concatenate(planes), codes, class_starts, weights, _shared(weights))


def _places(labels: Ints, n_classes: int) -> tuple[Ints, Ints]:
    counts = np.bincount(labels, minlength=n_classes)
    class_starts = np.append(0, np.cumsum(-(-counts // WORD)))
    shifts = class_starts[:-1] * WORD - (np.cumsum(counts) - counts)
    return np.arange(len(labels)) + shifts[labels], class_starts


def _planes(coded: CodedColumn, codes: NDArray[np.uint8]) -> Ints:
    missing = codes == coded.n_codes
    if coded.cuts is None:
        marks = codes == np.arange(coded.n_codes, dtype=np.uint8)[:, None]
    else:
        marks = codes & _DIGITS[: (coded.n_codes - 1).bit_length()] != 0
    return _words(np.vstack([missing, marks]))


def _words(marks: NDArray[np.bool_]) -> Ints:
    return np.packbits(marks, axis=1, bitorder="little").view("<i8").astype(np.int64, copy=False)


def _shared(weights: Floats) -> Floats:
    by_word = weights.reshape(-1, WORD)
    # Weights rise within a word, and its first place is never empty.
    return np.where(by_word[:, 0] == by_word.max(axis=1), by_word[:, 0], MIXED)
