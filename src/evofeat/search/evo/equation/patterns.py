"""Tests that assume no form: which inputs matter, and whether residuals are more than noise."""

import numpy as np
from scipy.spatial import KDTree
from scipy.stats import rankdata

from evofeat.arrays import Floats

_NEIGHBOURS = 3
_CLEAR_PATTERN = 4.0


def by_relevance(inputs: Floats, target: Floats) -> list[int]:
    """The inputs, by how much of the target or of its size a cubic in their ranks explains."""
    ranks, n_rows = _ranks(inputs), len(target)
    targets = _ranks(np.array([target, np.abs(target), np.abs(target - np.median(target))])).T
    curves = np.stack([ranks, ranks**2 - 1, ranks**3 - 1.8 * ranks], axis=1)
    flat = curves.reshape(-1, n_rows)
    # With the others' shares taken out, a weak input stands clear of chance.
    if 3 * len(flat) < n_rows:
        shares = np.linalg.lstsq(flat.T, targets, rcond=1e-6)[0].reshape(len(inputs), 3, 3)
    else:
        shares = curves @ targets
    return np.argsort(-(shares**2).sum(axis=(1, 2)), kind="stable").tolist()


def has_pattern(inputs: Floats, residuals: Floats) -> bool:
    """Whether rows that are close in the inputs have like residuals, far beyond chance."""
    if len(residuals) <= 2 * _NEIGHBOURS or not len(inputs):
        return False
    points, ranks = _ranks(inputs).T, _ranks(residuals[None])[0]
    near = KDTree(points).query(points, _NEIGHBOURS + 1)[1]
    products = (ranks[:, None] * ranks[near])[near != np.arange(len(ranks))[:, None]]
    # A pair of rows may be counted twice.
    return bool(products.sum() > _CLEAR_PATTERN * np.sqrt(2 * len(products)))


def _ranks(values: Floats) -> Floats:
    """Along each row, with a mean of 0 and a variance near 1."""
    return ((rankdata(values, axis=1) - 0.5) / values.shape[1] - 0.5) * np.sqrt(12)
