"""GAP on two threads, on large tables and at start-up. Each fit runs in a process of its own.

python -m benchmarks.classic.gap_scale threads|memory|large|starting
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd

from benchmarks import datasets
from benchmarks.peers import weka
from benchmarks.speed.scale import fit_apart, make, peak_megabytes, planted
from evofeat.classic.batch import make_batch, pack_folds
from evofeat.classic.c45.fit import C45Predictor
from evofeat.classic.columns import sorted_columns, whole_fold


def kernel_seconds(n_threads, n_trees=500):
    """Two long calls of C4.5's kernel with nothing between them: the most that threads can give."""
    rows = weka.encode(*datasets.load("vehicle"))
    columns = sorted_columns(rows.data, rows.n_levels)
    folds = pack_folds([whole_fold(rows.labels, rows.weights)] * n_trees)
    slots = np.arange(rows.n_columns)
    work = make_batch(slots, np.array([0, len(slots)]), folds, rows.n_classes)
    predictors = [C45Predictor(columns, rows.labels, rows.n_classes, 0, 0) for _ in range(2)]
    predictors[0].predict(work, 0, 1)
    started = time.perf_counter()
    with ThreadPoolExecutor(n_threads) as pool:
        list(pool.map(lambda predictor: predictor.predict(work, 0, n_trees), predictors))
    return time.perf_counter() - started


def compared(one, two):
    return {"one thread s": one, "two threads s": two, "ratio": one / two}


def threads():
    yield "the kernel alone", compared(kernel_seconds(1), kernel_seconds(2))
    for name in ("vehicle", "sonar"):
        # The machine's own speed drifts, so the two settings take turns.
        one, two, two_again, one_again = (
            fit_apart("gap", name, n_jobs=n)["wall s"] for n in (1, 2, 2, 1)
        )
        yield name, compared((one + one_again) / 2, (two + two_again) / 2)


def memory():
    for name in datasets.SUITES["paper"]:
        yield name, fit_apart("gap", name, n_jobs=2)


def fit_adult(method):
    """On the set's own split, which `fit_apart` does not use."""
    make(method).fit(*planted(60, 3))
    task, model = datasets.task("adult"), make(method, n_jobs=1)
    train, test = ((task.X.iloc[rows], task.y.iloc[rows]) for rows in task.splits[0])
    wall, cpu = time.perf_counter(), time.process_time()
    model.fit(*train)
    return {
        "wall s": time.perf_counter() - wall,
        "CPU s": time.process_time() - cpu,
        "peak MB": peak_megabytes(),
        "accuracy": 100 * model.score(*test),
        "size": model.size_,
    }


def large():
    for method in ("c45", "gap"):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            yield f"{method} adult", process.submit(fit_adult, method).result()
    for method in ("c45", "gap"):
        yield f"{method} magic", fit_apart(method, "magic", n_jobs=1)


WHOLE_TINY_FIT = """
import evofeat, sklearn.datasets as d
evofeat.GAPClassifier(population_size=3, n_jobs=1).fit(*d.load_wine(return_X_y=True))
"""
FIRST_GENERATION = """
import os, evofeat, sklearn.datasets as d
from evofeat.search.progress import watching
with watching(lambda *_: os._exit(0)):
    evofeat.GAPClassifier().fit(*d.load_wine(return_X_y=True))
"""


def starting():
    """New processes, imports included: first with no compiled kernels, and then with them."""
    runs = [("first use", WHOLE_TINY_FIT), *[("later, first generation", FIRST_GENERATION)] * 3]
    with tempfile.TemporaryDirectory() as folder:
        for name, code in runs:
            wall, cpu = time.perf_counter(), os.times().children_user
            environment = {**os.environ, "EVOFEAT_CACHE_DIR": folder}
            subprocess.run([sys.executable, "-c", code], env=environment, check=True)
            yield (
                name,
                {"wall s": time.perf_counter() - wall, "CPU s": os.times().children_user - cpu},
            )


def main():
    studies = {f.__name__: f for f in (threads, memory, large, starting)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    for name, found in studies[parser.parse_args().study]():
        print(pd.DataFrame([found], [name]).round(2).to_string(), flush=True)


if __name__ == "__main__":
    main()
