"""The three learners against a live Weka."""

import warnings
from dataclasses import replace

import numpy as np
import pytest

from benchmarks import datasets
from benchmarks.classic.gap_agreement import ARFF_SETS, agreement, problem_and_splits
from benchmarks.peers import weka
from evofeat.classic.c45.fit import C45Settings, fit_c45
from evofeat.search.problem import Problem
from tests.classic.tables import arguments, halves, random_problem

SETS = datasets.SUITES["paper"] + ARFF_SETS


@pytest.fixture(scope="module")
def oracle():
    if not weka.is_installed():
        pytest.skip(weka.ABSENT)
    with weka.Weka() as running:
        yield running


@pytest.fixture(scope="module")
def tables(data_dir):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        return {name: problem_and_splits(name) for name in SETS}


@pytest.mark.parametrize("name", SETS)
def test_c45_has_the_trees_and_predictions_of_j48(oracle, tables, name):
    found = agreement(oracle, "c45", *tables[name])
    assert (found["other sizes"], found["other predictions"]) == (0, 0)
    assert found["largest difference"] < 1e-9


@pytest.mark.parametrize("learner", ["knn", "bayes"])
def test_predictions_agree_on_995_in_1000(oracle, tables, learner):
    found = [agreement(oracle, learner, *table) for table in tables.values()]
    differing = sum(counts["other predictions"] for counts in found)
    assert differing <= 0.005 * sum(counts["predictions"] for counts in found)


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ("", C45Settings()),
        ("-U", C45Settings(prune=False)),
        ("-C 0.05 -M 4", C45Settings(confidence=0.05, min_leaf=4)),
    ],
)
def test_c45_equals_j48_with_weights_gaps_and_options(oracle, options, settings):
    for seed in range(40):
        problem = random_problem(seed, n_rows=200)
        # Above 1 a weight counts as repeated rows here, but not in all of J48's rules.
        problem = replace(problem, weights=problem.weights / problem.weights.max())
        train, test = halves(problem, n_test=50)
        (theirs,) = oracle.fits("c45", problem, [(train, test)], options)
        tree = fit_c45(*arguments(problem.take(train)), settings)
        assert len(tree.nodes) == theirs.tree_size, seed
        np.testing.assert_allclose(tree.predict_proba(problem.data[test]), theirs.proba, atol=1e-9)


def test_whole_weights_give_the_tree_of_j48_on_repeated_rows(oracle):
    for seed in range(4):
        problem = random_problem(seed, n_rows=200)
        train, test = halves(problem, n_test=50)
        repeats = np.random.default_rng(seed).integers(1, 5, len(train))
        (theirs,) = oracle.fits("c45", problem, [(train.repeat(repeats), test)])
        tree = fit_c45(*arguments(replace(problem.take(train), weights=repeats * 1.0)))
        assert len(tree.nodes) == theirs.tree_size, seed
        np.testing.assert_allclose(tree.predict_proba(problem.data[test]), theirs.proba, atol=1e-9)


def test_j48_alone_sends_a_value_just_above_a_threshold_left(oracle):
    values = np.array([[1.0], [2], [3], [10], [11], [12], [3 + 5e-7]])
    problem = Problem(values, np.array([0]), np.array([0, 0, 0, 1, 1, 1, 0]), 2, np.ones(7))
    (theirs,) = oracle.fits("c45", problem, [(range(6), [6])])
    ours = fit_c45(*arguments(problem.take(np.arange(6)))).predict_proba(values[6:])
    assert (theirs.predictions[0], ours.argmax()) == (0, 1)


def test_smoothing_of_1_gives_the_probabilities_of_j48_with_laplaces_rule(oracle):
    for seed in range(10):
        problem = random_problem(seed, n_rows=200)
        problem = replace(problem, weights=np.ones(problem.n_rows))
        train, test = halves(problem, n_test=50)
        (theirs,) = oracle.fits("c45", problem, [(train, test)], "-A")
        tree = fit_c45(*arguments(problem.take(train))).smoothed(1)
        np.testing.assert_allclose(tree.predict_proba(problem.data[test]), theirs.proba, atol=1e-9)
