"""Each operator means the same in every export, on every pair of extreme operands."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from evofeat.export.code.python.features import Features
from evofeat.export.code.python.source import helpers_for
from evofeat.export.code.sql import syntax
from evofeat.export.code.sql.dialects import dialect_named
from evofeat.export.code.sql.features import feature_values
from evofeat.export.code.sql.query import query_text, table_named
from evofeat.export.code.sql.steps import QuerySteps
from evofeat.formula.formula import apply, column, constant
from evofeat.formula.operators import OPERATORS
from evofeat.model.scorers.linear import Linear, Term
from tests.export.engines import ROW, cells
from tests.export.models import ARITHMETIC, EXTREMES, NUMERIC, TRANSCENDENTAL, model_from

VALUES = [np.nan, *EXTREMES, *(-value for value in EXTREMES)]
PAIRS = pd.DataFrame(product(VALUES, VALUES), columns=NUMERIC[:2])


def model_of_operator(op):
    """The operator on two columns, and with a constant on either side."""
    a, b, arity = column(0), column(1), OPERATORS[op].arity
    operands = [(a, b, b)]
    for value in map(constant, [0, -2, 0.1, 1e300] * (arity > 1)):
        operands += [(a, value, b), (value, b, b)]
    features = [apply(op, *given[:arity]) for given in [*operands, (constant(-3),) * 3]]
    terms = tuple(Term(feature, (0.0, 1.0)) for feature in range(len(features)))
    return model_from(features, Linear((0.0, 0.0), terms))


def assert_same_values(op, values, model, frame):
    expected = model.transform(frame)
    if op in TRANSCENDENTAL:
        np.testing.assert_allclose(values, expected, rtol=1e-14, atol=1e-322)
    else:
        np.testing.assert_array_equal(values, expected)


def values_in_sql(database, model, frame):
    dialect, steps = dialect_named(database.dialect), QuerySteps(table_named("data"))
    steps.begin("columns")
    row = steps.define("row_1", steps.source(syntax.quoted(ROW)))
    query = steps.query([row, *feature_values(model, dialect, steps).values()], dialect.keep_apart)
    database.load(frame.assign(**{ROW: np.arange(len(frame))}))
    return database.run(query_text(query, dialect)).set_index("row_1").sort_index().to_numpy()


@pytest.mark.parametrize("op", ARITHMETIC)
def test_in_sql(database, op):
    model = model_of_operator(op)
    assert_same_values(op, values_in_sql(database, model, PAIRS), model, PAIRS)


@pytest.mark.parametrize("op", ARITHMETIC)
def test_in_python(op):
    model, module = model_of_operator(op), {}
    source = Features(model).source()
    exec("\n".join([*helpers_for(source), source]), module)
    rows = [dict(zip(PAIRS.columns, row, strict=True)) for row in cells(PAIRS)]
    values = [list(module["features"](row).values()) for row in rows]
    assert_same_values(op, values, model, PAIRS)


def test_remainders_are_exact_to_the_last_bit(database):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(400, 2)) * 10.0 ** rng.integers(-9, 9, (400, 2))
    powers = 2.0 ** rng.integers(-60, 60, (200, 2))
    frame = pd.DataFrame(np.vstack([values, powers, np.nextafter(powers, 0)]), columns=NUMERIC[:2])
    model = model_of_operator("mod")
    assert_same_values("mod", values_in_sql(database, model, frame), model, frame)


def test_every_number_is_read_back_exactly(database):
    rng, dialect = np.random.default_rng(0), dialect_named(database.dialect)
    numbers = rng.normal(size=3000) * 10.0 ** rng.integers(-8, 8, 3000)
    numbers = [
        *numbers,
        *numbers.round(6),
        *(rng.normal(size=500) * 10.0 ** rng.integers(-320, 307, 500)),
    ]
    rows = [f"({query_text(dialect.typed(dialect.number(n)), dialect)})" for n in numbers]
    assert database.run(f"VALUES {', '.join(rows)}").iloc[:, 0].tolist() == numbers
