"""C4.5 and GAP beside a warmed-up J48, in CPU time on one thread, on the paper's ten sets.

python -m benchmarks.classic.gap_speed [--seeds N]
"""

import argparse
import time
import warnings
from statistics import geometric_mean, median

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from benchmarks import datasets
from benchmarks.peers import weka
from evofeat import GAPClassifier
from evofeat.classic.batch import make_batch, pack_folds
from evofeat.classic.c45.fit import C45Predictor
from evofeat.classic.columns import make_folds, sorted_columns

WARM_UP_SECONDS = 0.5
SECONDS = 0.3


def cross_validate(problem, folds):
    """From unsorted columns to predictions, with no cache. J48 too has its folds made ahead."""
    columns = sorted_columns(problem.data, problem.n_levels)
    predictor = C45Predictor(columns, problem.labels, problem.n_classes, 0, cache_bytes=0)
    slots, bounds = np.arange(problem.n_columns), np.array([0, problem.n_columns])
    predictor.predict(make_batch(slots, bounds, folds, problem.n_classes), 0, 10)


def median_seconds(work):
    times = []
    while sum(times) < SECONDS:
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return median(times)


def ten_folds(problem):
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    return list(folds.split(problem.labels, problem.labels))


def time_cross_validation(oracle, task):
    problem = weka.encode(task.X, task.y)
    splits = ten_folds(problem)
    theirs = oracle.seconds("c45", problem, splits, SECONDS)
    folds = pack_folds(list(make_folds(splits, problem.labels, problem.weights)))
    ours = median_seconds(lambda: cross_validate(problem, folds))
    return {"J48 ms": 1e3 * theirs, "C4.5 ms": 1e3 * ours, "C4.5 ratio": theirs / ours}


def time_run(oracle, task, seed):
    train, _ = task.splits[seed]
    X, y = task.X.iloc[train], task.y.iloc[train]
    started = time.process_time()
    model = GAPClassifier(n_jobs=1, random_state=seed).fit(X, y)
    ours = time.process_time() - started
    chosen = weka.encode(pd.DataFrame(model.transform(X)), y)
    candidates = sum(record["candidates"] for record in model.history_)
    theirs = candidates * oracle.seconds("c45", chosen, ten_folds(chosen), SECONDS)
    return {"candidates": candidates, "J48 s": theirs, "GAP s": ours, "GAP ratio": theirs / ours}


def warm_up(oracle, tasks):
    GAPClassifier(population_size=3, n_jobs=1).fit(tasks[0].X, tasks[0].y)
    for task in tasks:
        problem = weka.encode(task.X, task.y)
        oracle.seconds("c45", problem, ten_folds(problem), WARM_UP_SECONDS)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3, choices=range(1, 21), metavar="N")
    n_seeds = parser.parse_args().seeds
    warnings.filterwarnings("ignore", "The least populated class")
    tasks = [datasets.task(name) for name in datasets.SUITES["paper"]]
    rows = {}
    with weka.Weka() as oracle:
        warm_up(oracle, tasks)
        for task in tasks:
            runs = pd.DataFrame([time_run(oracle, task, seed) for seed in range(n_seeds)])
            rows[task.name] = {**time_cross_validation(oracle, task), **runs.agg(geometric_mean)}
    table = pd.DataFrame(rows).T
    table.loc["geometric mean"] = table.agg(geometric_mean)
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
