"""Intervals for contrasts of a model's coefficients."""

import numpy as np

from evofeat.arrays import Floats
from evofeat.fitting.newton import Posterior, Prior, fit
from evofeat.outcomes.family import Family

_Z_OF_95 = 1.959964
_PRIOR_LEFT = 0.02
"""Enough of the prior to keep the intervals finite where the classes are separated."""


def loosened(design: Floats, family: Family, prior: Prior, fitted: Posterior) -> Posterior:
    """One Newton step to a fit with hardly any shrinkage, whose bias would spoil the coverage."""
    if prior.free is None and family.n_scores > 1:
        # Only differences between scores are known, so the prior must stay to pin them down.
        return fitted
    weak = Prior(prior.precision * _PRIOR_LEFT, free=prior.free)
    return fit(design, family, weak, fitted.coefficients, tolerance=np.inf)


def contrast_intervals(fitted: Posterior, span: slice, contrasts: Floats) -> tuple[Floats, Floats]:
    """The ends at 95% of each row of `contrasts` times those columns, shape (scores, contrasts)."""
    n_scores, width = len(fitted.coefficients), contrasts.shape[1]
    covariances = fitted.marginal(span)[1]
    each = n_scores // len(covariances)
    by_score = np.einsum(
        "bkikj->bkij", covariances.reshape(len(covariances), each, width, each, width)
    )
    variances = (contrasts @ by_score.reshape(n_scores, width, width) * contrasts).sum(axis=2)
    centres, margins = fitted.coefficients[:, span] @ contrasts.T, np.sqrt(np.maximum(variances, 0))
    return centres - _Z_OF_95 * margins, centres + _Z_OF_95 * margins
