"""The user's constraints, and the one gate through which every proposed formula passes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Floats
from evofeat.formula.calendar import DATE_OPERATORS
from evofeat.formula.dates import misuses_dates
from evofeat.formula.formula import Formula
from evofeat.formula.parsing import Function
from evofeat.formula.units import Units
from evofeat.search.evo.effects.monotone import directed

DEFAULT_OPERATORS = frozenset(
    ["add", "sub", "mul", "div", "square", "gt", "le", "abs", "log", "max", "min", "sqrt"]
)
# These come with the columns, whatever the choice of operators.
ALWAYS_THERE = frozenset(["eq", "missing", *DATE_OPERATORS])


@dataclass(frozen=True)
class Constraints:
    """What the user asks of a model. Columns go by their positions.

    `kept` are the required columns and the user's own formulas. `directions` holds 1 or -1, and
    `codes` the values of a column that are no quantities. Columns that hold `dates` are used only
    through the `date_features`. `strata` is a column of groups that only the search sees.
    """

    names: tuple[str, ...]
    learner: str = "additive"
    max_size: int = 100
    max_effects: int | None = None
    operators: frozenset[str] = DEFAULT_OPERATORS
    kept: tuple[Formula, ...] = ()
    directions: Mapping[int, int] = field(default_factory=dict)
    codes: Mapping[int, tuple[float, ...]] = field(default_factory=dict)
    missing_effects: bool = True
    functions: tuple[Function, ...] = ()
    units: Units | None = None
    dates: tuple[int, ...] = ()
    date_features: tuple[Formula, ...] = ()
    strata: Formula | None = None


class Admitted(NamedTuple):
    """A formula as the model must write it, and the way its effect must go: 1, -1, or 0 if free."""

    written: Formula
    direction: int


class Gate:
    """Holds formulas to the size, operators, units and directions that the user allows."""

    def __init__(self, constraints: Constraints, data: Floats, n_levels: np.ndarray) -> None:
        self.constraints = constraints
        self._lows = {}
        for index in np.flatnonzero(n_levels == 0).tolist() if constraints.directions else ():
            values = data[:, index]
            quantities = values[~np.isin(values, constraints.codes.get(index, ()))]
            self._lows[index] = float(np.fmin.reduce(quantities, initial=np.inf))
        self._kept = {formula: self.directed(formula) for formula in constraints.kept}
        self.kept_size = sum(each.written.size for each in self._kept.values() if each)

    def admit(self, formula: Formula) -> Admitted | None:
        if formula in self._kept:
            return self._kept[formula]
        if self.constraints.dates and misuses_dates(formula, self.constraints.dates):
            return None
        admitted = self.directed(formula)
        if admitted is None or admitted.written.size > self.constraints.max_size - self.kept_size:
            return None
        if self.constraints.units and not self.constraints.units.allows(formula):
            return None
        return admitted if self._is_allowed(admitted.written) else None

    def directed(self, formula: Formula) -> Admitted | None:
        if not self.constraints.directions:
            return Admitted(formula, 0)
        lows = {c: low for c in formula.columns() if (low := self._lows.get(c, np.inf)) < np.inf}
        found = directed(formula, self.constraints.directions, lows)
        return None if found is None else Admitted(*found)

    def _is_allowed(self, formula: Formula) -> bool:
        if not formula.args or formula in self._kept:
            return True
        for function in self.constraints.functions:
            if (arguments := function.arguments(formula)) and all(map(self._is_allowed, arguments)):
                return True
        is_known = formula.op in self.constraints.operators or formula.op in ALWAYS_THERE
        return is_known and all(map(self._is_allowed, formula.args))
