"""The thresholds and levels that a search may test, which turn each value into a small code."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import xlogy

from evofeat.arrays import Floats, Ints
from evofeat.jit.compiled import kernel
from evofeat.search.problem import Problem

MOST_CUTS = 254
"""With the code of a missing value, a numeric column's codes fill a byte."""

MOST_LEVELS = 62
"""A set of levels is the bits of one integer. Rarer levels share the last code."""

_MIXED = -1


@dataclass(frozen=True)
class CodedColumn:
    """One column's codes: from 0 to `n_codes` - 1, and `n_codes` for a missing value.

    A numeric column has `cuts`, and a value's code is the number of cuts below it. A categorical
    one has `level_codes`. `relevance` is the most that one test of the column gains, in nats.
    """

    column: int
    n_codes: int
    cuts: Floats | None = None
    level_codes: Ints | None = None
    relevance: float = 0.0

    def encode(self, values: Floats) -> Ints:
        if self.level_codes is None:
            assert self.cuts is not None
            return _count_cuts_below(self.cuts, values)
        missing = np.isnan(values)
        codes = self.level_codes[np.where(missing, 0, values).astype(np.int64)]
        codes[missing] = self.n_codes
        return codes


def make_grid(problem: Problem, rows: Ints, check: Callable[[], None]) -> list[CodedColumn]:
    """The codes of each column that can tell some of `rows` apart."""
    labels, weights, grid = problem.labels[rows], problem.weights[rows], []
    for column, n_levels in enumerate(problem.n_levels):
        check()
        values = problem.data[:, column][rows]
        known = ~np.isnan(values)
        if not known.any():
            continue
        if n_levels:
            coded = _coded_levels(column, values[known].astype(np.int64), n_levels)
        else:
            cuts = _cuts(values[known], labels[known])
            coded = CodedColumn(column, len(cuts) + 1, cuts=cuts)
        if coded.n_codes > 1 or not known.all():
            table = np.zeros((coded.n_codes + 1, problem.n_classes))
            np.add.at(table.ravel(), coded.encode(values) * problem.n_classes + labels, weights)
            grid.append(replace(coded, relevance=_best_gain(table, is_ordered=not n_levels)))
    return grid


def _best_gain(table: Floats, is_ordered: bool) -> float:
    """Of a cut, or of one level against the rest. `table` has the shape (codes, classes)."""
    total = table.sum(axis=0)
    passing = table.cumsum(axis=0) if is_ordered else table
    left_over = _entropy(passing) + _entropy(np.maximum(total - passing, 0))
    return max(0.0, float(_entropy(total) - left_over.min()))


def _entropy(totals: Floats) -> Floats:
    weight = totals.sum(axis=-1)
    return xlogy(weight, weight) - xlogy(totals, totals).sum(axis=-1)


def _coded_levels(column: int, levels: Ints, n_levels: int) -> CodedColumn:
    counts = np.bincount(levels, minlength=n_levels)
    n_codes = min(int(np.count_nonzero(counts)), MOST_LEVELS)
    rank = np.argsort(np.argsort(-counts, kind="stable"))
    return CodedColumn(column, n_codes, level_codes=np.minimum(rank, n_codes - 1))


def _cuts(values: Floats, labels: Ints) -> Floats:
    """The values after which the class can change, thinned evenly to `MOST_CUTS`."""
    cuts = _class_boundaries(values, labels, np.argsort(values))
    if len(cuts) > MOST_CUTS:
        cuts = cuts[np.linspace(0, len(cuts) - 1, MOST_CUTS).round().astype(np.int64)]
    return cuts


@kernel
def _class_boundaries(values: Floats, labels: Ints, order: Ints) -> Floats:
    """Each distinct value but the last, unless it and the next have one class between them."""
    cuts, n_cuts = np.empty(len(order)), 0
    end, last_value, last_label = 0, 0.0, _MIXED
    while end < len(order):
        start, value, label = end, values[order[end]], labels[order[end]]
        while end < len(order) and values[order[end]] == value:
            label = label if labels[order[end]] == label else _MIXED
            end += 1
        cuts[n_cuts] = last_value
        n_cuts += (start > 0) & ((label == _MIXED) | (label != last_label))
        last_value, last_label = value, label
    return cuts[:n_cuts].copy()


@kernel
def _count_cuts_below(cuts: Floats, values: Floats) -> Ints:
    """A missing value gets the last code. The binary searches run in step, with no branch."""
    codes, size = np.zeros(len(values), np.int64), len(cuts) + 1
    while size > 1:
        half = size >> 1
        for row in range(len(values)):
            codes[row] += half * (cuts[np.uint64(codes[row] + half - 1)] < values[row])
        size -= half
    for row in range(len(values)):
        if np.isnan(values[row]):
            codes[row] = len(cuts) + 1
    return codes
