"""What the estimators for amounts, counts and times owe their users, as the classifiers do."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from evofeat import EvofeatError, EvofeatWarning, EvoRegressor, EvoSurvival, load
from tests.estimators.outcomes import amounts, counts, survival
from tests.estimators.test_every_method import interrupt_at, saved


@pytest.fixture(params=["squared_error", "gamma", "poisson", "cox"])
def case(request):
    """An unfitted estimator, its columns and its outcome."""
    if request.param == "cox":
        return EvoSurvival(random_state=0, n_jobs=1), *survival(200)
    rows = counts(200)[:2] if request.param == "poisson" else amounts(200, loss=request.param)
    return EvoRegressor(loss=request.param, random_state=0, n_jobs=1), *rows


def test_one_seed_gives_one_model_with_copied_columns_on_any_threads(case, tmp_path):
    model, X, y = case
    X["copy"] = X.dose
    with ThreadPoolExecutor(2) as threads:
        fits = threads.map(lambda n: clone(model).set_params(n_jobs=n).fit(X, y), [1, 2])
        assert len({saved(each, tmp_path) for each in fits}) == 1


def test_rows_of_no_weight_change_nothing(case, tmp_path):
    model, X, y = case
    before = saved(model.fit(X, y), tmp_path)
    outside = X[:40].assign(dose=1000.0, weight=np.nan, site="east")
    both = pd.concat([X, outside]), pd.concat([y, y[-40:]])
    assert saved(model.fit(*both, sample_weight=np.repeat([1, 0], [200, 40])), tmp_path) == before


@pytest.mark.filterwarnings("ignore::evofeat.EvofeatWarning")
def test_extreme_values_and_gaps_give_finite_predictions(case):
    model, X, y = case
    X = X.assign(huge=X.dose * 1e300, tiny=X.weight * 1e-300, same=7.0, empty=np.nan)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.3)
    new = X.assign(dose=X.huge, weight=X.tiny, same=-1.0, empty=1e300, site="east")
    rows = pd.concat([X, new, new.assign(dose=-X.huge, weight=0.0)])
    for learner in ("additive", "linear"):
        model.set_params(learner=learner).fit(X, y)
        further = (
            model.predict_survival(rows, [0, 5])
            if isinstance(model, EvoSurvival)
            else model.predict_interval(rows)
        )
        assert np.isfinite(np.column_stack([model.predict(rows), further])).all()


def test_awkward_names_and_scales_survive_saving_and_columns_go_by_name(case, tmp_path):
    model, X, y = case
    X = X.assign(dose=X.dose * 1e-6, weight=X.weight * 1e6)
    X.columns = ["dose-mg", "</script>", "dose (mg)", "lambda"]
    saved(model.fit(X, y), tmp_path)
    assert "`dose-mg`" in " ".join(model.formulas_)
    assert "dose (mg)" not in " ".join(model.formulas_)
    loaded = load(tmp_path / "model.json")
    np.testing.assert_array_equal(loaded.predict(X.iloc[:, ::-1].assign(more=1)), model.predict(X))
    with pytest.raises(EvofeatError, match="'dose-mg'"):
        loaded.predict(X.drop(columns="dose-mg"))


def test_an_interrupted_search_is_usable_and_resumes_exactly(case, tmp_path):
    model, X, y = case
    whole = saved(clone(model).fit(X, y), tmp_path)
    with interrupt_at(2), suppress(KeyboardInterrupt):
        model.set_params(checkpoint=tmp_path / "checkpoint").fit(X, y)
    assert len(model.history_) == 2
    assert model.predict(X).std() > 0
    assert saved(clone(model).fit(X, y), tmp_path) == whole


def test_without_time_there_is_still_a_model(case):
    model, X, y = case
    assert np.isfinite(model.set_params(max_time=0).fit(X, y).predict(X)).all()


def test_it_works_in_a_grid_search_over_a_pipeline_and_pickles(case):
    model, X, y = case
    X = X.drop(columns="site")
    pipeline = Pipeline([("scale", StandardScaler()), ("model", model.set_params(operators=[]))])
    grid = GridSearchCV(pipeline, {"model__max_effects": [1, 2]}, cv=2).fit(X, y)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(grid)).predict(X), grid.predict(X))
    assert 0 < len(grid.best_estimator_[-1].formulas_) <= grid.best_params_["model__max_effects"]


def test_the_constraints_hold(case):
    model, X, y = case
    settings = {"formulas": ["dose * noise"], "required": ["noise"], "max_effects": 4}
    model.set_params(monotonic_cst={"weight": 1}, **settings).fit(X, y)
    assert {"dose * noise", "noise"} <= set(model.formulas_)
    assert len(model.formulas_) <= 4
    assert (model.predict(X.assign(weight=X.weight + 0.5)) >= model.predict(X)).all()


def test_an_outcome_that_was_left_among_the_columns_is_named(case):
    model, X, y = case
    copy = y.time if isinstance(model, EvoSurvival) else y
    with pytest.warns(EvofeatWarning, match="'left' is a copy of the"):
        model.fit(X.assign(left=copy), y)


def test_a_long_tail_that_many_rows_share_stays_in_the_mean():
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    y = 10 * x + rng.normal(size=2000) + 15 * (rng.random(2000) < 0.08)
    predicted = EvoRegressor(random_state=0).fit(x[:, None], y).predict(x[:, None])
    assert predicted.mean() == pytest.approx(y.mean(), abs=0.05)


@pytest.mark.parametrize("loss", ["squared_error", "gamma", "poisson"])
def test_a_few_wild_outcomes_neither_bend_the_model_nor_buy_a_formula(loss):
    X, y = counts(600)[:2] if loss == "poisson" else amounts(600, loss=loss)
    slipped = y.copy()
    slipped.iloc[[5, 50, 500]] = np.array([100, 1000, 100_000]) * y.mean().round()
    clean, wild = (EvoRegressor(loss=loss, random_state=0).fit(X, each) for each in (y, slipped))
    assert len(wild.formulas_) <= len(clean.formulas_)
    assert np.abs(wild.predict(X) - clean.predict(X)).mean() < 0.1 * clean.predict(X).std()
