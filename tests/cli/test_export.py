import pandas as pd
import pytest

import evofeat
from tests.cli.program import fit, run
from tests.export.engines import Database, connect

TEXT = "größe,class\n" + "".join(f"{n},{'big' if n > 9 else 'small'}\n" for n in range(20))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return fit(tmp_path_factory.mktemp("model"), TEXT)


@pytest.mark.parametrize("target", ["python", "sql", "latex", "dot"])
def test_it_prints_what_the_library_exports(model, target):
    result = run("export", model, "--to", target)
    assert (result.status, result.out) == (0, evofeat.load(model).export(target))


def test_the_sql_reads_the_table_and_keeps_the_key(model):
    options = ["--dialect", "duckdb", "--table", "new rows", "--keep", "id"]
    query = run("export", model, "--to", "sql", *options).out
    with connect("duckdb") as connection:
        database = Database("duckdb", connection)
        database.load(pd.DataFrame({"id": [7], "größe": [15]}), "new rows")
        assert database.run(query).iloc[0].tolist() == [7, "big", 1, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--to", "java"], "Choose python"), (["--to", "sql", "--dialect", "x"], "Choose sqlite")],
)
def test_a_mistake_gets_one_message(model, options, message):
    result = run("export", model, *options)
    assert (result.status, result.out) == (2, "")
    assert message in result.err
