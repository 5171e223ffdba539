"""GAP on two threads, on large tables and at start-up. Each fit runs in a process of its own.

python -m benchmarks.gap_scale threads|memory|large|starting
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import pandas as pd

from benchmarks import datasets
from benchmarks.scale import fit_apart, make, peak_megabytes, planted


def threads():
    for name in ("vehicle", "sonar"):
        one, two = (fit_apart("gap", name, n_jobs=n)["wall s"] for n in (1, 2))
        yield name, {"one thread s": one, "two threads s": two, "ratio": one / two}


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
    studies = {f.__name__: f for f in (threads, memory, large, starting)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    for name, found in studies[parser.parse_args().study]():
        print(pd.DataFrame([found], [name]).round(2).to_string(), flush=True)


if __name__ == "__main__":
    main()
