"""What every method owes its users, whatever it searches for."""

import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from evofeat import EvofeatError, EvofeatWarning, load
from evofeat.search.progress import watching
from tests.estimators.quick import METHODS, SEARCHES, quick, table

every_method = pytest.mark.parametrize("method", METHODS)
every_search = pytest.mark.parametrize("method", SEARCHES)


def saved(model, folder):
    model.save(folder / "model.json")
    return (folder / "model.json").read_bytes()


def interrupt_at(last_step):
    def observe(step, record):
        if step == last_step:
            raise KeyboardInterrupt

    return watching(observe)


@every_search
def test_one_seed_gives_one_model_with_copied_columns_on_any_threads(method, tmp_path):
    X, y = table()
    X["copy"] = X.a
    state = pickle.dumps((np.random.get_state(), random.getstate()))  # noqa: NPY002
    with ThreadPoolExecutor(3) as threads:
        models = list(threads.map(lambda n: quick(method, n_jobs=n).fit(X, y), [1, 2, 2]))
    assert len({saved(model, tmp_path) for model in models}) == 1
    assert pickle.dumps((np.random.get_state(), random.getstate())) == state  # noqa: NPY002


@pytest.mark.parametrize("method", ["evo", "evo-tree", "gap", "kaizen"])
def test_no_formula_is_a_rescaled_copy_of_another(method):
    X, y = table(400)
    model = quick(method).fit(X[["a", "b", "c"]], y)
    values = pd.DataFrame(model.transform(X), columns=model.get_feature_names_out())
    for first, second in combinations(model.formulas_, 2):
        assert abs(values[first].corr(values[second])) < 0.99999, (first, second)
    assert model.score(X, y) > 0.85


@every_method
def test_nothing_is_learned_from_rows_outside_fit(method, tmp_path):
    X, y = table()
    model = quick(method).fit(X, y)
    before = saved(model, tmp_path)
    outside, other_labels = table(40, seed=1)
    outside = outside.assign(a=outside.a * 1000, b=np.nan, site="east")
    together = model.predict_proba(pd.concat([X, outside]))
    np.testing.assert_array_equal(together[: len(X)], model.predict_proba(X))
    assert saved(model, tmp_path) == before
    weights = np.repeat([1, 0], [len(X), len(outside)])
    model.fit(pd.concat([X, outside]), np.concatenate([y, other_labels]), sample_weight=weights)
    assert saved(model, tmp_path) == before


@every_method
@pytest.mark.filterwarnings("ignore:.*min_leaf")
def test_weights_that_sum_to_one_count_as_one_row_with_a_warning(method):
    X, y = table()
    with pytest.warns(EvofeatWarning, match="150 rows count as only 1,"):
        model = quick(method).fit(X, y, sample_weight=np.full(150, 1 / 150))
    assert set(model.predict(X)) <= set(y)


@every_method
@pytest.mark.filterwarnings("ignore::evofeat.EvofeatWarning")
def test_extreme_values_and_gaps_give_valid_probabilities(method):
    X, y = table()
    rng = np.random.default_rng(0)
    X = X.assign(huge=X.a * 1e300, tiny=X.b * 1e-300, same=7.0, empty=np.nan, zeros=X.c.clip(0))
    X = X.mask(rng.random(X.shape) < 0.3)
    model = quick(method).fit(X, y)
    new = X.assign(a=X.huge, b=-X.huge, same=-1.0, empty=1e300, zeros=-X.zeros, site="east")
    proba = model.predict_proba(pd.concat([X, new]))
    assert (proba >= 0).all()
    np.testing.assert_allclose(proba.sum(axis=1), 1)


@every_method
@pytest.mark.parametrize("labels", [[-1, 3, 10], [False, True], ["a", "b", "c", "d", "alone"]])
def test_labels_come_back_in_their_own_type(method, labels, tmp_path):
    X, _ = table(60)
    y = np.array(labels)[np.argsort(np.argsort(X.a)) * min(len(labels), 4) // len(X)]
    y[0] = labels[-1]
    saved(quick(method).fit(X, y), tmp_path)
    predicted = load(tmp_path / "model.json").predict(X)
    assert predicted.dtype == y.dtype
    assert (predicted == y).mean() > 0.7


@every_search
@pytest.mark.parametrize("last_step", [1, 5, 11])
def test_an_interrupted_search_is_usable_and_resumes_exactly(method, last_step, tmp_path):
    X, y = table()
    y[np.sin(4 * X.c) > 0.5] = "other"
    model = quick(method, checkpoint=tmp_path / "checkpoint")
    with interrupt_at(last_step), suppress(KeyboardInterrupt):
        model.fit(X, y)
    assert len(model.history_) <= last_step
    assert set(model.predict(X)) <= set(y)
    assert saved(clone(model).fit(X, y), tmp_path) == saved(quick(method).fit(X, y), tmp_path)


@every_search
def test_a_checkpoint_of_other_data_or_settings_is_refused(method, tmp_path):
    X, y = table()
    model = quick(method, checkpoint=tmp_path / "checkpoint", max_time=0).fit(X, y)
    with pytest.raises(EvofeatError, match="different data"):
        model.fit(X.assign(a=X.a + 1e-9), y)
    with pytest.raises(EvofeatError, match="different random_state"):
        model.set_params(random_state=1).fit(X, y)


@pytest.mark.parametrize("method", ["evo", "gap", "kaizen", "genetic-tree"])
def test_it_works_in_a_grid_search_over_a_pipeline_and_pickles(method):
    X, y = table()
    X = X[["a", "b", "c"]]
    pipeline = Pipeline([("scale", StandardScaler()), ("model", quick(method))])
    grid = GridSearchCV(pipeline, {"model__class_weight": [None, "balanced"]}, cv=2).fit(X, y)
    assert grid.best_score_ > 0.7
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(grid)).predict(X), grid.predict(X))


def test_the_saved_model_does_not_grow_with_the_search(tmp_path):
    short, long = (saved(quick("kaizen", cycles=n).fit(*table()), tmp_path) for n in (10, 300))
    assert len(long) < 2 * len(short)


def test_columns_are_matched_by_name_and_a_missing_one_is_named():
    X, y = table()
    model = quick("evo").fit(X, y)
    shuffled = X[["site", "c", "b", "a"]].assign(extra=1)
    np.testing.assert_array_equal(model.predict_proba(shuffled), model.predict_proba(X))
    with pytest.raises(EvofeatError, match="'b'"):
        model.predict(X.drop(columns="b"))


def test_a_threshold_moves_predictions_and_is_saved(tmp_path):
    X, y = table()
    model = quick("evo").fit(X, y).set_threshold(0.1, "ill")
    saved(model, tmp_path)
    expected = np.where(model.predict_proba(X)[:, 0] >= 0.1, "ill", "well")
    np.testing.assert_array_equal(load(tmp_path / "model.json").predict(X), expected)
    assert (model.set_threshold(None).predict(X) != expected).any()
    with pytest.raises(EvofeatError, match="Did you mean 'ill'"):
        model.set_threshold(0.5, "il")


def test_a_new_threshold_is_for_the_class_that_was_named_before(tmp_path):
    X, y = table()
    saved(quick("c45").fit(X, y).set_threshold(None, "ill"), tmp_path)
    assert set(load(tmp_path / "model.json").set_threshold(0).predict(X)) == {"ill"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": np.linspace(0, 1, 150)}, "continuous"),
        ({"y": np.ones(150)}, "only one class"),
        ({"y": [None, *"ab" * 74, "a"]}, "1 rows have no label"),
        ({"y": ["a", "b", np.nan] * 50}, "50 rows have no label"),
        ({"groups": ["a", "b", np.nan] * 50}, "50 rows have no group"),
        ({"y": [0, 1]}, "150 rows"),
        ({"sample_weight": -np.ones(150)}, "not negative"),
        ({"sample_weight": np.full(150, 1e308)}, "too large"),
        ({"groups": np.ones(150)}, "one group"),
    ],
)
def test_bad_arguments_of_fit_are_explained(arguments, message):
    X, y = table()
    with pytest.raises(EvofeatError, match=message):
        quick("evo").fit(X, **{"y": y, **arguments})


def test_a_checkpoint_that_is_no_path_is_explained():
    with pytest.raises(EvofeatError, match="checkpoint must be the path"):
        quick("evo", checkpoint=True).fit(*table())


def test_one_row_alone_is_told_how_to_become_a_table():
    X, y = table()
    model = quick("c45").fit(X, y)
    for row in (X.iloc[0], X.iloc[0].to_dict()):
        with pytest.raises(EvofeatError, match=r"pd\.DataFrame\(\[X\]\) if it is one row"):
            model.predict(row)
        assert model.predict(pd.DataFrame([row])) == model.predict(X[:1])


@pytest.mark.parametrize("method", ["evo", "c45"])
def test_a_target_that_was_left_among_the_columns_is_named(method):
    X, y = table()
    X["state"] = y
    with pytest.warns(EvofeatWarning, match="'state' is a copy of the target"):
        quick(method).fit(X, X.state == "ill")


def test_class_weights_may_name_an_absent_class_only_beside_all_the_others():
    X, y = table()
    weights = {"ill": 3, "well": 1}
    plain, spare = (quick("evo", class_weight=weights | more) for more in ({}, {"rare": 9}))
    assert spare.fit(X, y).describe() == plain.fit(X, y).describe()
    with pytest.raises(EvofeatError, match="no class 'rare'"):
        quick("evo", class_weight={"ill": 3, "rare": 9}).fit(X, y)
