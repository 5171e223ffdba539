"""A sum of effects: its scores, explanations and tables."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from msgspec import structs

from evofeat import EvoClassifier, EvofeatError
from evofeat.model.effect_tables import summary_frame
from evofeat.model.explain import explain
from evofeat.model.model import training_ranges
from evofeat.model.scorers.linear import Linear, Term
from evofeat.model.wording import view_of
from tests.export.effect_models import (
    KINDS,
    LINKS,
    LOAN_ROWS,
    LOANS,
    exposure_in,
    loan_card,
    loan_model,
    loans_by,
    random_sum,
    rows_for_sums,
)
from tests.export.models import random_model
from tests.naive import effects as naive

ADDED = [
    [0.9, -0.4, -0.25, -0.1],
    [0.5, 0.35, 0.35, -0.5],
    [0.2, 0.35, 1.25, 0.06],
    [0.0, 0.35, 0.0, 0.0],
    [0.0, 1.1, 0.0, 0.06],
    [-0.85, -0.4, 0.35, 0.06],
]
TOTALS = -1.35 + np.sum(ADDED, axis=1)


def fitted(model):
    return EvoClassifier()._adopt(model)


def test_points_codes_missing_values_and_conditions_worked_by_hand():
    explained = explain(loan_model(), LOAN_ROWS)
    np.testing.assert_allclose(explained.filter(like="contribution of"), ADDED, atol=1e-12)
    np.testing.assert_allclose(
        loan_model().predict_proba(LOAN_ROWS)[:, 1], 1 / (1 + np.exp(-TOTALS))
    )


def test_each_link_worked_by_hand():
    np.testing.assert_allclose(loan_model(LINKS["identity"]).predict(LOAN_ROWS), TOTALS)
    counts = loan_model(LINKS["poisson"]).predict(LOAN_ROWS, np.arange(6.0))
    np.testing.assert_allclose(counts, np.arange(6) * np.exp(TOTALS))
    explained = explain(loan_model(LINKS["hazards"]), LOAN_ROWS)
    expected = np.exp(-np.outer(np.exp(TOTALS), [0, 0.1, 0.4]))
    np.testing.assert_allclose(
        explained[["survival_at_0.5", "survival_at_2.5", "survival_at_10"]], expected
    )


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind[0] != "linear"], ids=str)
def test_scores_agree_with_the_naive_reference(kind):
    model = random_sum(*kind, seed=len(kind[1]))
    data = model.encode(rows_for_sums())
    expected = [naive.scores(model.solution, row) for row in data]
    np.testing.assert_allclose(model.solution.scores(data), expected, atol=1e-12)


@pytest.mark.parametrize("kind", KINDS, ids=str)
@pytest.mark.parametrize("n_rows", [0, 40])
def test_contributions_add_up_to_what_is_predicted(kind, n_rows):
    model, rows = random_sum(*kind), rows_for_sums().head(n_rows)
    exposure = exposure_in(model, rows)
    explained = explain(model, rows, 2, exposure)
    assert explained["prediction"].tolist() == model.predict(rows, exposure).tolist()
    if model.link:
        expected = model.scores(rows)
    else:
        logs = pd.DataFrame(np.log(model.predict_proba(rows)), columns=model.classes)
        sides = zip(explained["log_odds_of"], explained["rather_than"], strict=True)
        expected = [logs.loc[row, a] - logs.loc[row, b] for row, (a, b) in enumerate(sides)]
    total = explained.filter(regex="^baseline|^contribution of ").sum(axis=1)
    np.testing.assert_allclose(total.astype(float), expected, atol=1e-9)


def test_reasons_are_the_largest_pushes_towards_the_positive_class():
    def reasons(model):
        return (
            model.explain(LOAN_ROWS, reasons=2)[["reason_1", "reason_2"]]
            .fillna("")
            .to_numpy()
            .tolist()
        )

    model = fitted(loan_model())
    assert reasons(model)[:3] == [
        ["bureau_score", ""],
        ["bureau_score", "debt / income"],
        ["job", "debt / income"],
    ]
    assert reasons(model.set_threshold(None, 0))[0] == ["debt / income", "job"]


@pytest.mark.parametrize("count", [-1, 1.5, True, "2", None, 101])
def test_a_bad_number_of_reasons_is_refused(count):
    with pytest.raises(EvofeatError, match="whole number"):
        explain(loan_model(), LOAN_ROWS, count)


def test_a_linear_models_reasons_are_measured_from_the_training_mean():
    linear = Linear((0.0, 7.0), (Term(0, (0.0, -0.1)), Term(1, (0.0, 0.001))))
    model, rows = loans_by(linear, ["bureau_score", "age"]), LOAN_ROWS.iloc[[0, 1, 5]]
    with pytest.raises(EvofeatError, match="Fit it again"):
        explain(model, rows, 1)
    weights = np.array([1.0, 2.0, 1.0])
    centred = replace(model, solution=model.solution.centred(model.encode(rows), weights))
    explained = explain(centred, rows, 1)
    assert explained["reason_1"].fillna("").tolist() == ["bureau_score", "bureau_score", ""]
    np.testing.assert_allclose(weights @ explained.filter(like="contribution"), 0, atol=1e-12)
    np.testing.assert_allclose(explained["log_odds"], explain(model, rows)["log_odds"])


def test_a_code_is_neither_out_of_range_nor_in_the_range():
    model = loan_model()
    explained = explain(model, LOAN_ROWS)
    assert explained["outside_range"].tolist()[2:4] == ["", "job has a new level"]
    assert explained["fell_back"].tolist() == [""] * 5 + ["debt / income"]
    assert training_ranges(model.solution, model.encode(LOAN_ROWS), LOANS)[0] == (55, 99)


def test_transform_is_finite_and_keeps_codes_out_of_arithmetic():
    values = loan_model().transform(LOAN_ROWS)
    assert values[2:5].tolist() == [[70, 0.2, 3, 0], [70, 5 / 80, -1, 40], [70, 5, -1, 20]]


def test_a_scorecard_explains_in_points_and_ranks_reasons_from_the_mean():
    model = fitted(loan_card())
    explained = model.explain(LOAN_ROWS, reasons=1)
    assert model.points(LOAN_ROWS).tolist() == explained["points"].tolist() == [3, 1, 3, 3, 2, 1]
    assert explained.filter(like="points of").sum(axis=1).tolist() == [3, 1, 3, 3, 2, 1]
    # The second row has 1 point for its score, where the mean is 1.2.
    assert explained["contribution of bureau_score"][1] == pytest.approx(-0.1)
    assert pd.isna(explained["reason_1"][1])
    assert (model.size_, list(model.effects_["points"])) == (3, [3, 1, 0, 2, 1, 0])


def test_the_frame_of_effects_follows_the_positive_class():
    model = fitted(loan_model())
    assert model.effects_.iloc[2:7].to_numpy().tolist() == [
        ["bureau_score", "curve", 85.0, -0.85, 300],
        ["bureau_score", "curve", "code -9", 0.2, 50],
        ["debt / income", "line", 0.05, -0.4, 700],
        ["debt / income", "line", 0.9, 1.1, 220],
        ["debt / income", "line", "missing", 0.35, 80],
    ]
    assert model.effects_["feature"].unique().tolist() == model.formulas_
    assert model.set_threshold(0.5, 0).effects_["contribution"][2] == 0.85
    assert fitted(random_sum("additive", "many classes")).effects_["class"].nunique() == 4


def test_the_summary_compares_with_the_reference_and_says_how_effects_were_chosen():
    model = fitted(loan_model())
    summary = model.summary()
    numbers = ["estimate", "low", "high"]
    assert summary.loc[0, ["feature", "at", "reference"]].tolist() == ["bureau_score", "55", "70"]
    np.testing.assert_allclose(summary[numbers].iloc[0], np.exp([0.8, 0.5, 1.1]))
    assert summary["at"][3] == "per 0.1"
    np.testing.assert_allclose(summary[numbers].iloc[3], np.exp(np.array([1.5, 1, 2]) / 8.5))
    assert "chosen on the same rows" in " ".join(repr(summary).split())
    assert "chosen on the same rows" in summary._repr_html_()
    other = model.set_threshold(None, 0).summary()
    np.testing.assert_allclose(other[numbers], 1 / summary[["estimate", "high", "low"]])


def test_a_line_whose_reference_is_its_upper_end_keeps_its_sign():
    model = loan_model(LINKS["identity"])
    line = model.scorer.effects[1]
    lower = structs.replace(line.shape.entries[0], low=(-2.0,), high=(-1.0,))
    shape = structs.replace(
        line.shape, entries=(lower, structs.replace(line.shape.entries[1], low=(), high=()))
    )
    effects = (model.scorer.effects[0], structs.replace(line, shape=shape, reference=1))
    row = summary_frame(view_of(loan_model(LINKS["identity"], effects=effects))).iloc[3]
    assert row["measure"] == "difference"
    assert row[["estimate", "low", "high"]].tolist() == pytest.approx(np.array([1.5, 1, 2]) / 8.5)


def test_the_plot_draws_each_effect_and_its_interval_on_one_scale():
    figure = fitted(loan_model()).plot()
    titles = [axes.get_title() for axes in figure.axes]
    assert titles == ["bureau_score", "debt / income", "job", "age, where owner is 1"]
    assert len({axes.get_ylim() for axes in figure.axes}) == 1
    first = figure.axes[0]
    assert list(first.lines[0].get_ydata()) == [0.9, 0.1, -0.85]
    assert math.isclose(first.collections[0].get_paths()[0].vertices[:, 1].max(), 0.1 + 1.1)
    assert [text.get_text() for text in first.get_xticklabels()] == ["55", "70", "85", "code -9"]
    assert figure._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "model", [random_model("tree", 0), random_model("linear", 0)], ids=["tree", "linear"]
)
def test_what_does_not_apply_is_absent_or_says_so(model):
    estimator = fitted(loan_card())._adopt(model)
    assert not hasattr(estimator, "effects_")
    for member in (estimator.summary, estimator.plot):
        with pytest.raises(EvofeatError, match="needs a sum of effects"):
            member()
    with pytest.raises(EvofeatError, match="Only a scorecard"):
        estimator.points(rows_for_sums())
