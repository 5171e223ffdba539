"""Small symmetric matrices, without the checks that make NumPy's calls slow on them."""

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import nnls

from evofeat.arrays import Floats

_LEAST_JITTER = 1e-12


def cholesky(matrix: Floats) -> Floats:
    """The lower factor. Where rounding has cost the matrix its definiteness, of one just above."""
    factor, failed = lapack.dpotrf(matrix, lower=True)
    jitter = _LEAST_JITTER
    while failed and jitter < 1e3:
        raised = matrix + np.diag(jitter * (abs(matrix.diagonal()) + _LEAST_JITTER))
        factor, failed = lapack.dpotrf(raised, lower=True)
        jitter *= 100
    return factor


def whitener(matrix: Floats) -> Floats:
    """The inverse W of the lower factor, so that the matrix's inverse is W.T @ W."""
    return lapack.dtrtri(cholesky(matrix), lower=True)[0] if len(matrix) else matrix


def inverse(matrix: Floats) -> Floats:
    root = whitener(matrix)
    return root.T @ root


def log_determinant(matrix: Floats) -> float:
    return 2 * float(np.log(cholesky(matrix).diagonal()).sum()) if len(matrix) else 0.0


def with_signs(mean: Floats, covariance: Floats, signs: Floats) -> Floats:
    """The likeliest point of a normal distribution at which signs * point is nowhere negative."""
    if not (signs * mean < 0).any():
        return mean
    bound = np.flatnonzero(signs)
    pulls = covariance[:, bound] * signs[bound]
    factor = cholesky(pulls[bound] * signs[bound, None])
    target = lapack.dtrtrs(factor, -signs[bound] * mean[bound], lower=True)[0]
    multipliers = nnls(factor.T, target, maxiter=50 * len(bound))[0]
    point = mean + pulls @ multipliers
    point[bound[multipliers > 0]] = 0.0
    return np.where(signs * point < 0, 0.0, point)
