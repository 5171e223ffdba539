"""A short fit and export of each method, and the command line, with no test dependencies.

`make lowest` runs it on the lowest declared version of every dependency.
"""

import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pandas as pd

import evofeat
from tests.estimators.quick import METHODS, quick, table


def check_method(method, X, y, folder):
    quick(method).fit(X, y).save(folder / "model.json")
    model = evofeat.load(folder / "model.json")
    predicted = model.predict(X)
    assert (predicted == y).mean() > 0.7
    module = {"__name__": "exported"}
    exec(model.export("python"), module)
    assert [module["predict"](row) for row in X.to_dict("records")] == predicted.tolist()
    if method == "gap-knn":
        return  # It exports only to Python.
    assert model.export("latex")
    assert model.export("dot").count("digraph") == 1
    with closing(sqlite3.connect(":memory:")) as database:
        X.to_sql("data", database, index=False)
        answers = pd.read_sql(model.export("sql", dialect="sqlite"), database)
    assert answers["prediction"].tolist() == predicted.tolist()


def command(*arguments):
    line = [sys.executable, "-m", "evofeat", *map(str, arguments)]
    return subprocess.run(line, check=True, stdout=subprocess.PIPE, text=True).stdout


def check_command_line(X, y, folder):
    usage = command("fit", "--help")
    assert "A CSV" in usage  # Older Typers lose an argument's help, and escape brackets.
    assert "\\[" not in usage
    X.assign(state=y).to_csv(folder / "table.csv", index=False)
    command("fit", folder / "table.csv", "--target", "state", "--out", folder / "run")
    assert "<svg" in (folder / "run" / "report.html").read_text("utf-8")


def main():
    X, y = table()
    X = X.rename(columns={"a": "dose\n(mg)"})
    with tempfile.TemporaryDirectory() as folder:
        for method in METHODS:
            check_method(method, X, y, Path(folder))
            print(method, "fits and exports", flush=True)
        check_command_line(X, y, Path(folder))
        print("the command line works")


if __name__ == "__main__":
    main()
