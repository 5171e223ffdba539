"""A whole Kaizen cycle against scikit-learn doing only that cycle's tree fits, on one thread.

    python -m benchmarks.classic.kaizen_speed [cycle|whole|threads|memory|large]

`whole`, `threads` and `large` measure wall time, and so need a quiet machine.
"""

import argparse
import resource
import time
import tracemalloc
from statistics import geometric_mean
from unittest import mock

import numpy as np
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from benchmarks.datasets import load
from evofeat import KaizenClassifier
from evofeat.classic.kaizen.trial import Trial
from evofeat.search.progress import watching

DATA_SETS = ["wbc_original", "diabetes", "liver", "parkinsons"]
CYCLES_BETWEEN_REPLAYS = 10
LARGEST_FLOAT32 = 1e30


def short_search(cycles, **parameters):
    """A part of the default search: it too restarts after 50 stagnant cycles."""
    settings = {"n_jobs": 1, "random_state": 0, "prune": False, **parameters}
    return KaizenClassifier(cycles=cycles, stagnation=min(50 / cycles, 1), **settings)


def seconds_of_scikit_learn(trial, slots):
    """Its fits on the same columns and folds. Slicing and converting the rows is not counted."""
    values = trial._columns.values[slots].T.clip(-LARGEST_FLOAT32, LARGEST_FLOAT32)
    seconds = 0.0
    for fold in trial._folds:
        rows = np.sort(fold.train)
        X, y = np.asfortranarray(values[rows], np.float32), trial._problem.labels[rows]
        started = time.process_time()
        DecisionTreeClassifier(max_depth=5, min_samples_leaf=10, random_state=0).fit(X, y)
        seconds += time.process_time() - started
    return seconds


def race(X, y, cycles):
    """CPU seconds of every tenth cycle, and of scikit-learn's fits for those same cycles."""
    calls, ours, theirs = [], [], []
    on_folds, started = Trial._on_folds, time.process_time()

    def recorded(trial, measure, slots):
        calls.append((trial, slots))
        return on_folds(trial, measure, slots)

    def after_cycle(cycle, _):
        nonlocal started
        if cycle % CYCLES_BETWEEN_REPLAYS == 0:
            ours.append(time.process_time() - started)
            theirs.append(sum(seconds_of_scikit_learn(*call) for call in calls))
        calls.clear()
        started = time.process_time()

    with mock.patch.object(Trial, "_on_folds", recorded), watching(after_cycle):
        short_search(cycles).fit(X, y)
    return np.mean(ours), np.mean(theirs)


def cycle():
    print("| Data set | Whole cycle, ms | scikit-learn's fits, ms | Ratio |\n|---|---|---|---|")
    ratios = []
    for name in DATA_SETS:
        ours, theirs = race(*load(name), cycles=150)
        ratios.append(theirs / ours)
        print(f"| {name} | {1000 * ours:.1f} | {1000 * theirs:.0f} | {ratios[-1]:.1f} |")
    print(f"| Geometric mean | | | {geometric_mean(ratios):.1f} |")


def whole():
    """A default fit, on all cores, on 10,000 rows of magic."""
    X, _, y, _ = train_test_split(*load("magic"), train_size=10_000, random_state=0)
    wall, cpu = time.monotonic(), time.process_time()
    KaizenClassifier(random_state=0).fit(X, y)
    print(f"{time.monotonic() - wall:.0f} s, and {time.process_time() - cpu:.0f} s of CPU time")


def threads():
    print("| Data set | 1 thread, ms a cycle | 2 threads | Ratio |\n|---|---|---|---|")
    for name, cycles in [("diabetes", 300), ("segment", 60), ("magic", 30)]:
        fits = [short_search(cycles, n_jobs=n_jobs).fit(*load(name)) for n_jobs in (1, 2)]
        one, two = (np.mean([record["seconds"] for record in fit.history_]) for fit in fits)
        print(f"| {name} | {1000 * one:.1f} | {1000 * two:.1f} | {one / two:.2f} |")


def memory():
    def report(cycle, _):
        if cycle in (100, 250, 500, 1000):
            print(f"| {cycle} | {tracemalloc.get_traced_memory()[0] / 2**20:.1f} |")

    print("| Cycle | MB in use |\n|---|---|")
    tracemalloc.start()
    with watching(report):
        short_search(1000).fit(*load("parkinsons"))


def large():
    """A five-second budget on 200,000 rows whose classes follow x0 * x1 > x2."""
    X = np.random.default_rng(0).normal(size=(250_000, 20))
    y, train, test = X[:, 0] * X[:, 1] > X[:, 2], slice(200_000), slice(200_000, None)
    print("| sample_size | Cycles | Last cycle ends, s | fit ends, s | Accuracy | Peak MB |")
    print("|---|---|---|---|---|---|")
    for sample_size in (10_000, None):
        model = KaizenClassifier(sample_size=sample_size, max_time=5, n_jobs=1, random_state=0)
        started = time.monotonic()
        model.fit(X[train], y[train])
        seconds, searched = time.monotonic() - started, sum(r["seconds"] for r in model.history_)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(
            f"| {sample_size} | {len(model.history_)} | {searched:.1f} | {seconds:.1f} "
            f"| {100 * model.score(X[test], y[test]):.1f} | {peak:.0f} |"
        )


def main():
    parts = {part.__name__: part for part in (cycle, whole, threads, memory, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", default="cycle", choices=parts)
    part = parts[parser.parse_args().part]
    short_search(2).fit(*load("liver"))
    with threadpool_limits(1):
        part()


if __name__ == "__main__":
    main()
