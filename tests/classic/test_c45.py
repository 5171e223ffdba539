import numpy as np
import pytest

from evofeat.classic.c45 import fit as c45
from evofeat.classic.c45.fit import C45Settings, fit_c45, hidden_columns
from evofeat.classic.nodes import make_nodes
from evofeat.model.scorers.tree import Cut
from tests.classic.tables import arguments, halves, random_problem
from tests.naive.c45 import C45


def assert_equals_naive(problem, **settings):
    train, test = halves(problem)
    rows = problem.take(train)
    tree = fit_c45(*arguments(rows), C45Settings(**settings))
    naive = C45(rows.n_levels, rows.n_classes, **settings).fit(rows.data, rows.labels, rows.weights)
    tree.check(rows.n_levels, rows.n_classes)
    assert len(tree.nodes) == naive.root.size()
    expected = naive.predict_proba(problem.data[test])
    np.testing.assert_allclose(tree.predict_proba(problem.data[test]), expected, atol=1e-9)


@pytest.mark.parametrize("seed", range(48))
def test_equals_the_naive_tree(seed):
    assert_equals_naive(random_problem(seed))


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(
    "settings", [{"prune": False}, {"min_leaf": 1}, {"min_leaf": 5}, {"confidence": 0.02}], ids=str
)
def test_settings_equal_the_naive_tree(seed, settings):
    assert_equals_naive(random_problem(seed), **settings)


def test_more_features_than_have_kept_lists():
    assert_equals_naive(random_problem(8, n_rows=45, n_columns=80), prune=False)


def test_the_threshold_is_a_training_value():
    values, labels = np.array([[1.0], [2], [3], [10], [11], [12]]), np.array([0, 0, 0, 1, 1, 1])
    tree = fit_c45(values, np.array([0]), labels, 2, np.ones(6))
    assert [node.test for node in tree.nodes] == [Cut(0, 3.0), None, None]


def test_huge_values_are_cut_without_overflow():
    values = np.array([[1.0], [1.1], [1.2], [1.5], [1.6], [1.7]]) * 1e308
    labels = np.array([0, 0, 0, 1, 1, 1])
    tree = fit_c45(values, np.array([0]), labels, 2, np.ones(6))
    assert tree.predict_proba(values).argmax(axis=1).tolist() == labels.tolist()


def test_a_tree_that_outgrows_its_arrays_is_fitted_again(monkeypatch):
    problem = random_problem(3)
    expected = fit_c45(*arguments(problem))
    monkeypatch.setattr(c45, "make_nodes", lambda *rest: make_nodes(*rest, room=1))
    assert fit_c45(*arguments(problem)) == expected


def test_only_columns_of_tiny_steps_are_hidden():
    steps = np.arange(40.0)
    values = np.column_stack([steps, steps * 1e-7, 5 + steps * 1e-7, steps * 0, steps * np.nan])
    assert hidden_columns(values, np.zeros(5, np.int64)) == [1, 2]
