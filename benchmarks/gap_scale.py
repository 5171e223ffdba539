"""GAP on more threads, more rows and more columns. Each fit runs in a process of its own.

python -m benchmarks.gap_scale threads|memory|large|growth|stopping|starting
"""

import argparse
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from benchmarks import datasets
from evofeat import C45Classifier, GAPClassifier


def planted(n_rows, n_columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_columns))
    return X, (X[:, 0] * X[:, 1] > X[:, 2]) ^ (rng.random(n_rows) < 0.05)


def measure(X, y, test, settings):
    settings = {"n_jobs": 1, "random_state": 0, **settings}
    warm_up = {**settings, "population_size": 3, "max_time": None}
    GAPClassifier(**warm_up).fit(*planted(50, 3))
    wall, cpu = time.perf_counter(), time.process_time()
    model = GAPClassifier(**settings).fit(X, y)
    found = {
        "wall s": time.perf_counter() - wall,
        "CPU s": time.process_time() - cpu,
        "generations": len(model.history_),
        "peak MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }
    if test:
        plain = C45Classifier().fit(X, y)
        found |= {"GAP %": 100 * model.score(*test), "C4.5 %": 100 * plain.score(*test)}
        found |= {"GAP size": model.size_, "C4.5 size": plain.size_}
    return found


def fit_apart(X, y, test=None, **settings):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure, X, y, test, settings).result()


def threads():
    for name in ("vehicle", "sonar"):
        one, two = (fit_apart(*datasets.load(name), n_jobs=n)["wall s"] for n in (1, 2))
        yield name, {"one thread s": one, "two threads s": two, "ratio": one / two}


def memory():
    for name in datasets.SUITES["paper"]:
        yield name, fit_apart(*datasets.load(name), n_jobs=2)


def large():
    X, y = datasets.load("magic")
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)
    yield "magic", fit_apart(X, y, (X_test, y_test))
    task = datasets.task("adult")
    train, test = ((task.X.iloc[rows], task.y.iloc[rows]) for rows in task.splits[0])
    yield "adult", fit_apart(*train, test)


def growth():
    for shape in [(500, 10), (500, 100), (5000, 10), (50_000, 10), (500_000, 10)]:
        yield "{} x {}".format(*shape), fit_apart(*planted(*shape))


def stopping():
    """The wall time should exceed the budget of three seconds by little more than the last fit."""
    X, y = planted(200_000, 10)
    for learner in ("c45", "knn", "bayes", "cart"):
        for size in (10_000, None):
            found = fit_apart(X, y, learner=learner, sample_size=size, max_time=3)
            last_fit = fit_apart(X, y, learner=learner, max_time=0)["wall s"]
            yield f"{learner}, sample_size={size}", {**found, "last fit s": last_fit}


def starting():
    """A whole process with a tiny search: first with no compiled kernels, and then with them."""
    code = (
        "import evofeat, sklearn.datasets as d; "
        "evofeat.GAPClassifier(population_size=3, n_jobs=1).fit(*d.load_wine(return_X_y=True))"
    )
    with tempfile.TemporaryDirectory() as folder:
        for name in ("first use", "later"):
            wall, cpu = time.perf_counter(), os.times().children_user
            environment = {**os.environ, "EVOFEAT_CACHE_DIR": folder}
            subprocess.run([sys.executable, "-c", code], env=environment, check=True)
            yield (
                name,
                {"wall s": time.perf_counter() - wall, "CPU s": os.times().children_user - cpu},
            )


def main():
    studies = {f.__name__: f for f in (threads, memory, large, growth, stopping, starting)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    for name, found in studies[parser.parse_args().study]():
        print(pd.DataFrame([found], [name]).round(2).to_string(), flush=True)


if __name__ == "__main__":
    main()
