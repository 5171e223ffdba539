from dataclasses import replace

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from evofeat.search.evo.teacher import tuning
from evofeat.search.evo.teacher.kernels import _block_distances, _KernelRidge, squared_distances
from evofeat.search.evo.teacher.teach import teach
from evofeat.search.problem import Problem
from evofeat.search.run import Run


def patients():
    """Five nearly equal rows a patient, and a label that is random by patient."""
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 5)
    data = np.asfortranarray(rng.normal(size=(40, 4))[groups] + rng.normal(0, 0.05, (200, 4)))
    return Problem(data, np.zeros(4, int), groups % 2, 2, np.ones(200), groups)


def taught(problem):
    return teach(problem, np.random.default_rng(0), Run())


def test_groups_keep_the_teacher_from_crediting_its_memory():
    chance = 200 * np.log(0.5)
    assert taught(patients()).held_out_log_likelihood < 0.9 * chance
    assert taught(replace(patients(), groups=None)).held_out_log_likelihood > 0.3 * chance


def test_made_up_rows_stay_in_range_and_keep_levels_whole():
    problem = patients()
    problem.data[:, 2] = problem.groups % 3
    problem.data[:, 3] = np.where(problem.groups % 7, problem.groups % 2 * 5, np.nan)
    rows = taught(replace(problem, n_levels=np.array([0, 0, 3, 0])))
    assert len(rows.data) > 1000
    assert (
        problem.data[:, 0].min()
        <= rows.data[:, 0].min()
        < rows.data[:, 0].max()
        <= problem.data[:, 0].max()
    )
    np.testing.assert_array_equal(np.unique(rows.data[:, 2]), [0, 1, 2])
    np.testing.assert_array_equal(np.unique(rows.data[:, 3]), [0, 5, np.nan])
    np.testing.assert_allclose(rows.proba.sum(axis=0), 1)


@pytest.mark.parametrize("by_group", [False, True])
@pytest.mark.parametrize("on_landmarks", [False, True])
@pytest.mark.parametrize(
    ("kernel", "metric"), [("rbf", squared_distances), ("laplacian", _block_distances)]
)
def test_held_out_kernel_scores_equal_those_of_a_refit(
    kernel, metric, on_landmarks, by_group, monkeypatch
):
    if on_landmarks:
        monkeypatch.setattr(tuning, "MOST_EXACT_ROWS", 100)
        monkeypatch.setattr(tuning, "LANDMARKS", 200)
    rng = np.random.default_rng(0)
    weights = np.tile([0.5, 1.5], 100)
    problem = replace(patients(), weights=weights, **({} if by_group else {"groups": None}))
    regression = _KernelRidge(problem, np.asarray, metric, np.arange(200) // 5, rng)
    outside = np.arange(200) < (5 if by_group else 1)
    share = np.average(problem.labels, weights=weights)
    peer = KernelRidge(0.3, kernel=kernel, gamma=1 / metric(problem.data, problem.data).mean())
    peer.fit(problem.data[~outside], problem.labels[~outside] - share, weights[~outside])
    expected = peer.predict(problem.data[outside]) + share
    held_out = regression.attempt(1.0, 0.3).held_out
    np.testing.assert_allclose(held_out[1, outside], expected, atol=5e-3)


def test_the_teacher_leads_only_where_a_straight_boundary_fails():
    rng = np.random.default_rng(0)
    data = np.asfortranarray(rng.normal(size=(300, 3)))
    straight = data[:, 0] + rng.logistic(0, 0.5, 300) > 0
    ring = np.hypot(data[:, 0], data[:, 1]) + rng.logistic(0, 0.1, 300) > 1.2
    low, high = (
        taught(Problem(data, np.zeros(3, int), labels * 1, 2, np.ones(300), None)).lead
        for labels in (straight, ring)
    )
    assert low < 0.02 < 0.16 < high


@pytest.mark.parametrize("n_columns", [50, 200, 2000])
def test_wide_noise_is_not_credited(n_columns):
    data = np.asfortranarray(np.random.default_rng(0).normal(size=(100, n_columns)))
    noise = Problem(data, np.zeros(n_columns, int), np.arange(100) % 2, 2, np.ones(100))
    assert taught(noise).held_out_log_likelihood < 100 * np.log(0.5) + 4


def test_the_order_of_the_columns_changes_nothing():
    problem = patients()
    first, second = taught(problem), taught(replace(problem, data=problem.data[:, ::-1]))
    np.testing.assert_array_equal(first.data, second.data[:, ::-1])
    np.testing.assert_array_equal(first.proba, second.proba)
