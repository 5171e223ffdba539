"""Keeping a search from learning which group a row is in.

A few groups, such as hospitals, each get an intercept during the search, so a feature must earn
its place within them. Many groups, such as patients, count as fewer rows instead.
"""

from dataclasses import replace

import numpy as np

from evofeat.formula.formula import column
from evofeat.search.evo.effects.gate import Constraints
from evofeat.search.problem import Problem

MOST_STRATA = 50


def with_strata(problem: Problem, constraints: Constraints) -> tuple[Problem, Constraints]:
    """With the groups as a further column, which is kept and does not count against any limit."""
    assert problem.groups is not None
    data = np.asfortranarray(np.column_stack([problem.data, problem.groups]))
    n_levels = np.append(problem.n_levels, problem.groups.max() + 1)
    return replace(problem, data=data, n_levels=n_levels), replace(
        constraints,
        max_size=constraints.max_size + 1,
        max_effects=constraints.max_effects and constraints.max_effects + 1,
        kept=(*constraints.kept, column(problem.n_columns)),
        strata=column(problem.n_columns),
    )


def design_effect(problem: Problem) -> float:
    """Kish's: how many rows are worth one, since a group's outcomes are alike."""
    assert problem.groups is not None
    if problem.values is None:
        outcomes = np.arange(problem.n_classes)[:, None] == problem.labels
    else:
        outcomes = np.unique(problem.values, return_inverse=True)[1][None]
    weights, clustered, independent = problem.weights, 0.0, 0.0
    for outcome in outcomes:
        residuals = weights * (outcome - np.average(outcome, weights=weights))
        clustered += np.square(np.bincount(problem.groups, residuals)).sum()
        independent += (residuals * residuals / weights).sum()
    return max(1.0, clustered / independent) if independent else 1.0
