import msgspec
import numpy as np
import pytest

from evofeat.classic.gap.learners.bayes import fit_bayes
from evofeat.classic.gap.learners.knn import fit_knn
from tests.classic.tables import arguments, halves, random_problem
from tests.naive import bayes, knn

FITS = pytest.mark.parametrize("fit", [fit_knn, fit_bayes])


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(("fit", "naive"), [(fit_knn, knn), (fit_bayes, bayes)])
def test_equals_the_naive_learner(fit, naive, seed):
    problem = random_problem(seed, n_rows=40)
    train, test = halves(problem)
    given, new_rows = arguments(problem.take(train)), problem.data[test]
    expected = naive.predict_proba(*given, new_rows)
    np.testing.assert_allclose(fit(*given).predict_proba(new_rows), expected, atol=1e-9)


def test_equally_near_rows_vote_by_weight():
    values, weights = np.array([[0.0], [2], [4]]), np.array([1.0, 3, 9])
    learner = fit_knn(values, np.array([0]), np.arange(3), 3, weights)
    np.testing.assert_allclose(
        learner.predict_proba(np.array([[1.0]])), [[4 / 15, 10 / 15, 1 / 15]]
    )


@FITS
def test_extreme_values_give_a_valid_learner_and_finite_probabilities(fit):
    extremes = [[1.7e308, -1.7e308], [1e300, 1e300], [0, 5e-324], [1e-300, 2e-300], [np.nan] * 2]
    values, n_levels = np.tile(np.array(extremes).T, (3, 1)), np.zeros(5, np.int64)
    learner = fit(values, n_levels, np.array([0, 1, 0, 1, 0, 0]), 3, np.ones(6))
    learner.check(n_levels, 3)
    assert msgspec.json.decode(msgspec.json.encode(learner), type=type(learner)) == learner
    new_rows = np.repeat([[-1.7e308], [1.7e308], [0.0], [np.nan]], 5, axis=1)
    np.testing.assert_allclose(learner.predict_proba(new_rows).sum(axis=1), 1)


@FITS
@pytest.mark.parametrize(
    ("n_levels", "extra_classes"), [([0, 0, 3], 0), ([0, 0, 0, 6], 0), ([0, 0, 3, 6], 1)]
)
def test_a_learner_for_other_features_or_classes_is_refused(fit, n_levels, extra_classes):
    problem = random_problem(1)
    with pytest.raises(ValueError, match=r"match|cut short|priors"):
        fit(*arguments(problem)).check(n_levels, problem.n_classes + extra_classes)
