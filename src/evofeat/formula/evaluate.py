"""Evaluating formulas on all rows at once."""

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from operator import attrgetter

import numpy as np

from evofeat.arrays import Bools, Floats
from evofeat.formula.formula import COLUMN, CONSTANT, Formula
from evofeat.formula.operators import OPERATORS, Binding

CACHE_BYTES = 64 * 2**20
_BYTES_OF_AN_ENTRY = 400


def unprotected(formula: Formula, data: Floats) -> Floats:
    """Shape (rows,). NaN where a column is missing, or any operation has no finite result."""
    if formula.op == COLUMN:
        return data[:, formula.index]
    if formula.op == CONSTANT:
        return np.full(len(data), formula.value)
    operands = [unprotected(arg, data) for arg in formula.args]
    with np.errstate(all="ignore"):
        values = OPERATORS[formula.op].function(*operands)
    values[np.isinf(values)] = np.nan
    if OPERATORS[formula.op].binding == Binding.COMPARISON:
        values[np.isnan(operands).any(axis=0)] = np.nan
    return values


class Evaluator:
    """Evaluates formulas on one table, keeping subformulas' values up to a byte limit.

    `data` has shape (rows, columns). `fills` replaces the gaps of some columns. The arrays
    returned are shared: do not write to them. One evaluator serves one thread.
    """

    def __init__(
        self, data: Floats, fills: Mapping[int, float] | None = None, cache_bytes: int = CACHE_BYTES
    ) -> None:
        self._data = data
        self._fills = fills or {}
        self._most_entries = cache_bytes // (8 * len(data) + _BYTES_OF_AN_ENTRY)
        self._cache: OrderedDict[Formula, Floats] = OrderedDict()

    def values(self, formula: Formula) -> Floats:
        """Shape (rows,). Only a plain column that is not filled can have gaps."""
        with np.errstate(all="ignore"):
            return self._values(formula)

    def matrix(self, formulas: Sequence[Formula]) -> Floats:
        """Shape (rows, formulas), column-major."""
        matrix = np.empty((len(self._data), len(formulas)), order="F")
        with np.errstate(all="ignore"):
            for position, formula in enumerate(formulas):
                matrix[:, position] = self._values(formula)
        return matrix

    def fell_back(self, formula: Formula) -> Bools:
        """The rows where some operation of the formula had no value, and gave 0."""
        rows = np.zeros(len(self._data), dtype=np.bool_)
        with np.errstate(all="ignore"):
            for part in filter(attrgetter("args"), formula.walk()):
                rows |= ~np.isfinite(self._unprotected(part))
        return rows

    def _values(self, formula: Formula) -> Floats:
        if formula.op == COLUMN and formula.index not in self._fills:
            return self._data[:, formula.index]
        if formula.op == CONSTANT:
            return np.full(len(self._data), formula.value)
        values = self._cache.get(formula)
        if values is None:
            values = self._filled(formula.index) if formula.op == COLUMN else self._operate(formula)
            self._cache[formula] = values
            if len(self._cache) > self._most_entries:
                self._cache.popitem(last=False)
        return values

    def _filled(self, index: int) -> Floats:
        values = self._data[:, index]
        gaps = np.isnan(values)
        return np.where(gaps, self._fills[index], values) if gaps.any() else values

    def _operate(self, formula: Formula) -> Floats:
        values = self._unprotected(formula)
        values[~np.isfinite(values)] = 0.0
        return values

    def _unprotected(self, formula: Formula) -> Floats:
        function = OPERATORS[formula.op].function
        if formula.op == "missing":
            return function(self._data[:, formula.args[0].index])
        return function(*map(self._values, formula.args))
