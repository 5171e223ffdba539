"""Fitting one equation: the rows and columns that it can use, its front, and when to doubt it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from msgspec import UNSET

from evofeat.arrays import Bools, Floats
from evofeat.errors import EvofeatError, warn
from evofeat.estimators.searching import Fit
from evofeat.estimators.training import Training
from evofeat.formula.evaluate import unprotected
from evofeat.formula.formula import Formula, apply, column, constant
from evofeat.formula.printing import to_text
from evofeat.formula.units import Units
from evofeat.model.model import Model, Solution, vocabulary_of
from evofeat.model.scorers.equation import Equation
from evofeat.outcomes.intervals import residual_quantiles
from evofeat.outcomes.links import Identity
from evofeat.search.evo.effects.gate import ALWAYS_THERE, Constraints
from evofeat.search.evo.equation.front import Member, front_of
from evofeat.search.evo.equation.search import EquationSearch
from evofeat.search.evo.equation.task import Task, task_of

_MOST_LEVELS = 6
_MOST_UNEXPLAINED = 0.5
# An equation that needs this many fitted numbers to fit this loosely is a curve, not a law.
_MANY_NUMBERS, _LOOSE = 5, 0.05


class Front(NamedTuple):
    """Models by size, their entries of `front_`, and the position of the default choice."""

    models: list[Model]
    entries: list[dict[str, Any]]
    chosen: int

    def within(self, size: int) -> "Front":
        count = sum(entry["size"] <= size for entry in self.entries)
        return Front(self.models[:count], self.entries[:count], count - 1)


def equations(fit: Fit, constraints: Constraints, estimator: Any) -> Front:
    task = _task(fit.training, constraints, estimator)
    search = EquationSearch(task)
    pool = fit.drive(search).state.pool
    members, chosen = front_of(pool, task, constraints.max_size, estimator.sample_size)
    writer = _Writer(fit.training, task, constraints.units)
    models = [writer.model(member, _caution(member, search)) for member in members]
    return Front(models, list(map(writer.entry, members, models)), chosen)


def _task(training: Training, constraints: Constraints, estimator: Any) -> Task:
    problem = training.problem
    assert problem.values is not None
    inputs, rows = _usable(training, constraints.kept)
    return task_of(
        problem.data[rows],
        problem.values[rows],
        problem.weights[rows],
        inputs,
        constraints.kept,
        constraints.functions,
        constraints.units,
        None if estimator.operators is None else constraints.operators | ALWAYS_THERE,
        estimator.loss,
    )


def _usable(training: Training, given: tuple[Formula, ...]) -> tuple[list[Formula], Bools]:
    """The inputs, and the rows that have them all. Columns go until half of the rows do."""
    data, names = training.problem.data, training.schema.names
    needed = {index for formula in given for index in formula.columns()}
    inputs = {index: list(_inputs(training, index)) for index in range(len(names))}
    missing = ~np.isfinite(data)
    columns = [index for index in inputs if inputs[index] or index in needed]
    rows, left_out = ~missing[:, columns].any(axis=1), []
    for index in sorted(set(columns) - needed, key=lambda index: -missing[:, index].sum()):
        if rows.mean() < 0.5 and missing[:, index].any():
            columns.remove(index)
            left_out.append(repr(names[index]))
            rows = ~missing[:, columns].any(axis=1)
    if left_out:
        warn(f"Too many values are missing for the equation to use {', '.join(left_out)}.")
    if not rows.any():
        raise EvofeatError("No row has all the columns of the given formulas.")
    if not rows.all():
        warn(f"An equation needs every value, so {(~rows).sum():,} rows with gaps were left out.")
    for formula in given:
        if count := np.isnan(unprotected(formula, data[rows])).sum():
            raise EvofeatError(
                f"The formula {to_text(formula, vocabulary_of(training.schema))} is undefined on "
                f"{count:,} rows. Correct it, or leave those rows out."
            )
    varying = (f for index in columns for f in inputs[index] if np.ptp(unprotected(f, data[rows])))
    return list(varying), np.asarray(rows)


def _inputs(training: Training, index: int) -> Iterator[Formula]:
    """A number is one input, and a column of a few levels is a test for each."""
    n_levels = training.schema.n_levels[index]
    if not n_levels:
        yield column(index)
    elif n_levels <= _MOST_LEVELS:
        levels = range(1 if n_levels == 2 else 0, n_levels)
        yield from (apply("eq", column(index), constant(level)) for level in levels)
    else:
        name = training.schema.names[index]
        warn(f"The equation leaves out {name!r}, which has more than {_MOST_LEVELS} levels.")


def _caution(member: Member, search: EquationSearch) -> str:
    error = member.candidate.error
    is_curve = error > _LOOSE and member.candidate.n_fitted >= _MANY_NUMBERS
    if not member.formula.columns():
        reason = "a constant is the shortest account of these rows"
    elif error > _MOST_UNEXPLAINED or is_curve:
        reason = f"this equation leaves {error:.0%} of the variance unexplained"
    elif search.leaves_pattern(member.candidate):
        reason = "the residuals of this equation have a pattern"
    else:
        return ""
    return (
        f"No law fits: {reason}. The additive model (learner='additive', --learner additive) "
        "needs no closed form."
    )


@dataclass(frozen=True)
class _Writer:
    training: Training
    task: Task
    units: Units | None

    def model(self, member: Member, caution: str) -> Model:
        constants = tuple(self.units.of_constants(member.formula)) if self.units else ()
        scorer = Equation(self._named_units(member.formula), constants, caution)
        model = self.training.model("evo", Solution((member.formula,), scorer))
        rows = self.task.rows
        noise = rows.noises[member.candidate.noise]
        residuals = noise.target - noise.scale(self._values(member))
        quantiles = residual_quantiles(residuals, rows.weights, member.candidate.n_fitted)
        variance = self._rmse(member) ** 2 or 1e-300
        return replace(
            model, link=Identity("squared_error", variance, quantiles, noise.knee or UNSET)
        )

    def entry(self, member: Member, model: Model) -> dict[str, Any]:
        return {
            "size": model.solution.size,
            "effects": 1,
            "n_numbers": model.count_numbers(),
            "score": -member.candidate.misfit / len(self.task.rows),
            "formulas": [model.text(0)],
            "rmse": self._rmse(member),
            "length": member.candidate.length,
        }

    def _values(self, member: Member) -> Floats:
        return unprotected(member.formula, self.task.data)

    def _rmse(self, member: Member) -> float:
        errors = (self.task.rows.target - self._values(member)).clip(-1e150, 1e150)
        return float(np.sqrt(np.average(errors**2, weights=self.task.rows.weights)))

    def _named_units(self, formula: Formula) -> tuple[tuple[str, str], ...]:
        if self.units is None:
            return ()
        names = self.training.schema.names
        pairs = [(self.training.target or "y", self.units.target_text)]
        pairs += [(names[index], self.units.texts[index]) for index in formula.columns()]
        return tuple((name, unit) for name, unit in pairs if unit)
