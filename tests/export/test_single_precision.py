"""A value on a tree's threshold takes one branch, in whichever precision it comes."""

import numpy as np
import pandas as pd
import pytest

from evofeat import C45Classifier
from evofeat.estimators.base import model_of
from evofeat.model.scorers.tree import Cut
from tests.estimators.quick import quick
from tests.export.engines import assert_agrees

STEPS = [1.1, 1.3, 1.51869, 72.99, 123456.7]


def stairs(gaps=False):
    """The class changes just above each step. Single precision rounds some up, and some down."""
    dose = np.repeat([*STEPS, 200000], 6)
    dose[0] = np.nan if gaps else dose[0]
    return pd.DataFrame({"dose": dose}), np.arange(len(dose)) // 6


def in_single(X):
    return X.astype(np.float32).astype(float)


@pytest.mark.parametrize("gaps", [False, True])
def test_single_precision_rows_get_the_answers_of_the_doubles(engine, gaps):
    X, y = stairs(gaps)
    model = C45Classifier(prune=False).fit(X, y)
    assert sorted(model_of(model).scorer.thresholds(0)) == STEPS
    np.testing.assert_array_equal(model.predict_proba(X.astype("float32")), model.predict_proba(X))
    assert_agrees(engine, model_of(model), in_single(X))


def test_a_model_of_single_precision_rows_gives_doubles_the_same_answers(engine):
    X, y = stairs()
    model = C45Classifier().fit(X.astype("float32"), y)
    assert model.predict(X).tolist() == y.tolist()
    assert_agrees(engine, model_of(model), X)


def test_a_column_of_type_real(database):
    X, y = stairs()
    database.load(X.assign(y=y), "doubles")
    database.connection.execute(
        "CREATE TEMPORARY TABLE singles AS SELECT CAST(dose AS REAL) AS dose, y FROM doubles"
    )
    model = C45Classifier().fit(X, y)
    result = database.run(
        model.export("sql", dialect=database.dialect, table="singles", keep=["y"])
    )
    assert result["prediction"].tolist() == result["y"].tolist()


@pytest.mark.parametrize("method", ["evo-tree", "gap", "kaizen", "genetic-tree"])
def test_a_new_row_on_a_threshold(method):
    X = pd.DataFrame({"dose": np.repeat([1.08, 1.12], 30)})
    model = quick(method, **({"operators": []} if method == "evo-tree" else {}))
    model.set_params(
        **{"kaizen": {"features": "both"}, "gap": {"stages": "select"}}.get(method, {})
    )
    model.fit(X, (X.dose > 1.1) ^ (X.index == 0))
    rows = pd.DataFrame({"dose": [1.08, 1.1, 1.12]})
    assert model.predict(in_single(rows)).tolist() == model.predict(rows).tolist()


@pytest.mark.parametrize("threshold", [*STEPS, 0.5, 600000.24, 20_000_003.0, 1_700_000_100.0])
def test_doubles_just_above_a_threshold_stay_above_it(threshold):
    above = [np.nextafter(threshold, np.inf), threshold * (1 + 1e-8)]
    above += [round(threshold + step / 100, 2) for step in range(1, 5000)]
    assert Cut(0, threshold).branches(np.array([above]).T, np.arange(len(above))).all()
