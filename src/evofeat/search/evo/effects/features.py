"""Columns and formulas on a set of rows, with their missing values and codes set apart."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Bools, Floats, Ints
from evofeat.formula.evaluate import CACHE_BYTES, Evaluator
from evofeat.formula.formula import Formula
from evofeat.search.evo.effects.gate import Constraints

LARGEST = 1e150
"""Values are held within this, so that their squares are finite."""

_PROFILE_ROWS = 512


class Profile(NamedTuple):
    """A numeric feature's range, and its middle and spread on a sample. A flag has two values."""

    low: float
    high: float
    median: float
    spread: float
    is_flag: bool


@dataclass(frozen=True)
class Feature:
    """`values` is NaN on the rows that the shape does not cover, and `apart` numbers those rows.

    They are missing (0), fail the formula's condition (1), or hold one of the `codes` (2, ...).
    """

    formula: Formula
    values: Floats
    apart: Ints
    weights: Floats
    n_levels: int
    codes: tuple[float, ...]

    @cached_property
    def is_known(self) -> Bools:
        return ~np.isnan(self.values)

    @cached_property
    def distinct(self) -> tuple[Floats, Floats]:
        """The values in ascending order, and the weight of each."""
        values, positions = np.unique(self.values[self.is_known], return_inverse=True)
        return values, np.bincount(positions, self.weights[self.is_known]).astype(np.float64)


MISSING, OTHERWISE, FIRST_CODE = range(3)


class Sample:
    """Some rows of the table. With `fills`, as for a linear model, no number is ever missing."""

    def __init__(
        self,
        data: Floats,
        n_levels: Ints,
        weights: Floats,
        constraints: Constraints,
        fills: dict[int, float] | None = None,
    ) -> None:
        self.raw, self.n_levels, self.weights = data, n_levels, weights
        self.constraints, self.fills = constraints, fills
        self.n_rows = len(data)
        if constraints.codes:
            data = data.copy(order="F")
            for index, codes in constraints.codes.items():
                data[np.isin(data[:, index], codes), index] = np.nan
        self._evaluator = Evaluator(data, fills)
        incomplete = np.flatnonzero(np.isnan(data.sum(axis=0))).tolist() if fills is None else []
        self._missing = {index: np.isnan(data[:, index]) for index in incomplete}
        self.n_cached = max(4, CACHE_BYTES // (32 * self.n_rows + 2000))
        self.feature = lru_cache(self.n_cached)(self._feature)
        self.profile = lru_cache(None)(self._profile)

    def first(self, count: int) -> "Sample":
        data, weights = np.asfortranarray(self.raw[:count]), self.weights[:count]
        return Sample(data, self.n_levels, weights, self.constraints, self.fills)

    def levels_of(self, formula: Formula) -> int:
        return int(self.n_levels[formula.index]) if formula.is_column else 0

    def is_conditional(self, formula: Formula) -> bool:
        """Whether it is `x * (column == level)`, which has a shape only where that holds."""
        if self.fills is not None or formula.op != "mul" or formula.args[1].op != "eq":
            return False
        tested, level = formula.args[1].args
        return tested.is_column and level.is_constant and not formula.args[0].is_constant

    def values(self, formula: Formula) -> Floats:
        """NaN where a column is missing or a code, or where the condition fails."""
        if self.is_conditional(formula):
            return np.where(self.holds(formula.args[1]), self.values(formula.args[0]), np.nan)
        values = self._evaluator.values(formula)
        if formula.args and self._missing:
            for index in self._missing.keys() & _read_columns(formula):
                values = np.where(self._missing[index], np.nan, values)
        return values

    def holds(self, condition: Formula) -> Bools:
        return self._evaluator.values(condition) != 0

    def _feature(self, formula: Formula) -> Feature:
        values, codes = self.values(formula).clip(-LARGEST, LARGEST), tuple[float, ...]()
        apart = np.full(self.n_rows, MISSING)
        if self.is_conditional(formula):
            apart[~self.holds(formula.args[1])] = OTHERWISE
        elif formula.is_column:
            codes = self.constraints.codes.get(formula.index, ())
            for number, code in enumerate(codes, FIRST_CODE):
                apart[self.raw[:, formula.index] == code] = number
        return Feature(formula, values, apart, self.weights, self.levels_of(formula), codes)

    def _profile(self, formula: Formula) -> Profile:
        values = self.values(formula)
        known = values[~np.isnan(values)].clip(-LARGEST, LARGEST)
        if not len(known):
            return Profile(0.0, 0.0, 0.0, 0.0, False)
        low, high, some = known.min(), known.max(), np.sort(known[:_PROFILE_ROWS])
        is_flag = low < high and not ((low < known) & (known < high)).any()
        tail = len(some) // 20
        spread = (some[-1 - tail] - some[tail]) / 3.3 or (high - low) / 10
        return Profile(float(low), float(high), float(some[len(some) // 2]), float(spread), is_flag)


def _read_columns(formula: Formula) -> set[int]:
    if formula.is_column:
        return {formula.index}
    return set() if formula.op == "missing" else set().union(*map(_read_columns, formula.args))
