"""Scorecards as a user meets them: what they find, their limits, and where their points show."""

import math
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from evofeat import EvoClassifier, EvofeatError, EvofeatWarning, load
from evofeat.estimators.base import model_of
from evofeat.search.progress import watching
from tests.export.engines import Database, connect
from tests.export.test_sums import assert_same, expected_columns, in_python, in_sql

SCALING = {"score": 600, "odds": 50, "double": 20}
CODES = {"bureau": [-9, -8]}


def card(**settings):
    return EvoClassifier(**{"learner": "scorecard", "random_state": 0, "n_jobs": 1, **settings})


def loans(n_rows=1500, seed=0):
    """With each row's true log odds. The code -9 and a missing `tenure` are risks, -8 is not."""
    rng = np.random.default_rng(seed)
    income = rng.lognormal(10, 0.8, n_rows).round(-2)
    X = pd.DataFrame(
        {
            "bureau": rng.integers(40, 100, n_rows).astype(float),
            "debt": (income * rng.uniform(0.05, 1, n_rows)).round(),
            "income": income,
            "tenure": rng.integers(0, 30, n_rows).astype(float),
            "job": rng.choice(["fixed", "freelance", "none", "retired"], n_rows),
            "noise": rng.normal(size=n_rows),
            "hair": rng.choice(["dark", "fair"], n_rows),
        }
    )
    odds = -3 - 0.06 * (X.bureau - 70) + 3.5 * X.debt / X.income + 1.2 * (X.job == "none")
    kind = rng.choice(4, n_rows, p=[0.74, 0.1, 0.01, 0.15])
    odds += (kind == 1) * (0.06 * (X.bureau - 70) + 2.5) + 1.5 * (kind == 3)
    X.loc[kind == 1, "bureau"], X.loc[kind == 2, "bureau"] = -9, -8
    X.loc[kind == 3, "tenure"] = np.nan
    return X, (rng.random(n_rows) < expit(odds)).astype(int), odds


X, Y, _ = loans()


@pytest.fixture(scope="module")
def bedside():
    return card(special_values=CODES).fit(X, Y)


@pytest.fixture(scope="module")
def credit():
    return card(special_values=CODES, scaling=SCALING).fit(X, Y)


@pytest.fixture(params=["bedside", "credit"])
def either(request):
    return request.getfixturevalue(request.param)


def points_of(model, feature):
    return model.effects_.query("feature == @feature").set_index("at")["points"]


def bands_of(model):
    return model.effects_[~model.effects_["at"].str.match("code|missing|otherwise")]


def awkward_rows():
    rows = loans(60, seed=1)[0]
    rows.loc[:4, "bureau"] = [np.nan, -8, 1e9, 70, -9]
    rows.loc[5:8, "income"] = [np.nan, 0, -5, 1e-300]
    rows.loc[9:10, "job"] = ["astronaut", None]
    return rows


def test_it_finds_the_ratio_the_code_the_level_and_the_missing_value(either):
    ratio = next(text for text in either.formulas_ if "/" in text)
    assert ratio in ("debt / income", "income / debt")
    assert {*either.formulas_} == {ratio, "bureau", "job", "tenure"}
    new, labels, odds = loans(4000, seed=2)
    found = roc_auc_score(labels, either.predict_proba(new)[:, 1])
    assert found > roc_auc_score(labels, odds) - 0.025


def test_bedside_points_are_small_start_at_0_and_rise_with_risk(bedside):
    by_effect = bedside.effects_.groupby("feature")["points"]
    assert (by_effect.min() == 0).all()
    assert by_effect.max().between(1, 5).all()
    assert points_of(bedside, "job").idxmax() == "none"
    assert points_of(bedside, "tenure").idxmax() == "missing"
    assert points_of(bedside, "bureau")["code -9"] > points_of(bedside, "bureau")["code -8"]


def test_a_step_is_cut_where_it_is():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"age": rng.integers(30, 90, 2000), "dose": rng.uniform(0, 400, 2000)})
    labels = rng.random(2000) < expit(-2 + 2.4 * (rows.age >= 65) + 1.2 * (rows.dose >= 250))
    model = card(max_size=2).fit(rows, labels)
    age, dose = points_of(model, "age"), points_of(model, "dose")
    assert [*age.index, *dose.index] == ["<65", ">=65", "<250", ">=250"]
    assert age.max() / dose.max() == pytest.approx(2, abs=0.5)


def test_thresholds_are_round_and_no_band_is_tiny(either):
    assert bands_of(either)["rows"].min() >= 0.02 * len(X)
    scorer = model_of(either).scorer
    cuts = [cut for feature in scorer.used_features() for cut in scorer.thresholds(feature)]
    assert len(cuts) >= 4
    assert all(cut == float(f"{cut:.2g}") for cut in cuts)


@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_single_precision_moves_no_row_to_another_band(kind):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"creatinine": rng.integers(3, 14, 1500) / 10})
    labels = rng.random(1500) < expit(-2 + 2 * (rows.creatinine > 0.65) + (rows.creatinine > 0.85))
    model = card().fit(rows.astype(kind), labels)
    totals = model.points(rows)
    assert totals[rows.creatinine == 0.7].min() > totals[rows.creatinine == 0.6].max()
    np.testing.assert_array_equal(model.points(rows.astype(np.float32).astype(float)), totals)


def test_the_printed_table_gives_the_models_risk_at_every_total(bedside):
    text, totals = bedside.describe(), bedside.points(X)
    top, bottom = (
        " ".join(re.findall(rf"^  {title} +(.*)", text, re.M)).replace("%", "").split()
        for title in ("total", "probability")
    )
    table = dict(zip(map(int, top), map(float, bottom), strict=True))
    printed = [table[total] for total in totals]
    np.testing.assert_allclose(printed, 100 * bedside.predict_proba(X)[:, 1], atol=0.5)
    assert bedside.predict_proba(X)[:, 1].mean() == pytest.approx(Y.mean(), abs=0.005)


@pytest.mark.parametrize("positive", [0, 1])
def test_a_scaling_holds_exactly_for_either_positive_class(credit, positive, tmp_path):
    credit.save(tmp_path / "card.json")
    model = load(tmp_path / "card.json")
    model.set_threshold(None, positive=positive)
    totals, risks = model.points(X), model.predict_proba(X)[:, positive]
    # Turned round, the card's base is rounded to a whole point.
    slack = 1e-6 if positive else 0.5
    np.testing.assert_allclose(
        totals, 600 + 20 * (-logit(risks) - math.log(50)) / math.log(2), 0, slack
    )
    np.testing.assert_allclose(model.predict_proba(X), credit.predict_proba(X))
    text = " ".join(model.describe().split())
    assert "At 600 the odds against it are 50 to 1, and 20 more points double them." in text
    assert f"totals from {totals.min()} to {totals.max()}." in text or np.ptp(totals) == sum(
        model.effects_.groupby("feature")["points"].max()
    )


@pytest.mark.filterwarnings("ignore:Column")
def test_the_points_of_an_explanation_add_up(either):
    rows = awkward_rows()
    explained = either.explain(rows)
    base = int(re.search(r"Start from (\d+)", either.describe())[1])
    parts = explained[[f"points of {text}" for text in either.formulas_]]
    np.testing.assert_array_equal(base + parts.sum(axis=1), either.points(rows))
    np.testing.assert_array_equal(explained["points"], either.points(rows))


def test_the_code_gives_the_same_points(either):
    model, rows = model_of(either), awkward_rows()
    expected = expected_columns(model, rows)
    with connect("sqlite") as connection:
        assert_same(in_sql(Database("sqlite", connection), model, rows), expected)
    assert list(in_python(model, rows)["points"]) == list(expected["points"])


@pytest.mark.parametrize("target", ["latex", "dot", "calculator"])
def test_each_document_shows_the_points(credit, target):
    numbers = set(re.findall(r"\d+", credit.export(target)))
    assert set(map(str, credit.effects_["points"])) <= numbers


def test_the_summary_gives_the_odds_ratio_of_the_points(credit):
    summary, points = credit.summary().dropna(), points_of(credit, "job")
    assert (summary.low <= summary.estimate).all()
    assert (summary.estimate <= summary.high).all()
    row = summary.query("feature == 'job' and at == 'none'").iloc[0]
    assert row.estimate == pytest.approx(2 ** ((points[row.reference] - points["none"]) / 20))
    assert 1 < row.low < math.exp(1.2) < row.high


def test_each_card_of_the_front_has_its_stated_size_and_score(bedside):
    assert len(bedside.front_) >= 5
    for entry in bedside.front_:
        model = bedside.at_size(entry["size"])
        likelihoods = model.predict_proba(X)[np.arange(len(Y)), Y]
        assert model.size_ == entry["size"]
        assert np.log(likelihoods).mean() == pytest.approx(entry["score"])
        assert (model.effects_["points"] <= 5).all()
    assert [len(bedside.at_effects(count).formulas_) for count in (1, 2, 3)] == [1, 2, 3]


@pytest.mark.parametrize(
    "limits", [{"max_size": 1}, {"max_size": 5}, {"max_effects": 2}, {"max_points": 1}], ids=str
)
def test_a_limit_holds_and_is_used(limits):
    model = card(special_values=CODES, **limits).fit(X, Y)
    found = {
        "max_size": model.size_,
        "max_effects": len(model.formulas_),
        "max_points": model.effects_["points"].max(),
    }
    assert limits.items() <= found.items()


@pytest.mark.parametrize("scaling", [None, SCALING])
def test_directions_hold_even_against_the_data(scaling):
    directions = {"bureau": 1, "debt": 1, "income": -1}
    model = card(monotonic_cst=directions, special_values=CODES, scaling=scaling).fit(X, Y)
    for name, way in directions.items():
        values = np.quantile(X[name][X[name] > 0], np.linspace(0, 1, 15))
        rows = X.loc[np.repeat(range(20), 15)].assign(**{name: np.tile(values, 20)})
        steps = way * np.diff(model.predict_proba(rows)[:, 1].reshape(20, 15))
        assert steps.min() >= 0
        assert steps.any() == (name != "bureau")


def test_what_is_required_stays_on_every_card_of_the_front():
    kept = ["noise", "hair", "debt / income"]
    model = card(required=kept[:2], formulas=kept[2:], max_effects=4).fit(X, Y)
    assert len(model.formulas_) == 4
    assert all({*kept} <= {*entry["formulas"]} for entry in model.front_)
    assert bands_of(model)["feature"].value_counts()[kept[::2]].min() >= 2


def test_without_missing_effects_a_missing_value_gets_the_average_points():
    rows = X.assign(bureau=X.bureau.where(X.tenure.notna() & (X.bureau > 0)))
    model = card(missing_effects=False, scaling=SCALING).fit(rows, Y)
    assert "tenure" not in model.formulas_
    bands = bands_of(model).query("feature == 'bureau'")
    average = np.average(bands["points"], weights=bands["rows"])
    assert points_of(model, "bureau")["missing"] == pytest.approx(average, abs=0.5)


def test_a_weight_of_2_is_two_rows_and_sampling_weights_have_no_scale():
    rows, labels, weights = X[:400], Y[:400], np.arange(400) % 2 + 1
    repeated = np.repeat(range(400), weights)
    weighed = card(operators=[]).fit(rows, labels, sample_weight=weights)
    copied = card(operators=[]).fit(rows.iloc[repeated], labels.iloc[repeated])
    assert weighed.describe() == copied.describe()
    small, large = (
        card(operators=[], weights="sampling").fit(rows, labels, sample_weight=weights * scale)
        for scale in (1, 1000)
    )
    assert small.describe() == large.describe()


def test_a_large_table_is_searched_on_a_sample_and_counted_whole():
    model = card(sample_size=200, special_values=CODES).fit(X, Y)
    assert model.effects_.groupby("feature")["rows"].sum().tolist() == pytest.approx(
        [len(X)] * len(model.formulas_)
    )
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(Y.mean(), abs=0.005)


def test_a_stopped_search_gives_a_card_and_resumes_to_the_same_one(bedside, tmp_path):
    def stop(step, _):
        if step == 2:
            raise KeyboardInterrupt

    settings = {"special_values": CODES, "checkpoint": tmp_path / "state"}
    stopped = card(**settings)
    with watching(stop), pytest.raises(KeyboardInterrupt):
        stopped.fit(X, Y)
    assert len(stopped.history_) < len(bedside.history_)
    assert np.ptp(stopped.points(X)) > 3
    assert card(**settings).fit(X, Y).describe() == bedside.describe()


@pytest.mark.parametrize("groups", [None, np.arange(200) // 2 % 4], ids=["rows", "groups"])
@pytest.mark.parametrize("values", [1.0, np.arange(200) // 2], ids=["constant", "unrelated"])
def test_where_nothing_predicts_the_card_is_empty(values, groups):
    rows, labels = pd.DataFrame({"x": values}, index=range(200)), np.arange(200) % 2
    with pytest.warns(EvofeatWarning) as caught:
        model = card().fit(rows, labels, groups=groups)
    assert any("The model is empty" in str(each.message) for each in caught)
    assert not model.points(rows).any()
    np.testing.assert_allclose(model.predict_proba(rows), 0.5)


@pytest.mark.parametrize("scale", [1e-300, 1.0, 1e140])
def test_separable_classes_at_any_scale(scale):
    rows = pd.DataFrame({"x": np.arange(-30, 30) * scale})
    assert card().fit(rows, rows.x >= 0).score(rows, rows.x >= 0) == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_points": 0}, "max_points"),
        ({"max_points": 2.5}, "max_points"),
        ({"scaling": {"score": 600}}, "scaling must be like"),
        ({"scaling": SCALING | {"odds": 0}}, "odds"),
        ({"scaling": SCALING | {"double": "20"}}, "double"),
        ({"scaling": SCALING, "max_points": 3}, "Leave out one"),
        ({"learner": "additive", "scaling": SCALING}, "cannot honour scaling"),
        ({"learner": "tree", "max_points": 3}, "cannot honour max_points"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(EvofeatError, match=message):
        card(**settings).fit(X, Y)


def test_three_classes_are_refused():
    with pytest.raises(EvofeatError, match="there are 3 classes"):
        card().fit(X, np.arange(len(X)) % 3)
