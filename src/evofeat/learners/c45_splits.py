"""C4.5's best split of one node on one column."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evofeat.arrays import Floats, Ints
from evofeat.learners.columns import Columns, Rows, Sorter, make_sorter, sort_rows
from evofeat.learners.inlined import inlined
from evofeat.learners.nodes import NEGLIGIBLE, Nodes, entries

RESOLUTION = 1e-5
"""No cut falls between values that differ by this much or less."""

NO_SPLIT = -1.0
_UNIT = 2.0**32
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
    """One thread's tables and room for finding splits.

    n_log_n: shape (rows + 1,). `steps` holds its differences in fixed point.
    row_weights: shape (rows,). Where a node's rows do not all weigh 1, their weights there.
    sides: shape (3, classes). The weights left and right of a cut, and n log n over both.
    whole_sides: shape (2, classes). The same weights, where they count whole rows.
    level_counts: shape (most levels, classes).
    """

    sorter: Sorter
    n_log_n: Floats
    steps: Ints
    row_weights: Floats
    sides: Floats
    whole_sides: NDArray[np.uint32]
    level_counts: Floats
    min_leaf: float


def make_scanner(n_rows: int, n_classes: int, most_levels: int, min_leaf: float) -> Scanner:
    return Scanner(
        make_sorter(n_rows),
        *_entropy_tables(n_rows),
        np.empty(n_rows),
        np.empty((3, n_classes)),
        np.empty((2, n_classes), np.uint32),
        np.empty((most_levels, n_classes)),
        float(min_leaf),
    )


@lru_cache(maxsize=1)
def _entropy_tables(n_rows: int) -> tuple[Floats, Ints]:
    n = np.arange(n_rows + 1.0)
    n_log_n = n * np.log2(np.maximum(n, 1))
    return n_log_n, np.diff(np.rint(n_log_n * _UNIT).astype(np.int64), prepend=0)


@inlined
def _n_log_n(weight: float) -> float:
    return weight * math.log2(weight) if weight >= NEGLIGIBLE else 0.0


@inlined
def _tabled_n_log_n(scanner: Scanner, weight: float) -> float:
    if 0 <= weight < len(scanner.n_log_n) and weight == int(weight):
        return scanner.n_log_n[int(weight)]
    return _n_log_n(weight)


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
        size, cells = _sum_with_n_log_n(scanner, counts[level])
        known += size
        within_cells += cells
        within_levels += _tabled_n_log_n(scanner, size)
        n_ample += size > scanner.min_leaf - NEGLIGIBLE
    for label in range(counts.shape[1]):
        size = 0.0
        for level in range(len(counts)):
            size += counts[level, label]
        within_classes += _tabled_n_log_n(scanner, size)
    bits = _tabled_n_log_n(scanner, known) - within_classes - within_levels + within_cells
    total = nodes.table[index].weight
    split.gain = NO_SPLIT if n_ample < 2 else bits / total if bits >= NEGLIGIBLE else 0.0
    split.ratio = _gain_ratio(scanner, split.gain, total, known, within_levels)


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
def _sum_with_n_log_n(scanner: Scanner, counts: Floats) -> tuple[float, float]:
    total = terms = 0.0
    for count in counts:
        total += count
        terms += _tabled_n_log_n(scanner, count)
    return total, terms


@inlined
def _gain_ratio(scanner: Scanner, gain: float, total: float, known: float, within: float) -> float:
    """`within` sums n log n over the branches. The gaps count as one more branch."""
    bits = _tabled_n_log_n(scanner, total) - within - _tabled_n_log_n(scanner, total - known)
    return gain * total / bits if bits >= NEGLIGIBLE else 0.0


@inlined
def split_on_values(
    scanner: Scanner, nodes: Nodes, index: int, columns: Columns, slot: int, whole: bool, split: Any
) -> None:
    """Find the best cut. `whole` says that every row of the node weighs 1."""
    values, total = columns.values[slot], nodes.table[index].weight
    unsorted, _ = entries(nodes, index)
    sort_rows(scanner.sorter, columns, slot, unsorted)
    rows = scanner.sorter.rows[: len(unsorted)]
    rows, known = _set_gaps_aside(scanner, nodes, index, values, rows, whole)
    least = max(min(0.1 * known / nodes.counts.shape[1], 25.0), scanner.min_leaf) - NEGLIGIBLE
    split.gain = NO_SPLIT
    if known < 2 * least:
        return
    margin = NEGLIGIBLE * total
    if whole:
        best = _scan_whole(scanner, values, nodes.labels, rows, math.ceil(least), margin)
    else:
        best = _scan_weighted(scanner, values, nodes.labels, rows, known, least, margin)
    bits, n_cuts, position, left = best
    gain = (bits - scanner.n_log_n[n_cuts] / max(n_cuts, 1)) / total
    if gain >= NEGLIGIBLE:
        within = _tabled_n_log_n(scanner, left) + _tabled_n_log_n(scanner, known - left)
        split.gain, split.ratio = gain, _gain_ratio(scanner, gain, total, known, within)
        split.below, split.above = rows[position], rows[position + 1]


@inlined
def _set_gaps_aside(
    scanner: Scanner, nodes: Nodes, index: int, values: Floats, rows: Rows, whole: bool
) -> tuple[Rows, float]:
    """The sorted rows that have a value, and their weight. All start right of the cut."""
    sides, known, count = scanner.sides, nodes.table[index].weight, len(rows)
    for label in range(sides.shape[1]):
        sides[0, label], sides[1, label] = 0.0, nodes.counts[index, label]
    while count and np.isnan(values[rows[count - 1]]):
        count -= 1
        weight = 1.0 if whole else scanner.row_weights[rows[count]]
        sides[1, nodes.labels[rows[count]]] -= weight
        known -= weight
    return rows[:count], known


@inlined
def _scan_whole(
    scanner: Scanner, values: Floats, labels: Rows, rows: Rows, least: int, margin: float
) -> tuple[float, int, int, float]:
    """The best gain in bits, the admissible cuts, the best one's position, the weight left of it.

    A later cut must be better by `margin`.
    """
    left, right, steps = scanner.whole_sides[0], scanner.whole_sides[1], scanner.steps
    for label in range(len(left)):
        left[label], right[label] = 0, scanner.sides[1, label]
    step_up = int(margin * _UNIT)
    gain, to_beat, n_cuts, best = 0, step_up, 0, 0
    value = values[rows[0]]
    for position in range(len(rows) - least):
        label = labels[rows[position]]
        n_left, n_right = left[label] + 1, right[label]
        left[label], right[label] = n_left, n_right - 1
        gain += steps[n_left] - steps[n_right]
        gain += steps[np.uint64(len(rows) - position)] - steps[position + 1]
        following = values[rows[position + 1]]
        admissible = (value + RESOLUTION < following) & (position + 1 >= least)
        n_cuts += admissible
        if gain * admissible > to_beat:
            to_beat, best = gain + step_up, position
        value = following
    return (to_beat - step_up) / _UNIT, n_cuts, best, best + 1.0


@inlined
def _scan_weighted(
    scanner: Scanner,
    values: Floats,
    labels: Rows,
    rows: Rows,
    known: float,
    least: float,
    margin: float,
) -> tuple[float, int, int, float]:
    """As `_scan_whole`, for any weights."""
    sides = scanner.sides
    before = _n_log_n(known) - _sum_with_n_log_n(scanner, sides[1])[1]
    for label in range(sides.shape[1]):
        sides[2, label] = np.nan
    bits, n_cuts, best, best_left, left = 0.0, 0, 0, 0.0, 0.0
    for position in range(len(rows) - 1):
        row = rows[position]
        label, weight = labels[row], scanner.row_weights[row]
        sides[0, label] += weight
        sides[1, label] -= weight
        sides[2, label] = np.nan
        left += weight
        is_between = values[row] + RESOLUTION < values[rows[position + 1]]
        if is_between and left > least and known - left > least:
            n_cuts += 1
            gain = before - _n_log_n(left) - _n_log_n(known - left) + _class_terms(sides)
            if gain > bits + margin:
                bits, best, best_left = gain, position, left
    return bits, n_cuts, best, best_left


@inlined
def _class_terms(sides: Floats) -> float:
    """The sum of n log n over both sides. Only classes that moved, marked NaN, need logarithms."""
    total = 0.0
    for label in range(sides.shape[1]):
        if np.isnan(sides[2, label]):
            sides[2, label] = _n_log_n(sides[0, label]) + _n_log_n(sides[1, label])
        total += sides[2, label]
    return total
