"""Rows that come in another form than the training rows, or with other values."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from evofeat import C45Classifier, EvofeatWarning, load
from tests.cli.program import fit
from tests.estimators.quick import quick, table

X = pd.DataFrame({"age": np.arange(60.0), "sex": ["female", "male", "male"] * 20})
Y = (X.sex == "female") & (X.age > 20)


def test_an_arrow_table_is_matched_by_name():
    model = C45Classifier().fit(pa.Table.from_pandas(X), Y)
    assert model.feature_names_in_.tolist() == ["age", "sex"]
    assert model.predict(pa.Table.from_pandas(X[["sex", "age"]])).tolist() == Y.tolist()


@pytest.mark.parametrize(
    ("change", "words"),
    [({"sex": "F"}, "not seen in training.*'F'"), ({"age": np.nan}, "'age' had no gap")],
)
def test_what_training_never_saw_is_warned_of(change, words):
    model = C45Classifier().fit(X, Y)
    with pytest.warns(EvofeatWarning, match=words):
        model.predict(X.assign(**change))


def test_a_name_with_a_line_break_is_found_in_the_original_frame(tmp_path):
    frame = X.rename(columns={"age": "age\n(years)", "sex": "sex at\nbirth"})
    model = load(fit(tmp_path, frame.assign(y=Y).to_csv(index=False)))
    assert model.predict(frame).tolist() == Y.tolist()
    assert model.explain(frame)["prediction"].tolist() == Y.tolist()


@pytest.mark.filterwarnings("ignore::evofeat.EvofeatWarning")
def test_an_explanation_tells_a_marker_from_an_unseen_level(tmp_path):
    model = load(fit(tmp_path, X.assign(y=Y).to_csv(index=False), "--missing", "unknown"))
    why = model.explain(pd.DataFrame({"age": 30, "sex": ["unknown", "F", "male"]}))
    assert why["outside_range"].tolist() == ["", "sex has a new level", ""]
    assert why["missing"].tolist() == ["sex", "sex", ""]


def test_an_id_of_type_category_does_not_leave_kaizen_one_leaf():
    rows, y = table()
    rows["id"] = pd.Categorical([f"p{i}" for i in range(len(rows))])
    with pytest.warns(EvofeatWarning, match="'id' is left out"):
        model = quick("kaizen").fit(rows, y)
    assert model.score(rows, y) > 0.8
