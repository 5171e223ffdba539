"""Rows with their outcome, and the outer folds that hold some of them out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import _safe_indexing

from evofeat.arrays import Floats, Ints
from evofeat.evaluation.tasks.base import Target
from evofeat.search.folds import assign_folds, stratified_folds

_MOST_HELD_OUT = 50_000


@dataclass(frozen=True)
class Rows:
    """A table and its outcome. `groups` holds whole-number codes, of any `group_names`."""

    X: Any
    target: Target
    weights: Floats | None = None
    groups: Ints | None = None
    group_names: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.target.strata)

    @property
    def inner_groups(self) -> Ints | None:
        """The groups for a fit's own folds, which a single group cannot give."""
        return None if self.groups is None or (self.groups == self.groups[0]).all() else self.groups

    def with_own_levels(self) -> "Rows":
        """Without the levels that only other rows have, of which a categorical dtype would tell."""
        if not isinstance(self.X, pd.DataFrame):
            return self
        X = self.X.copy(deep=False)
        for position, dtype in enumerate(X.dtypes):
            if isinstance(dtype, pd.CategoricalDtype) and (values := X.iloc[:, position]).count():
                X.isetitem(position, values.cat.remove_unused_categories())
        return replace(self, X=X)

    def take(self, positions: Ints) -> "Rows":
        return replace(
            self,
            X=_safe_indexing(self.X, positions),
            target=self.target.take(positions),
            weights=None if self.weights is None else self.weights[positions],
            groups=None if self.groups is None else self.groups[positions],
        )


@dataclass(frozen=True)
class Part:
    """Some rows of a table. They are copied out only when needed."""

    source: Rows
    positions: Ints

    @classmethod
    def whole(cls, rows: Rows) -> "Part":
        return cls(rows, np.arange(len(rows)))

    def rows(self) -> Rows:
        return self.source.take(self.positions)

    @property
    def target(self) -> Target:
        return self.source.target.take(self.positions)

    @property
    def weights(self) -> Floats:
        weights = self.source.weights
        return np.ones(len(self.positions)) if weights is None else weights[self.positions]

    @property
    def units(self) -> Ints:
        """What is drawn independently: each row's group, or else the row itself."""
        groups = self.source.groups
        return self.positions if groups is None else groups[self.positions]


@dataclass(frozen=True)
class Fold:
    train: Part
    test: Part


def draw_folds(rows: Rows, count: int, seed: int, repeats: int = 1) -> list[Fold]:
    """Stratified folds that keep groups whole. A count of 1 holds out about a fifth, once."""
    # The second word sets this stream apart from those of a search's steps.
    rng = np.random.default_rng([seed, 0, 2])
    pairs = [pair for _ in range(repeats) for pair in _draw(rows, count, rng)]
    return [Fold(Part(rows, train), Part(rows, test)) for train, test in pairs]


def _draw(rows: Rows, count: int, rng: np.random.Generator) -> list[tuple[Ints, Ints]]:
    if count > 1:
        return stratified_folds(rows.target.strata, rows.groups, count, rng)
    parts = max(5, math.ceil(len(rows) / _MOST_HELD_OUT))
    is_held_out = assign_folds(rows.target.strata, rows.groups, parts, rng) == 0
    return [(np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out))]
