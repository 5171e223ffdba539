"""Exported sums of effects and of terms agree with the library, under every link."""

import numpy as np
import pandas as pd
import pytest

from evofeat import EvofeatError
from evofeat.export.targets import export
from evofeat.model.explain import explain
from evofeat.model.scorers.additive import Additive
from evofeat.model.scorers.linear import Linear, Term
from tests.export.effect_models import (
    EXPOSURE,
    KINDS,
    LINKS,
    LOAN_ROWS,
    exposure_in,
    loan_card,
    loan_model,
    loans_by,
    random_sum,
    rows_for_sums,
)
from tests.export.engines import ROW, cells
from tests.export.models import random_model


def expected_columns(model, rows):
    if model.link:
        return model.link.outputs(model.scores(rows), exposure_in(model, rows))
    names = [f"p_{name}" for name in model.class_names]
    columns = dict(zip(names, model.predict_proba(rows).T, strict=True))
    points = {"points": model.points(rows)} if model.is_scorecard else {}
    return {"prediction": model.predict(rows), **columns, **points}


def assert_same(found, expected):
    assert list(found) == list(expected)
    for name, values in expected.items():
        if np.asarray(values).dtype.kind == "f":
            np.testing.assert_allclose(list(found[name]), values, 1e-9, 1e-9, err_msg=name)
        else:
            assert [None if pd.isna(v) else v for v in found[name]] == list(values), name


def in_sql(database, model, rows, reasons=0):
    database.load(rows.assign(**{ROW: np.arange(len(rows))}))
    query = export(model, "sql", database.dialect, keep=[ROW], reasons=reasons)
    return database.run(query).sort_values(ROW).drop(columns=ROW)


def module_of(model):
    module = {}
    exec(export(model, "python"), module)
    return module


def in_python(model, rows):
    module, found = module_of(model), []
    for row in (dict(zip(rows.columns, row, strict=True)) for row in cells(rows)):
        result = {"prediction": module["predict"](row)}
        for function, prefix in (
            ("predict_proba", "p_{}"),
            ("predict_survival", "survival_at_{:g}"),
        ):
            if function in module:
                result |= {prefix.format(key): p for key, p in module[function](row).items()}
        found.append(result | ({"points": module["points"](row)} if "points" in module else {}))
    return pd.DataFrame(found)


def reasons_in_library(model, rows, count):
    reasons = explain(model, rows, count).filter(regex=r"^reason_\d+$")
    return {name: [None if pd.isna(v) else v for v in values] for name, values in reasons.items()}


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(KINDS)), ids=str)
def test_in_python(seed, kind):
    model, rows = random_sum(*kind, seed), rows_for_sums(seed)
    assert_same(in_python(model, rows), expected_columns(model, rows))


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(KINDS)), ids=str)
def test_in_sql_with_reasons(database, seed, kind):
    model, rows = random_sum(*kind, seed), rows_for_sums(seed)
    expected = expected_columns(model, rows) | reasons_in_library(model, rows, 3)
    assert_same(in_sql(database, model, rows, 3), expected)


@pytest.mark.parametrize("link", [None, *LINKS.values()], ids=["classes", *LINKS])
def test_a_model_without_effects_and_one_with_huge_scores(database, link):
    rows = LOAN_ROWS.assign(**{EXPOSURE: 2.0, "age": [1e300, -1e300, 0, 5e-324, 499, -720]})
    huge = Linear((0.0,) * (2 - bool(link)), (Term(0, (0.0, 1.0)[bool(link) :], mean=0.0),))
    for model in (loans_by(Additive((0.4,), (), 9.0), [], link), loans_by(huge, ["age"], link)):
        expected = expected_columns(model, rows)
        assert_same(in_python(model, rows), expected)
        assert_same(in_sql(database, model, rows, 2), expected | reasons_in_library(model, rows, 2))


def test_a_scorecards_flag_gives_whole_points_between_its_values(database):
    model, rows = loan_card(), LOAN_ROWS.assign(owner=[0, 1, 0.4, 0.5, 7, None])
    assert model.points(rows).tolist() == [4, 1, 3, 3, 1, 1]
    assert_same(in_python(model, rows), expected_columns(model, rows))
    assert_same(in_sql(database, model, rows), expected_columns(model, rows))


@pytest.mark.parametrize("exposure", [np.nan, -1.0])
def test_a_bad_exposure_gives_no_number(database, exposure):
    model, rows = loan_model(LINKS["poisson"]), LOAN_ROWS.assign(**{EXPOSURE: exposure})
    assert in_sql(database, model, rows).prediction.isna().all()
    with pytest.raises(ValueError, match="exposure 'years at risk' is missing or negative"):
        in_python(model, rows)


def test_reasons_are_refused_where_they_cannot_be_given():
    with pytest.raises(EvofeatError, match="SQL only"):
        export(loan_model(), "python", reasons=2)
    with pytest.raises(EvofeatError, match="need an additive, scorecard or linear"):
        export(random_model("tree", 0), "sql", reasons=2)
    with pytest.raises(EvofeatError, match="Cannot keep the column 'reason_1'"):
        export(loan_model(), "sql", keep=["reason_1"], reasons=2)
