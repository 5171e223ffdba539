"""What the search for an equation is given."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from evofeat.arrays import Floats
from evofeat.formula.evaluate import unprotected
from evofeat.formula.formula import Formula
from evofeat.formula.units import Units
from evofeat.search.evo.equation.formulas import to_formula, to_terms
from evofeat.search.evo.equation.prices import Prices
from evofeat.search.evo.equation.rows import Rows
from evofeat.search.evo.equation.shapes import Shape
from evofeat.search.evo.equation.terms import Sum


@dataclass(frozen=True)
class Task:
    """`inputs` are the formulas that `rows` has the values of. The rows are shuffled."""

    data: Floats
    inputs: list[Formula]
    rows: Rows
    prices: Prices
    given: list[Sum]
    shapes: list[Shape]
    operators: Collection[str] | None

    def formula(self, terms: Sum) -> Formula:
        return to_formula(terms, self.inputs)

    def is_defined(self, formula: Formula) -> bool:
        return bool(np.isfinite(unprotected(formula, self.data)).all())

    def allows(self, terms: Sum) -> bool:
        if self.operators is None:
            return True
        return all(part.op in self.operators for part in self.formula(terms).walk() if part.args)


def task_of(
    data: Floats,
    target: Floats,
    weights: Floats,
    inputs: Sequence[Formula],
    given: Sequence[Formula] = (),
    shapes: Sequence[Formula] = (),
    units: Units | None = None,
    operators: Collection[str] | None = None,
) -> Task:
    """`data` has shape (rows, columns), and the inputs have a value on each row.

    `given` are starting points, and `shapes` are functions of column 0 that may be factors.
    """
    inputs = list(inputs)
    starts = [to_terms(formula, inputs) for formula in given]
    # Any order that mixes sorted rows will do, and a resumed search needs the same one.
    order = np.random.default_rng(0).permutation(len(target))
    data = data[order]
    values = np.array([unprotected(formula, data) for formula in inputs]).reshape(-1, len(target))
    prices = Prices(np.empty((len(inputs), 0)))
    if units is not None and inputs:
        prices = Prices(*units.dimensions(inputs))
    smooth = []
    for formula in shapes:
        parts: list[Formula] = []
        to_terms(formula, parts)
        if all(part.is_column for part in parts):
            smooth.append(Shape.of(formula))
    rows = Rows.of(values, target[order], weights[order] / weights.mean())
    return Task(data, inputs, rows, prices, starts, smooth, operators)
