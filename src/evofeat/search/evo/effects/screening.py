"""Estimating what a feature would add to a model's evidence, without fitting it.

This is the score test, after the model's own columns are projected out. With several scores, each
is treated as if the others were known.
"""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Floats
from evofeat.fitting.linalg import whitener
from evofeat.fitting.newton import separate_whiteners
from evofeat.search.evo.effects.basis import Shapes
from evofeat.search.evo.effects.fitter import Regression

Dropped = tuple[int, ...]
"""The positions of the effects that a feature would replace."""


class Test(NamedTuple):
    """The log likelihood round 0 as a function of some new coefficients.

    The shapes end in (scores, coefficients), and for `overlap` in (..., the model's columns).
    """

    slope: Floats
    information: Floats
    overlap: Floats


class Removal(NamedTuple):
    directions: Floats
    distances: Floats
    loss: float


class Screen:
    def __init__(self, regression: Regression) -> None:
        self.regression = regression
        posterior, precision = regression.posterior, regression.prior.precision
        self.gradient, self.curvature = posterior.likelihood[1:3]
        self.whiteners = separate_whiteners(regression.design, posterior.likelihood, precision)
        # The fit stops a little short of its optimum.
        slope = self.gradient @ regression.design.T - posterior.coefficients @ precision
        self._rest = self.whiteners @ slope[:, :, None]
        self._optimum = posterior.coefficients + (self.whiteners.mT @ self._rest)[:, :, 0]
        # The scores of a softmax have one degree of freedom less than their number.
        self._share = max(len(self.gradient) - 1, 1) / len(self.gradient)
        self.removal = lru_cache(None)(self._removal)

    def covariances(self, span: slice) -> Floats:
        """Of some of the model's coefficients, for each score."""
        return self.whiteners[:, :, span].mT @ self.whiteners[:, :, span]

    def test(self, shapes: Shapes) -> Test:
        cells, table = shapes.cells, shapes.table
        sums = table.T @ (cells.shares @ self._by_row)
        by_score = sums.reshape(len(sums), len(self.gradient), -1).transpose(1, 0, 2)
        own = table.T @ np.array([cells.gram(each) for each in self.curvature]) @ table
        return self._projected(by_score[:, :, 0], own, by_score[:, :, 1:] @ self.whiteners.mT)

    def test_many(self, designs: np.ndarray) -> Test:
        """For single-precision designs of shape (features, coefficients, rows)."""
        count, width, n_rows = designs.shape
        sums = (designs.reshape(-1, n_rows) @ self._whitened_rows).astype(np.float64)
        by_score = sums.reshape(count, width, len(self.gradient), -1).transpose(0, 2, 1, 3)
        curvature = self.curvature.astype(np.float32)
        own = np.stack([(designs * each) @ designs.mT for each in curvature], 1).astype(np.float64)
        # Single precision must not make a copy of the model's own columns look informative.
        own *= 1 + 1e-4 * np.eye(width)
        return self._projected(by_score[..., 0], own, by_score[..., 1:])

    def without(self, test: Test, dropped: Dropped) -> Test:
        """The same test, in a model that lacks those effects."""
        if not dropped:
            return test
        directions, distances, _ = self.removal(dropped)
        freed = test.overlap @ directions
        slope = test.slope + (freed @ distances)[..., 0]
        return Test(slope, test.information + freed @ freed.mT, test.overlap)

    def gains(self, tests: Test, roots: Floats, scales: Floats) -> Floats:
        """The evidence under each prior, scale^2 * root @ root.T. Scales are the last axis."""
        strengths, axes = np.linalg.eigh(roots.mT @ tests.information @ roots)
        pulls = np.square(tests.slope[..., None, :] @ roots @ axes)[..., 0, :, None]
        ratios = 1 + np.maximum(strengths, 0)[..., None] * scales**2
        return self._share / 2 * (pulls * scales**2 / ratios - np.log(ratios)).sum(axis=(-3, -2))

    def loss(self, dropped: Dropped) -> float:
        return self.removal(dropped).loss if dropped else 0.0

    def _projected(self, slope: Floats, own: Floats, overlap: Floats) -> Test:
        return Test(slope - (overlap @ self._rest)[..., 0], own - overlap @ overlap.mT, overlap)

    def _removal(self, dropped: Dropped) -> Removal:
        spans, bases = self.regression.spans, self.regression.bases
        columns = np.concatenate([np.arange(spans[at].start, spans[at].stop) for at in dropped])
        parts = self.whiteners[:, :, columns]
        roots = np.array([whitener(part.T @ part) for part in parts])
        distances = roots @ self._optimum[:, columns, None]
        occam = len(parts) * sum(bases[at].log_determinant for at in dropped) / 2
        occam -= np.log(roots.diagonal(axis1=1, axis2=2)).sum()
        loss = self._share * (np.square(distances).sum() / 2 + occam)
        return Removal(parts @ roots.mT, distances, float(loss))

    @cached_property
    def _by_row(self) -> Floats:
        """Shape (rows, scores * (1 + columns)): the gradient, then the weighted design."""
        design = self.regression.design
        by_row = np.empty((design.shape[1], len(self.gradient), 1 + len(design)))
        by_row[:, :, 0] = self.gradient.T
        np.multiply(self.curvature.T[:, :, None], design.T[:, None], out=by_row[:, :, 1:])
        return by_row.reshape(len(by_row), -1)

    @cached_property
    def _whitened_rows(self) -> np.ndarray:
        design = self.regression.design
        rows = np.empty((len(self.gradient), 1 + len(design), design.shape[1]), np.float32)
        rows[:, 0] = self.gradient
        for own, root, curvature in zip(rows, self.whiteners, self.curvature, strict=True):
            np.multiply(root @ design, curvature, out=own[1:], casting="same_kind")
        return rows.reshape(-1, rows.shape[-1]).T


def stacked(tests: Sequence[Test]) -> Test:
    return Test(*map(np.array, zip(*tests, strict=True)))
