import tracemalloc

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from evofeat.classic.column_store import feature_levels
from evofeat.classic.gap.fitness import validation
from evofeat.classic.gap.fitness.candidate_store import informative
from evofeat.classic.gap.fitness.candidates import gather_candidates
from evofeat.classic.gap.fitness.validation import WORST, FitnessSettings, Validator
from evofeat.classic.gap.genotypes.drawing import random_trees
from evofeat.classic.gap.genotypes.flat import flatten
from evofeat.classic.gap.learners.foreign import ForeignKind
from evofeat.classic.gap.learners.kinds import LEARNERS
from evofeat.classic.scoring import Scoring
from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import apply, column
from evofeat.search.folds import stratified_folds
from evofeat.search.problem import Problem
from evofeat.search.run import Run, Stopped
from tests.classic.tables import random_problem

A, B, C, D = map(column, range(4))
POOL = [A, B, C, D, apply("div", A, B), apply("mul", A, B), apply("mod", B, A)]


def mean_likelihood(estimator, X, y):
    """A score that any change in a probability moves."""
    return estimator.predict_proba(X)[np.arange(len(y)), y].mean()


def candidates(count):
    rng = np.random.default_rng(0)
    picks = (rng.choice(len(POOL), rng.integers(1, 5), replace=False) for _ in range(count))
    return candidates_of([[POOL[index] for index in pick] for pick in picks])


def candidates_of(sets):
    flat, trees = flatten(POOL)
    active = np.array([[formula in own for formula in POOL] for own in sets])
    return gather_candidates(flat, np.tile(trees, (len(sets), 1)), active, np.zeros(len(sets), int))


def features_of(given):
    return map(given.formulas, range(len(given)))


def folds_of(problem):
    return stratified_folds(problem.labels, None, 5, np.random.default_rng(0))


def make_validator(problem, kind, run, **options):
    fitness_settings = FitnessSettings(
        [kind], Scoring(mean_likelihood, np.arange(problem.n_classes)), **options
    )
    return Validator(problem, folds_of(problem), fitness_settings, 4, run)


def score_by_refitting(problem, kind, formulas):
    likelihoods = []
    values, n_levels = Evaluator(problem.data).matrix(formulas), feature_levels(problem, formulas)
    for train, test in folds_of(problem):
        labels, weights = problem.labels[train], problem.weights[train]
        fitted = kind.fit(values[train], n_levels, labels, problem.n_classes, weights)
        proba = fitted.predict_proba(values[test])
        likelihoods.extend(proba[np.arange(len(test)), problem.labels[test]])
    return np.mean(likelihoods)


@pytest.mark.parametrize("seed", [0, 3, 7])
@pytest.mark.parametrize("name", LEARNERS)
def test_scores_are_those_of_fitting_each_fold(name, seed):
    problem, given = random_problem(seed, n_rows=120), candidates(12)
    expected = [
        score_by_refitting(problem, LEARNERS[name], features) for features in features_of(given)
    ]
    found = make_validator(problem, LEARNERS[name], Run()).scores(given)
    # CART's final fit moves each threshold a little, to a shorter number.
    np.testing.assert_allclose(found, expected, atol=0.03 if name == "cart" else 1e-9)


@pytest.mark.parametrize("seed", [0, 7])
@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize(("cache_bytes", "n_threads"), [(0, 1), (30_000, 2), (2**26, 3)])
def test_caches_and_threads_change_no_score(name, seed, cache_bytes, n_threads):
    problem, given, run = random_problem(seed, n_rows=200), candidates(40), Run(n_threads)
    expected = make_validator(problem, LEARNERS[name], Run()).scores(given)
    validator = make_validator(problem, LEARNERS[name], run, cache_bytes=cache_bytes)
    found = [
        *validator.scores(given.take(np.arange(25))),
        *validator.scores(given.take(np.arange(25, 40))),
    ]
    run.close()
    assert found == expected.tolist()


@pytest.mark.parametrize("name", ["c45", "bayes"])
def test_memory_stays_within_the_limit_however_many_candidates_come(name):
    problem, rng, limit = random_problem(0, n_rows=300), np.random.default_rng(0), 2**22
    fitness_settings = FitnessSettings(
        [LEARNERS[name]], Scoring(None, np.arange(problem.n_classes)), {}, limit
    )

    def score_generations(count):
        validator = Validator(problem, folds_of(problem), fitness_settings, 4, Run())
        for _ in range(count):
            flat, trees = random_trees(problem.numeric_columns(), 400, rng, ramped=True)
            genes = trees.reshape(100, 4), np.ones((100, 4), bool), np.zeros(100, int)
            validator.scores(gather_candidates(flat, *genes))
        return tracemalloc.get_traced_memory()[0]

    score_generations(1)
    tracemalloc.start()
    try:
        held = score_generations(40)
    finally:
        tracemalloc.stop()
    assert limit / 2 < held < 1.25 * limit


def test_small_batches_and_calls_change_no_score(monkeypatch):
    problem, given = random_problem(2), candidates(20)
    expected = make_validator(problem, LEARNERS["c45"], Run()).scores(given)
    monkeypatch.setattr(validation, "_BYTES_OF_A_BATCH", 10_000)
    monkeypatch.setattr(validation, "_CELLS_IN_A_CALL", 1)
    assert (make_validator(problem, LEARNERS["c45"], Run()).scores(given) == expected).all()


def test_a_foreign_estimator_scores_as_if_fitted_on_each_fold():
    problem, given = random_problem(4), candidates(3)
    kind = ForeignKind(LogisticRegression(), seed=0)
    expected = [score_by_refitting(problem, kind, features) for features in features_of(given)]
    np.testing.assert_allclose(make_validator(problem, kind, Run()).scores(given), expected)


def test_no_features_or_features_that_the_estimator_refuses_score_worst():
    kind = ForeignKind(LogisticRegression(), seed=0)
    given = candidates_of([[], [B], [A]])
    scores = make_validator(random_problem(2), kind, Run()).scores(given)
    assert (scores == WORST).tolist() == [True, True, False]


@pytest.mark.parametrize("name", LEARNERS)
def test_it_asks_before_every_fold_whether_to_stop(name, monkeypatch):
    monkeypatch.setattr(validation, "_CELLS_IN_A_CALL", 1)
    allowed, run = iter(range(3 * 5)), Run()

    def check():
        if next(allowed, None) is None:
            raise Stopped

    run.check = check
    with pytest.raises(Stopped):
        make_validator(random_problem(0), LEARNERS[name], run).scores(candidates(3))


def test_constants_and_rescaled_copies_are_dropped():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 50))
    outlier = np.r_[1e18, np.zeros(49)]
    with_gap = np.r_[np.nan, a[1:]]
    data = np.array([a * 0, a, 7 - 1.8 * a, b, a + outlier, b + outlier, with_gap, a**3]).T
    problem = Problem(data, np.zeros(8, np.int64), np.arange(50) % 2, 2, np.ones(50))
    kept = informative(problem, {}, list(map(column, range(8)))[::-1])
    assert [formula.index for formula in kept] == [1, 3, 4, 5, 6, 7]
    assert informative(problem, {}, [A]) == [A]
