"""SPSS, Stata and SAS."""

import datetime
import struct
import sys

import pandas as pd
import pyreadstat
import pytest

from evofeat import C45Classifier
from tests.cli.program import fit, run

TABLE = pd.DataFrame({"age": [31.5, 99, 47, 52], "smoker": [1, 2, 9, 1], "town": list("abab")})
LABELS = {"smoker": {1: "yes", 2: "no", 9: "refused"}}


@pytest.fixture
def saved(tmp_path):
    def saved(kind, table=TABLE, **settings):
        getattr(pyreadstat, f"write_{kind}")(table, tmp_path / "table", **settings)
        return (tmp_path / "table").read_bytes()

    return saved


@pytest.mark.parametrize("kind", ["sav", "por", "dta", "xport"])
def test_numbers_and_text(kind, saved, columns):
    found = columns(saved(kind))
    assert {name.lower(): cells for name, cells in found.items()} == TABLE.to_dict("list")


@pytest.mark.parametrize("kind", ["sav", "dta"])
def test_value_labels_become_levels_in_the_order_of_their_codes(kind, saved, read):
    smoker = read(saved(kind, variable_value_labels=LABELS))[0]["smoker"]
    assert smoker.tolist() == ["yes", "no", "refused", "yes"]
    assert smoker.cat.categories.tolist() == ["yes", "no", "refused"]


@pytest.mark.parametrize("kind", ["sav", "dta", "xport"])
def test_dates(kind, saved, columns):
    days = [datetime.date(1955, 3, 1), datetime.date(2024, 2, 29)]
    assert columns(saved(kind, pd.DataFrame({"seen": days})))["seen"] == [*map(pd.Timestamp, days)]


def test_values_that_spss_declares_missing_are_gaps(saved, columns):
    ranges = {"age": [{"lo": 90, "hi": 99}], "smoker": [9]}
    found = columns(saved("sav", variable_value_labels=LABELS, missing_ranges=ranges))
    assert (found["age"], found["smoker"]) == ([31.5, None, 47, 52], ["yes", "no", None, "yes"])


def test_a_range_of_missing_values_holds_in_the_model(saved, read):
    table = pd.DataFrame({"age": [*range(20, 60), 98]})
    X = read(saved("sav", table, missing_ranges={"age": [{"lo": 97, "hi": 99}]}))[0]
    model = C45Classifier().fit(X, X["age"] > 50)
    assert model.predict(pd.DataFrame({"age": [96, 97, 98]})).tolist() == [True, False, False]


def test_the_lettered_missing_values_of_stata_are_gaps(saved, columns):
    content = saved("dta").replace(struct.pack("<d", 99), struct.pack("<Q", 0x7FE001 << 40))  # .a
    assert columns(content)["age"] == [31.5, None, 47, 52]


@pytest.mark.parametrize(
    ("kind", "form", "stored", "date"),
    [
        ("dta", "%tdDD/NN/CCYY", 366, "1961-01-01"),
        ("dta", "%tcDDmonCCYY_HH:MM", 3_600_000, "1960-01-01 01:00"),
        ("dta", "%tm", 745, "2022-02-01"),
        ("dta", "%tq", -1, "1959-10-01"),
        ("xport", "MONYY7.", 366, "1961-01-01"),
        ("sav", "MOYR8", 13_799_980_800, "2020-02-02"),
    ],
)
def test_a_date_is_no_number_however_it_is_displayed(kind, form, stored, date, saved, columns):
    table = pd.DataFrame({"seen": [stored, None], "n": [1, 2]})
    found = columns(saved(kind, table, variable_format={"seen": form}))
    assert found["seen"] == [pd.Timestamp(date), None]


@pytest.mark.parametrize("marker", ["9", "smoker=9", "smoker=refused"])
def test_a_marker_may_name_a_code_or_its_label(marker, saved, read):
    table, notes = read(saved("dta", variable_value_labels=LABELS), missing=[marker])
    assert table["smoker"].isna().tolist() == [False, False, True, False]
    assert "matches no cell" not in notes


def test_a_few_rows_to_predict_may_hold_a_labelled_code_of_a_measurement(saved, tmp_path):
    rows = "".join(f"{age},{age > 50}\n" for age in range(20, 60))
    model = fit(tmp_path, "age,y\n" + rows, "--missing", 99)
    saved("sav", variable_value_labels={"age": {99: "not asked"}})
    found = run("predict", model, tmp_path / "table").columns["prediction"]
    assert [cell.lower() for cell in found] == ["false", "false", "false", "true"]


def test_a_measurement_with_a_labelled_code_stays_numeric_with_a_note(saved, read):
    table = pd.DataFrame({"age": [*range(20, 60), 99]})
    found, notes = read(saved("sav", table, variable_value_labels={"age": {99: "not asked"}}))
    assert found["age"].tolist() == table["age"].tolist()
    assert "--missing 'age=99'" in notes


def test_variable_labels_show_in_the_report(saved, tmp_path):
    table = pd.DataFrame({"v1": range(40), "y": ["a"] * 20 + ["b"] * 20})
    saved("sav", table, column_labels={"v1": "Years at the address"})
    ending = run("fit", tmp_path / "table", "--method", "c45", "--folds", 0, "--out", tmp_path)
    assert ending.status == 0, ending.err
    assert "Years at the address" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("kind", "name"), [("sav", "SPSS"), ("dta", "Stata"), ("xport", "SAS")])
def test_without_the_extra_the_format_and_the_command_are_named(
    kind, name, saved, refusal, monkeypatch
):
    content = saved(kind)
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    assert f"{name} files needs an extra: pip install 'evofeat[stats]'" in refusal(content)


@pytest.mark.parametrize("kind", ["sav", "dta"])
def test_a_file_that_is_cut_short_is_refused(kind, saved, refusal):
    content = saved(kind, pd.concat([TABLE] * 200))
    assert "cannot be read as" in refusal(content[: len(content) // 2])
