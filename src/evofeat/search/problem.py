"""The training rows, as every search sees them."""

from dataclasses import dataclass, replace

import numpy as np

from evofeat.arrays import Floats, Ints


@dataclass(frozen=True)
class Problem:
    """Encoded training rows.

    data: shape (rows, columns), column-major. NaN is a gap; a level is held as its index.
    n_levels: shape (columns,). 0 marks a numeric column.
    labels: shape (rows,), from 0 to `n_classes` - 1.
    weights: shape (rows,), positive frequencies, with class weights folded in.
    groups: shape (rows,), numbered from 0. Rows of one group stay in one fold.
    values: shape (rows,), the amounts, counts or follow-up times of an outcome without classes.
        `labels` are then all 0, or say which rows had the event.
    offset: shape (rows,), the logarithm of the exposure.
    """

    data: Floats
    n_levels: Ints
    labels: Ints
    n_classes: int
    weights: Floats
    groups: Ints | None = None
    values: Floats | None = None
    offset: Floats | None = None

    @property
    def n_rows(self) -> int:
        return len(self.labels)

    @property
    def n_columns(self) -> int:
        return len(self.n_levels)

    def numeric_columns(self) -> list[int]:
        return np.flatnonzero(self.n_levels == 0).tolist()

    def categorical_columns(self) -> list[int]:
        return np.flatnonzero(self.n_levels).tolist()

    def class_totals(self) -> Floats:
        totals = np.bincount(self.labels, self.weights, minlength=self.n_classes)
        return np.asarray(totals, dtype=np.float64)

    def take(self, rows: Ints) -> "Problem":
        return replace(
            self,
            data=np.take(self.data.T, rows, axis=1).T,
            labels=self.labels[rows],
            weights=self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            values=None if self.values is None else self.values[rows],
            offset=None if self.offset is None else self.offset[rows],
        )

    def sample_rows(self, size: int, rng: np.random.Generator) -> Ints:
        """About `size` rows in ascending order, stratified, with some of every class."""
        if size >= self.n_rows:
            return np.arange(self.n_rows)
        parts = []
        for label in range(self.n_classes):
            members = np.flatnonzero(self.labels == label)
            share = max(round(len(members) * size / self.n_rows), min(len(members), 2))
            parts.append(rng.choice(members, share, replace=False, shuffle=False))
        return np.sort(np.concatenate(parts))
