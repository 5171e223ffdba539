import numpy as np
import pandas as pd
import pytest

from evofeat.formula.formula import column
from evofeat.model.explain import explain
from evofeat.model.scorers.knn import Knn
from evofeat.model.scorers.linear import Linear, Term
from evofeat.model.scorers.tree import Condition, Cut, Groups, Node, Rule, Tree
from evofeat.table.schema import Column, Schema
from tests.export.models import clinic_model, hard_rows, model_from, random_model, stump

ROWS = pd.DataFrame(
    {
        "weight": [1.0, 3.0, np.nan, -2.5],
        "height": [2.0, 0.0, 1.0, 9.0],
        "smoker": ["no", "yes", None, "once"],
    },
    index=list("abcd"),
)
WELL, ILL = Node((1.0, 0.0), (1.0, 0.0)), Node((0.0, 1.0), (0.0, 1.0))


@pytest.mark.parametrize("kind", ["tree", "spreading tree", "linear", "bayes", "knn"])
@pytest.mark.parametrize("n_rows", [0, 40])
def test_it_gives_the_prediction_and_each_formulas_value(kind, n_rows):
    model, rows = random_model(kind, 1), hard_rows(np.random.default_rng(0)).head(n_rows)
    explained = explain(model, rows)
    assert explained["prediction"].tolist() == model.predict(rows).tolist()
    numeric = [f for f in model.scorer.used_features() if not model.levels(f)]
    values = explained[[model.text(feature) for feature in numeric]]
    np.testing.assert_array_equal(values, model.transform(rows)[:, numeric])


def test_a_path_lists_its_tests_and_a_gap_lists_each_way():
    root = Node((2.0, 1.0), (), Groups(0, ((0,), (1,))), (1, 2), (0.25, 0.75))
    inner = Node((1.0, 1.0), (), Cut(1, -1.0), (3, 4), (1.0, 0.0))
    model = clinic_model(Tree((root, WELL, inner, WELL, ILL)), ["smoker", "weight / height"])
    assert explain(model, ROWS)["path"].to_dict() == {
        "a": 'smoker == "no"',
        "b": 'smoker == "yes" and weight / height > -1',
        "c": '25%: smoker == "no"; 75%: smoker == "yes" and weight / height > -1',
        "d": '25%: smoker == "no"; 75%: smoker == "yes" and weight / height > -1',
    }


def test_a_rule_that_fails_is_shown_as_failing():
    conditions = Condition(Cut(0, 2.0), 1, True), Condition(Cut(1, 0.5), 0, False)
    model = clinic_model(stump(Rule(conditions, needs_all=False)), ["weight", "height"])
    assert explain(model, ROWS)["path"].tolist()[:2] == [
        "not (weight > 2 or height <= 0.5)",
        "(weight > 2 or height <= 0.5)",
    ]


def test_a_contribution_is_the_weight_times_the_clipped_value():
    model = clinic_model(
        Linear((0.0, 0.5), (Term(0, (0.0, 2.0), 0.0, 2.0),)), ["weight"], fills={0: 0.25}
    )
    explained = explain(model, ROWS)
    assert explained["contribution of weight"].tolist() == [2.0, 4.0, 0.5, 0.0]
    assert explained["log_odds"].tolist() == [2.5, 4.5, 1.0, 0.5]
    reversed_ = explain(model.with_operating_point("well", None), ROWS)
    assert reversed_[["log_odds_of", "log_odds"]].loc["a"].tolist() == ["well", -2.5]


@pytest.mark.parametrize("seed", range(4))
def test_contributions_add_up_to_the_log_odds_of_the_two_classes_named(seed):
    model, rows = random_model("bayes", seed), hard_rows(np.random.default_rng(seed))
    explained = explain(model, rows)
    proba = pd.DataFrame(model.predict_proba(rows), columns=model.classes)
    ours, theirs = (
        np.array([proba.loc[row, label] for row, label in explained[side].items()])
        for side in ("log_odds_of", "rather_than")
    )
    total = explained.filter(regex="^baseline|^contribution of ").sum(axis=1)
    assert (explained["log_odds_of"] != explained["rather_than"]).all()
    np.testing.assert_allclose(total, np.log(ours / theirs), atol=1e-9)


def test_nearest_rows_are_numbered_from_one():
    knn = Knn(((0.0,), (2.0,), (4.0,)), (0, 1, 1), (1.0, 1.0, 1.0), ((0.0, 4.0),), 2)
    explained = explain(clinic_model(knn, ["weight"]), ROWS.head(2))
    assert explained["nearest_rows"].tolist() == ["1, 2", "2, 3"]
    assert explained["distance"].tolist() == [0.25, 0.25]


def test_it_marks_values_outside_the_range_gaps_and_fallbacks():
    model = clinic_model(stump(Cut(0, 0.0)), ['weight / height + (smoker == "yes")'])
    explained = explain(model, ROWS)
    assert explained["outside_range"].tolist() == [
        "",
        "weight > 2",
        "",
        "weight < -2; height > 2; smoker has a new level",
    ]
    assert explained["missing"].tolist() == ["", "", "weight; smoker", "smoker"]
    assert (explained["fell_back"] == model.text(0)).tolist() == [False, True, True, False]


def test_a_column_named_like_one_of_the_results_stays_apart():
    schema = Schema((Column("prediction"),), ("prediction",))
    model = model_from([column(0)], stump(Cut(0, 0.0)), schema=schema)
    explained = explain(model, pd.DataFrame({"prediction": [-1.0]}))
    assert explained[["prediction", "`prediction`"]].iloc[0].tolist() == ["no", -1.0]
