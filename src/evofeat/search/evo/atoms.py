"""The simplest terms that a table offers: its columns, their levels, and their gaps."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from evofeat.arrays import Floats
from evofeat.formula.formula import Formula, apply, column, constant
from evofeat.rounding import significant
from evofeat.search.problem import Problem

_LEAST_SUPPORT = 3
_MOST_LEVELS = 50
_FILL_DIGITS = 3
_MIDDLE = np.array([45, 50, 55])


@dataclass(frozen=True)
class Atoms:
    """`fills` holds a value for the gaps of each numeric column."""

    formulas: list[Formula]
    fills: dict[int, float]

    def fills_for(self, formulas: Iterable[Formula]) -> dict[int, float]:
        used = sorted({index for formula in formulas for index in formula.columns()})
        return {index: self.fills[index] for index in used if index in self.fills}


def find_atoms(problem: Problem, most_levels: int = _MOST_LEVELS) -> Atoms:
    formulas, fills = [], {}
    # A weight is a frequency, but a light row is still a row.
    support = np.maximum(problem.weights, 1)
    for index, n_levels in enumerate(problem.n_levels):
        values = problem.data[:, index]
        gaps = np.isnan(values)
        known, weights = values[~gaps], problem.weights[~gaps]
        if n_levels:
            formulas += _level_tests(index, known, support[~gaps], bool(gaps.any()), most_levels)
        else:
            fills[index] = short_median(known, weights)
            if len(known) and known.min() < known.max():
                formulas.append(column(index))
        if gaps.any() and min(support[gaps].sum(), support[~gaps].sum()) >= _LEAST_SUPPORT:
            formulas.append(apply("missing", column(index)))
    return Atoms(formulas, fills)


def is_atom(formula: Formula) -> bool:
    return formula.is_column or (formula.op in ("missing", "eq") and formula.size == 2)


def _level_tests(
    index: int, known: Floats, support: Floats, has_gaps: bool, most: int
) -> list[Formula]:
    """A test for each common level. The rare ones are pooled: they meet none of the tests."""
    counts = np.bincount(known.astype(np.int64), support)
    by_count = np.argsort(-counts, kind="stable")[:most]
    least = min(_LEAST_SUPPORT, max(1, counts.sum() // 10))
    levels = [level for level in by_count if counts[level] >= least]
    if np.count_nonzero(counts) <= 2 and not has_gaps:
        # The commoner level's test would only mirror the other's.
        levels = levels[1:]
    return [apply("eq", column(index), constant(level)) for level in sorted(levels)]


def short_median(values: Floats, weights: Floats) -> float:
    if not len(values):
        return 0.0
    if weights.min() == weights.max():
        low, median, high = np.sort(values)[(_MIDDLE * len(values) - 1) // 100]
    else:
        low, median, high = np.quantile(
            values, _MIDDLE / 100, weights=weights, method="inverted_cdf"
        )
    rounded = (significant(median, digits) for digits in range(_FILL_DIGITS, 17))
    return next((short for short in rounded if low <= short <= high), float(median))
