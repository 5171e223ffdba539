"""What `fit` holds out, and what it says of the result."""

from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from evofeat import C45Classifier
from tests.cli.outcomes import cohort
from tests.cli.program import run, written
from tests.report.test_page import Fragment

TABLE = cohort("classes", n_rows=300)
DAYS = np.random.default_rng(0).permutation(300) // 3
DATES = pd.Timestamp("2023-11-01") + pd.to_timedelta(DAYS, "D")


@pytest.fixture
def fit(tmp_path):
    def fit(table, *options):
        data = written(table, tmp_path / "data.csv")
        with patch("evofeat.report.page.report_html", return_value=""):
            return run("fit", data, "--target", "y", "--jobs", 1, "--out", tmp_path, *options)

    return fit


@pytest.mark.parametrize(
    "order", [DAYS, DATES, DATES.strftime("%d/%m/%Y")], ids=["n", "iso", "dmy"]
)
def test_split_by_scores_the_latest_fifth_with_a_model_of_the_earlier_rows(fit, order):
    weights = (np.arange(300) % 50 > 0) * 1
    table = TABLE.assign(when=order, n=weights)
    result = fit(table, "--method", "c45", "--split-by", "when", "--weight", "n", "--json").json
    early, late = (TABLE[(weights > 0) & side] for side in (DAYS < 80, DAYS >= 80))
    risks = C45Classifier().fit(early[["x", "site"]], early.y).predict_proba(late)[:, 1]
    assert result["scores"]["c45"]["auc"] == pytest.approx(roc_auc_score(late.y, risks))
    assert f"the latest {len(late)} of 294 rows" in result["design"]
    assert "when" not in result["formulas"]


@pytest.mark.parametrize(
    ("order", "options", "cause"),
    [
        (DAYS, ["--folds", 3], "either --folds or --split-by"),
        (TABLE.site, [], "needs dates or numbers"),
        (np.where(DAYS < 2, np.nan, DAYS), [], "gap in 6 of"),
        (7, [], "one value only"),
        (TABLE.y, [], "all have one outcome"),
        (np.where(DAYS < 50, "01/02/2023", "03/04/2023"), [], "--dates"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused_before_the_search(fit, order, options, cause):
    ending = fit(TABLE.assign(when=order), "--split-by", "when", *options)
    assert cause in ending.error
    assert "Searching" not in ending.err


def test_groups_get_their_own_results_unless_they_are_small(tmp_path):
    wards = np.array(["Unweighed"] * 10 + ["SECRET"] * 10 + ["North"] * 100 + ["South"] * 180)
    data = written(TABLE.assign(ward=wards, n=(wards != "Unweighed") * 1), tmp_path / "data.csv")
    options = ["--group", "ward", "--weight", "n", "--jobs", 1, "--out", tmp_path, "--json"]
    result = run("fit", data, "--target", "y", *options).json
    found = {name: group["observed"] for name, group in result["groups"]["ward"].items()}
    assert found == pytest.approx(
        {name: TABLE.y[wards == name].mean() for name in ("North", "South")}
    )
    text = Fragment((tmp_path / "report.html").read_text(encoding="utf-8")).text
    parts = [result["headline"], result["sentence"], "Odds ratio", "Characteristic", "By ward"]
    places = [text.index(part) for part in parts]
    assert places == sorted(places)
    assert "SECRET" not in text


def test_one_held_out_group_has_the_intervals_of_its_rows(fit):
    result = fit(TABLE, "--method", "c45", "--group", "site", "--folds", 1, "--json").json
    assert result["intervals"]["c45"]["auc"][0] > 0.5
    assert "are of one group" in " ".join(result["notes"])


def test_a_rare_class_gets_a_threshold_that_finds_it(fit):
    table, options = cohort("classes", shift=-4, n_rows=1500), ["--folds", 1, "--json"]
    (note,) = (note for note in fit(table, *options).json["notes"] if "--threshold" in note)
    result = fit(table, *options, "--threshold", note.split("--threshold ")[1].split()[0]).json
    assert result["scores"]["evo"]["sensitivity"] > 0.5
    assert "--threshold" not in " ".join(result["notes"])


@pytest.mark.parametrize("folds", [0, 1])
def test_class_weights_are_said_to_spoil_the_risks(fit, folds):
    ending = fit(TABLE, "--set", "class_weight=balanced", "--folds", folds)
    assert "no longer risks" in " ".join((ending.out + ending.err).split())
