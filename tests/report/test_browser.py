"""The report in a real browser."""

import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from evofeat.export.documents.html import model_html
from evofeat.formula.formula import column
from evofeat.model.scorers.linear import Linear, Term
from evofeat.model.scorers.tree import Groups, Node, Tree
from evofeat.table.schema import Column, Schema
from tests.cli.program import run
from tests.export.models import (
    CATEGORICAL,
    clinic_model,
    hard_rows,
    model_from,
    random_model,
    random_tree,
)
from tests.report.reports import report_on

QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
_CLIPPED = """[...document.querySelectorAll(".scroll, .ef-scroll, .ef-formula")]
    .filter(box => box.scrollWidth > box.clientWidth + 2).map(box => box.textContent)"""


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser):
    """Fails the test if the page logs or raises anything, or asks for more than its own file."""
    context, complaints, requests = browser.new_context(offline=True), [], []
    page = context.new_page()
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    yield page
    assert (complaints, requests) == ([], [page.url])
    context.close()


def show(page, folder, html):
    (folder / "page.html").write_text(html, encoding="utf-8")
    page.goto((folder / "page.html").as_uri())


def assert_fits_a_desk_and_a_phone(page):
    assert page.evaluate(_CLIPPED) == []
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_the_report_that_fit_writes(page, tmp_path):
    options = ["--method", "kaizen", "--set", "cycles=2", "--set", "cv=2", "--folds", 2]
    assert run("fit", "example:breast_cancer", *options, "--jobs", 1, "--out", tmp_path).status == 0
    page.goto((tmp_path / "report.html").as_uri())
    assert page.inner_text(".verdict p").startswith("On new rows")
    assert "volution" in page.inner_text("#verdict")
    assert page.locator("script").count() == 0
    assert page.locator("math").first.bounding_box()["height"] > 8
    assert all(chart.bounding_box()["height"] > 100 for chart in page.locator("svg").all())
    for link in page.locator("a").all():
        assert page.locator(link.get_attribute("href")).count() == 1
    assert_fits_a_desk_and_a_phone(page)


def test_nineteen_classes_a_hundred_nodes_and_awkward_names(page, tmp_path):
    rng, features = np.random.default_rng(0), list(map(column, range(CATEGORICAL.stop)))
    tree = random_tree(rng, features, 19, 48, spread=True)
    classes = [f"<img src=x> $x^{n}$ 中" for n in range(19)]
    show(page, tmp_path, report_on(model_from(features, tree, 19, classes=classes), hard_rows(rng)))
    boxes = page.locator(".ef-box:visible")
    assert 95 <= boxes.count() == len(tree.nodes)
    assert page.locator("img").count() == 0
    assert page.locator("svg").get_by_text(classes[7]).count() > 0
    assert_fits_a_desk_and_a_phone(page)
    boxes.first.click()
    assert boxes.count() == 1


LONG_CLASSES = [f"{kind}_hypothyroid" for kind in ("compensated", "no", "primary", "secondary")]


def test_long_class_names_beside_long_formulas(page, tmp_path):
    formulas = ["min(max(min(weight, 1.5176412345), 1.5169341234), 1.51741)", 'smoker == "yes"']
    linear = Linear((0.0,) * 4, tuple(Term(f, (1.0, -2400.0, 0.5, 0.0)) for f in range(2)))
    rows = pd.DataFrame({"weight": np.linspace(1, 2, 40), "smoker": ["yes", "no"] * 20})
    show(page, tmp_path, report_on(clinic_model(linear, formulas, LONG_CLASSES), rows))
    assert page.locator(".confusion th[scope]").last.bounding_box()["height"] < 30
    assert_fits_a_desk_and_a_phone(page)


@pytest.mark.parametrize("name", ["history", "other_payment_plans"])
def test_six_leaves_with_long_texts(page, tmp_path, name):
    schema, leaf = Schema((Column(name, tuple("uvwxyz")),), (name,)), Node((193, 85), (0.65, 0.35))
    split = Groups(0, tuple((level,) for level in range(6)))
    tree = Tree((Node((1158, 510), (), split, tuple(range(1, 7)), (1, 0, 0, 0, 0, 0)), *[leaf] * 6))
    model = model_from([column(0)], tree, schema=schema, classes=["good", "bad"])
    show(page, tmp_path, report_on(model, pd.DataFrame({name: list("uvwxyz")})))
    assert_fits_a_desk_and_a_phone(page)


@pytest.mark.parametrize("kind", ["tree", "linear"])
def test_the_model_view_takes_the_colours_of_a_dark_notebook(page, tmp_path, kind):
    view = model_html(random_model(kind, 0))
    show(page, tmp_path, f'<!DOCTYPE html><meta charset="utf-8"><body style="color:#eee">{view}')
    colours = "[...document.querySelectorAll('body *')].map(e => getComputedStyle(e).color)"
    assert set(page.evaluate(colours)) == {"rgb(238, 238, 238)"}
