import threading
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from sklearn.model_selection import cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from evofeat.classic.cart.fit import CartPredictor, CartSettings
from evofeat.classic.column_store import ColumnStore
from evofeat.classic.kaizen import cycles
from evofeat.classic.kaizen.cycles import KaizenSearch, KaizenSettings
from evofeat.classic.kaizen.trial import Trial, TrialData
from evofeat.classic.scoring import Scoring
from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import apply, column
from evofeat.search.driver import drive
from evofeat.search.folds import FoldPlan
from evofeat.search.problem import Problem
from evofeat.search.run import Run, Stopped

A, B, C, D = map(column, range(4))
ACCURACY = Scoring(None, np.arange(2))
TREE = CartSettings(3, 25)
SETTINGS = KaizenSettings(3, 2, 20, 0.1, 0.0, False, TREE, None)


def table(n_rows=300):
    rng = np.random.default_rng(0)
    data = np.asfortranarray(rng.normal(size=(n_rows, 4)).astype(np.float32), float)
    labels = (data[:, 0] * data[:, 1] + 0.5 * data[:, 2] > rng.normal(size=n_rows)).astype(int)
    return Problem(data, np.zeros(4, int), labels, 2, np.ones(n_rows))


def trial_of(ideas, problem, run=None):
    folds = FoldPlan(5).draw(problem, np.random.default_rng(0))
    data = TrialData(problem, folds, ColumnStore(problem, {}, len(ideas), 0))
    return Trial(ideas, data, TREE, run or Run()), folds


class Scripted:
    """Gives the listed scores in turn, and notes how many rows each was for."""

    def __init__(self, *scores):
        self.script, self.n_rows = iter(scores), []

    def scores(self, proba, labels, weights, values_of):
        self.n_rows.append(len(labels))
        return [next(self.script)]


def states(scoring, n_cycles, **changes):
    search = KaizenSearch(table(), FoldPlan(3), scoring, replace(SETTINGS, **changes))
    rng = np.random.default_rng(0)
    found = [search.start(rng)]
    for _ in range(n_cycles):
        found.append(search.step(found[-1], rng, Run())[0])
    return found[1:]


def test_a_trial_ranks_and_scores_as_scikit_learn_would():
    problem, ideas = table(600), [D, apply("mul", A, B), C, apply("sub", A, C), B]
    trial, folds = trial_of(ideas, problem)
    values, labels = Evaluator(problem.data).matrix(ideas), problem.labels
    tree = DecisionTreeClassifier(max_depth=3, min_samples_leaf=25, random_state=0)
    importances = sum(tree.fit(values[r], labels[r]).feature_importances_ for r, _ in folds)
    assert trial.ranked(ideas) == [ideas[i] for i in np.argsort(-importances, kind="stable")]
    predicted = cross_val_predict(tree, values[:, :3], labels, cv=folds)
    assert trial.score(ideas[:3], ACCURACY) == pytest.approx(np.mean(predicted == labels))


def test_constants_and_copies_leave_the_pool_and_the_simplest_stays():
    total = apply("add", A, B)
    copies = [apply("mean2", B, A), apply("neg", total), apply("add", total, total)]
    trial, _ = trial_of([*copies, total, apply("sub", C, C), apply("cube", D), D, D], table())
    assert trial.distinct_ideas() == [D, total]


def test_folds_run_on_two_threads_at_once(monkeypatch):
    both_arrive, fit, threads = threading.Barrier(2, timeout=60), CartPredictor.fit, set()

    def meeting(*arguments):
        if threading.get_ident() not in threads:
            threads.add(threading.get_ident())
            both_arrive.wait()
        return fit(*arguments)

    problem, ideas, run = table(12_000), [A, B, C, D], Run(2)
    expected = trial_of(ideas, problem)[0].ranked(ideas)
    monkeypatch.setattr(CartPredictor, "fit", meeting)
    assert trial_of(ideas, problem, run)[0].ranked(ideas) == expected
    assert len(threads) == 2
    run.close()


def test_a_trial_can_be_stopped_between_any_two_trees(monkeypatch):
    run, fit, calls = Run(), CartPredictor.fit, []

    def check():
        if len(calls) == 2:
            raise Stopped

    monkeypatch.setattr(run, "check", check)
    monkeypatch.setattr(CartPredictor, "fit", lambda *given: calls.append(fit(*given)))
    with pytest.raises(Stopped):
        trial_of([A, B], table(), run)[0].ranked([A, B])
    assert len(calls) == 2


def test_as_printed_the_old_score_stands_and_stagnant_cycles_add_up():
    found = states(Scripted(0.6, 0.5, 0.7, 0.7, 0.65, 0.4), 6)
    assert [state.stagnant_cycles for state in found] == [0, 1, 1, 2, 0, 0]
    assert [state.restarts for state in found] == [0, 0, 0, 0, 1, 1]
    assert [state.standard.score for state in found] == [0.6, 0.6, 0.7, 0.7, -np.inf, 0.4]
    assert found[-1].best == found[2].standard != found[-1].standard


def test_rescoring_lets_a_team_past_a_lucky_score_and_starts_the_count_anew():
    found = states(Scripted(0.9, *(0.5, 0.6), *(0.7, 0.6)), 3, rescore=True)
    assert [state.standard.score for state in found] == [0.9, 0.9, 0.7]
    assert [state.stagnant_cycles for state in found] == [0, 1, 0]
    assert found[-1].best == found[0].standard


def test_each_restart_adds_experts_with_new_shallow_ideas():
    found = states(Scripted(*[0.5] * 4), 4, stagnation=0, expansion=0.5)
    assert [len(state.standard.ideas) for state in found] == [3, 5, 5, 7]
    assert max(idea.depth for idea in found[-1].standard.ideas) <= 2


def test_a_gain_on_a_sample_counts_only_once_more_rows_confirm_it():
    first, loses, lucky, real = (0.9, 0.6), (0.5, 0.6), (0.9, 0.6, 0.55), (0.7, 0.6, 0.65)
    scoring = Scripted(*first, *loses, *lucky, *real)
    found = states(scoring, 4, sample_size=50)
    assert [state.standard.score for state in found] == [0.6, 0.6, 0.6, 0.65]
    assert scoring.n_rows == [50, 200, 50, 50, 50, 50, 200, 50, 50, 200]


@pytest.mark.parametrize(
    ("is_fixed", "sample_size", "n_kinds"), [(False, None, 5), (True, None, 1), (False, 100, 5)]
)
def test_folds_and_samples_are_new_in_each_cycle_unless_fixed(
    monkeypatch, is_fixed, sample_size, n_kinds
):
    problem, seen = table(), []

    def noting(ideas, data, *others):
        if data.problem.n_rows == (sample_size or problem.n_rows):
            seen.append(data.problem.data[data.folds[0][1], 0].sum())
        return Trial(ideas, data, *others)

    monkeypatch.setattr(cycles, "Trial", noting)
    plan = FoldPlan(3, FoldPlan(3).draw(problem, np.random.default_rng(0)) if is_fixed else None)
    settings = replace(SETTINGS, cycles=5, sample_size=sample_size)
    drive(KaizenSearch(problem, plan, ACCURACY, settings), 0, Run())
    assert (len(seen), len(set(seen))) == (5, n_kinds)


def test_memory_does_not_grow_with_cycles(monkeypatch):
    monkeypatch.setattr(cycles, "CACHE_BYTES", 100_000)
    search = KaizenSearch(table(), FoldPlan(2), ACCURACY, SETTINGS)
    rng = np.random.default_rng(0)
    state, in_use = search.step(search.start(rng), rng, Run())[0], []
    tracemalloc.start()
    try:
        for _ in range(200):
            state, _ = search.step(state, rng, Run())
            in_use.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    # Keeping every idea's values would take over 3 MB.
    assert in_use[-1] - in_use[50] < 200_000


def test_the_size_of_the_cache_changes_nothing(monkeypatch):
    ample = states(ACCURACY, 12, expansion=1.0)
    monkeypatch.setattr(cycles, "CACHE_BYTES", 0)
    assert states(ACCURACY, 12, expansion=1.0) == ample
    assert ample[-1].restarts
