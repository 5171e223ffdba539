import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, log_softmax

from evofeat.fitting.newton import Prior, fit
from evofeat.outcomes.families import of_labels
from evofeat.outcomes.family import MOST_JOINT_SCORES


def problem(n_classes, seed, width=4):
    rng = np.random.default_rng(seed)
    design = np.vstack([np.ones(300), rng.normal(size=(width - 1, 300))])
    labels = (
        rng.normal(size=(n_classes, width)) @ design + rng.gumbel(size=(n_classes, 300))
    ).argmax(0)
    weights = rng.uniform(0.5, 2, 300)
    return design, labels, weights, of_labels(labels, n_classes, weights)


def naive_objective(coefficients, design, labels, weights):
    scores = coefficients.reshape(-1, len(design)) @ design
    scores = np.vstack([0 * scores, scores]) if len(scores) == 1 else scores
    logs = log_softmax(scores, axis=0)[labels, np.arange(len(labels))]
    return np.square(coefficients).sum() / 2 - weights @ logs


@pytest.mark.parametrize("n_classes", [2, 3, MOST_JOINT_SCORES + 2])
def test_the_optimum_is_that_of_a_general_optimiser(n_classes):
    design, labels, weights, family = problem(n_classes, seed=0)
    start = np.zeros((family.n_scores, 4))
    ours = fit(design, family, Prior(np.eye(4)), start, tolerance=1e-10).coefficients
    theirs = minimize(naive_objective, start.ravel(), (design, labels, weights)).x
    np.testing.assert_allclose(ours.ravel(), theirs, atol=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_signs_give_the_optimum_within_bounds(seed):
    design, labels, weights, family = problem(2, seed)
    prior = Prior(np.eye(4), signs=np.array([0.0, 1, -1, 1]))
    ours = fit(design, family, prior, np.zeros((1, 4)), tolerance=1e-10).coefficients
    bounds = [(None, None), (0, None), (None, 0), (0, None)]
    theirs = minimize(naive_objective, np.zeros(4), (design, labels, weights), bounds=bounds).x
    np.testing.assert_allclose(ours[0], theirs, atol=1e-3)


def test_the_evidence_is_near_the_integral():
    design, labels, weights, family = problem(2, seed=1, width=1)
    ours = fit(design, family, Prior(np.eye(1)), np.zeros((1, 1)), tolerance=1e-10).log_evidence
    grid = np.linspace(-6, 6, 4001)
    logs = np.log(expit(np.outer(grid, 2 * labels - 1))) @ weights - grid**2 / 2
    assert ours == pytest.approx(
        np.log(np.trapezoid(np.exp(logs), grid) / np.sqrt(2 * np.pi)), abs=0.01
    )
