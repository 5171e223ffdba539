"""C4.5's measure of a split, and the split of one node on a categorical column."""

import math
from typing import Any, NamedTuple

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.classic.columns import Columns, Rows
from evofeat.classic.nodes import NEGLIGIBLE, Nodes, entries
from evofeat.jit.compiled import inlined

NO_SPLIT = -1.0
UNIT = 2.0**32
"""One bit of entropy in fixed point, whose sums are exact and quick."""

SPLIT = np.dtype(
    [
        ("key", np.uint64),
        ("gain", np.float64),  # bits for each unit of weight, or NO_SPLIT
        ("ratio", np.float64),
        ("below", np.uint32),  # the rows on either side of a cut
        ("above", np.uint32),
    ]
)


class Scanner(NamedTuple):
    """One thread's tables and scratch memory for finding splits.

    log2, n_log_n, fixed_n_log_n: shape (rows + 1,), by n. The last is in fixed point.
    side_terms: shape (rows,). For the current node, by the rows left of a cut: n log n of the
        two sides, less that of the node.
    class_terms: shape (rows + classes,). The same for each class, by its own rows left of a cut.
    first_terms, places: shape (classes,). Where a class's terms start, and where a scan is in them.
    row_weights: shape (rows,). Each row's weight in the current node.
    sides: shape (3, classes). The weights left and right of a cut, and n log n over both.
    level_counts: shape (most levels, classes).
    """

    log2: Floats
    n_log_n: Floats
    fixed_n_log_n: Ints
    side_terms: Ints
    class_terms: Ints
    first_terms: Rows
    places: Rows
    row_weights: Floats
    sides: Floats
    level_counts: Floats
    min_leaf: float


def make_scanner(n_rows: int, n_classes: int, most_levels: int, min_leaf: float) -> Scanner:
    n = np.arange(n_rows + 1.0)
    log2 = np.log2(np.maximum(n, 1))
    return Scanner(
        log2,
        n * log2,
        np.rint(n * log2 * UNIT).astype(np.int64),
        np.empty(n_rows, np.int64),
        np.empty(n_rows + n_classes, np.int64),
        np.empty(n_classes, np.uint32),
        np.empty(n_classes, np.uint32),
        np.empty(n_rows),
        np.empty((3, n_classes)),
        np.empty((most_levels, n_classes)),
        float(min_leaf),
    )


@inlined
def n_log_n(weight: float) -> float:
    return weight * math.log2(weight) if weight >= NEGLIGIBLE else 0.0


@inlined
def tabled_n_log_n(scanner: Scanner, weight: float) -> float:
    if 0 <= weight < len(scanner.n_log_n) and weight == int(weight):
        return scanner.n_log_n[int(weight)]
    return n_log_n(weight)


@inlined
def split_on_levels(
    scanner: Scanner, nodes: Nodes, index: int, columns: Columns, slot: int, split: Any
) -> None:
    """Score a branch for each level. At least two branches must reach `min_leaf`."""
    counts = scanner.level_counts[: columns.n_levels[slot]]
    _count_levels(counts, nodes, index, columns.values[slot])
    known = within_cells = within_levels = within_classes = 0.0
    n_ample = 0
    for level in range(len(counts)):
        size, cells = sum_with_n_log_n(scanner, counts[level])
        known += size
        within_cells += cells
        within_levels += tabled_n_log_n(scanner, size)
        n_ample += size > scanner.min_leaf - NEGLIGIBLE
    for label in range(counts.shape[1]):
        size = 0.0
        for level in range(len(counts)):
            size += counts[level, label]
        within_classes += tabled_n_log_n(scanner, size)
    bits = tabled_n_log_n(scanner, known) - within_classes - within_levels + within_cells
    total = nodes.table[index].weight
    split.gain = NO_SPLIT if n_ample < 2 else bits / total if bits >= NEGLIGIBLE else 0.0
    split.ratio = gain_ratio(scanner, split.gain, total, known, within_levels)


@inlined
def _count_levels(counts: Floats, nodes: Nodes, index: int, values: Floats) -> None:
    for level in range(len(counts)):
        for label in range(counts.shape[1]):
            counts[level, label] = 0.0
    rows, weights = entries(nodes, index)
    for position in range(len(rows)):
        row = rows[position]
        if not np.isnan(values[row]):
            counts[np.uint32(values[row]), nodes.labels[row]] += weights[position]


@inlined
def sum_with_n_log_n(scanner: Scanner, counts: Floats) -> tuple[float, float]:
    total = terms = 0.0
    for count in counts:
        total += count
        terms += tabled_n_log_n(scanner, count)
    return total, terms


@inlined
def gain_ratio(scanner: Scanner, gain: float, total: float, known: float, within: float) -> float:
    """`within` sums n log n over the branches. Missing values count as one more branch."""
    bits = tabled_n_log_n(scanner, total) - within - tabled_n_log_n(scanner, total - known)
    return gain * total / bits if bits >= NEGLIGIBLE else 0.0
