"""The rows on which one search trains, confirms and validates its trees."""

import math
from dataclasses import dataclass, replace

import numpy as np

from evofeat.arrays import Ints
from evofeat.classic.genetic_tree.cost import weigh_errors
from evofeat.classic.genetic_tree.encoding.genome import FIELDS, Genome
from evofeat.classic.genetic_tree.encoding.grid import CodedColumn, make_grid
from evofeat.classic.genetic_tree.encoding.packing import Packed, pack
from evofeat.classic.genetic_tree.workspace import workspace
from evofeat.search.folds import assign_folds
from evofeat.search.problem import Problem
from evofeat.search.run import Run

CONFIRMING_SAMPLES = 5
"""A large table's trees are confirmed on up to this many samples' worth of rows."""


@dataclass(frozen=True)
class SearchRows:
    """`confirming` holds the training rows on which costs are compared: all, unless too many."""

    problem: Problem
    grid: list[CodedColumn]
    training_rows: Ints
    confirming: Packed
    validation: Packed | None
    sample_size: int

    @property
    def is_sampled(self) -> bool:
        return len(self.training_rows) > self.sample_size

    def sample(self, rng: np.random.Generator, run: Run) -> Packed:
        """The rows for one step: those of `confirming`, or a new sample of a large table."""
        if not self.is_sampled:
            return self.confirming
        rows = _at_most(self.problem, self.training_rows, self.sample_size, rng)
        return pack(self.problem, rows, self.grid, run.check)

    def validation_errors(self, tree: Genome) -> float:
        """The weight of the validation rows that a labelled tree gets wrong."""
        if self.validation is None:
            return 0.0
        work = workspace(self.validation, tree.shape[1] // FIELDS)
        return weigh_errors(self.validation, work, tree)


def divide_rows(
    problem: Problem, validation_fraction: float, sample_size: int | None, seed: int, run: Run
) -> SearchRows:
    rng = np.random.default_rng(seed)
    size = problem.n_rows if sample_size is None else sample_size
    training, validation = hold_out(problem, validation_fraction, rng)
    confirming = _at_most(problem, training, CONFIRMING_SAMPLES * size, rng)
    # Thinned alike, the two kinds of rows keep their shares in the final choice.
    n_validating = math.ceil(len(validation) * len(confirming) / len(training))
    validation = _at_most(problem, validation, n_validating, rng)
    grid = make_grid(problem, confirming, run.check)
    packed = pack(problem, confirming, grid, run.check)
    held_out = pack(problem, validation, grid, run.check) if len(validation) else None
    return SearchRows(problem, grid, training, packed, held_out, size)


def hold_out(problem: Problem, fraction: float, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Training and validation rows: stratified, in whole groups, and never all held out."""
    if not fraction:
        return np.arange(problem.n_rows), np.arange(0)
    # With a fold for each row or group, the folds number them class by class.
    turn = assign_folds(problem.labels, problem.groups, problem.n_rows, rng)
    is_held = np.floor((turn + 1) * fraction) > np.floor(turn * fraction)
    return np.flatnonzero(~is_held), np.flatnonzero(is_held)


def _at_most(problem: Problem, rows: Ints, size: int, rng: np.random.Generator) -> Ints:
    if len(rows) <= size:
        return rows
    return rows[replace(problem, labels=problem.labels[rows]).sample_rows(size, rng)]
