import joblib
import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import ExtraTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from evofeat import C45Classifier, EvofeatError, EvofeatWarning, GAPClassifier, load
from evofeat.search.progress import watching

LEARNERS = ["c45", "knn", "bayes", "cart", "auto"]


def quick(learner="c45", **settings):
    defaults = {"population_size": 10, "cv": 3, "n_jobs": 1, "random_state": 0}
    return GAPClassifier(learner, **defaults | settings)


def planted(n_rows=200, seed=0):
    X = pd.DataFrame(np.random.default_rng(seed).normal(size=(n_rows, 4)), columns=list("abcd"))
    return X, np.where(X["a"] + X["b"] > 0, "high", "low")


def mixed():
    X, y = planted(120)
    X["kind"] = np.where((y == "high") ^ (X["c"] > 1), "round", "flat")
    return X.assign(a=X["a"].mask(X["d"] > 1), c=X["c"] * 1e6, empty=np.nan), y


@parametrize_with_checks([quick(population_size=6)])
def test_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # Without it one check skips.
    check(estimator)


def test_it_finds_a_planted_sum_once_and_beats_the_plain_tree():
    model = GAPClassifier(n_jobs=1, random_state=0).fit(*planted())
    assert model.formulas_ == ["a + b"]
    new = planted(1000, seed=1)
    assert model.score(*new) > 0.98 > C45Classifier().fit(*planted()).score(*new)
    assert {record["candidates"] for record in model.history_} == {101}


@pytest.mark.parametrize("learner", LEARNERS)
def test_each_learner_is_saved_and_loaded_unchanged(learner, tmp_path):
    X, y = mixed()
    model = quick(learner).fit(X, y)
    model.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert model.score(X, y) > 0.8
    assert (loaded.predict_proba(X) == model.predict_proba(X)).all()
    assert loaded.describe() == model.describe()


def test_bayes_and_knn_describe_their_numbers():
    X = pd.DataFrame({"dose": [1.0, 2, 3, 7, 8, 9] * 3})
    bayes, knn = (quick(name).fit(X, X["dose"] > 5).describe() for name in ("bayes", "knn"))
    assert ["mean", "2.13333", "8"] in [line.split() for line in bayes.splitlines()]
    assert ["dose", "1", "9"] in [line.split() for line in knn.splitlines()]


def test_short_thresholds_move_no_training_row():
    X, y = planted()
    model = quick(init="ramped").fit(X, y)
    values = model.transform(X)
    assert (model.predict_proba(X) == C45Classifier().fit(values, y).predict_proba(values)).all()
    thresholds = [node.test.threshold for node in model._model.scorer.nodes if node.test]
    assert max(len(repr(threshold)) for threshold in thresholds) < 10


@pytest.mark.parametrize(
    ("settings", "last_step"),
    [
        ({}, 5),
        ({}, 31),
        ({"stages": "create-select"}, 19),
        ({"learner": "auto"}, 12),
        ({"sample_size": 100}, 21),
    ],
    ids=str,
)
def test_a_resumed_search_gives_the_unbroken_model(settings, last_step, tmp_path):
    def interrupt(step, _):
        if step == last_step:
            raise KeyboardInterrupt

    X, y = planted()
    unbroken = quick(**settings).fit(X, y)
    model = quick(**settings, checkpoint=tmp_path / "search")
    with watching(interrupt), pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    assert len(model.history_) == last_step
    assert model.fit(X, y).describe() == unbroken.describe()
    means = [[record["mean_fitness"] for record in m.history_] for m in (model, unbroken)]
    assert means[0] == means[1]


@pytest.mark.parametrize("stages", ["combined", "create-select", "select-create"])
def test_the_smallest_population_copes_with_constants_and_a_class_of_one_row(stages):
    X, y = np.array([[1.0, 5, 0], [2, 5, 0], [3, 5, 0], [9, 5, 0]]), ["a", "a", "a", "b"]
    model = quick("auto", population_size=3, stages=stages, cv=10).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X * -1e300).sum(axis=1), 1)


def test_without_any_time_the_model_is_the_plain_tree():
    model = quick(max_time=0).fit(*planted())
    assert model.describe() == C45Classifier().fit(*planted()).describe()


def test_a_sampled_search_ends_in_a_fit_on_all_rows():
    model = quick(sample_size=100, population_size=40).fit(*planted(1000))
    assert sum(model._model.scorer.nodes[0].counts) == 1000
    assert model.score(*planted(1000, seed=1)) > 0.95


def test_groups_hold_in_the_inner_folds():
    rng = np.random.default_rng(0)
    groups = np.arange(400) // 5
    X = rng.normal(size=(80, 3))[groups] + rng.normal(size=(400, 3)) / 1000
    y = rng.integers(2, size=80)[groups]
    leaky, held = (quick("knn").fit(X, y, groups=g).history_[0] for g in (None, groups))
    assert leaky["mean_fitness"] > 0.9 > 0.6 > held["mean_fitness"]


def test_fixed_folds_give_the_fitness_and_are_not_redrawn():
    X, y = planted()
    folds = list(StratifiedKFold(4).split(X, y))
    model = quick(cv=folds).fit(X, y)
    values = model.transform(X)
    scores = [C45Classifier().fit(values[a], y[a]).score(values[b], y[b]) for a, b in folds]
    assert model.history_[-1]["best_fitness"] == pytest.approx(np.mean(scores))
    assert {record["stage"] for record in model.history_} == {"combined"}


def test_scoring_and_class_weight_steer_the_search():
    X, _ = planted()
    y = X["a"] + X["b"] + np.random.default_rng(1).normal(size=200) * 2 > 3
    assert quick("bayes", scoring="neg_log_loss").fit(X, y).history_[-1]["best_fitness"] < 0
    plain, balanced = (quick("bayes", class_weight=w).fit(X, y) for w in (None, "balanced"))
    assert balanced.predict(X).mean() > 2 * plain.predict(X).mean()


def test_a_foreign_estimator_gets_gaps_filled():
    X, y = mixed()
    model = quick(GaussianNB(), population_size=4, cv=2).fit(X, y)
    assert model.score(X, y) > 0.75
    assert np.isfinite(model.predict_proba(X.assign(b=np.nan, kind="new"))).all()


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_a_random_foreign_estimator_gives_one_model_on_any_back_end(backend):
    X, y = planted(60)
    settings = {"learner": ExtraTreeClassifier(), "stages": "select", "cv": 2}
    expected = quick(**settings).fit(X, y).predict_proba(planted()[0])
    with joblib.parallel_config(backend):
        model = quick(**settings, n_jobs=2).fit(X, y)
    assert (model.predict_proba(planted()[0]) == expected).all()


def test_an_estimator_that_cannot_take_the_rows_is_explained():
    with pytest.raises(EvofeatError, match=r"MultinomialNB fails on these rows: Negative"):
        quick(MultinomialNB(), stages="select").fit(*planted())
    with pytest.raises(EvofeatError, match="KNeighborsClassifier takes no weights"):
        quick(KNeighborsClassifier(), class_weight="balanced").fit(*planted())


def test_a_column_hidden_from_c45_gets_a_warning():
    X, y = planted()
    with pytest.warns(EvofeatWarning, match="can hardly use 'a'"):
        quick().fit(X.assign(a=X["a"] * 1e-8), y)


@pytest.mark.parametrize(
    "setting",
    [
        {"learner": "j48"},
        {"learner": LinearRegression()},
        {"learner": LogisticRegression},
        {"stages": "both"},
        {"init": "grow"},
        {"reorder": 2},
        {"population_size": 1},
        {"cv": 1},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(setting):
    with pytest.raises(EvofeatError, match=f"{next(iter(setting))} must be"):
        quick(**setting).fit(*planted())


def test_a_foreign_estimator_on_joblibs_multiprocessing_back_end():
    X, y = planted()
    alone = quick(GaussianNB(), population_size=3, cv=2, stages="select").fit(X, y)
    with parallel_config(backend="multiprocessing"):
        shared = clone(alone).set_params(n_jobs=2).fit(X, y)
    np.testing.assert_array_equal(shared.predict_proba(X), alone.predict_proba(X))
