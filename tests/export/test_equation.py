"""An equation has the same value in every export, and no value on the same rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sympy

from evofeat.export.documents.html import model_html
from evofeat.export.documents.text import describe
from evofeat.export.targets import export
from evofeat.formula.calendar import DATE_OPERATORS
from evofeat.formula.formula import apply, column
from evofeat.formula.operators import OPERATORS
from evofeat.formula.parsing import parse
from evofeat.formula.symbolic import to_sympy
from evofeat.model.explain import explain
from evofeat.model.model import Model, Solution, vocabulary_of
from evofeat.model.scorers.equation import Equation
from evofeat.outcomes.links import Identity
from evofeat.table.schema import Column, Schema
from tests.export.models import ARITHMETIC
from tests.export.test_sums import in_python, in_sql

SCHEMA = Schema((Column("a"), Column("b"), Column("site", ("north", "south"))), ("a", "b", "site"))
VALUES = [np.nan, 0.0, 0.5, -0.5, 3.0, -2.0, 1e-200, 1e200, 800.0, -800.0]
ROWS = pd.DataFrame([(a, b, "north") for a in VALUES for b in VALUES], columns=SCHEMA.inputs)


def equation(formula, **fields):
    formula = parse(formula, vocabulary_of(SCHEMA)) if isinstance(formula, str) else formula
    solution = Solution((formula,), Equation(**fields))
    return Model("evo", SCHEMA, np.array([]), solution, {}, "y", link=Identity())


def of_operator(op):
    return apply(op, *[column(0), column(1), column(1)][: OPERATORS[op].arity])


def assert_agrees(found, model, rows):
    found = np.array(found["prediction"].tolist(), dtype=float)
    np.testing.assert_allclose(found, model.predict(rows), rtol=1e-13, atol=1e-300)


def test_an_undefined_step_is_never_taken_for_zero():
    model = equation('1 + ln(a) / b + (site == "south")')
    rows = pd.DataFrame(
        {"a": [1, -1, 1, None, 1], "b": [2, 2, 0, 2, 2], "site": [*["south"] * 4, "east"]}
    )
    np.testing.assert_array_equal(model.predict(rows), [2, *[np.nan] * 4])
    assert explain(model, rows)["undefined"].tolist() == [False, *[True] * 4]
    assert_agrees(pd.DataFrame(in_python(model, rows)), model, rows)


@pytest.mark.parametrize("op", ARITHMETIC)
def test_in_python(op):
    model = equation(apply("neg", of_operator(op)))
    assert_agrees(pd.DataFrame(in_python(model, ROWS)), model, ROWS)


def test_in_sql(database):
    for op in ARITHMETIC:
        model = equation(apply("neg", of_operator(op)))
        assert_agrees(in_sql(database, model, ROWS), model, ROWS)
    rows = ROWS.assign(site=["north", None, "south", "east"] * 25)
    for model in map(equation, ['a * (site == "south")', "a + 1 / 0", "2 * pi", "b"]):
        assert_agrees(in_sql(database, model, rows), model, rows)


@pytest.mark.parametrize("op", [op for op in ARITHMETIC if op not in DATE_OPERATORS])
def test_in_sympy(op):
    model, row = equation(of_operator(op)), {"a": 0.3, "b": -0.2, "site": "north"}
    expression = to_sympy(model.features[0], model.vocabulary)
    value = expression.subs({sympy.Symbol(name): row[name] for name in "ab"})
    assert float(value) == pytest.approx(model.predict(pd.DataFrame([row]))[0])


def test_every_document_has_the_equation_its_units_and_its_caution():
    fields = {"units": (("y", "N"),), "constants": ((6.7e-11, "N/kg"),), "caution": "No <law>."}
    model = replace(equation("6.7e-11 * a / (4 * pi * b^2)", **fields), target="y")
    assert describe(model).startswith("y = 6.7e-11 * a / (4 * pi * b^2)\n")
    assert r"\text{y} &= \frac{6.7 \times {10}^{- 11} \cdot \text{a}}{4 \cdot \pi" in export(
        model, "latex"
    )
    assert "No &lt;law&gt;." in model_html(model)
    for text in describe(model), model_html(model), export(model, "latex"), export(model, "dot"):
        assert "y in N" in text
        assert "6.7e-11 N/kg" in text
