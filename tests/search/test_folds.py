import numpy as np

from evofeat.search.folds import FoldPlan, stratified_folds
from evofeat.search.problem import Problem


def test_folds_part_the_rows_and_balance_each_class():
    labels = np.repeat([0, 1, 2], [60, 33, 2])
    folds = stratified_folds(labels, None, 10, np.random.default_rng(0))
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(95))
    assert all(sorted([*train, *test]) == list(range(95)) for train, test in folds)
    counts = np.array([np.bincount(labels[test], minlength=3) for _, test in folds])
    assert np.ptp(counts, axis=0).max() == 1


def test_a_group_is_never_split_and_folds_shrink_to_the_groups():
    rng = np.random.default_rng(0)
    groups = rng.integers(4, size=50)
    folds = stratified_folds(rng.integers(2, size=50), groups, 10, rng)
    assert len(folds) == 4
    assert not any(set(groups[train]) & set(groups[test]) for train, test in folds)


def test_fixed_folds_are_kept_within_a_sample():
    problem = Problem(np.zeros((6, 1)), np.zeros(1, int), np.arange(6) % 2, 2, np.ones(6))
    plan = FoldPlan(2, [(np.array([0, 1, 2]), np.array([3, 4])), (np.array([3]), np.array([0]))])
    ((train, test),) = plan.draw(problem, np.random.default_rng(0), np.array([1, 2, 4, 5]))
    assert (train.tolist(), test.tolist()) == ([0, 1], [2])


def test_a_sample_keeps_a_rare_class():
    labels = np.repeat([0, 1], [997, 3])
    problem = Problem(np.zeros((1000, 1)), np.zeros(1, int), labels, 2, np.ones(1000))
    assert np.bincount(labels[problem.sample_rows(100, np.random.default_rng(0))]).tolist() == [
        100,
        2,
    ]
