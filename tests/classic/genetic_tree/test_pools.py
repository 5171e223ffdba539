import numpy as np
import pytest

from evofeat.classic.genetic_tree.rows import hold_out
from evofeat.classic.genetic_tree.selection import survivors
from evofeat.classic.genetic_tree.variation.blending import blend
from evofeat.search.problem import Problem

LEAF = [0, 0, 0, 0]


def on(column, value=0):
    return [1, column, value, 0]


def stream(seed):
    return np.array([seed], dtype=np.uint64)


@pytest.mark.parametrize("seed", range(5))
def test_blending_swaps_the_subtrees_at_the_common_column(seed):
    one = np.array([on(0), LEAF, on(5, 1), on(1), LEAF, LEAF, LEAF])
    other = np.array([on(2), on(5, 2), LEAF, LEAF, LEAF])
    first, second = blend(stream(seed), one, other)
    assert first.tolist() == [on(0), LEAF, on(5, 2), LEAF, LEAF]
    assert second.tolist() == [on(2), on(5, 1), on(1), LEAF, LEAF, LEAF, LEAF]


def test_without_a_common_column_any_nodes_are_swapped():
    one, other = np.array([on(0), LEAF, LEAF]), np.array([on(1), LEAF, LEAF])
    broods = [blend(stream(seed), one, other) for seed in range(60)]
    assert {(len(first), len(second)) for first, second in broods} == {(1, 5), (3, 3), (5, 1)}


def test_without_second_chances_the_fittest_stay():
    assert survivors(20, 9, 0.0, np.random.default_rng(0)).tolist() == list(range(9))


def test_a_weak_tree_is_spared_with_the_given_probability():
    kept = survivors(20_000, 9_000, 0.2, np.random.default_rng(0))
    assert np.sum(kept >= 10_000) / 10_000 == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize("size", [1, 2, 9])
def test_the_best_stays_and_the_pool_shrinks_even_if_all_are_spared(size):
    kept = survivors(20, size, 1.0, np.random.default_rng(0))
    assert len(set(kept)) == size
    assert set(range(size - size // 2)) <= set(kept)


def problem_of(labels, groups=None):
    n_rows = len(labels)
    return Problem(np.zeros((n_rows, 1)), np.zeros(1, int), labels, 2, np.ones(n_rows), groups)


def test_validation_rows_are_stratified():
    labels = np.repeat([0, 1], [180, 20])
    training, held = hold_out(problem_of(labels), 0.25, np.random.default_rng(0))
    assert np.bincount(labels[held]).tolist() == [45, 5]
    assert sorted([*training, *held]) == list(range(200))


@pytest.mark.parametrize(("n_groups", "fraction", "n_held"), [(40, 0.25, 10), (2, 0.95, 1)])
def test_validation_rows_are_whole_groups(n_groups, fraction, n_held):
    groups = np.arange(200) % n_groups
    training, held = hold_out(problem_of(groups % 2, groups), fraction, np.random.default_rng(0))
    assert len(set(groups[held])) == n_held
    assert not set(groups[held]) & set(groups[training])
