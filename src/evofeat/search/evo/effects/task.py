"""What one search works on: its rows, its plain features and its family."""

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from evofeat.formula.formula import Formula, column
from evofeat.outcomes.families import of_labels, of_values
from evofeat.outcomes.family import Family
from evofeat.search.evo.atoms import find_atoms, short_median
from evofeat.search.evo.effects.canonical import canonical
from evofeat.search.evo.effects.features import Sample
from evofeat.search.evo.effects.fitter import Fitter
from evofeat.search.evo.effects.gate import Constraints, Gate
from evofeat.search.evo.effects.groups import MOST_STRATA, design_effect, with_strata
from evofeat.search.evo.effects.tuning import Tuning
from evofeat.search.problem import Problem

_SAMPLES_FITTED = 10
_ROWS_A_CLASS = 200


class Task:
    """Models are fitted on a few samples' worth of rows, and formulas screened on one sample.

    Each unit of the problem's weight counts as `evidence` rows. `strata` is the column of groups.
    """

    def __init__(
        self,
        problem: Problem,
        constraints: Constraints,
        tuning: Tuning,
        sample_size: int | None,
        evidence: float = 1.0,
    ) -> None:
        weighted = replace(problem, weights=problem.weights * evidence)
        whole, order = canonical(weighted, constraints.names)
        if whole.groups is not None and whole.groups.max() < MOST_STRATA:
            order = np.append(order, whole.n_columns)
            whole, constraints = with_strata(whole, constraints)
        elif whole.groups is not None:
            share = 1 / design_effect(whole)
            whole, evidence = replace(whole, weights=whole.weights * share), evidence * share
        self.whole, self.strata = whole, constraints.strata
        self.constraints, self.tuning, self.evidence = constraints, tuning, evidence
        self.ranks = {index: rank for rank, index in enumerate(order.tolist())}
        self.sample_size = sample_size or self.whole.n_rows
        # The work grows with rows times classes.
        n_classes = max(self.whole.n_classes, 2)
        least = min(self.sample_size, _ROWS_A_CLASS * n_classes)
        most = max(self.sample_size * _SAMPLES_FITTED // n_classes, least)
        self.problem = _first_rows(self.whole, most) if sample_size else self.whole
        self.gate = Gate(constraints, self.whole.data, self.whole.n_levels)
        self._atoms = find_atoms(self.problem) if constraints.learner == "linear" else None
        self.fitter = self.fitter_on(self.problem)
        self._fill = cache(self._median)
        self.family: Callable[[str], Family] = cache(lambda name: family_on(self.problem, name))

    @cached_property
    def screened(self) -> Problem:
        return _first_rows(self.problem, self.sample_size)

    @cached_property
    def screening_fitter(self) -> Fitter:
        return self.fitter if self.screened is self.problem else self.fitter_on(self.screened)

    @cached_property
    def bases(self) -> list[Formula]:
        """The plain features. A linear model takes levels and missing values one by one."""
        if self._atoms is not None:
            allowed = self.constraints.missing_effects
            found = [atom for atom in self._atoms.formulas if allowed or atom.op != "missing"]
        else:
            data = self.problem.data
            is_missing = np.isnan(data)
            varies = np.fmin.reduce(data) < np.fmax.reduce(data)
            varies |= is_missing.any(axis=0) & ~is_missing.all(axis=0)
            found = [column(index) for index in np.flatnonzero(varies).tolist()]
            found += self.constraints.date_features
        admitted = [formula for formula in found if self.gate.admit(formula)]
        admitted = [formula for formula in admitted if self.strata not in set(formula.walk())]
        return sorted(admitted, key=lambda formula: self.ranks[formula.columns()[0]])

    def relabelled(self, rows: Problem, family: Family, tuning: Tuning) -> "Task":
        """With the same features and constraints, on other rows, all of which are fitted."""
        other = copy(self)
        other.bases, other.tuning, other.family = self.bases, tuning, lambda name: family
        other.whole = other.problem = other.screened = rows
        other.fitter = other.screening_fitter = other.fitter_on(rows)
        return other

    def fills(self, columns: Iterable[int]) -> dict[int, float]:
        """A stand-in for the missing values of each of these columns that is numeric."""
        numeric = (index for index in columns if not self.whole.n_levels[index])
        return {at: self._fill(at) for at in numeric if at not in self.constraints.dates}

    def _median(self, index: int) -> float:
        feature = self.fitter.sample.feature(column(index))
        if self._atoms is not None:
            return self._atoms.fills[index]
        return short_median(feature.values[feature.is_known], feature.weights[feature.is_known])

    def fitter_on(self, rows: Problem) -> Fitter:
        fills = None if self._atoms is None else self._atoms.fills
        sample = Sample(rows.data, rows.n_levels, rows.weights, self.constraints, fills)
        return Fitter(sample, self.gate, self.tuning, min(self.problem.n_rows, rows.weights.sum()))


def family_on(rows: Problem, name: str) -> Family:
    if rows.values is None:
        return of_labels(rows.labels, rows.n_classes, rows.weights)
    return of_values(name, rows.values, rows.labels, rows.offset, rows.weights)


def _first_rows(problem: Problem, count: int) -> Problem:
    """A random sample, since the rows are in the order of a hash. No rare class loses a row."""
    if problem.n_rows <= count:
        return problem
    sizes = np.bincount(problem.labels)
    wanted = np.maximum(sizes * count // problem.n_rows, count // (5 * len(sizes)))
    parts = [np.flatnonzero(problem.labels == label)[:n] for label, n in enumerate(wanted)]
    sample = problem.take(np.sort(np.concatenate(parts)))
    # A class that is overrepresented weighs less, so that the sample stands for the table.
    shares = np.minimum(wanted, sizes) / np.maximum(sizes, 1)
    sample.weights[:] *= shares[sizes > 0].min() / shares[sample.labels]
    return sample
