"""The default model: that it keeps to the user's constraints, and does not fool itself."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from evofeat import EvoClassifier, EvofeatError, EvofeatWarning
from evofeat.estimators.base import model_of
from tests.export.engines import Database, Python, connect


def evo(**settings):
    return EvoClassifier(**{"random_state": 0, "n_jobs": 1, **settings})


def drawn(totals, rng):
    return rng.random(len(totals)) < expit(np.asarray(totals))


def loans(n_rows=1500, seed=0):
    """Risk rises with debt over income, and is least at middle age."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "debt": rng.lognormal(2, 0.7, n_rows).round(1),
            "income": rng.lognormal(3, 0.7, n_rows).round(1),
            "age": rng.integers(20, 80, n_rows).astype(float),
            "score": rng.integers(40, 95, n_rows).astype(float),
            "job": rng.choice(["fixed", "free", "none"], n_rows),
            "shoe": rng.normal(42, 3, n_rows).round(),
        }
    )
    ratio = np.minimum(X.debt / X.income, 1.5)
    totals = 4 * ratio + ((X.age - 50) / 20) ** 2 - (X.score - 70) / 15 + (X.job == "none") - 3.5
    return X, drawn(totals, rng)


def test_each_cause_is_one_effect():
    model = evo().fit(*loans(3000))
    assert {f.replace("income / debt", "debt / income") for f in model.formulas_} == {
        "debt / income",
        "age",
        "score",
        "job",
    }
    age = model.effects_.query("feature == 'age'").contribution
    assert np.count_nonzero(np.diff(np.sign(np.diff(age)))) == 1


def test_a_clean_sum_of_columns_gives_no_effect_that_others_add_up_to():
    X = np.random.default_rng(0).normal(size=(2000, 11))
    values = evo().fit(X, X.sum(axis=1) > 0).transform(X)
    assert np.linalg.matrix_rank(values) == values.shape[1]


def test_the_order_of_rows_and_columns_changes_nothing():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    rows = np.random.default_rng(0).permutation(len(y))
    first, second = evo().fit(X, y), evo().fit(X.iloc[rows, ::-1], y.iloc[rows])
    assert first.formulas_ == second.formulas_
    np.testing.assert_allclose(first.predict_proba(X), second.predict_proba(X))


@pytest.mark.parametrize("learner", ["additive", "linear"])
def test_repeated_rows_act_as_their_weight_does(learner):
    X, y = loans(400)
    counts = np.random.default_rng(0).integers(1, 4, len(y))
    rows = np.repeat(np.arange(len(y)), counts)
    weighted = evo(learner=learner).fit(X, y, sample_weight=counts)
    repeated = evo(learner=learner).fit(X.iloc[rows], y[rows])
    np.testing.assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X))


def test_survey_weights_are_no_evidence_and_large_frequencies_get_a_warning():
    X, y = loans(400)
    plain = evo().fit(X, y)
    survey = evo(weights="sampling").fit(X, y, sample_weight=np.full(400, 100))
    assert survey.formulas_ == plain.formulas_
    with pytest.warns(EvofeatWarning, match="--weight-kind"):
        evo().fit(X, y, sample_weight=np.full(400, 100))


@pytest.mark.parametrize("learner", ["additive", "linear"])
@pytest.mark.parametrize("seed", range(3))
def test_a_direction_holds_everywhere_in_the_library_and_the_exports(learner, seed):
    X, y = loans(seed=seed)
    directions = {"debt": 1, "income": -1, "age": 1 - 2 * (seed % 2), "score": 1}
    model = evo(learner=learner, monotonic_cst=directions).fit(X, y)
    assert any("debt" in formula for formula in model.formulas_)
    rng = np.random.default_rng(seed)
    rows = X[:80].copy()
    for name in directions:
        rows[name] *= rng.choice([-50, -1, 0, 1e-3, 1, 1, 1, 50], len(rows))
    for name, direction in directions.items():
        both = pd.concat([rows, rows.assign(**{name: rows[name] + rng.lognormal(2, 3, 80)})])
        with connect("sqlite") as connection:
            engines = Python(), Database("sqlite", connection)
            exported = [engine.predictions(model_of(model), both) for engine in engines]
        for results in (model.predict_proba(both), *exported):
            before, after = np.split(np.array([row[-1] for row in results]), 2)
            assert (direction * (after - before) >= -1e-12).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"monotonic_cst": {"job": 1}}, "job"),
        ({"monotonic_cst": {"age": 2}}, "1, 0 or -1"),
        ({"monotonic_cst": {"aeg": 1}}, "Did you mean 'age'"),
        ({"monotonic_cst": {"debt": 1, "income": 1}, "formulas": ["debt - income"]}, "direction"),
        ({"required": ["age", "job"], "max_effects": 1}, "max_effects"),
        ({"special_values": {"job": [-9]}}, "job"),
        ({"learner": "tree", "required": ["age"]}, "cannot honour required"),
    ],
)
def test_impossible_constraints_are_explained(settings, message):
    with pytest.raises(EvofeatError, match=message):
        evo(**settings).fit(*loans(100))


def test_a_required_column_is_in_every_model_of_the_front():
    model = evo(required=["shoe", "job"], max_effects=3).fit(*loans())
    assert len(model.formulas_) == 3
    assert all({"shoe", "job"} <= set(entry["formulas"]) for entry in model.front_)


def test_a_code_has_its_own_row_and_is_no_quantity():
    X, y = loans()
    X.loc[np.flatnonzero(~y)[:150], "score"] = -9
    model = evo(special_values={"score": [-9]}).fit(X, y)
    rows = model.effects_.query("feature == 'score'")
    assert rows.contribution.idxmin() == rows.index[rows["at"].astype(str) == "code -9"][0]
    risks = model.predict_proba(X[:1].loc[[0, 0, 0]].assign(score=[-9, -8, 40]))[:, 1]
    assert risks[0] < risks[1] == risks[2]


def test_missing_values_can_be_made_to_say_nothing():
    X, y = loans()
    X.loc[np.flatnonzero(y)[:200], "shoe"] = np.nan
    assert "shoe" in evo().fit(X, y).formulas_
    assert "shoe" not in evo(missing_effects=False).fit(X, y).formulas_


def test_a_missing_value_that_only_names_the_hospital_is_no_effect_with_groups():
    X, _ = loans()
    rng = np.random.default_rng(1)
    hospital = rng.integers(4, size=len(X))
    y = drawn(2.0 * (hospital == 0) - (X.score - 70) / 15, rng)
    X.loc[hospital == 0, "shoe"] = np.nan
    assert "shoe" in evo().fit(X, y).formulas_
    assert evo().fit(X, y, groups=hospital).formulas_ == ["score"]


@pytest.mark.filterwarnings("ignore:The model is empty")
@pytest.mark.parametrize("learner", ["additive", "linear"])
@pytest.mark.parametrize("shape", [(100, 500), (100, 5000)])
def test_random_labels_on_a_wide_table_give_at_most_one_effect(learner, shape):
    rng = np.random.default_rng(0)
    model = evo(learner=learner).fit(rng.normal(size=shape), rng.integers(2, size=shape[0]))
    assert len(model.formulas_) <= 1


def test_hundreds_of_levels_are_all_used_and_printed_briefly():
    rng = np.random.default_rng(0)
    levels = rng.integers(200, size=8000)
    X = pd.DataFrame({"place": [f"p{level}" for level in levels]})
    y = drawn(rng.normal(0, 1.5, 200)[levels], rng)
    short = evo()
    ours, theirs = (
        roc_auc_score(y[4000:], model.fit(T[:4000], y[:4000]).predict_proba(T[4000:])[:, 1])
        for model, T in [(short, X), (LogisticRegression(), pd.get_dummies(X))]
    )
    assert ours > theirs - 0.01
    assert len(short.effects_) < 15


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_smaller_model_is_as_good_as_a_capped_fit(count):
    (X, y), (new, truth) = loans(), loans(5000, seed=1)
    model = evo().fit(X, y)
    for smaller, cap in [(model.at_effects, "max_effects"), (model.at_size, "max_size")]:
        chosen, capped = (
            roc_auc_score(truth, each.predict_proba(new)[:, 1])
            for each in (smaller(count), evo(**{cap: count}).fit(X, y))
        )
        assert chosen > capped - 0.01


def test_an_empty_model_says_why():
    X, _ = loans(2000)
    with pytest.warns(EvofeatWarning, match="only 6 rows are of the class 'True'"):
        assert not evo().fit(X, np.arange(2000) < 6).formulas_
