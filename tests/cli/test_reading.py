"""Choosing the target, features, groups and weights, and what is said about them."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from evofeat import EvofeatError
from evofeat.cli.reading import read_test_file, read_training
from evofeat.table.datasets.training import Roles
from evofeat.table.options import ReadOptions

ROWS = 200


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    x = rng.normal(size=ROWS)
    labels = np.where(x + rng.normal(size=ROWS) > 0, "ill", "well")
    return pd.DataFrame({"x": x, "age": rng.integers(20, 90, ROWS), "class": labels})


def rows_and_table(table, reading=None, **roles):
    data = io.StringIO(table.to_csv(index=False))
    return read_training(data, reading or ReadOptions(), Roles(**roles))


def training(table, reading=None, **roles):
    return rows_and_table(table, reading, **roles)[1]


def test_the_target_is_the_last_column_and_the_output_says_so(table, capsys):
    found = training(table)
    assert (list(found.X), found.y.name, found.account.warnings) == (["x", "age"], "class", [])
    assert "The target is the last column, 'class'" in capsys.readouterr().err


def test_roles(table):
    table["patient"] = [str(10**18 + n // 2) for n in range(ROWS)]
    table["count"] = 2
    table["junk"] = [1.5] * (ROWS - 1) + ["never read"]
    found = training(table, drop=["junk"], group="Patient", weight="count")
    assert (list(found.X), found.y.name) == (["x", "age"], "class")
    assert found.groups.tolist() == [n // 2 for n in range(ROWS)]
    assert found.weights.tolist() == [2] * ROWS


@pytest.mark.parametrize(
    ("roles", "cause"),
    [
        ({"target": "clas"}, "no column 'clas' for --target. Did you mean 'class'"),
        ({"drop": ["zzz"]}, "for --drop. The columns are 'x', 'age', 'class'"),
        ({"target": "class", "drop": ["class"]}, "both target and dropped"),
        ({"drop": ["x", "age"]}, "No column is left to predict"),
        ({"target": "x", "task": "classes"}, "'x' is continuous"),
        ({"target": "age", "task": "classes"}, "'age' is continuous"),
        ({"weight": "x"}, "at least 0"),
    ],
)
def test_refusals(table, roles, cause):
    with pytest.raises(EvofeatError, match=cause):
        training(table, **roles)


def test_one_class_too_many_classes_and_a_gap_in_the_groups_are_refused(table):
    with pytest.raises(EvofeatError, match="one class only, 'ill'"):
        training(table.assign(last="ill"))
    with pytest.raises(EvofeatError, match="limit of 1,000"):
        training(pd.DataFrame({"x": 1, "class": [f"c{n // 2}" for n in range(2002)]}))
    with pytest.raises(EvofeatError, match="has a gap in 1 of"):
        training(table.assign(site=[None] + ["a"] * (ROWS - 1)), group="site")


def test_numbers_are_classes_when_the_user_says_so(table):
    found = training(table.assign(grade=[0.5, 1.5] * 100), ReadOptions(categorical=("grade",)))
    assert found.account.classes == {"0.5": 100, "1.5": 100}


@pytest.mark.parametrize(("labels", "kind"), [([-1, 10], "i"), ([True, False], "b")])
def test_unlabelled_rows_are_counted_and_left_out(table, labels, kind, capsys):
    found = training(table.assign(y=pd.Series([*labels, None, "NA"] * 50, dtype=object)))
    assert (len(found.X), found.account.unlabelled_rows, found.y.dtype.kind) == (100, 100, kind)
    assert "want of a label: 100" in capsys.readouterr().err


SHUFFLED = np.random.default_rng(1).permutation(ROWS)
SUSPECTS = {
    "counter": (lambda table: range(ROWS), "row number"),
    "shuffled": (lambda table: SHUFFLED + 1000, "row number"),
    "PatientID": (lambda table: SHUFFLED // 4 * 37, "an id"),
    "site_id": (lambda table: [f"S{n % 40}" for n in range(ROWS)], "an id"),
    "name": (lambda table: [f"P{n}" for n in range(ROWS)], "left out"),
    "visit_date": (lambda table: 45000 + SHUFFLED // 3, "dates"),
    "copy": (lambda table: table["class"], "leak"),
    "recoded": (lambda table: (table["class"] == "ill") * 7, "leak"),
    "blurred": (lambda table: (table["class"] == "ill") + SHUFFLED / 1000, "leak"),
    "nearly": (lambda table: (table["class"] == "ill") ^ (SHUFFLED == 0), "leak"),
}


@pytest.mark.parametrize("name", SUSPECTS)
def test_a_suspect_column_is_named(table, name, capsys):
    make, cause = SUSPECTS[name]
    training(table.assign(**{name: make(table)}), target="class")
    line, task = capsys.readouterr().err.splitlines()
    assert task.startswith("Task: classes")
    assert repr(name) in line
    assert cause in line


@pytest.mark.parametrize(("code", "is_far"), [(-999, True), (999, True), (99, False), (500, False)])
def test_a_code_for_gaps_is_named_until_it_is_declared(table, code, is_far):
    table.loc[:4, "age"] = code
    warnings = training(table).account.warnings
    assert [f"pass --missing {code}." in warning for warning in warnings] == [True] * is_far
    assert not training(table, ReadOptions(missing=(str(code),))).account.warnings


def test_a_code_that_is_a_value_elsewhere_is_declared_for_its_column(table):
    table.insert(0, "children", [99, *np.arange(ROWS - 1) % 3])
    table.loc[1, "age"] = 99
    (warning,) = training(table).account.warnings
    assert "'children' holds 99" in warning
    assert "pass --missing children=99." in warning


def test_a_level_of_unlabelled_rows_alone_is_no_level(table):
    table.insert(0, "site", ["see below", *["north"] * (ROWS - 1)])
    table.loc[0, "class"] = None
    assert list(training(table).X["site"].cat.categories) == ["north"]


def read_test(table, test):
    sites = np.resize(["a", "b"], ROWS)
    rows, fitted = rows_and_table(table.assign(n=2, site=sites), weight="n", group="site")
    data = io.StringIO(test.to_csv(index=False))
    return read_test_file(data, ReadOptions(), fitted, rows.target, None)[0]


def test_a_test_stream_may_lack_the_group_or_the_weights(table, capsys):
    rows = read_test(table, table.assign(n=3))
    assert (rows.groups, set(rows.weights)) == (None, {3})
    assert "the stream: It has no column 'site', so --group" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "cell", "cause"),
    [("n", "two", "Line 2, column 'n'"), ("n", "-1", "at least 0"), ("site", "?", "has a gap")],
)
def test_a_faulty_group_or_weight_in_a_test_file_is_not_passed_over(table, name, cell, cause):
    with pytest.raises(EvofeatError, match=cause):
        read_test(table, table.assign(**{name: [cell] + ["1"] * (ROWS - 1)}))


def test_repeated_rows_are_counted(table):
    account = training(pd.concat([table, table[:7]])).account
    assert account.repeated_rows == 7
    assert "7 of 207" in account.warnings[0]


def test_the_options_import_nothing_heavy():
    modules = "evofeat.cli.app"
    code = f"import sys, {modules}; sys.exit(bool({{'numpy', 'pandas'}} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
