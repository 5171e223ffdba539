import numpy as np
import pandas as pd
import pytest

from evofeat import EvofeatError
from evofeat.export.targets import export
from evofeat.formula.formula import apply, column
from evofeat.model.scorers.additive import Additive, Effect, Entry, Levels
from evofeat.model.scorers.tree import Cut
from evofeat.outcomes.links import Identity
from evofeat.table.schema import Column, Schema
from tests.export.effect_models import loans_by
from tests.export.engines import Database, assert_agrees, connect
from tests.export.models import NUMERIC, clinic_model, hard_rows, model_from, stump

MODEL = clinic_model(stump(Cut(0, 70.0), (0.25, 0.75)), ["weight"])


def test_the_result_is_the_prediction_and_a_probability_for_each_class(database):
    database.load(pd.DataFrame({"weight": [60.0], "prediction": ["old"]}))
    result = database.run(export(MODEL, "sql", database.dialect))
    assert result.to_dict("list") == {"prediction": ["well"], "p_well": [1.0], "p_ill": [0.0]}


def test_kept_columns_come_first_and_the_query_can_be_a_view(database):
    database.load(pd.DataFrame({"weight": [80], "patient id": ["p7"]}))
    query = export(MODEL, "sql", database.dialect, keep=["patient id", "weight"])
    database.connection.execute(f"CREATE TEMPORARY VIEW scored AS {query}")
    assert database.run("SELECT * FROM scored").iloc[0].tolist() == ["p7", 80, "ill", 0, 1]


@pytest.mark.parametrize("table", ['my "table"; --', "the_columns", "The_Tree", "source", "select"])
def test_any_name_of_a_table(database, table):
    database.load(pd.DataFrame({"weight": [80.0]}), table)
    assert database.run(export(MODEL, "sql", database.dialect, table)).prediction[0] == "ill"


def test_a_table_in_a_schema(database):
    database.load(pd.DataFrame({"weight": [80.0]}))
    table = "pg_temp.data" if database.dialect == "postgres" else "temp.data"
    assert database.run(export(MODEL, "sql", database.dialect, table)).prediction[0] == "ill"


def test_a_column_that_the_table_lacks_is_an_error_and_never_text(database):
    database.load(pd.DataFrame({"mass": [80.0]}))
    with pytest.raises(Exception, match="weight"):
        database.run(export(MODEL, "sql", database.dialect))


@pytest.mark.parametrize("value", ["NaN", "Infinity"])
def test_a_stored_value_that_is_not_finite_is_a_gap(database, value):
    database.load(pd.DataFrame({"weight": [80.0]}))
    database.connection.execute(f"UPDATE data SET weight = '{value}'")
    assert database.run(export(MODEL, "sql", database.dialect)).p_ill[0] == 0.75


def test_sqlite_reads_numbers_stored_as_text_and_takes_other_text_for_a_gap():
    with connect("sqlite") as connection:
        database = Database("sqlite", connection)
        database.load(pd.DataFrame({"weight": ["9", "100.5", "", "NA"]}))
        assert database.run(export(MODEL, "sql")).p_ill.tolist() == [0, 1, 0.75, 0.75]


def nested_quotients(depth):
    formula = column(0)
    for level in range(depth):
        formula = apply("div", column(1 + level % 3), apply("add", formula, column(4)))
    return model_from([formula], stump(Cut(0, 0.123)))


def test_guards_do_not_multiply_the_text_or_the_work(database):
    short, long = (len(export(nested_quotients(d), "sql", database.dialect)) for d in (20, 40))
    assert long < 2.2 * short
    assert_agrees(database, nested_quotients(40), hard_rows(np.random.default_rng(0), 30))


@pytest.mark.parametrize(
    ("dialect", "names"),
    [
        ("sqlite", ["N", "n"]),
        ("duckdb", ["N", "n"]),
        ("postgres", ["x" * 63 + "a", "x" * 63 + "b"]),
    ],
)
def test_columns_that_an_engine_would_confuse_are_refused(dialect, names):
    schema = Schema(tuple(map(Column, names)), tuple(names))
    with pytest.raises(EvofeatError, match="cannot tell the columns"):
        export(model_from([column(1)], stump(Cut(0, 0.0)), schema=schema), "sql", dialect)


def test_a_nul_character_is_refused():
    model = model_from([column(0)], stump(Cut(0, 0.0)), classes=["a\0b", NUMERIC[0]])
    with pytest.raises(EvofeatError, match="NUL"):
        export(model, "sql")


def test_a_sqlite_column_that_ignores_case_still_gives_the_level():
    model = clinic_model(stump(Cut(0, 0.5)), ['smoker == "yes"'])
    with connect("sqlite") as connection:
        connection.execute("CREATE TABLE data (smoker TEXT COLLATE NOCASE)")
        connection.execute("INSERT INTO data VALUES ('yes'), ('YES'), ('No')")
        result = Database("sqlite", connection).run(export(model, "sql"))
    assert result.prediction.tolist() == ["ill", "ill", "well"]


_IGNORING_CASE = {
    "sqlite": ["CREATE TEMPORARY TABLE data (gene TEXT COLLATE NOCASE)"],
    "duckdb": [
        "SET default_collation = 'nocase'",
        "CREATE TEMPORARY TABLE data (gene TEXT COLLATE NOCASE)",
    ],
    "postgres": [
        "CREATE COLLATION pg_temp.nocase "
        "(provider = icu, locale = 'und-u-ks-level2', deterministic = false)",
        "CREATE TEMPORARY TABLE data (gene TEXT COLLATE pg_temp.nocase)",
    ],
}


def test_a_column_that_ignores_case_keeps_levels_apart_that_differ_only_in_it(database):
    levels = ("AA", "Aa", "aa", "Über")
    schema = Schema((Column("gene", levels),), ("gene",))
    entries = tuple(Entry((float(amount),), 1.0) for amount in (1, 2, 3, 4))
    effect = Effect(0, Levels(((0,), (1,), (2,), (3,)), entries))
    model = loans_by(Additive((0.0,), (effect,), 4.0), ["gene"], Identity(), schema=schema)
    for statement in _IGNORING_CASE[database.dialect]:
        database.connection.execute(statement)
    database.connection.execute("INSERT INTO data VALUES ('AA'), ('Aa'), ('aa'), ('aA'), ('üBER ')")
    result = database.run(export(model, "sql", database.dialect, keep=["gene"]))
    assert dict(result.to_numpy()) == {"AA": 1, "Aa": 2, "aa": 3, "aA": 0, "üBER ": 4}
