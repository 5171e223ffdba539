"""What the search for an equation is given."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice, permutations

import numpy as np
from scipy.stats import spearmanr

from evofeat.arrays import Floats
from evofeat.formula.evaluate import unprotected
from evofeat.formula.formula import Formula, constant
from evofeat.formula.parsing import Function
from evofeat.formula.units import Units
from evofeat.search.evo.equation.formulas import to_formula, to_terms
from evofeat.search.evo.equation.patterns import by_relevance
from evofeat.search.evo.equation.prices import Prices
from evofeat.search.evo.equation.rows import Rows
from evofeat.search.evo.equation.shapes import Shape
from evofeat.search.evo.equation.terms import Sum

_SCREENED_ROWS = 300
_MOST_SCREENED = 400
_MOST_USES = 4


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
    functions: Sequence[Function]

    def formula(self, terms: Sum) -> Formula:
        return to_formula(terms, self.inputs)

    def is_defined(self, formula: Formula) -> bool:
        return bool(np.isfinite(unprotected(formula, self.data)).all())

    def allows(self, terms: Sum) -> bool:
        return self.operators is None or self._is_allowed(self.formula(terms), self.operators)

    def _is_allowed(self, formula: Formula, operators: Collection[str]) -> bool:
        """A product of a column with itself, or a sign, needs no operator of its own."""
        if not formula.columns() or formula in self.inputs:
            return True
        uses = (function.arguments(formula) for function in self.functions)
        if any(use and all(self._is_allowed(a, operators) for a in use) for use in uses):
            return True
        spellings = {"neg", "sub", "mul"} if formula.op == "neg" else {formula.op}
        if formula.op == "pow" and formula.args[1].is_constant and not formula.args[1].value % 1:
            spellings |= {"mul", {2.0: "square", 3.0: "cube"}.get(formula.args[1].value, "mul")}
        is_known = not spellings.isdisjoint(operators)
        return is_known and all(self._is_allowed(arg, operators) for arg in formula.args)


def task_of(
    data: Floats,
    target: Floats,
    weights: Floats,
    inputs: Sequence[Formula],
    given: Sequence[Formula] = (),
    functions: Sequence[Function] = (),
    units: Units | None = None,
    operators: Collection[str] | None = None,
    loss: str = "auto",
) -> Task:
    """`data` has shape (rows, columns), and the inputs have a value on each row.

    `given` are starting points, and so are the likeliest uses of the user's `functions`.
    """
    inputs = list(inputs)
    # Any order that mixes sorted rows will do, and a resumed search needs the same one.
    order = np.random.default_rng(0).permutation(len(target))
    data, target = data[order], target[order]
    uses = [use for f in functions for use in _uses(f, inputs, data, target, units)]
    starts = [to_terms(formula, inputs) for formula in (*given, *uses)]
    values = np.array([unprotected(formula, data) for formula in inputs]).reshape(-1, len(target))
    if operators is not None and not {"log", "log10"}.isdisjoint(operators):
        operators = {*operators, "ln"}
    own = {part.op for function in functions for part in function.body.walk()}
    priced = None if operators is None else {*operators, *own}
    prices = Prices(np.empty((len(inputs), 0)), None, priced)
    if units is not None and inputs:
        prices = Prices(*units.dimensions(inputs), priced)
    smooth = []
    for formula in (function.body for function in functions if function.arity == 1):
        parts: list[Formula] = []
        to_terms(formula, parts)
        if all(part.is_column for part in parts):
            smooth.append(Shape.of(formula))
    rows = Rows.of(values, target, weights[order] / weights.mean(), loss)
    return Task(data, inputs, rows, prices, starts, smooth, operators, functions)


def _uses(
    function: Function, inputs: list[Formula], data: Floats, target: Floats, units: Units | None
) -> list[Formula]:
    """The function of those inputs, or typical values of them, that best follow the target."""
    values = [unprotected(formula, data[:_SCREENED_ROWS]) for formula in inputs]
    if not values:
        return []
    ranked = by_relevance(np.array(values), target[:_SCREENED_ROWS])
    ranked = ranked[: max(function.arity, 12 // function.arity)]
    arguments = [inputs[at] for at in ranked]
    arguments += [constant(float(np.median(values[at])) or 1.0) for at in ranked[:3]]
    scores = {}
    for chosen in islice(permutations(arguments, function.arity), _MOST_SCREENED):
        use = function.of(*chosen)
        own = unprotected(use, data[:_SCREENED_ROWS])
        if np.isfinite(own).all() and np.ptp(own) and (units is None or units.allows(use)):
            scores[use] = abs(spearmanr(own, target[:_SCREENED_ROWS]).statistic)
    best = sorted(scores, key=lambda use: -scores[use])[:_MOST_USES]
    return [use for use in best if np.isfinite(unprotected(use, data)).all()]
