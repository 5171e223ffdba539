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
from evofeat.jit.compiled import working_seconds
from evofeat.search.run import Run

METHODS = ["evo", "evo-tree", "gap", "kaizen", "genetic-tree"]
SHAPES = {"small": (300, 10), "long": (200_000, 20), "wide": (1000, 2000)}


def library(method, shape, seconds, _):
    """The longest stretch without a look at the clock is the most that any budget can be missed."""
    X, y = planted(*shape)
    looks, check, close = [working_seconds()], Run.check, Run.close

    def noting(function):
        return lambda run: (looks.append(working_seconds()), function(run))

    with patch.multiple(Run, check=noting(check), close=noting(close)):
        model = make(method, max_time=seconds).fit(X, y)
    return {
        "search s": looks[-1] - looks[0],
        "last fit s": working_seconds() - looks[-1],
        "longest stretch s": np.diff(sorted(looks)).max(),
        "accuracy": 100 * model.score(*planted(2000, shape[1], seed=1, flipped=0)),
    }


def command(method, shape, seconds, folder):
    """The whole command, from starting Python to the report."""
    arguments = [*fit_command(method, shape, folder), "--time", str(seconds), "--json"]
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


def interrupt(method, shape, seconds, folder):
    """From Ctrl-C, `seconds` into the search, until the command has saved its model and ended."""
    arguments = fit_command(method, shape, folder)
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        next(line for line in process.stderr if line.startswith(b"Searching"))
        time.sleep(seconds)
        started = time.perf_counter()
        os.kill(process.pid, signal.SIGINT)
        status = process.wait()
    is_saved = (folder / method / "model.json").exists()
    return {"until the end s": time.perf_counter() - started, "status": status, "saved": is_saved}


def fit_command(method, shape, folder):
    data = folder / "table.csv"
    if not data.exists():
        X, y = planted(*shape)
        pd.DataFrame(X.round(4)).add_prefix("x").assign(y=y).to_csv(data, index=False)
    choice = ["--learner", "tree"] if method == "evo-tree" else ["--method", method]
    return [sys.executable, "-m", "evofeat", "fit", data, *choice, "--out", folder / method]


def main():
    studies = {study.__name__: study for study in (library, command, interrupt)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("--method", action="append", choices=METHODS)
    parser.add_argument("--table", action="append", choices=SHAPES)
    parser.add_argument("--seconds", type=float, default=5)
    options = parser.parse_args()
    methods, rows = options.method or METHODS, {}
    for method in methods:
        make(method, max_time=0.3).fit(*planted(60, 3))  # compiles
    for table in options.table or SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            for method in methods:
                arguments = method, SHAPES[table], options.seconds, Path(folder)
                rows[table, method] = studies[options.study](*arguments)
    print(pd.DataFrame(list(rows.values()), pd.Index(rows)).round(2).to_string())


if __name__ == "__main__":
    main()
