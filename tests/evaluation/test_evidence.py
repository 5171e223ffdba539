import numpy as np
import pandas as pd
import pytest

from evofeat import C45Classifier
from evofeat.estimators.base import model_of
from evofeat.evaluation.evidence import equivalents, gather_evidence
from evofeat.evaluation.fits.result import Found
from evofeat.evaluation.fits.workers import Workers
from evofeat.evaluation.rows import draw_folds
from evofeat.evaluation.tasks.choice import checked_rows
from evofeat.formula.parsing import parse
from evofeat.model.model import vocabulary_of
from evofeat.table.schema import infer_schema

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.uniform(1, 2, (300, 3)), columns=list("abc"))
Y = (X.a > 1.5) | (X.b > 1.85)


def found(*texts, frame=X):
    schema = infer_schema(frame)
    return Found(schema, [parse(text, vocabulary_of(schema)) for text in texts], {}, 0, False)


def test_formulas_that_order_the_rows_alike_are_equivalent():
    first = found("a / b", "a + b", "a - a")
    second = found("log(b) - log(a)", "a", "b + a + 3", frame=X[["c", "b", "a"]])
    assert np.argwhere(equivalents(first, second, X)).tolist() == [[0, 0], [1, 2]]


def test_a_categorical_column_matches_only_itself():
    frame = X.assign(d=np.where(Y, "p", "q"), e=np.where(Y, "p", "q"))
    matches = equivalents(found("d", frame=frame), found("e", "d", frame=frame), frame)
    assert matches.tolist() == [[False, True]]


def evidence_from(found_by_fold):
    estimator, rows = C45Classifier().fit(X, Y), checked_rows(X, Y, None, None)[0]
    assert model_of(estimator).scorer.used_features() == [0, 1]
    folds, metric_set = draw_folds(rows, 3, 0), rows.target.metric_set()
    return gather_evidence(estimator, folds, found_by_fold, metric_set, "accuracy", Workers())


def test_costs_come_from_the_folds_that_found_the_formula():
    a, b = evidence_from([found("a^2", "b"), found("a", "b"), found("a", "c")])
    assert (a.formula, a.found_in, b.formula, b.found_in) == ("a", 3, "b", 2)
    assert a.cost > 0.25
    assert b.cost == pytest.approx(0.075, abs=0.04)
    assert not a.is_optimistic
    assert not b.is_optimistic


def test_the_cost_of_a_formula_that_no_fold_found_is_marked():
    _, b = evidence_from([found("a")] * 3)
    assert (b.found_in, b.is_optimistic) == (0, True)
    assert b.cost > 0


def test_new_test_rows_need_no_mark():
    assert {(e.found_in, e.is_optimistic) for e in evidence_from(None)} == {(None, False)}
