"""C4.5's best cut of one node on one numeric column.

It is not CART's scan: to give Weka's tree it needs entropy, and Weka's tolerances and ties. A node
whose rows all weigh 1 (a *whole* node) has a second, faster scan, which looks its logarithms up.
"""

import math
from typing import Any

import numpy as np

from evofeat.arrays import Floats
from evofeat.classic.c45.splits import (
    NO_SPLIT,
    UNIT,
    Scanner,
    gain_ratio,
    n_log_n,
    sum_with_n_log_n,
    tabled_n_log_n,
)
from evofeat.classic.columns import Rows
from evofeat.classic.nodes import NEGLIGIBLE, Nodes, entries
from evofeat.jit.compiled import inlined

RESOLUTION = 1e-5
"""No cut falls between values that differ by this much or less."""

_BITS_IN_A_NAT = 1 / math.log(2)
_TRACE = 1e-100

_Best = tuple[int, np.uint64, np.uint64]
"""A scan so far: the gain to beat, the admissible cuts, and the rows left of the best."""


@inlined
def _least_side(scanner: Scanner, known: float, n_classes: int) -> float:
    """Each side of a cut must weigh more than this."""
    return max(min(0.1 * known / n_classes, 25.0), scanner.min_leaf) - NEGLIGIBLE


@inlined
def prepare_whole(scanner: Scanner, nodes: Nodes, index: int) -> int:
    """Table the entropies of a node whose rows all weigh 1. Returns the fewest rows for a side."""
    fixed, first = scanner.fixed_n_log_n, np.uint64(0)
    for label in range(nodes.counts.shape[1]):
        count = np.uint64(nodes.counts[index, label])
        scanner.first_terms[label] = first
        for moved in range(count + np.uint64(1)):
            terms = fixed[moved] + fixed[count - moved] - fixed[count]
            scanner.class_terms[first + moved] = terms
        first += count + np.uint64(1)
    total = np.uint64(nodes.table[index].weight)
    for n_left in range(total):
        scanner.side_terms[n_left] = fixed[n_left] + fixed[total - n_left] - fixed[total]
    return math.ceil(_least_side(scanner, float(total), nodes.counts.shape[1]))


@inlined
def cut_whole(
    scanner: Scanner, values: Floats, labels: Rows, rows: Rows, least: int, split: Any
) -> None:
    """Find the best cut of sorted rows with no missing value, after `prepare_whole`."""
    split.gain = NO_SPLIT
    if len(rows) < 2 * least:
        return
    fixed_bits, n_cuts, n_left = _scan_whole(scanner, values, labels, rows, least)
    table = scanner.n_log_n
    bits = fixed_bits / UNIT - scanner.log2[n_cuts]
    side_bits = table[len(rows)] - table[n_left] - table[np.uint64(len(rows)) - n_left]
    split.gain = bits / len(rows) if bits >= NEGLIGIBLE * len(rows) else NO_SPLIT
    split.ratio = bits / side_bits
    split.below, split.above = rows[n_left - np.uint64(1)], rows[n_left]


@inlined
def _scan_whole(
    scanner: Scanner, values: Floats, labels: Rows, rows: Rows, least: int
) -> tuple[int, np.uint64, np.uint64]:
    """The best gain in fixed-point bits, the admissible cuts, and the rows left of the best."""
    places, one = scanner.places, np.uint64(1)
    for label in range(len(places)):
        places[label] = scanner.first_terms[label]
    terms = 0
    for position in range(least - 1):
        terms += _move_left(scanner, labels[rows[position]])
    margin = int(NEGLIGIBLE * UNIT * len(rows))
    best = margin, np.uint64(0), one
    row = rows[np.uint64(least) - one]
    value, cuts = values[row], range(np.uint64(least), np.uint64(len(rows) - least) + one)
    if len(places) == 2:
        # One count, in a register, gives both classes' places.
        second, start = np.uint64(places[1]), np.uint64(scanner.first_terms[1])
        for n_left in cuts:
            second += labels[row]
            terms = scanner.class_terms[second] + scanner.class_terms[start + n_left - second]
            row, before = rows[n_left], value
            value = values[row]
            best = _try_cut(scanner, best, n_left, terms, before + RESOLUTION < value, margin)
    else:
        for n_left in cuts:
            terms += _move_left(scanner, labels[row])
            row, before = rows[n_left], value
            value = values[row]
            best = _try_cut(scanner, best, n_left, terms, before + RESOLUTION < value, margin)
    return best[0] - margin, best[1], best[2]


@inlined
def _move_left(scanner: Scanner, label: int) -> int:
    """What one more row of a class left of the cut adds to the classes' terms."""
    place = np.uint64(scanner.places[label])
    scanner.places[label] = following = place + np.uint64(1)
    return scanner.class_terms[following] - scanner.class_terms[place]


@inlined
def _try_cut(
    scanner: Scanner, best: _Best, n_left: int, terms: int, admissible: bool, margin: int
) -> _Best:
    to_beat, n_cuts, best_left = best
    gain = (terms - scanner.side_terms[n_left]) * admissible
    if gain > to_beat:
        to_beat, best_left = gain + margin, np.uint64(n_left)
    return to_beat, n_cuts + np.uint64(admissible), best_left


@inlined
def prepare_weighted(scanner: Scanner, nodes: Nodes, index: int) -> None:
    rows, weights = entries(nodes, index)
    for position in range(len(rows)):
        scanner.row_weights[rows[position]] = weights[position]


@inlined
def cut_weighted(
    scanner: Scanner, nodes: Nodes, index: int, values: Floats, rows: Rows, split: Any
) -> None:
    """Find the best cut of sorted rows of any weight, some missing, after `prepare_weighted`."""
    total = nodes.table[index].weight
    n_known, known = _set_missing_aside(scanner, nodes, index, values, rows)
    least = _least_side(scanner, known, nodes.counts.shape[1])
    bits, n_cuts, position, left = _scan_weighted(
        scanner, values, nodes.labels, rows[:n_known], known, least, NEGLIGIBLE * total
    )
    gain = (bits - scanner.log2[n_cuts]) / total
    split.gain = NO_SPLIT
    if gain >= NEGLIGIBLE:
        within = tabled_n_log_n(scanner, left) + tabled_n_log_n(scanner, known - left)
        split.gain, split.ratio = gain, gain_ratio(scanner, gain, total, known, within)
        split.below, split.above = rows[position], rows[position + 1]


@inlined
def _set_missing_aside(
    scanner: Scanner, nodes: Nodes, index: int, values: Floats, rows: Rows
) -> tuple[int, float]:
    """How many of the sorted rows have a value, and their weight. All start right of the cut."""
    sides, known, count = scanner.sides, nodes.table[index].weight, len(rows)
    for label in range(sides.shape[1]):
        sides[0, label], sides[1, label] = 0.0, nodes.counts[index, label]
    while count and np.isnan(values[rows[count - 1]]):
        count -= 1
        sides[1, nodes.labels[rows[count]]] -= scanner.row_weights[rows[count]]
        known -= scanner.row_weights[rows[count]]
    return count, known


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
    """The best gain in bits, the admissible cuts, the row before the best, the weight up to it.

    A later cut must be better by `margin`. The gain is convex in the weight of a class that has
    moved, so its slope bounds it by `ceiling`, and most cuts need no logarithm.
    """
    sides = scanner.sides
    before = n_log_n(known) - sum_with_n_log_n(scanner, sides[1])[1]
    for label in range(sides.shape[1]):
        sides[2, label] = np.nan
    bits, ceiling, n_cuts, best, best_left, left = 0.0, 0.0, 0, 0, 0.0, 0.0
    for position in range(len(rows) - 1):
        row = rows[position]
        label, weight = labels[row], scanner.row_weights[row]
        sides[0, label] += weight
        sides[1, label] -= weight
        sides[2, label] = np.nan
        left += weight
        odds = sides[0, label] * (known - left) / (left * max(sides[1, label], _TRACE))
        ceiling += weight * (odds - 1) * _BITS_IN_A_NAT
        is_between = values[row] + RESOLUTION < values[rows[position + 1]]
        admissible = is_between & (left > least) & (known - left > least)
        n_cuts += admissible
        if admissible & (not ceiling < bits):
            ceiling = before - n_log_n(left) - n_log_n(known - left) + _class_terms(sides)
            if ceiling > bits + margin:
                bits, best, best_left = ceiling, position, left
    return bits, n_cuts, best, best_left


@inlined
def _class_terms(sides: Floats) -> float:
    """The sum of n log n over both sides. Only classes that moved, marked NaN, need logarithms."""
    total = 0.0
    for label in range(sides.shape[1]):
        if np.isnan(sides[2, label]):
            sides[2, label] = n_log_n(sides[0, label]) + n_log_n(sides[1, label])
        total += sides[2, label]
    return total
