"""Time and memory on large tables. Each fit runs in a process of its own.

    python -m benchmarks.speed.scale large|growth|predicting [--method M]...

`large` gives wall time, so it wants a quiet machine.
"""

import argparse
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

from benchmarks import datasets
from evofeat.estimators.methods import estimator_class
from evofeat.search.progress import watching

METHODS = ["evo", "evo-tree", "gap", "kaizen", "genetic-tree", "c45"]
# A tenth of Kaizen's cycles, which all cost the same.
GROWTH_SETTINGS = {"kaizen": {"cycles": 200}}
GROWTH_SHAPES = [(1000, 10), (1000, 100), (10_000, 10), (100_000, 10)]


def planted(n_rows, n_columns, seed=0, flipped=0.05):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns))
    return X, (X[:, 0] * X[:, 1] > X[:, 2]) ^ (rng.random(n_rows) < flipped)


def make(method, **settings):
    if method == "c45":
        return estimator_class(method)()
    if method == "evo-tree":
        method, settings = "evo", {"learner": "tree", **settings}
    return estimator_class(method)(**{"random_state": 0, **settings})


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure(method, table, settings):
    """`table` is a shape to plant a rule in, or the name of a data set."""
    make(method, **{**settings, "max_time": 1}).fit(*planted(60, 3))
    if isinstance(table, str):
        X, y = datasets.load(table)
        X, X_new, y, y_new = train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)
    else:
        (X, y), (X_new, y_new) = planted(*table), planted(5000, table[1], seed=1, flipped=0)
    model, steps = make(method, **settings), []
    wall, cpu = time.perf_counter(), time.process_time()
    with watching(lambda *_: steps.append(None)):
        model.fit(X, y)
    return {
        "wall s": time.perf_counter() - wall,
        "CPU s": time.process_time() - cpu,
        "peak MB": peak_megabytes(),
        "steps": len(steps),
        "accuracy": 100 * model.score(X_new, y_new),
        "size": model.size_,
        "formulas": ", ".join(model.formulas_)[:40],
    }


def fit_apart(method, table, **settings):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure, method, table, settings).result()


def large(methods):
    for method in methods or ["evo"]:
        for table in [(1_000_000, 20), (7000, 500), "letter"]:
            yield f"{method} {table}", fit_apart(method, table)


def growth(methods):
    for method in methods or METHODS:
        for shape in GROWTH_SHAPES:
            settings = {"n_jobs": 1, **GROWTH_SETTINGS.get(method, {})}
            yield f"{method} {shape}", fit_apart(method, shape, **settings)


def predicting(_):
    X, y = datasets.load("magic")
    rows = X.sample(1_000_000, replace=True, random_state=0)
    models = {"evo": make("evo"), "forest": RandomForestClassifier(300, random_state=0)}
    seconds = {}
    for name, model in models.items():
        model.fit(X, y)
        started = time.process_time()
        model.predict(rows)
        seconds[f"{name} CPU s"] = time.process_time() - started
    yield "a million rows", {**seconds, "ratio": seconds["forest CPU s"] / seconds["evo CPU s"]}


def main():
    studies = {study.__name__: study for study in (large, growth, predicting)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("--method", action="append", choices=METHODS)
    options = parser.parse_args()
    for name, found in studies[options.study](options.method):
        print(pd.DataFrame([found], [name]).round(2).to_string(), flush=True)


if __name__ == "__main__":
    main()
