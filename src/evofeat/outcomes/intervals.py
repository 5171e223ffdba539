"""Prediction intervals: where a new row's own outcome is likely to lie."""

import numpy as np
from scipy.special import ndtr, ndtri

from evofeat.arrays import Floats
from evofeat.outcomes.links import Identity, Log, exponential

_REACH = 3.3
"""The quantiles that are kept would be evenly spaced, to this far out, for normal residuals."""

_N_QUANTILES = 45
_LEAST_OVERDISPERSION = 1.001


def residual_quantiles(residuals: Floats, weights: Floats, n_fitted: float) -> tuple[float, ...]:
    """Of new rows' residuals, from those of the rows to which `n_fitted` numbers were fitted."""
    shares = ndtr(np.linspace(-_REACH, _REACH, _N_QUANTILES))
    quantiles = np.quantile(residuals, shares, weights=weights, method="inverted_cdf")
    # Akaike's final prediction error: fitting shrinks old residuals as much as it swells new ones.
    fitted_share = min(n_fitted / weights.sum(), 0.75)
    widening = np.sqrt((1 + fitted_share) / (1 - fitted_share))
    return tuple(float(f"{value:.4g}") for value in quantiles * widening)


def prediction_interval(link: Identity | Log, means: Floats, coverage: float) -> Floats:
    """Shape (rows, 2), with equal chances below and above."""
    shares = np.array([1 - coverage, 1 + coverage]) / 2
    if link.family == "poisson":
        return _count_quantiles(means[:, None], link.dispersion, shares)
    places = np.linspace(-_REACH, _REACH, len(link.residuals))
    ends = np.interp(ndtri(shares), places, link.residuals)
    if isinstance(link, Identity) and isinstance(link.knee, float):
        # sinh(asinh(mean / knee) + end), in a form that a tiny knee cannot overflow.
        return np.outer(means, np.cosh(ends)) + np.outer(np.hypot(means, link.knee), np.sinh(ends))
    return means[:, None] * exponential(ends) if link.family == "gamma" else means[:, None] + ends


def _count_quantiles(means: Floats, dispersion: float, shares: Floats) -> Floats:
    """Of the negative binomial whose variance is `dispersion` times its mean."""
    from scipy.stats import nbinom  # Slow to import.

    dispersion = max(dispersion, _LEAST_OVERDISPERSION)
    # Past these bounds SciPy's search for the quantile fails, or takes minutes.
    held = means.clip(1e-12, 1e9)
    quantiles = nbinom.ppf(shares, held / (dispersion - 1), 1 / dispersion)
    return np.where(means > held, means + (quantiles - held) * np.sqrt(means / held), quantiles)
