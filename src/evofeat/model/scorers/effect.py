"""An effect: one feature, one shape, and entries for the values that are not quantities."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from evofeat.arrays import Floats
from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import Formula
from evofeat.model.scorers.base import require
from evofeat.model.scorers.shapes import Curve, Entry, Levels, Steps
from evofeat.rounding import in_both_precisions

OTHERWISE = np.inf
"""Stands for the value of a feature whose flag does not hold. No formula can give it."""


class Code(msgspec.Struct, frozen=True):
    """A special value of a column, such as -9 for "no record"."""

    value: float
    entry: Entry


class Operand(NamedTuple):
    """What an effect reads: the value of `formula`, in the rows where `flag`, if any, holds.

    It is missing where one of `columns` is missing, or holds one of the codes given for it.
    """

    formula: Formula
    flag: Formula | None
    columns: dict[int, tuple[float, ...]]

    def values(self, evaluator: Evaluator, data: Floats) -> Floats:
        is_missing = np.zeros(len(data), dtype=np.bool_)
        for column, codes in self.columns.items():
            is_missing |= np.isnan(data[:, column])
            for code in codes:
                is_missing |= data[:, column] == code
        values = np.where(is_missing, np.nan, evaluator.values(self.formula))
        return np.where(evaluator.values(self.flag), values, OTHERWISE) if self.flag else values


class Effect(msgspec.Struct, frozen=True, omit_defaults=True):
    """A row takes the first of these that applies:

    1. `otherwise`, if there is one. The feature is then `x * (column == level)`, which reads "x,
       where column is level", and this entry is for the other rows. The rest applies to x.
    2. One of the `codes`, if the feature is a plain column.
    3. `missing`, or 0 without one, where a column of the feature is missing, has an unseen level
       or holds a code. So neither fills nor codes enter the arithmetic.
    4. The `shape`. It may be flat, with one entry, where only the others matter.

    `reference` is a position among the shape's entries. If `is_flag`, the shape is a curve through
    the only two values that the feature had.
    """

    feature: int
    shape: Curve | Steps | Levels
    reference: int = 0
    missing: Entry | None = None
    codes: tuple[Code, ...] = ()
    otherwise: Entry | None = None
    is_flag: bool = False

    @property
    def entries(self) -> list[Entry]:
        others = [*(code.entry for code in self.codes), self.missing, self.otherwise]
        return [*self.shape.entries, *filter(None, others)]

    def operand(self, formula: Formula, special: Mapping[int, Sequence[float]]) -> Operand:
        formula, flag = formula.args if self.otherwise else (formula, None)
        listed = {code.value for code in self.codes}
        columns = {
            column: in_both_precisions(c for c in special.get(column, ()) if c not in listed)
            for column in sorted(_quantities(formula))
        }
        return Operand(formula, flag, columns)

    def adds(self, values: Floats) -> Floats:
        """Shape (rows, scores), from the values of its operand."""
        is_known = np.isfinite(values)
        added = self.shape.adds(np.where(is_known, values, 0.0))
        added[~is_known] = self.missing.adds if self.missing else 0.0
        for code in self.codes:
            added[values == code.value] = code.entry.adds
        if self.otherwise:
            added[values == OTHERWISE] = self.otherwise.adds
        return added

    def changed(self, change: Callable[[Entry], Entry]) -> "Effect":
        """The effect with `change` applied to each of its entries."""
        return replace(
            self,
            shape=replace(self.shape, entries=tuple(map(change, self.shape.entries))),
            missing=self.missing and change(self.missing),
            codes=tuple(Code(code.value, change(code.entry)) for code in self.codes),
            otherwise=self.otherwise and change(self.otherwise),
        )

    def in_points(self) -> "Effect":
        """A scorecard's effect, adding its points. Between a flag's values, the nearer decides."""
        shape = self.shape
        if isinstance(shape, Curve):
            shape = Steps(tuple(a / 2 + b / 2 for a, b in pairwise(shape.at)), shape.entries)
        return replace(self, shape=shape).changed(lambda e: replace(e, adds=(e.points or 0,)))

    def in_either_precision(self) -> "Effect":
        """With each cut and code also as single precision has it."""
        shape = self.shape
        if isinstance(shape, Steps):
            cuts = tuple(min(in_both_precisions([cut])) for cut in shape.cuts)
            shape = replace(shape, cuts=cuts)
        codes = (
            Code(v, code.entry) for code in self.codes for v in in_both_precisions([code.value])
        )
        return replace(self, shape=shape, codes=tuple(codes))

    def check(self, n_levels: int, n_scores: int) -> None:
        for entry in self.entries:
            entry.check(n_scores)
        self.shape.check(n_levels)
        require(0 <= self.reference < len(self.shape.entries), "an effect's reference is unknown")
        require(len({code.value for code in self.codes}) == len(self.codes), "a code is repeated")
        require(not (n_levels and self.codes), "a categorical column has codes")

    def check_formula(self, formula: Formula) -> None:
        if self.otherwise:
            flag = formula.args[1] if formula.op == "mul" else formula
            is_test = flag.op == "eq" and flag.args[0].is_column and flag.args[1].is_constant
            require(formula.op == "mul" and is_test, "an effect has `otherwise` but no condition")
        require(
            self.operand(formula, {}).formula.is_column or not self.codes, "a formula has codes"
        )


def _quantities(formula: Formula) -> set[int]:
    """The columns whose values it uses. `missing(a)` does not use that of `a`."""
    if formula.is_column:
        return {formula.index}
    return set() if formula.op == "missing" else set().union(*map(_quantities, formula.args))
