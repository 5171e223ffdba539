"""Whether time budgets hold, and how soon Ctrl-C is obeyed.

    python -m benchmarks.speed.budgets library|command|interrupt [--method M]... [--table T]...
                                 [--seconds S]

It measures wall time on all cores, so it wants a quiet machine.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.speed.scale import make, planted
from evofeat import EvoRegressor, EvoSurvival
from evofeat.jit.compiled import working_seconds
from evofeat.search.run import Run
from evofeat.table.targets import survival_array

METHODS = ["evo", "evo-tree", "gap", "kaizen", "genetic-tree"]
SHAPES = {
    "small": (300, 10),
    "long": (200_000, 20),
    "wide": (1000, 2000),
    "classes": (3000, 30),
    "amounts": (50_000, 20),
    "counts": (50_000, 20),
    "survival": (50_000, 20),
}
OPTIONS = {
    "amounts": ["--task", "regression"],
    "counts": ["--task", "counts"],
    "survival": ["--follow-up", "time"],
}
N_CLASSES = 60


def made_up(table):
    """The columns and `y`. Only the default search takes the tables that have `OPTIONS`."""
    (X, y), rng = planted(*SHAPES[table]), np.random.default_rng(1)
    frame, rate = pd.DataFrame(X).add_prefix("x"), np.exp((X[:, 0] * X[:, 1] - X[:, 2]) / 4)
    if table == "classes":
        labels = rng.integers(N_CLASSES, size=len(X))
        frame += rng.normal(0, 0.8, (N_CLASSES, X.shape[1]))[labels]
        y = np.char.add("c", labels.astype(str))
    elif table == "survival":
        times = rng.exponential(1 / rate)
        frame["time"], y = times.clip(0.001, 2), times < 2
    elif table in OPTIONS:
        y = rng.poisson(rate) if table == "counts" else rate + rng.normal(size=len(X))
    return frame.assign(y=y).round(4)


def library(method, table, seconds, _):
    """The longest stretch without a look at the clock is the most that any budget can be missed."""
    X, settings = made_up(table), {"max_time": seconds}
    y, model = X.pop("y"), make(method, **settings)
    if table == "survival":
        y, model = survival_array(y, X.pop("time")), EvoSurvival(random_state=0, **settings)
    elif table in OPTIONS:
        model = EvoRegressor(random_state=0, **settings)
    looks, check, close = [working_seconds()], Run.check, Run.close

    def noting(function):
        return lambda run: (looks.append(working_seconds()), function(run))

    with patch.multiple(Run, check=noting(check), close=noting(close)):
        model.fit(X, y)
    return {
        "search s": looks[-1] - looks[0],
        "last fit s": working_seconds() - looks[-1],
        "longest stretch s": np.diff(sorted(looks)).max(),
        "whole s": working_seconds() - looks[0],
    }


def command(method, table, seconds, folder):
    """The whole command, from starting Python to the report."""
    arguments = [*fit_command(method, table, folder), "--time", str(seconds), "--json"]
    started = time.perf_counter()
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        stages = {}
        for line in process.stderr:
            stages.setdefault(line.split()[0], time.perf_counter() - started)
        scores = json.loads(process.stdout.read())["scores"]
    return {
        "table read at s": stages[b"Searching"],
        "model saved at s": stages[b"Testing"],
        "whole s": time.perf_counter() - started,
        "models scored": len(scores),
    }


def interrupt(method, table, seconds, folder):
    """From Ctrl-C, `seconds` into the search, until the command has saved its model and ended."""
    arguments = fit_command(method, table, folder)
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        next(line for line in process.stderr if line.startswith(b"Searching"))
        time.sleep(seconds)
        started = time.perf_counter()
        os.kill(process.pid, signal.SIGINT)
        status = process.wait()
    is_saved = (folder / method / "model.json").exists()
    return {"until the end s": time.perf_counter() - started, "status": status, "saved": is_saved}


def fit_command(method, table, folder):
    data = folder / "table.csv"
    if not data.exists():
        made_up(table).to_csv(data, index=False)
    choice = ["--learner", "tree"] if method == "evo-tree" else ["--method", method]
    choice += OPTIONS.get(table, [])
    return [sys.executable, "-m", "evofeat", "fit", data, *choice, "--out", folder / method]


def main():
    studies = {study.__name__: study for study in (library, command, interrupt)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("--method", action="append", choices=METHODS)
    parser.add_argument("--table", action="append", choices=SHAPES)
    parser.add_argument("--seconds", type=float, default=10)
    options = parser.parse_args()
    methods, rows = options.method or METHODS, {}
    for method in methods:
        make(method, max_time=0.3).fit(*planted(60, 3))  # compiles
    for table in options.table or SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            for method in ["evo"] if table in OPTIONS else methods:
                arguments = method, table, options.seconds, Path(folder)
                rows[table, method] = studies[options.study](*arguments)
    print(pd.DataFrame(list(rows.values()), pd.Index(rows)).round(2).to_string())


if __name__ == "__main__":
    main()
