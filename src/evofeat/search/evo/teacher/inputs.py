"""The standardised features that the teacher's members are fitted on."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import Formula, apply, constant
from evofeat.search.evo.atoms import Atoms
from evofeat.search.evo.scaling import Scaling
from evofeat.search.evo.teacher import tuning
from evofeat.search.problem import Problem

Reader = Callable[[Floats], Floats]
"""From encoded rows to standardised features, shape (rows, features)."""

_AT_ONCE = 256


class Inputs:
    """Some formulas as scaled on a problem's rows, where they have the `values`."""

    def __init__(
        self, formulas: Sequence[Formula], problem: Problem, fills: Mapping[int, float]
    ) -> None:
        self.formulas, self._fills = formulas, fills
        raw = self._raw(problem.data)
        self.scaling = Scaling.of(raw, problem.weights)
        self.values = self.scaling.applied(raw)

    def read(self, data: Floats) -> Floats:
        return self.scaling.applied(self._raw(data))

    def _raw(self, data: Floats) -> Floats:
        return Evaluator(data, self._fills, cache_bytes=0).matrix(self.formulas)


def strongest(atoms: Atoms, problem: Problem, count: int) -> list[Formula]:
    """The `count` atoms whose means differ most between the classes, in their given order."""
    if len(atoms.formulas) <= count:
        return atoms.formulas
    by_class = indicators(problem) * problem.weights
    sums = np.hstack(
        [
            by_class @ Inputs(atoms.formulas[start : start + _AT_ONCE], problem, atoms.fills).values
            for start in range(0, len(atoms.formulas), _AT_ONCE)
        ]
    )
    strengths = 1 / np.maximum(problem.class_totals(), 1e-12) @ sums**2
    return [atoms.formulas[i] for i in np.sort(np.argsort(-strengths, kind="stable")[:count])]


def without_skew(inputs: Inputs, weights: Floats) -> list[Formula]:
    """With the logarithm of each column of amounts whose long tail would dominate distances."""
    skews = weights @ (np.square(inputs.values) * inputs.values) / weights.sum()
    is_skewed = (skews >= tuning.LONG_TAIL_SKEW) & (inputs.scaling.lower >= 0)
    return [
        apply("log", apply("add", atom, constant(mean / 4))) if skewed and atom.is_column else atom
        for atom, skewed, mean in zip(
            inputs.formulas, is_skewed, inputs.scaling.centre, strict=True
        )
    ]


def indicators(problem: Problem) -> Floats:
    """1 where a row is of a class, shape (classes, rows)."""
    return (problem.labels == np.arange(problem.n_classes)[:, None]) * 1.0


def column_ranks(problem: Problem) -> Ints:
    """Each column's place in an order by contents, so that their given order changes nothing."""
    return np.argsort(np.lexsort(problem.data[:_AT_ONCE]))
