"""Running exports for real. An engine gives each row's class and its probabilities."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd

from evofeat.export.names import plain_labels
from evofeat.export.targets import export

ROW = "row number"
_DRIVER = """
import json, sys
source, rows = json.load(sys.stdin)
module = {}
exec(compile(source, "model.py", "exec"), module)
json.dump([[module["predict"](r), *module["predict_proba"](r).values()] for r in rows], sys.stdout)
"""


def cells(frame):
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


def run_python(source, rows):
    """In an interpreter that sees no installed package."""
    command = [sys.executable, "-I", "-S", "-W", "error", "-c", _DRIVER]
    done = subprocess.run(command, input=json.dumps([source, rows]), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


class Python:
    def predictions(self, model, frame):
        rows = [dict(zip(frame.columns, row, strict=True)) for row in cells(frame)]
        return run_python(export(model, "python"), rows)


class Database:
    _TYPES = {"i": "BIGINT", "f": "DOUBLE PRECISION", "b": "BOOLEAN"}  # noqa: RUF012

    def __init__(self, dialect, connection):
        self.dialect, self.connection = dialect, connection

    def load(self, frame, table="data"):
        columns = [f"{_quoted(c)} {self._TYPES.get(frame[c].dtype.kind, 'TEXT')}" for c in frame]
        self.connection.execute(f"DROP TABLE IF EXISTS {self._temporary(table)}")
        self.connection.execute(f"CREATE TEMPORARY TABLE {_quoted(table)} ({', '.join(columns)})")
        if self.dialect == "postgres":
            with self.connection.cursor().copy(f"COPY {_quoted(table)} FROM STDIN") as copy:
                for row in cells(frame):
                    copy.write_row(row)
        elif self.dialect == "duckdb":
            self.connection.from_df(frame.reset_index(drop=True)).create_view("given")
            self.connection.execute(f"INSERT INTO {_quoted(table)} SELECT * FROM given")
        else:
            marks = ", ".join("?" * frame.shape[1])
            self.connection.executemany(
                f"INSERT INTO {_quoted(table)} VALUES ({marks})", cells(frame)
            )

    def _temporary(self, table):
        return f"{'pg_temp' if self.dialect == 'postgres' else 'temp'}.{_quoted(table)}"

    def run(self, query):
        cursor = self.connection.execute(query)
        return pd.DataFrame(cursor.fetchall(), columns=[c[0] for c in cursor.description])

    def predictions(self, model, frame):
        self.load(frame.assign(**{ROW: np.arange(len(frame))}))
        result = self.run(export(model, "sql", self.dialect, keep=[ROW]))
        return cells(result.sort_values(ROW).drop(columns=ROW))


def _quoted(name):
    return '"' + name.replace('"', '""') + '"'


def connect(dialect, postgres_address=None):
    if dialect == "sqlite":
        return closing(sqlite3.connect(":memory:"))
    if dialect == "duckdb":
        return duckdb.connect(config={"threads": 1})
    import psycopg

    return psycopg.connect(postgres_address, autocommit=True, options="-c jit=off")


def assert_agrees(engine, model, frame):
    results = engine.predictions(model, frame)
    expected = model.predict_proba(frame)
    assert all(type(p) is float for row in results for p in row[1:])
    np.testing.assert_allclose([row[1:] for row in results], expected, rtol=0, atol=1e-9)
    labels = plain_labels(model)
    assert [row[0] for row in results] == [labels[k] for k in model.decide(expected)]
