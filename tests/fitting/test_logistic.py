import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax
from sklearn.linear_model import LogisticRegression

from evofeat.fitting.logistic import Prior, Targets, fit_logistic


def table(n_classes, n_rows=300):
    rng = np.random.default_rng(n_classes)
    design = np.vstack([np.ones(n_rows), rng.normal(size=(3, n_rows))])
    scores = 2 * rng.normal(size=(n_classes, 4)) @ design + rng.gumbel(size=(n_classes, n_rows))
    return design, scores.argmax(axis=0), rng.uniform(0.5, 2, n_rows)


def fit(design, targets, prior, active=None):
    active = targets.all_active(len(design) - 1) if active is None else active
    return fit_logistic(design, targets, active, np.zeros(active.shape), prior, tolerance=1e-10)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_it_equals_scikit_learn(n_classes):
    design, labels, weights = table(n_classes)
    ours = fit(design, Targets.of_labels(labels, n_classes, weights), Prior(2.0))
    theirs = LogisticRegression(C=0.5, tol=1e-10, max_iter=1000).fit(design[1:].T, labels, weights)
    np.testing.assert_allclose(
        ours.likelihood.softmax.T, theirs.predict_proba(design[1:].T), atol=2e-4
    )


def test_a_sparse_model_with_a_floor_reaches_the_optimum():
    design, labels, weights = table(3)
    active = np.array([[1, 1, 0, 0], [1, 0, 1, 1], [1, 1, 0, 1]], dtype=bool)
    precisions = np.where(np.nonzero(active)[1] == 0, 1e-3, 0.5)

    def loss(free):
        coefficients = np.zeros(active.shape)
        coefficients[active] = free
        proba = 0.02 + 0.94 * softmax(coefficients @ design, axis=0)
        return precisions @ free**2 / 2 - weights @ np.log(proba[labels, np.arange(len(labels))])

    ours = fit(design, Targets.of_labels(labels, 3, weights), Prior(0.5, 0.02), active)
    assert not ours.coefficients[~active].any()
    assert loss(ours.coefficients[active]) == pytest.approx(
        minimize(loss, np.zeros(8)).fun, abs=1e-4
    )


def test_the_evidence_equals_the_integral():
    design, labels, weights = table(2)
    design, prior = design[:2], Prior(0.7)
    posterior = fit(design, Targets.of_labels(labels, 2, weights), prior)
    posterior = fit_logistic(
        design, posterior.targets, posterior.active, posterior.coefficients, prior
    )
    steps = np.linspace(-1, 1, 61)
    grid = posterior.coefficients[1] + np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2)
    likelihoods = -np.logaddexp(0, (1 - 2 * labels) * (grid @ design)) @ weights
    precisions = np.array([1e-3, 0.7])
    priors = (np.log(precisions / (2 * np.pi)) - precisions * grid**2).sum(axis=1) / 2
    integral = logsumexp(likelihoods + priors) + 2 * np.log(steps[1] - steps[0])
    assert posterior.log_evidence == pytest.approx(integral, abs=0.02)
