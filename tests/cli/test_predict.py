import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from evofeat.evaluation.tasks.choice import form_of
from evofeat.model.file import load_model
from evofeat.table.datasets.labelled import ScoringRoles, read_labelled_table
from evofeat.table.options import ReadOptions
from tests.cli.program import fit, run

ROWS = [(n, n % 20 + 0.5, ["yes", "no", "None"][n % 3], n * 7 % 5) for n in range(120)]
LABELS = ["ill" if dose > 10 and smoker == "yes" else "well" for _, dose, smoker, _ in ROWS]
BODY = "".join(
    f"{n:04},{dose},{smoker},{noise},{label}\n"
    for (n, dose, smoker, noise), label in zip(ROWS, LABELS, strict=True)
)
TEXT = "id,dose (mg),smoker,noise,class\n" + BODY


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return fit(tmp_path_factory.mktemp("model"), TEXT, "--drop", "id", "--missing", "999")


def predict(model, text, *options):
    return run("predict", model, "-", *options, stdin=text)


def test_one_row_for_each_row_in_order_across_pieces(model, monkeypatch):
    whole = predict(model, TEXT, "--proba", "--explain", "--keep", "id")
    assert whole.columns["prediction"] == LABELS
    assert whole.columns["id"] == [f"{n:04}" for n in range(120)]
    assert list(whole.columns)[:3] == ["prediction", "p_ill", "p_well"]
    assert "smoker" in whole.columns["path"][15]
    monkeypatch.setattr("evofeat.table.readers.delimited.BLOCK_CHARACTERS", 300)
    monkeypatch.setattr("evofeat.cli.piecewise._ROWS_AT_ONCE", 5)
    assert predict(model, TEXT, "--proba", "--explain", "--keep", "id").out == whole.out


@pytest.mark.parametrize(
    "text",
    [
        "smoker;dose (mg)\r\nyes;15,5\r\n",
        'Export, May\n\nextra\t"DOSE (MG)"\tsmoker \nanything\t1.55e1\tYes \n',
        "noise,dose (mg),smoker\nnot read,15,YES",
        "0001,15.5,yes,3,?",
        "0001|15.5|yes|3",
        "15.5,yes,3",
    ],
)
def test_one_row_in_another_dialect(model, text):
    assert predict(model, text).columns == {"prediction": ["ill"]}


def test_a_column_that_the_model_uses_can_be_kept_as_written(model):
    columns = predict(model, "dose (mg),smoker\n015.50,YES\nNA,\n", "--keep", "dose (mg)").columns
    assert (columns["prediction"][0], columns["dose (mg)"]) == ("ill", ["015.50", "NA"])


def test_a_first_row_of_dashes_is_answered_and_the_lines_below_the_table_are_not(model):
    text = "id,dose (mg),smoker\n-,-,-\na,15,yes\nb,5,no\n,,\nTotal,20,\n,,\nas of May,,\n"
    result = predict(model, text, "--keep", "id")
    assert result.columns["id"] == ["-", "a", "b"]
    assert "'smoker': read as gaps: '-'" in result.err


def test_a_model_of_one_column(tmp_path):
    model = fit(tmp_path, "x,class\n" + "1.25,low\n1.75,high\n" * 9)
    assert predict(model, "x\n1,8\n1,1\n").columns["prediction"] == ["high", "low"]
    assert len(predict(model, 'x\n1.8\n""\n1.1\n\n').columns["prediction"]) == 3


def test_a_model_from_a_file_without_a_header_reads_one_such_row(tmp_path):
    model = fit(tmp_path, "p,x,s\ne,b,s\n" * 9, "--target", "column1")
    assert predict(model, "b,s\n").columns["prediction"] == ["e"]
    assert predict(model, "?,x,s\n").columns["prediction"] == ["p"]


def test_gaps_new_levels_and_the_training_markers_give_probabilities(model):
    text = "dose (mg),smoker\n,yes\nNA,yes\n999,yes\n15,\n15,vapes\n,\n15,None\n"
    result = predict(model, text, "--proba", "--explain")
    shares = list(map(float, result.columns["p_ill"]))
    assert 0 < shares[0] == shares[1] == shares[2] < 1
    assert 0 < shares[3] == shares[4] < 1
    assert (len(shares), shares[6]) == (7, 0)
    assert "new level" in result.columns["outside_range"][4]
    assert "'vapes', in 1 of 7 rows" in result.err


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("dose (mg),smokr\n15,yes\n", [], "column 'smoker', which the data lack. Did you mean"),
        ("dose (mg);smoker\n1,234;yes\n", [], "--decimal"),
        ("1,2\n3,4\n", [], "no header and 2 columns"),
        ("dose (mg),smoker\n", [], "no rows"),
        (TEXT, ["--keep", "idd"], "Did you mean 'id'?"),
        (TEXT + "1,high,yes,1,ill\n", [], "Line 122, column 'dose (mg)': 'high'"),
    ],
)
def test_a_fault_is_named_and_nothing_is_printed(model, text, options, cause, monkeypatch):
    monkeypatch.setattr("evofeat.table.readers.delimited.BLOCK_CHARACTERS", 300)
    result = predict(model, text, *options)
    assert (result.status, result.out) == (2, "")
    assert cause in result.err


def test_names_that_differ_in_punctuation_stay_distinct(tmp_path):
    rows = "".join(f"{n % 3},{n % 2},{'ab'[n % 2]}\n" for n in range(30))
    model = fit(tmp_path, "dose (mg),dose-mg,class\n" + rows)
    assert predict(model, "dose-mg,dose (mg)\n1,0\n0,1\n").columns["prediction"] == ["b", "a"]
    assert "needs the column 'dose-mg'" in predict(model, "dose (mg),other\n1,1\n").err


@pytest.mark.parametrize("labels", [["-1", "3", "10"], ["True", "False"], ["None", "NA", "+", "-"]])
def test_labels_come_back_as_they_were(tmp_path, labels):
    rows = "".join(f"{n},{label}\n" for n, label in enumerate(labels)) * 6
    model = fit(tmp_path, f"x,class\n{rows}7,\n")
    assert predict(model, "x,class\n" + rows).columns["prediction"] == labels * 6


def test_a_class_of_one_row_extreme_values_and_an_empty_column(tmp_path):
    values = ["1e300", "1e-300", "0", ""]
    rows = "".join(f"{values[n % 4]},5,,{'abcd'[n % 4]}\n" for n in range(40))
    model = fit(tmp_path, f"x,constant,empty,class\n{rows}3,5,,lone\n")
    columns = predict(model, "x,constant,empty\n-1e300,-5,1\n,,2\n", "--proba").columns
    for row in zip(*list(columns.values())[1:], strict=True):
        assert (len(row), sum(map(float, row))) == (5, pytest.approx(1))


def test_output_is_inert_in_a_spreadsheet_and_otherwise_as_written(tmp_path):
    model = fit(tmp_path, "x,class\n" + "1,=1+1\n2,@b\n" * 5)
    kept = ["=cmd|a", "+1+1", "-2+3", "-5", "007", "1e5", "NA", 'a""b', "a;=b", "c\nd"]
    text = "x,=id,prediction\n" + "".join(f'1,"{cell}",old\n' for cell in kept)
    assert predict(model, text, "--keep", "=id", "--keep", "prediction").columns == {
        "prediction": ["'=1+1"] * 10,
        "'=id": ["'=cmd|a", "'+1+1", "'-2+3", "-5", "007", "1e5", "NA", 'a"b', "a;=b", "c\nd"],
        "input_prediction": ["old"] * 10,
    }


def test_evaluating_reads_by_the_schema_too(model):
    fitted = load_model(model)[0]
    path = model.with_name("test.csv")
    path.write_text("class;smoker;dose (mg);site\nILL;Yes;15,5;01\n;no;1;02\ndead;no;999;03\n")
    needed = fitted.needed_columns()
    found = read_labelled_table(
        path, ReadOptions(), fitted.schema, form_of(fitted), needed, ScoringRoles(by=["site"])
    )
    assert found.y.tolist() == ["ill", "dead"]
    assert list(found.groupings[0].members()) == ["01", "03"]
    assert found.X["dose (mg)"].fillna(0).tolist() == [15.5, 0]
    assert "want of a label: 1" in found.notes[-1]


def test_odd_names_go_from_a_file_through_the_model_to_the_output(tmp_path):
    names = ["N", "lambda", "select", "fat %", "größe", 'a"b', "</script>", "=1+1"]
    table = pd.DataFrame(np.tile(np.eye(8, dtype=int), (5, 1)), columns=names)
    table.loc[40] = table.loc[41] = 0
    labels = [f"has {name}" for name in names] * 5 + ["none"] * 2
    model = fit(tmp_path, table.assign(y=labels).to_csv(index=False))
    columns = predict(model, table[names[::-1]].to_csv(sep=";"), "--explain").columns
    assert columns["prediction"] == labels
    assert {"N", "`fat %`", '`a"b`', "`</script>`", "`=1+1`"} <= columns.keys()


def test_output_is_utf8_whatever_the_locale(model):
    command = [sys.executable, "-m", "evofeat", "predict", model, "-", "--keep", "id"]
    text = "id,dose (mg),smoker\n東京,15,yes\n".encode()
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(command, input=text, capture_output=True, env=environment, check=True)
    assert done.stdout.decode() == "prediction,id\nill,東京\n"
