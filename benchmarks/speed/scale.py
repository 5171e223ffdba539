"""Time and memory on large tables. Each fit runs in a process of its own.

    python -m benchmarks.speed.scale large|shapes|growth|threads|predicting [--method M]...

`threads` gives wall time, so it wants a quiet machine.
"""

import argparse
import multiprocessing
import resource
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import datasets
from evofeat import EvoRegressor, EvoSurvival
from evofeat.estimators.methods import estimator_class

METHODS = ["evo", "evo-tree", "gap", "kaizen", "genetic-tree", "c45"]
SLOW = ["gap", "kaizen", "genetic-tree"]
# A tenth of Kaizen's cycles, which all cost the same.
GROWTH_SETTINGS = {"kaizen": {"cycles": 200}}
GROWTH_SHAPES = [(1000, 10), (1000, 100), (1000, 1000), (10_000, 10), (100_000, 10)]
OUTCOMES = ["binomial", "squared_error", "gamma", "poisson", "cox"]


def planted(n_rows, n_columns, seed=0, flipped=0.05):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns))
    return X, (X[:, 0] * X[:, 1] > X[:, 2]) ^ (rng.random(n_rows) < flipped)


def summed(outcome, n_rows, seed=0):
    """Twenty columns, of which a product, a curve and three lines matter."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 20))
    total = (X[:, 0] * X[:, 1] + np.tanh(2 * X[:, 2]) + X[:, 3:6] @ [1, -0.6, 0.3]) / 2
    if outcome == "cox":
        times = rng.exponential(np.exp(-total))
        return X, pd.DataFrame({"time": times.clip(max=1), "event": times < 1})
    draws = {
        "binomial": lambda: total + rng.logistic(size=n_rows) > 0,
        "squared_error": lambda: total + rng.normal(size=n_rows),
        "gamma": lambda: rng.gamma(4, np.exp(total) / 4),
        "poisson": lambda: rng.poisson(np.exp(total)),
    }
    return X, draws[outcome]()


def clusters(n_rows, seed=0):
    """Sixty classes, whose centres differ in all thirty columns."""
    centres = np.random.default_rng(0).normal(0, 0.8, (60, 30))
    rng = np.random.default_rng(seed + 1)
    y = rng.integers(60, size=n_rows)
    return centres[y] + rng.normal(size=(n_rows, 30)), y


def make(method, outcome=None, **settings):
    is_amount = outcome in ("squared_error", "gamma", "poisson")
    if method == "lightgbm":
        from lightgbm import LGBMClassifier, LGBMRegressor

        objective = {"objective": outcome.replace("squared_error", "l2")} if is_amount else {}
        return (LGBMRegressor if is_amount else LGBMClassifier)(verbose=-1, **objective | settings)
    if method == "logistic":
        return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    if method == "c45":
        return estimator_class(method)()
    settings = {"random_state": 0, **settings}
    if is_amount or outcome == "cox":
        return EvoRegressor(loss=outcome, **settings) if is_amount else EvoSurvival(**settings)
    if method == "evo-tree":
        method, settings = "evo", {"learner": "tree", **settings}
    return estimator_class(method)(**settings)


def parts(table):
    """Training rows, new rows, and a few rows to load the code with."""
    if table in OUTCOMES:
        return summed(table, 1_000_000), summed(table, 5000, 1), summed(table, 100)
    if table == "60 classes":
        return clusters(3000), clusters(5000, 1), planted(60, 3)
    if isinstance(table, str):
        X, y = datasets.load(table)
        X, X_new, y, y_new = train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)
        return (X, y), (X_new, y_new), planted(60, 3)
    return planted(*table), planted(5000, table[1], seed=1, flipped=0), planted(60, 3)


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure(method, table, settings):
    """`table` is a shape to plant a rule in, an outcome, or the name of a data set."""
    training, new, few = parts(table)
    model, sooner = make(method, table, **settings), {"max_time": 1} if method in SLOW else {}
    with warnings.catch_warnings(action="ignore"):
        clone(model).set_params(**sooner).fit(*few)
    wall, cpu = time.perf_counter(), time.process_time()
    model.fit(*training)
    return {
        "wall s": time.perf_counter() - wall,
        "CPU s": time.process_time() - cpu,
        "peak MB": peak_megabytes(),
        "score": 100 * model.score(*new),
        "size": getattr(model, "size_", None),
        "effects": len(getattr(model, "formulas_", ())),
        "formulas": ", ".join(getattr(model, "formulas_", ()))[:50],
    }


def fit_apart(method, table, n_jobs=1, **settings):
    settings["n_jobs"] = n_jobs
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure, method, table, settings).result()


def large(methods):
    for outcome, method in product(OUTCOMES, methods or ["evo", "lightgbm"]):
        if (outcome, method) != ("cox", "lightgbm"):
            yield f"{method} {outcome}", fit_apart(method, outcome)


def shapes(methods):
    for table in ["60 classes", "letter", (1000, 2000)]:
        for method in methods or ["evo", "logistic"]:
            yield f"{method} {table}", fit_apart(method, table)


def growth(methods):
    for method, shape in product(methods or ["evo"], GROWTH_SHAPES):
        yield f"{method} {shape}", fit_apart(method, shape, **GROWTH_SETTINGS.get(method, {}))


def threads(methods):
    for method, n_jobs in product(methods or ["evo"], [1, 2, 1, 2]):
        yield f"{method} on {n_jobs}", fit_apart(method, (100_000, 20), n_jobs=n_jobs)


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
    studies = {study.__name__: study for study in (large, shapes, growth, threads, predicting)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("--method", action="append", choices=METHODS)
    options = parser.parse_args()
    for name, found in studies[options.study](options.method):
        print(pd.DataFrame([found], [name]).round(2).to_string(), flush=True)


if __name__ == "__main__":
    main()
