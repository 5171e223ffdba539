"""Dates in files and frames, in the search, and in every export."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

from evofeat import (
    C45Classifier,
    EvoClassifier,
    EvofeatError,
    EvofeatWarning,
    EvoRegressor,
    load,
)
from evofeat.estimators.base import model_of
from evofeat.evaluation.tasks.classes.baselines import class_baselines
from tests.cli.program import run, written
from tests.export.conftest import database, engine  # noqa: F401
from tests.export.engines import assert_agrees

# ruff: noqa: F811

ISO = "%Y-%m-%d %H:%M:%S"


def stays(rows=500, seed=0, start="2019-01-01"):
    """Long stays, and those that begin at a weekend, end badly."""
    rng = np.random.default_rng(seed)
    admitted = pd.Timestamp(start) + pd.to_timedelta(rng.integers(0, 1000 * 24, rows), "h")
    days = rng.integers(1, 30, rows)
    X = pd.DataFrame({"left": admitted + pd.to_timedelta(days, "D"), "admitted": admitted})
    X["age"] = rng.integers(20, 90, rows)
    score = (days - 18) / 3 + 4 * (admitted.day_of_week >= 5)
    X.loc[::50, "left"] = pd.NaT
    return X, pd.Series(np.where(score + rng.logistic(size=rows) > 0, "bad", "good"), name="end")


def as_text(X, form):
    """As in strftime, but %-d drops the zero on every platform."""
    texts = {name: X[name].dt.strftime(form.replace("%-", "_%")) for name in ("admitted", "left")}
    return X.assign(**{name: t.str.replace("_0?", "", regex=True) for name, t in texts.items()})


@pytest.fixture(scope="module")
def fitted():
    return EvoClassifier(random_state=0).fit(*stays())


def test_the_search_finds_days_and_weekdays_which_hold_in_the_future(fitted, tmp_path):
    assert {"days(admitted, left)", "weekday(admitted)"} <= set(fitted.formulas_)
    assert "1 on Monday" in fitted.describe()
    fitted.save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").score(*stays(seed=1, start="2031-01-01")) > 0.8


@pytest.mark.parametrize(("days", "allowed"), [(200, {"x"}), (3000, {"x", "month(day)"})])
def test_a_trend_does_not_make_a_date_a_feature(days, allowed):
    rng = np.random.default_rng(0)
    day, x = rng.integers(0, days, 300), rng.normal(size=300)
    X = pd.DataFrame({"day": pd.to_datetime(day, unit="D"), "x": x})
    assert {"x"} <= set(EvoRegressor(random_state=0).fit(X, x + day / days).formulas_) <= allowed


def test_month_and_hour_are_found():
    rng = np.random.default_rng(0)
    at = pd.to_datetime(rng.integers(0, 24 * 1500, 400), unit="h")
    y = 3.0 * at.month.isin([6, 7, 8]) + (at.hour / 8) + rng.normal(0, 0.3, 400)
    model = EvoRegressor(random_state=0).fit(pd.DataFrame({"at": at}), y)
    assert set(model.formulas_) == {"month(at)", "hour(at)"}


FORMS = {
    "ISO text": lambda X: as_text(X, ISO),
    "day first": lambda X: as_text(X, "%d/%m/%Y %H:%M"),
    "month first": lambda X: as_text(X, "%m/%d/%y %I:%M %p"),
    "month names": lambda X: as_text(X, "%d %b %Y %H:%M"),
    "objects": lambda X: X.astype({"admitted": object, "left": object}),
    "seconds": lambda X: X.astype({"admitted": "datetime64[s]"}),
    "zone": lambda X: X.assign(left=X.left.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
    "polars": pl.from_pandas,
}


@pytest.mark.parametrize("form", FORMS)
def test_dates_mean_the_same_however_they_are_held(form, fitted):
    X = stays(100, seed=1)[0]
    np.testing.assert_array_equal(fitted.predict_proba(FORMS[form](X)), fitted.predict_proba(X))


def test_every_export_works_from_the_dates(engine):
    given = ["days(admitted, left) / age", "month(left)", "hour(admitted)", "weekday(admitted)"]
    model = EvoClassifier(formulas=given, max_effects=4, random_state=0).fit(*stays(200))
    rows = [stays(40, start=start)[0] for start in ("1965-01-01", "2031-01-01")]
    assert_agrees(engine, model_of(model), as_text(pd.concat(rows, ignore_index=True), ISO))


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m-%d-%Y %H:%M", "%-d.%-m.%y %-H:%M", "%-m/%-d/%y"])
def test_every_export_reads_dates_in_the_order_of_the_training_file(form, engine):
    X, y = stays(200)
    model = EvoClassifier(formulas=["hour(admitted)"], random_state=0).fit(as_text(X, form), y)
    assert "days(admitted, left)" in model.formulas_
    rows = pd.concat([stays(30, start=start)[0] for start in ("1965-01-01", "2031-01-01")])
    for written_as in (form, ISO):
        assert_agrees(engine, model_of(model), as_text(rows.reset_index(drop=True), written_as))


def test_sql_takes_a_column_of_dates_whatever_the_order_of_the_training_file(database):
    X, y = stays(200)
    model = EvoClassifier(random_state=0).fit(as_text(X, "%d/%m/%Y %H:%M"), y)
    database.load(as_text(X, ISO).assign(n=X.index), "texts")
    typed = "{}" if database.dialect == "sqlite" else "CAST({} AS TIMESTAMP)"
    dates = ", ".join(f"{typed.format(name)} AS {name}" for name in ("admitted", '"left"'))
    database.connection.execute(f"CREATE TEMPORARY TABLE data AS SELECT n, age, {dates} FROM texts")
    found = database.run(model.export("sql", dialect=database.dialect, keep=["n"])).sort_values("n")
    np.testing.assert_allclose(found["p_bad"], model.predict_proba(X)[:, 0], atol=1e-9)


def test_a_date_that_marks_a_gap_does_so_everywhere(engine, read):
    X, y = stays(200)
    marked = X.fillna(pd.Timestamp("1900-01-01"))
    text = as_text(marked, "%Y-%m-%d").to_csv(index=False)
    model = EvoClassifier(random_state=0).fit(read(text, missing=["1900-01-01"])[0], y)
    assert "1900-01-01 in left" in model.describe()
    np.testing.assert_array_equal(model.predict_proba(marked), model.predict_proba(X))
    assert_agrees(engine, model_of(model), as_text(marked, ISO))


def test_exported_python_takes_dates_as_objects(fitted):
    module = {}
    exec(fitted.export("python"), module)
    row = {"admitted": datetime.date(2030, 6, 1), "left": pd.Timestamp(2030, 6, 9), "age": 50}
    expected = fitted.predict_proba(pd.DataFrame([row]))[0]
    np.testing.assert_allclose(list(module["predict_proba"](row).values()), expected)


@pytest.mark.parametrize(
    "settings",
    [
        {"required": ["admitted"]},
        {"formulas": ["left - admitted"]},
        {"formulas": ["month(age)"]},
        {"monotonic_cst": {"left": 1}},
    ],
    ids=str,
)
def test_a_date_is_no_number(settings):
    with pytest.raises(EvofeatError, match=r"[Dd]ates"):
        EvoClassifier(**settings).fit(*stays(60))


def test_operators_say_which_features_dates_give():
    assert EvoClassifier(operators=["days"]).fit(*stays(200)).formulas_ == ["days(admitted, left)"]


@pytest.mark.parametrize("model", [C45Classifier(), EvoClassifier(learner="linear")], ids=str)
def test_other_learners_leave_dates_out(model):
    with pytest.warns(EvofeatWarning, match="left out: it holds dates"):
        assert set(model.fit(*stays(60)).formulas_) <= {"age"}


def test_baselines_get_the_same_features():
    X, y = stays(200)
    model = class_baselines(0)["logistic regression"].fit(X, y)
    assert np.mean(model.classes_[model.predict_proba(X).argmax(axis=1)] == y) > 0.75


def test_where_day_and_month_cannot_be_told_the_option_is_named(fitted, read):
    text = "seen,y\n" + "01/02/2024,a\n03/04/2024,b\n" * 5
    assert "--dates day-first" in run("inspect", "-", stdin=text).out
    assert read(text, dates="day-first")[0]["seen"][0] == pd.Timestamp(2024, 2, 1)
    assert read(text, dates="month-first")[0]["seen"][0] == pd.Timestamp(2024, 1, 2)
    with pytest.raises(EvofeatError, match="cannot be told apart"):
        fitted.predict(pd.DataFrame({"admitted": ["01/02/2024"], "left": "03/02/2024", "age": 50}))


def test_the_command_remembers_the_order_of_day_and_month(tmp_path):
    X, y = stays(200)
    data = written(as_text(X, "%d/%m/%Y").assign(end=y), tmp_path / "stays.csv")
    result = run("fit", data, "--folds", 0, "--out", tmp_path)
    assert "days(admitted, left)" in result.out
    assert "days" in (tmp_path / "report.html").read_text()

    def predicted(row):
        rows = f"admitted,left,age\n{row},50\n"
        return run("predict", tmp_path / "model.json", "-", "--proba", stdin=rows)

    assert predicted("01/02/2030,03/02/2030").columns == predicted("2030-02-01,2030-02-03").columns
    assert "is no day-first date" in predicted("02/01/2030,02/23/2030").error


def test_a_date_that_gives_the_outcome_away_is_warned_of(tmp_path):
    X, y = stays(60)
    X = X.assign(time=(X.left - X.admitted).dt.days.fillna(1), died=(y == "bad") * 1)
    X.insert(0, "buried", X.admitted.where(X.died == 1))
    data = written(X, tmp_path / "stays.csv")
    warned = " ".join(run("inspect", data, "--follow-up", "time", "--json").json["warnings"])
    assert "Whether column 'buried' is filled gives the outcome" in warned
    assert "The time from 'admitted' to 'left' gives the follow-up time" in warned


@pytest.mark.parametrize("zone", ["GMT+2", "UTC+02:00", "+0200"])
def test_a_zone_ahead_of_greenwich_is_ahead_however_it_is_written(zone, columns):
    found = columns(f"sent,n\n2024/03/05 1:30:00 PM {zone},1\n", dates="year-first")
    assert found["sent"] == [pd.Timestamp("2024-03-05 11:30")]
