"""The calculator in a real browser."""

import json

import numpy as np
import pandas as pd
import pytest

from evofeat import C45Classifier, load
from evofeat.estimators.base import model_of
from evofeat.export.code.calculator.page import _nested
from evofeat.export.targets import export
from evofeat.model.explain import explain
from evofeat.model.scorers.bayes import Bayes, Normal
from tests.cli.program import fit
from tests.export.effect_models import (
    EXPOSURE,
    KINDS,
    LINKS,
    exposure_in,
    loan_card,
    loan_model,
    loans_by,
    random_sum,
    rows_for_sums,
)
from tests.export.models import ARITHMETIC, random_model
from tests.export.test_markers import TEXT as MARKED
from tests.export.test_operators import PAIRS, assert_same_values, model_of_operator
from tests.export.test_single_precision import stairs
from tests.report.test_browser import browser, page, show  # noqa: F401

# ruff: noqa: F811

_TYPE_ROWS = """rows => rows.map(row => {
    [...document.querySelectorAll("form :is(input, select)")].forEach((input, i) => {
        if (input.options) input.selectedIndex = row[i] === null ? 0 : row[i] + 1;
        else input.value = row[i] ?? "";
    });
    document.querySelector("form").dispatchEvent(new Event("input"));
    const pairs = selector => [...document.querySelectorAll(selector)]
        .map(item => [item.firstChild.textContent, item.lastChild.value]);
    return [Object.fromEntries(pairs(".line")), pairs(".reasons li")];
})"""


def typed(page, model, rows):
    """For each row, the page's exact results and its reasons."""
    columns = dict(zip(model.schema.names, model.encode(rows).T, strict=True))
    columns[EXPOSURE] = rows[EXPOSURE]
    table = pd.DataFrame(
        {name: columns[name] for name in page.evaluate("MODEL.fields.map(f => f.name)")}
    )
    return page.evaluate(
        _TYPE_ROWS, table.astype(object).where(table.notna(), None).to_numpy().tolist()
    )


def expected_lines(model, rows):
    if not model.link:
        proba = model.predict_proba(rows).T
        shares = {
            f"Probability of {name}": p for name, p in zip(model.class_names, proba, strict=True)
        }
        shares = shares if len(proba) > 2 else {model.scale.subject: proba[model.positive]}
        return shares | ({"Total points": model.points(rows)} if model.is_scorecard else {})
    outputs = model.link.outputs(model.scores(rows), exposure_in(model, rows))
    if not model.scale.hazards:
        return {model.scale.subject: outputs["prediction"]}
    risks = {
        f"Risk by time {t:g} (years)": 1 - outputs[f"survival_at_{t:g}"]
        for t in model.link.horizons
    }
    return risks | {"Risk score": outputs["prediction"]}


def assert_gives_the_librarys_answers(page, folder, model, rows):
    show(page, folder, export(model, "calculator"))
    lines, reasons = zip(*typed(page, model, rows), strict=True)
    for label, expected in expected_lines(model, rows).items():
        np.testing.assert_allclose([float(line[label]) for line in lines], expected, 1e-9, 1e-9)
    if not model.link:
        classes = [value for line in lines for label, value in line.items() if "lass" in label[:15]]
        assert classes == list(map(str, model.predict(rows)))
    parts = explain(model, rows).filter(regex="^contribution of ")
    for found, (_, expected) in zip(reasons, parts.iterrows(), strict=True):
        pushes = pd.Series(0.0, expected.index)
        for name, push in found:
            pushes[f"contribution of {name}"] += float(push)
        np.testing.assert_allclose(pushes, expected.astype(float), 1e-9, 1e-9)


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(KINDS)), ids=str)
def test_sums_on_rows_with_missing_values_codes_and_odd_names(page, tmp_path, seed, kind):
    assert_gives_the_librarys_answers(
        page, tmp_path, random_sum(*kind, seed), rows_for_sums(seed, 50)
    )


@pytest.mark.parametrize(
    ("seed", "kind"), list(enumerate(["tree", "spreading tree", "linear", "bayes"]))
)
def test_the_other_models_that_sql_can_express(page, tmp_path, seed, kind):
    assert_gives_the_librarys_answers(
        page, tmp_path, random_model(kind, seed), rows_for_sums(seed, 50)
    )


def test_bayes_far_out_in_the_tails_and_on_halves(page, tmp_path):
    model = loans_by(Bayes((0.4, 0.6), (Normal(0.25, (0.0, 0.05), (1.0, 1.001)),)), ["age"])
    rows = pd.DataFrame({"age": [*np.arange(-25, 25, 0.375), 1e300], EXPOSURE: 1.0})
    assert_gives_the_librarys_answers(page, tmp_path, model, rows)


def test_every_operator_on_every_pair_of_extremes(page, tmp_path):
    show(page, tmp_path, export(loan_card(), "calculator"))
    script = """text => {
        const [features, rows] = JSON.parse(text);
        const cells = rows.map(row => row.map(value => value ?? NaN));
        const valuesOf = row => features.map(f => evaluate(f, {given: row, filled: row}));
        return JSON.stringify(cells.map(valuesOf));
    }"""
    rows = PAIRS.astype(object).where(PAIRS.notna(), None).to_numpy().tolist()
    for op in ARITHMETIC:
        model = model_of_operator(op)
        values = page.evaluate(script, json.dumps([list(map(_nested, model.features)), rows]))
        assert_same_values(op, json.loads(values, parse_int=float), model, PAIRS)


def test_by_keyboard_alone_on_a_phone(page, tmp_path):
    page.set_viewport_size({"width": 360, "height": 640})
    show(page, tmp_path, export(loan_model(), "calculator"))
    for text in ["55", "5", "100", "fix", "30", "1"]:
        page.keyboard.press("Tab")
        page.keyboard.type(text)
    page.keyboard.press("Enter")
    assert page.inner_text("#headline").split("\n") == ["Probability that default is 1", "23.1%"]
    assert page.inner_text(".reasons li >> nth=0").split() == ["bureau_score", "+0.9"]
    assert page.inner_text("#cautions") == ""
    for _ in ("Clear", "The whole model"):
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
    assert page.get_by_label("debt", exact=True).input_value() == ""
    assert page.is_visible("text=Start from -1.35")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize(
    ("text", "mark", "has_result"),
    [
        ("96", "Out of range: above", True),
        ("−5", "Out of range: below", True),
        ("-9", "", True),
        ("1,5", "Type a number", False),
        ("0x10", "Type a number", False),
        ("1e999", "Type a number", False),
    ],
)
def test_what_is_out_of_range_or_no_number_is_marked(page, tmp_path, text, mark, has_result):
    show(page, tmp_path, export(loan_model(), "calculator"))
    page.get_by_label("bureau_score", exact=True).fill(text)
    assert page.inner_text("#mark-0")[: len(mark) or None] == mark
    assert ("%" in page.inner_text("#headline")) == has_result
    assert ("Out of range: bureau_score" in page.inner_text("#cautions")) == mark.startswith("Out")


def test_counts_need_their_exposure(page, tmp_path):
    show(page, tmp_path, export(loan_model(LINKS["poisson"]), "calculator"))
    assert page.inner_text("#headline") == f"No result: check {EXPOSURE}."


def test_a_tree_gives_its_path(page, tmp_path):
    model, rows = random_model("tree", 0), rows_for_sums(0, 50).dropna().head(1)
    show(page, tmp_path, export(model, "calculator"))
    typed(page, model, rows)
    depth = sum(1 for _ in model.scorer.route(model.solution.read(model.encode(rows)))) - 1
    assert page.locator("#reasons li").count() == depth > 0


def test_a_tree_of_single_precision_rows_takes_typed_decimals(page, tmp_path):
    X, y = stairs()
    model = model_of(C45Classifier().fit(X.astype("float32"), y))
    assert_gives_the_librarys_answers(page, tmp_path, model, X.assign(**{EXPOSURE: 1.0}))


def test_a_marker_that_is_typed_in_is_a_gap(page, tmp_path):
    model = model_of(load(fit(tmp_path, MARKED, "--missing", -9)))
    show(page, tmp_path, export(model, "calculator"))
    marked, empty, low = page.evaluate(_TYPE_ROWS, [[-9], [None], [-10]])
    assert marked == empty != low
