import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.metrics import recall_score
from sklearn.model_selection import GroupKFold
from sklearn.utils.estimator_checks import check_estimator

from evofeat import EvofeatError, EvofeatWarning, KaizenClassifier, load
from evofeat.estimators.base import model_of
from evofeat.search.progress import watching

_RANDOM_FOLDS = "repeating a row changes the random folds, and so the search"


def quick(**parameters):
    settings = {"cycles": 12, "stagnation": 0.3, "cv": 3, "n_jobs": 1, "random_state": 0}
    return KaizenClassifier(**{**settings, **parameters})


def planted(n_rows=400, seed=0):
    X = pd.DataFrame(np.random.default_rng(seed).normal(size=(n_rows, 4)), columns=list("abcd"))
    return X, np.where(X.a * X.b > 0, "same", "other")


def mixed(n_rows=300):
    rng = np.random.default_rng(0)
    X, y = planted(n_rows)
    X["site"] = rng.choice(["north", "south", "east", None], n_rows)
    X.loc[::7, "c"] = np.nan
    return X, np.where(X.site == "east", "east", y)


def outcome(model):
    history = [{**record, "seconds": 0} for record in model.history_]
    return model_of(model).solution, history


def test_scikit_learns_checks():
    weights = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    results = check_estimator(
        quick(cycles=2, n_experts=4, min_leaf=2),
        expected_failed_checks=dict.fromkeys(weights, _RANDOM_FOLDS),
        on_skip=None,
        on_fail=None,
    )
    assert len(results) > 50
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


def test_it_finds_a_planted_formula():
    model = quick(cycles=60).fit(*planted())
    assert model.score(*planted(seed=1)) > 0.98
    assert model.formulas_ in (["a * b"], ["a / b"], ["b / a"])
    assert model.size_ == 6


def test_transform_gives_the_whole_team_and_formulas_those_that_the_tree_tests():
    X, y = load_wine(return_X_y=True, as_frame=True)
    model = quick().fit(X, y)
    names = model.get_feature_names_out().tolist()
    assert model.transform(X).shape == (len(X), 10) == (len(X), len(set(names)))
    assert set() < set(model.formulas_) < set(names)
    assert all(formula in model.describe() for formula in model.formulas_)
    assert max(set(names) - set(model.formulas_), key=len) not in model.describe()


def test_both_adds_each_original_column_once():
    X, y = planted()
    new, both = (quick(features=f).fit(X, y).get_feature_names_out() for f in ("new", "both"))
    assert sorted(both) == sorted({*new, *X.columns})


def test_categories_reach_the_tree_but_no_formula():
    X, y = mixed()
    model = quick(cycles=40).fit(X, y)
    assert [name for name in model.get_feature_names_out() if "site" in name] == ["site"]
    assert model.score(X, y) > 0.9


def test_without_numeric_columns_there_is_only_the_tree():
    X, y = mixed()
    model = quick().fit(X[["site"]], y == "east")
    assert (model.formulas_, model.history_) == (["site"], [])
    assert model.score(X[["site"]], y == "east") == 1


@pytest.mark.parametrize("value", [0.0, 1e300, np.nan])
def test_a_table_without_information_gives_the_commonest_class(value):
    X = np.full((40, 2), value)
    assert quick().fit(X, [0] * 10 + [1] * 30).predict_proba(X[:1]).tolist() == [[0.25, 0.75]]


def test_extreme_values_give_finite_probabilities():
    X, y = planted()
    X = X * [1e300, 1e-300, 0, 1e307]
    assert np.isfinite(quick().fit(X, y).predict_proba(-X)).all()


def test_a_saved_model_predicts_and_transforms_alike(tmp_path):
    X, y = mixed()
    model = quick(features="both").fit(X, y)
    model.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert (loaded.describe(), loaded.features) == (model.describe(), "both")
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    np.testing.assert_array_equal(loaded.transform(X), model.transform(X))


def test_stronger_pruning_gives_smaller_trees():
    X, y = planted(600)
    y = X.c + X.d + np.random.default_rng(1).normal(size=600) > 0
    fits = [quick(cycles=2, prune=prune).fit(X, y) for prune in ("one-se", True, False)]
    one_se, best, unpruned = (model_of(fit).scorer.count_nodes() for fit in fits)
    assert 1 < one_se <= best < unpruned


def test_a_rare_class_is_not_pruned_away_when_the_score_or_weights_ask_for_it():
    X, _ = planted(2000)
    y = np.random.default_rng(1).random(2000) < np.where(X.a > 1, 0.2, 0.0)
    common = {"cycles": 2, "features": "both", "prune": "one-se"}
    assert quick(**common).fit(X, y).formulas_ == []
    ranking = quick(**common, scoring="roc_auc").fit(X, y)
    assert ranking.formulas_
    assert ranking.history_[-1]["best_fitness"] < 0.96 < np.mean(~y)
    assert recall_score(y, quick(**common, class_weight="balanced").fit(X, y).predict(X)) > 0.9


@pytest.mark.parametrize("cv", [5, GroupKFold(5)])
def test_groups_keep_a_patients_rows_out_of_their_own_test(cv):
    rng, groups = np.random.default_rng(0), np.arange(60).repeat(10)
    X, y = rng.normal(size=(60, 3))[groups], rng.integers(0, 2, 60)[groups]
    deep = {"cycles": 1, "max_depth": None, "min_leaf": 2}
    assert quick(**deep).fit(X, y).history_[0]["best_fitness"] > 0.95
    assert quick(**deep, cv=cv).fit(X, y, groups=groups).history_[0]["best_fitness"] < 0.8


@pytest.mark.parametrize("sample_size", [None, 1500])
def test_one_seed_gives_one_model_on_any_number_of_threads(sample_size):
    X, y = mixed(2500)
    fits = [quick(cycles=4, n_jobs=n, sample_size=sample_size).fit(X, y) for n in (1, 2, 3)]
    assert outcome(fits[0]) == outcome(fits[1]) == outcome(fits[2])


@pytest.mark.parametrize(("rescore", "sample_size"), [(False, None), (True, None), (False, 100)])
def test_an_interrupted_search_resumes_to_the_unbroken_model(tmp_path, rescore, sample_size):
    def interrupt(cycle, _):
        if cycle == 5:
            raise KeyboardInterrupt

    X, y = mixed()
    settings = {"rescore": rescore, "sample_size": sample_size, "stagnation": 0.1, "expansion": 0.1}
    model = quick(**settings, checkpoint=tmp_path / "state")
    with watching(interrupt), pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    assert (len(model.history_), len(model.predict(X))) == (5, len(X))
    resumed_cycles = []
    with watching(lambda cycle, _: resumed_cycles.append(cycle)):
        model.fit(X, y)
    assert resumed_cycles == list(range(6, 13))
    assert outcome(model) == outcome(quick(**settings).fit(X, y))


def test_a_search_on_samples_ends_in_a_tree_on_all_rows():
    model = quick(cycles=60, sample_size=200).fit(*planted(5000))
    assert sum(model_of(model).scorer.nodes[0].counts) == 5000
    assert model.score(*planted(seed=1)) > 0.98


def test_a_sample_may_miss_every_test_row_of_fixed_folds():
    model = quick(cycles=2, sample_size=100, cv=[(np.arange(1, 3000), [0])]).fit(*planted(3000))
    assert len(model.history_) == 2


def test_no_time_at_all_still_gives_a_model():
    X, y = planted()
    model = quick(max_time=0).fit(X, y)
    assert model.history_ == []
    assert set(model.predict(X)) <= set(y)


def test_rows_too_few_for_a_split_get_a_warning():
    X, y = planted()
    with pytest.warns(EvofeatWarning, match="15 rows are too few .* min_leaf=10"):
        quick().fit(X[:15], y[:15])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_experts", 0),
        ("ideas_per_expert", 1.5),
        ("cycles", -1),
        ("stagnation", 50),
        ("expansion", np.inf),
        ("rescore", "yes"),
        ("features", "old"),
        ("max_depth", 0),
        ("min_leaf", 0),
        ("prune", "none"),
        ("cv", 1),
        ("scoring", "acuracy"),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(EvofeatError, match=name):
        quick(**{name: value}).fit(*planted())
