"""With straight effects and no penalty, each family gives the fit of statsmodels or lifelines."""

import lifelines
import numpy as np
import pandas as pd
import pytest
from statsmodels import api as sm

from evofeat.fitting.newton import Prior, fit
from evofeat.outcomes.families import of_labels, of_values

N_ROWS = 300
CLOSE = {"rtol": 1e-6, "atol": 1e-8}


@pytest.fixture(params=["unweighted", "weighted"])
def rows(request):
    """A generator, a design of shape (columns, rows) that starts with ones, scores and weights."""
    rng = np.random.default_rng(0)
    design = np.vstack([np.ones(N_ROWS), rng.normal(size=(2, N_ROWS)), rng.random(N_ROWS) < 0.3])
    weights = rng.integers(1, 5 if request.param == "weighted" else 2, N_ROWS) * 1.0
    return rng, design, np.array([0.5, 0.4, -0.3, 0.6]) @ design, weights


def unpenalised(design, family):
    """The coefficients and their standard errors, in the user's unit."""
    flat = Prior(np.zeros((len(design), len(design))))
    coefficients = np.zeros((1, len(design)))
    for _ in range(5):
        posterior = fit(design, family, flat, coefficients, tolerance=1e-13)
        coefficients, family = (
            posterior.coefficients,
            family.refitted(posterior.scores, len(design)),
        )
    estimates = family.unit * coefficients[0] + family.origin * np.eye(len(design))[0]
    return estimates, family.unit * np.sqrt(posterior.covariances[0].diagonal())


def assert_as_glm(design, family, y, theirs, scale=None, **more):
    model = sm.GLM(y, design.T, theirs, freq_weights=family.weights, **more)
    expected = model.fit(tol=1e-13, scale=scale)
    np.testing.assert_allclose(
        unpenalised(design, family), [expected.params, expected.bse], **CLOSE
    )


def test_two_classes(rows):
    rng, design, scores, weights = rows
    y = (rng.logistic(scores) > 0) * 1
    assert_as_glm(design, of_labels(y, 2, weights), y, sm.families.Binomial())


def test_squared_error(rows):
    rng, design, scores, weights = rows
    y = 1000 * rng.normal(scores)
    family = of_values("squared_error", y, None, None, weights)
    assert_as_glm(design, family, y, sm.families.Gaussian())


def test_gamma(rows):
    rng, design, scores, weights = rows
    y = 1000 * np.exp(scores) * rng.gamma(5, 0.2, N_ROWS)
    family = of_values("gamma", y, None, None, weights)
    assert_as_glm(design, family, y, sm.families.Gamma(sm.families.links.Log()))


@pytest.mark.parametrize("is_overdispersed", [False, True])
def test_counts_over_an_exposure(rows, is_overdispersed):
    rng, design, scores, weights = rows
    years = rng.uniform(0.5, 6, N_ROWS)
    means = years * np.exp(scores)
    # Counts that vary less than a Poisson's are taken for a Poisson's.
    y = rng.negative_binomial(means, 0.5) if is_overdispersed else np.ceil(means)
    family = of_values("poisson", y * 1.0, None, np.log(years), weights)
    scale = "X2" if is_overdispersed else None
    assert_as_glm(design, family, y, sm.families.Poisson(), scale, exposure=years)


@pytest.mark.parametrize("step", [1e-9, 0.25], ids=["distinct", "tied"])
def test_proportional_hazards(rows, step):
    rng, design, scores, weights = rows
    times = np.ceil(rng.exponential(np.exp(-scores)) / step) * step
    events = rng.random(N_ROWS) < 0.7
    table = pd.DataFrame(design[1:].T, columns=list("abc")).assign(t=times, e=events, w=weights)
    options = {"precision": 1e-12, "r_precision": 1e-16}
    expected = lifelines.CoxPHFitter().fit(table, "t", "e", weights_col="w", fit_options=options)
    found = unpenalised(design[1:], of_values("cox", times, events * 1, None, weights))
    np.testing.assert_allclose(found, [expected.params_, expected.standard_errors_], **CLOSE)
