"""`evaluate` as a validator uses it: groups, periods, drift and the report."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import proportion_confint

from evofeat import EvoClassifier
from evofeat.estimators.base import model_of
from tests.cli.outcomes import OPTIONS, cohort, fitted_to
from tests.cli.program import run, written
from tests.model.test_population import loans
from tests.report.test_page import Fragment

FORMATS = Path(__file__).parents[1] / "formats"
X, Y = loans(1500)
NEW = pd.concat(loans(900, seed=1), axis=1)
NEW["opened"] = pd.date_range("2023-01-01", periods=900, freq="13h")


@pytest.fixture(scope="module")
def model():
    settings = {"special_values": [-9], "required": list(X), "operators": [], "random_state": 0}
    return EvoClassifier(**settings, n_jobs=1).fit(X, Y).set_threshold(0.3)


@pytest.fixture
def evaluate(tmp_path, model):
    model.save(tmp_path / "model.json")

    def evaluate(table, *options):
        return run(
            "evaluate", tmp_path / "model.json", written(table, tmp_path / "n.csv"), *options
        )

    return evaluate


def stability_index(before, after):
    old, new = (pd.Series(bands).value_counts(normalize=True) for bands in (before, after))
    return ((new - old) * np.log(new / old)).sum(skipna=False)


def test_drift_is_the_population_stability_index(evaluate, model):
    new = NEW.assign(debt=NEW.debt * 1.5, job=NEW.job.mask(NEW.index < 300, "none"))
    ending, training = evaluate(new, "--json"), model_of(model).population

    def tenths(values, distribution):
        return np.where(np.isnan(values), -1, np.digitize(values, distribution.cuts, right=True))

    risks = [model.predict_proba(rows)[:, 1] for rows in (X, new)]
    assert np.bincount(tenths(risks[0], training.prediction)) == pytest.approx([150] * 10, abs=5)
    expected = {
        "prediction": stability_index(*(tenths(each, training.prediction) for each in risks)),
        "debt": stability_index(*(tenths(rows.debt, training.columns[1]) for rows in (X, new))),
        "job": stability_index(X.job, new.job),
        "owner": stability_index(X.owner, new.owner),
    }
    assert {name: ending.json["drift"][name] for name in expected} == pytest.approx(expected)
    text = " ".join(evaluate(new).out.split())
    assert f"shifted: debt ({expected['debt']:.2f}), job ({expected['job']:.2f})." in text


def test_a_like_population_raises_no_alarm_and_the_training_rows_are_noticed(evaluate):
    ending = evaluate(NEW)
    assert "No feature has clearly shifted" in " ".join(ending.out.split())
    assert "training rows" not in ending.err
    assert "seem to be the training rows" in evaluate(X.assign(bad=Y)).err


def test_a_code_that_has_become_common_is_drift(evaluate):
    table = NEW.assign(score=NEW.score.mask(NEW.index < 400, -9))
    assert evaluate(table, "--json").json["drift"]["score"] > 0.25


def test_each_by_gives_decisions_errors_and_calibration(evaluate, model):
    options = ["--by", "job", "--by", "opened:quarter", "--by", "score:60,75", "--json"]
    result = evaluate(NEW, *options).json
    rows = NEW.assign(risk=model.predict_proba(NEW)[:, 1], called=model.predict(NEW))
    bands = ["under 60", "60 to under 75", "75 or more"]
    keys = {
        "job": NEW.job,
        "opened:quarter": NEW.opened.dt.to_period("Q").astype(str),
        "score:60,75": pd.cut(NEW.score, [-99, 60, 75, 999], right=False, labels=bands),
    }
    for given, key in keys.items():
        parts = dict(list(rows.groupby(key, observed=True)))
        assert list(result["groups"][given]) == list(parts)
        for part, found in zip(parts.values(), result["groups"][given].values(), strict=True):
            means = [found[name] for name in ("positive_rate", "observed", "predicted")]
            assert means == pytest.approx(part[["called", "bad", "risk"]].mean().tolist())
            assert found["scores"]["specificity"] == pytest.approx(
                1 - part.called[part.bad == 0].mean()
            )
            assert (found["drift"] is not None) == (given == "opened:quarter")
    assert result["levels"] == result["groups"][result["by"]]


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y", "%Y%m%d", "%d %b %Y", "%Y-%m-%dT%H:%M"])
def test_periods_of_dates_as_people_write_them(evaluate, form):
    table = NEW.assign(opened=NEW.opened.dt.strftime(form).mask(NEW.index < 5, ""))
    levels = evaluate(table, "--by", "opened:year", "--json").json["levels"]
    counts = NEW.opened[5:].dt.year.astype(str).value_counts().to_dict()
    assert {name: level["rows"] for name, level in levels.items()} == counts | {"(missing)": 5}


def test_many_dates_get_a_period_unasked(evaluate):
    assert next(iter(evaluate(NEW, "--by", "opened", "--json").json["levels"])) == "2023Q1"


@pytest.mark.parametrize(
    ("opened", "by", "cause"),
    [
        (["01/02/2023", "03/04/2023"], "opened:month", "cannot be told apart"),
        (["2023-01-02", "soon"], "opened:month", "Line 3, column 'opened': 'soon' is no date"),
        (["2023-01-02", "17"], "opened:month", "'17' is no date"),
        (["2023-01-02", ""], "opened:mnth", "'month'"),
        (["a", "b"], "opened:1,2", "is not a number"),
    ],
)
def test_a_doubtful_by_is_refused(evaluate, opened, by, cause):
    assert cause in evaluate(NEW.assign(opened=opened * 450), "--by", by).error


def test_a_group_whose_risks_are_wrong_is_named_even_if_it_has_no_event(evaluate, model):
    table = NEW.assign(
        shop=np.where(NEW.index < 100, "new", "old"), bad=NEW.bad * (NEW.index >= 100)
    )
    assert "off for shop = new (too high)." in " ".join(evaluate(table, "--by", "shop").out.split())
    group = evaluate(table, "--by", "shop", "--json").json["levels"]["new"]
    most = proportion_confint(0, 100, method="wilson")[1] / group["predicted"]
    assert group["intervals"]["observed_to_expected"] == pytest.approx([0, most])


def test_gaps_that_predict_the_outcome_are_named_unasked(evaluate):
    assert "Gaps." not in evaluate(NEW.assign(debt=NEW.debt.mask(NEW.index < 200))).out
    table = NEW.assign(debt=NEW.debt.mask((NEW.bad == 1) & (NEW.index < 500)))
    assert "off for the rows that lack debt (too low)." in " ".join(evaluate(table).out.split())


def test_the_report_has_what_a_validator_asks_for_and_keeps_text_as_text(evaluate, tmp_path):
    table = NEW.assign(**{"<b>": np.where(NEW.owner, "<script>", "$x$")})
    result = evaluate(table, "--by", "<b>", "--out", tmp_path / "v", "--json").json
    html = Path(result["report_file"]).read_text(encoding="utf-8")
    text = Fragment(html).text
    headings = ["ROC curve", "Score bands", "Decision curve", "By <b>", "Drift from", "Odds ratio"]
    assert all(part in text for part in [*headings, f"Gini {result['scores']['gini']:.3f}"])
    assert "<script" not in html
    assert "folder" in evaluate(NEW, "--out", tmp_path / "model.json").error


@pytest.mark.parametrize("rows", [NEW[:1], NEW[NEW.bad == 0], NEW[NEW.bad == 1][:40]], ids=len)
def test_a_report_on_rows_of_one_class(evaluate, tmp_path, rows):
    assert evaluate(rows, "--out", tmp_path).status == 0
    text = Fragment((tmp_path / "validation.html").read_text(encoding="utf-8")).text
    assert "all have one outcome" in text
    assert "nan" not in text.split()


@pytest.mark.parametrize("task", [task for task in OPTIONS if task != "classes"])
def test_a_report_on_every_outcome(task, tmp_path):
    data = written(cohort(task, seed=1), tmp_path / "new.csv")
    options = ["--by", "site", "--out", tmp_path, "--json"]
    result = run("evaluate", fitted_to(task, tmp_path), data, *options).json
    assert result["drift"]["prediction"] < 0.1
    assert result["scores"]["calibration_slope"] == pytest.approx(1, abs=0.25)
    text = Fragment((tmp_path / "validation.html").read_text(encoding="utf-8")).text
    assert "By site" in text
    assert "nan" not in text.split()


@pytest.mark.parametrize("name", ["evo", "c45", "gap-knn", "gap-bayes"])
def test_a_model_of_version_1_has_all_but_drift(name, tmp_path):
    files = FORMATS / "v1" / f"{name}.model.json", FORMATS / "v1" / "rows.csv"
    result = run("evaluate", *files, "--target", "class", "--out", tmp_path, "--json").json
    assert result["drift"] is None
    assert result["scores"]["brier"] < 0.5
    assert "format version 1" in (tmp_path / "validation.html").read_text(encoding="utf-8")
    assert any("format version 1" in note for note in result["notes"])


def test_class_weights_are_told_of_until_the_model_is_recalibrated(tmp_path):
    EvoClassifier(class_weight={1: 5}, operators=[], n_jobs=1).fit(X, Y).save(tmp_path / "m.json")
    data = written(NEW, tmp_path / "new.csv")
    assert "no longer risks" in run("evaluate", tmp_path / "m.json", data).err
    run("recalibrate", tmp_path / "m.json", data, "--out", tmp_path / "r.json")
    assert "no longer risks" not in run("evaluate", tmp_path / "r.json", data).err
