"""An effect's coefficients: what each adds to every row, and their prior.

The *cells* of an effect are its knots or levels, then the rows set apart: missing, otherwise, and
each code. A row lies in one cell, or between two knots.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array

from evofeat.arrays import Bools, Floats, Ints
from evofeat.fitting.linalg import cholesky, inverse, log_determinant
from evofeat.search.evo.effects.features import FIRST_CODE, MISSING, OTHERWISE, Feature
from evofeat.search.evo.effects.tuning import Tuning

_MOST_LEVELS = 500
_FLAG_RISE = 2.0


class Cells:
    """Where each row of a feature lies: in cell `lower`, and a `share` of the way to the next."""

    def __init__(self, feature: Feature, knots: Floats) -> None:
        self.feature, self.knots = feature, knots
        self.n_shape = feature.n_levels or len(knots)
        self.count = self.n_shape + FIRST_CODE + len(feature.codes)
        positions = feature.values
        if not feature.n_levels:
            positions = np.interp(positions, knots, np.arange(len(knots)))
        positions = np.where(feature.is_known, positions, self.n_shape + feature.apart)
        self.lower: Ints = positions.astype(np.int64)
        self.share = positions - self.lower
        self.rows = self.sums(feature.weights)

    def sums(self, values: Floats) -> Floats:
        """Of a value for each row, shared between its two cells."""
        upper = np.bincount(self.lower, values * self.share, self.count)
        sums = np.bincount(self.lower, values, self.count) - upper
        sums[1:] += upper[:-1]
        return sums  # type: ignore[return-value]

    def gram(self, weights: Floats) -> Floats:
        """The weighted products of the rows' shares in the cells, shape (cells, cells)."""
        both = np.bincount(self.lower, weights * self.share * (1 - self.share), self.count)[:-1]
        beside = np.diag(both, 1) + np.diag(both, -1)
        return beside + np.diag(self.sums(weights) - beside.sum(axis=1))

    @cached_property
    def shares(self) -> csc_array:
        """Shape (cells, rows)."""
        n_rows = len(self.lower)
        cells = np.minimum(self.lower[:, None] + (0, 1), self.count - 1).ravel()
        shares = np.column_stack([1 - self.share, self.share]).ravel()
        return csc_array((shares, cells, np.arange(0, 2 * n_rows + 1, 2)), (self.count, n_rows))

    def spread(self, table: Floats) -> Floats:
        """From shape (cells, columns) to (columns, rows)."""
        values = table.T.take(self.lower, axis=1)
        if not self.feature.n_levels:
            values += np.diff(table, axis=0, append=0).T.take(self.lower, axis=1) * self.share
        return values

    def centred(self, table: Floats) -> Floats:
        """So that a missing value with no coefficient adds what the usual row does."""
        is_known = np.arange(self.count) != self.n_shape + MISSING
        rows = self.rows * is_known
        return table - np.outer(is_known, rows @ table / max(rows.sum(), 1e-300))


@dataclass(frozen=True, eq=False)
class Basis:
    """`table`, shape (cells, coefficients), is what each coefficient adds in each cell.

    The first `n_shape` coefficients are the rises between knots, or belong to levels. Each of the
    others is one cell set apart.
    """

    cells: Cells
    table: Floats
    n_shape: int
    precision: Floats
    signs: Floats

    @cached_property
    def design(self) -> Floats:
        return self.cells.spread(self.table)

    @cached_property
    def log_determinant(self) -> float:
        return log_determinant(self.precision)

    def restricted(self, mapping: Floats, n_shape: int, signs: Floats) -> "Basis":
        """With fewer coefficients, from which `mapping` gives the present ones."""
        precision = mapping.T @ self.precision @ mapping
        return Basis(self.cells, self.table @ mapping, n_shape, precision, signs)

    def on(self, feature: Feature) -> "Basis":
        """The same on other rows."""
        cells = Cells(feature, self.cells.knots)
        return replace(self, cells=cells, table=cells.centred(self.table))


class Shapes:
    """The shapes that a feature can take on some knots: a line, and curves that bend ever more."""

    def __init__(self, cells: Cells, missing_effects: bool, tuning: Tuning) -> None:
        self.cells, self._tuning = cells, tuning
        rows, is_apart = cells.rows[: cells.n_shape], cells.rows[cells.n_shape :] > 0
        n_missing, n_rows = cells.rows[cells.n_shape + MISSING], cells.rows.sum()
        enough = min(tuning.least_missing_rows, tuning.least_missing_share * n_rows)
        is_apart[MISSING] &= missing_effects and enough <= n_missing < n_rows
        # What a condition does by itself belongs to the effect of its own column.
        is_apart[OTHERWISE] = False
        if cells.feature.n_levels:
            shape = np.eye(cells.n_shape)[:, _common(rows)]
        else:
            shape = np.tri(cells.n_shape, cells.n_shape - 1, -1)
            shape -= rows @ shape / max(rows.sum(), 1e-300)
        self.n_shape = shape.shape[1]
        table = np.zeros((cells.count, self.n_shape + is_apart.sum()))
        table[: cells.n_shape, : self.n_shape] = shape
        table[cells.n_shape :, self.n_shape :] = np.eye(len(is_apart))[:, is_apart]
        self.table = cells.centred(table)
        self.can_bend = not cells.feature.n_levels and self.n_shape > 1

    def covariance(self, bend: float) -> Floats:
        """The prior of the coefficients at a scale of 1. A line's has rank 1 in the rises."""
        covariance = np.eye(self.table.shape[1]) * self._tuning.level_scale**2
        if not self.cells.feature.n_levels:
            line, ranks = self._trends
            rises = np.outer(line, line)
            if bend:
                rises += self._tuning.rank_share * (np.outer(ranks, ranks) - rises)
                # A random walk of variance near 1.
                rises += bend**2 * 6 / self.n_shape * np.eye(self.n_shape)
            covariance[: self.n_shape, : self.n_shape] = rises
        return covariance

    @cached_property
    def roots(self) -> Floats:
        """For each of the tuning's bends that applies, R with R @ R.T the covariance."""
        width = self.table.shape[1]
        roots = np.zeros((len(self._tuning.bends) if self.can_bend else 1, width, width))
        straight = self._straight
        roots[0, :, : straight.shape[1]] = straight
        for position in range(1, len(roots)):
            roots[position] = cholesky(self.covariance(self._tuning.bends[position]))
        return roots

    def basis(self, scale: float, bend: float, direction: int) -> Basis:
        if bend and self.can_bend:
            table, n_shape, precision = self.table, self.n_shape, inverse(self.covariance(bend))
        else:
            table = self.table @ self._straight
            n_shape = table.shape[1] - (self.table.shape[1] - self.n_shape)
            precision = np.eye(table.shape[1])
        signs = np.where(np.arange(table.shape[1]) < n_shape, float(direction), 0.0)
        return Basis(self.cells, table, n_shape, precision / scale**2, signs)

    @cached_property
    def _straight(self) -> Floats:
        root = np.eye(self.table.shape[1]) * self._tuning.level_scale
        if self.cells.feature.n_levels or not self.n_shape:
            return root
        root[: self.n_shape, self.n_shape - 1] = self._trends[0]
        return root[:, self.n_shape - 1 :]

    @cached_property
    def _trends(self) -> tuple[Floats, Floats]:
        """The rises of a line in the values and of one in the ranks, each of variance near 1."""
        if self.n_shape == 1 and not self.cells.share.any():
            return np.array([_FLAG_RISE]), np.array([_FLAG_RISE])
        feature, knots = self.cells.feature, self.cells.knots
        values, weights = feature.distinct
        shares = weights / weights.sum()
        places = (values.clip(knots[0], knots[-1]) - knots[0]) / (knots[-1] - knots[0])
        deviation = np.sqrt(shares @ (places - shares @ places) ** 2)
        ranks = np.interp(knots, values, shares.cumsum() - shares / 2)
        widths = np.diff(knots) / (knots[-1] - knots[0])
        return widths / max(deviation, 1e-3), np.diff(ranks) * np.sqrt(12)


def _common(rows: Floats) -> Bools:
    common = np.zeros(len(rows), np.bool_)
    common[np.argsort(-rows, kind="stable")[:_MOST_LEVELS]] = True
    return common & (rows > 0)
