import ast
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from evofeat.export.code.python import runtime
from evofeat.export.code.python.source import helpers
from evofeat.export.targets import export
from evofeat.formula.formula import apply, column
from evofeat.model.scorers.linear import Linear, Term
from evofeat.model.scorers.tree import Cut
from evofeat.table.levels import match_levels
from evofeat.table.schema import Column, Schema
from tests.export.engines import Python, assert_agrees
from tests.export.models import clinic_model, model_from, random_model, stump


def loaded(model):
    module = {}
    exec(export(model, "python"), module)
    return module


@pytest.fixture
def module():
    return loaded(clinic_model(stump(Cut(0, 70.0), (0.25, 0.75)), ["weight"]))


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, pd.NaT, "", " ", "nan"], ids=repr)
def test_every_kind_of_gap(module, gap):
    assert module["predict_proba"]({"weight": gap}) == {"well": 0.25, "ill": 0.75}


@pytest.mark.parametrize("value", [71, "71", np.float32(71), Decimal("70.1")], ids=repr)
def test_every_kind_of_number(module, value):
    assert module["predict"]({"weight": value, "unused": object()}) == "ill"


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"Weight": 70}, "lacks the column 'weight'"),
        ({"weight": "70 kg"}, "'weight' is numeric but holds '70 kg'"),
        ({"weight": np.inf}, "'weight' holds an infinity"),
    ],
)
def test_a_bad_row_is_refused_by_name(module, row, message):
    with pytest.raises(ValueError, match=message):
        module["predict"](row)


def test_levels_match_as_in_the_library():
    levels = ["A", "a", "Straße", "7", "true", "two words", "é", ">50K", "-3", "1.5"]
    values = [*levels, "A ", "STRASSE", "007", 7, 7.0, np.int8(7), True, np.True_, b"a", 1.5, 1]
    values += [" Two  Words", "e\u0301", ">50k.", "-03.00", "７", "", "other", Decimal("7.0")]
    expected = [levels[k] if k >= 0 else None for k in match_levels(values, levels)]
    assert [runtime.read_level({"x": value}, "x", levels) for value in values] == expected


def test_no_name_can_shadow_a_helper_or_run_as_code():
    names = [*helpers(), "row", "x", "f1", "dict", "class", "1", "_", "中", "日", "Add", "None"]
    names += ['"""\nraise SystemExit(3)\n"""', "\\", "a\rraise SystemExit(3)", "{0}\0"]
    schema = Schema(tuple(map(Column, names)), tuple(names))
    features = [apply("add", column(c), column(c - 1)) for c in range(1, len(names))]
    terms = tuple(Term(f, (0.0, 0.01 * f)) for f in range(len(features)))
    model = model_from(features, Linear((0.0, 0.0), terms), schema=schema, classes=names[-4:])
    rows = np.random.default_rng(0).normal(size=(3, len(names)))
    assert_agrees(Python(), model, pd.DataFrame(rows, columns=names))


@pytest.mark.parametrize("kind", ["spreading tree", "linear", "bayes", "knn"])
def test_a_module_holds_only_what_it_uses_in_syntax_that_is_widely_read(kind):
    syntax = ast.parse(export(random_model(kind, 0), "python"), feature_version=(3, 8))
    defined = {node.name for node in syntax.body if isinstance(node, ast.FunctionDef)}
    read = {node.id for node in ast.walk(syntax) if isinstance(node, ast.Name)}
    assert defined - read == {"predict"}
