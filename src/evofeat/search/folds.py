"""The folds on which a search scores its candidates."""

from dataclasses import dataclass

import numpy as np

from evofeat.arrays import Ints
from evofeat.search.problem import Problem

Folds = list[tuple[Ints, Ints]]
"""The training rows and the test rows of each fold."""


@dataclass(frozen=True)
class FoldPlan:
    """Either a number of stratified folds to draw, or folds that the user fixed."""

    count: int
    fixed: Folds | None = None

    def draw(self, problem: Problem, rng: np.random.Generator, rows: Ints | None = None) -> Folds:
        """Folds of the whole problem or, given a sample's `rows`, of `problem.take(rows)`."""
        if self.fixed is not None:
            return self.fixed if rows is None else restrict(self.fixed, rows, problem.n_rows)
        within = slice(None) if rows is None else rows
        groups = None if problem.groups is None else problem.groups[within]
        return stratified_folds(problem.labels[within], groups, self.count, rng)

    def draw_sample(
        self, problem: Problem, size: int, rng: np.random.Generator
    ) -> tuple[Problem, Folds]:
        """A sample of `size` rows, and its folds. A smaller problem is returned itself."""
        if size < problem.n_rows:
            rows = problem.sample_rows(size, rng)
            # A sample can miss every test row of folds that the user fixed.
            if folds := self.draw(problem, rng, rows):
                return problem.take(rows), folds
        return problem, self.draw(problem, rng)


def stratified_folds(
    labels: Ints, groups: Ints | None, count: int, rng: np.random.Generator
) -> Folds:
    """Up to `count` folds: fewer where there are fewer rows, or fewer groups."""
    fold_of_row = assign_folds(labels, groups, count, rng)
    if not fold_of_row.any():
        every_row = np.arange(len(labels))
        return [(every_row, every_row)]
    return [
        (np.flatnonzero(fold_of_row != fold), np.flatnonzero(fold_of_row == fold))
        for fold in range(fold_of_row.max() + 1)
    ]


def assign_folds(labels: Ints, groups: Ints | None, count: int, rng: np.random.Generator) -> Ints:
    """The test fold of each row. Rows, or whole groups, are dealt out class by class."""
    if groups is not None:
        _, groups = np.unique(groups, return_inverse=True)
        members = np.zeros((groups.max() + 1, labels.max() + 1))
        np.add.at(members, (groups, labels), 1)
        # A group is dealt with the class that it holds the largest share of.
        shares = members / np.maximum(members.sum(axis=0), 1)
        return assign_folds(shares.argmax(axis=1), None, count, rng)[groups]
    shuffled = rng.permutation(len(labels))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    fold_of_row = np.empty(len(labels), dtype=np.int64)
    fold_of_row[by_class] = np.arange(len(labels)) % count
    return fold_of_row


def restrict(folds: Folds, rows: Ints, n_rows: int) -> Folds:
    """The same folds on only `rows`, renumbered. A fold left without rows is dropped."""
    position = np.full(n_rows, -1)
    position[rows] = np.arange(len(rows))
    moved = ((position[train], position[test]) for train, test in folds)
    kept = ((train[train >= 0], test[test >= 0]) for train, test in moved)
    return [(train, test) for train, test in kept if len(train) and len(test)]
