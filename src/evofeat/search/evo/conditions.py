"""The conditions that a rule may set on an atom."""

from dataclasses import dataclass

import numpy as np

from evofeat.arrays import Floats
from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import Formula, apply, constant
from evofeat.rounding import short_between
from evofeat.search.evo.rule_scan import N_BINS


@dataclass(frozen=True)
class Conditions:
    """`bins` holds each row's bin. Cut `k` lies between the values `below[k]` and `above[k]`.

    `opposite` is 1 where a test of a level is 0, if one other level says that.
    """

    atom: Formula
    bins: np.ndarray
    below: Floats
    above: Floats
    opposite: Formula | None

    @staticmethod
    def on(atom: Formula, evaluator: Evaluator) -> "Conditions":
        values = evaluator.values(atom)
        distinct = below = np.unique(values)
        if len(distinct) > N_BINS:
            below = np.unique(np.sort(values)[np.arange(1, N_BINS) * len(values) // N_BINS])
        below = below[below < distinct[-1]]
        above = distinct[distinct.searchsorted(below, "right")]
        bins = below.searchsorted(values).astype(np.uint8)
        return Conditions(atom, bins, below, above, _opposite(atom, evaluator))

    @property
    def may_be_low(self) -> bool:
        return self.atom.is_column or self.opposite is not None

    def formula(self, cut: int, is_above: bool) -> Formula:
        if not self.atom.is_column:
            return self.atom if is_above or self.opposite is None else self.opposite
        threshold = short_between(float(self.below[cut]), float(self.above[cut]))
        return apply("gt" if is_above else "le", self.atom, constant(threshold))


def _opposite(atom: Formula, evaluator: Evaluator) -> Formula | None:
    if atom.op != "eq":
        return None
    others = np.unique(evaluator.values(atom.args[0])[evaluator.values(atom) == 0])
    is_one_level = len(others) == 1 and not np.isnan(others[0])
    return apply("eq", atom.args[0], constant(others[0])) if is_one_level else None
