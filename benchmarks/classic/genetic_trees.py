"""Evolved trees beside C4.5 and `gatree`: accuracy, size and CPU time on one thread.

    python -m benchmarks.classic.genetic_trees ads|paper|wider|mixed|puzzles|gatree|scaling|budget
        [--data FOLDER] [--quick]

`gatree` pins old releases of NumPy and pandas but runs on the present ones:
`pip install --no-deps gatree`. `budget` measures wall time, so it needs a quiet machine.
"""

import argparse
import time
import tracemalloc

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import recall_score
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from benchmarks import datasets
from evofeat import C45Classifier, GeneticTreeClassifier

PEER_SETS = ["new_thyroid", "wine", "liver"]
PEER_POPULATION, PEER_GENERATIONS = 20, 50


def chessboard(n_rows, seed, n_columns=8):
    X = np.random.default_rng(seed).random((n_rows, n_columns))
    return X, (4 * X[:, :2]).astype(int).sum(axis=1) % 2


def multiplexer():
    X = np.arange(2**11)[:, None] >> np.arange(11) & 1
    return X, X[np.arange(len(X)), 3 + X[:, :3] @ [1, 2, 4]]


def noisy_disc(n_rows, n_columns, seed=0):
    """A curved boundary, on which more rows keep paying for a larger tree."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns))
    return X, ((X[:, 0] ** 2 + X[:, 1] ** 2 > 1.4) ^ (rng.random(n_rows) < 0.05)).astype(int)


def cpu_seconds(fit, *arguments, **keywords):
    started = time.process_time()
    fit(*arguments, **keywords)
    return time.process_time() - started


def measure(model, task, train, test):
    seconds = cpu_seconds(model.fit, task.X.iloc[train], task.y.iloc[train])
    truth, predicted = task.y.iloc[test], model.predict(task.X.iloc[test])
    figures = {"accuracy": 100 * np.mean(truth == predicted), "size": model.size_, "s": seconds}
    if task.name == "internet_ads":
        figures["recall of ads"] = 100 * recall_score(truth, predicted, pos_label="ad")
    return figures


def beside_c45(tasks, quick):
    records = [
        {"set": task.name, "method": name, **measure(model, task, train, test)}
        for task in tasks
        for seed, (train, test) in enumerate(task.splits[: 1 if quick else None])
        for name, model in [
            ("evolved", GeneticTreeClassifier(n_jobs=1, random_state=seed)),
            ("C4.5", C45Classifier()),
        ]
    ]
    table = pd.DataFrame(records)
    print(f"Longest evolved fit: {table[table.method == 'evolved'].s.max():.2f} s")
    means = table.groupby(["set", "method"], sort=False).mean().unstack()
    means.loc["mean"] = means.mean()
    return means


def puzzles(quick):
    boards = [chessboard(2000, seed) for seed in range(10)] + [chessboard(10_000, 10)]
    X, y = (np.concatenate(parts) for parts in zip(*boards, strict=True))
    splits = [(np.arange(2000) + 2000 * seed, np.arange(20_000, 30_000)) for seed in range(10)]
    board = datasets.Task("chessboard", pd.DataFrame(X), pd.Series(y), splits)
    X, y = multiplexer()
    folds = StratifiedKFold(10, shuffle=True, random_state=0).split(X, y)
    bits = datasets.Task("multiplexer", pd.DataFrame(X), pd.Series(y), list(folds))
    halves = [np.split(np.random.default_rng(seed).permutation(2048), [512]) for seed in range(10)]
    scarce = datasets.Task("multiplexer, 512 rows", bits.X, bits.y, halves)
    return beside_c45([board, bits, scarce], quick).drop("mean")


def against_gatree(quick):
    from gatree.methods.gatreeclassifier import GATreeClassifier

    records = []
    for task in map(datasets.task, PEER_SETS[: 1 if quick else None]):
        y = pd.Series(pd.factorize(task.y, sort=True)[0])
        folds = StratifiedKFold(2, shuffle=True, random_state=0).split(y, y)
        for seed, (train, test) in list(enumerate(folds))[: 1 if quick else None]:
            ours = GeneticTreeClassifier(
                population_size=PEER_POPULATION,
                generations=PEER_GENERATIONS,
                n_jobs=1,
                random_state=seed,
            )
            theirs = GATreeClassifier(max_depth=5, random_state=seed)
            budget = {"population_size": PEER_POPULATION, "max_iter": PEER_GENERATIONS}
            for name, model, keywords in [("evolved", ours, {}), ("gatree", theirs, budget)]:
                seconds = cpu_seconds(model.fit, task.X.iloc[train], y.iloc[train], **keywords)
                accuracy = 100 * np.mean(model.predict(task.X.iloc[test]) == y.to_numpy()[test])
                records.append(
                    {"set": task.name, "method": name, "accuracy": accuracy, "s": seconds}
                )
    means = pd.DataFrame(records).groupby(["set", "method"]).mean().unstack()
    means.loc["mean"] = means.mean()
    means["times as fast", "evolved"] = means["s", "gatree"] / means["s", "evolved"]
    return means


def scaling(quick):
    shapes = [(1000, 20), (10_000, 20), (100_000, 20), (1_000_000, 20), (1000, 200), (1000, 2000)]
    records = {}
    for n_rows, n_columns in shapes[: 2 if quick else None]:
        (X, y), model = (
            noisy_disc(n_rows, n_columns),
            GeneticTreeClassifier(n_jobs=1, random_state=0),
        )
        seconds = cpu_seconds(model.fit, X, y)
        records[f"{n_rows} x {n_columns}"] = {
            "s": seconds,
            "steps": len(model.history_),
            "peak MB": peak_megabytes(clone(model).set_params(generations=200), X, y),
            "size": model.size_,
            "accuracy": 100 * model.score(*noisy_disc(10_000, n_columns, seed=1)),
        }
    return pd.DataFrame(records).T


def peak_megabytes(model, X, y):
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def budget(quick):
    X, y = noisy_disc(20_000 if quick else 200_000, 20)
    records = {}
    for schedule in ["steady", "shrink", "grow"]:
        for sample_size in [10_000, None]:
            model = GeneticTreeClassifier(
                schedule,
                generations=10**5,
                max_time=2,
                sample_size=sample_size,
                n_jobs=1,
                random_state=0,
            )
            started = time.monotonic()
            model.fit(X, y)
            records[schedule, str(sample_size)] = {
                "s over a budget of 2": time.monotonic() - started - 2,
                "steps": len(model.history_),
                "accuracy": 100 * model.score(*noisy_disc(10_000, 20, seed=1)),
            }
    return pd.DataFrame(records).T


def main():
    parts = {"puzzles": puzzles, "gatree": against_gatree, "scaling": scaling, "budget": budget}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=[*datasets.SUITES, *parts])
    datasets.add_folder_option(parser)
    parser.add_argument("--quick", action="store_true", help="one split, or the smallest cases")
    arguments = parser.parse_args()
    for model in [C45Classifier(), GeneticTreeClassifier(), GeneticTreeClassifier("shrink")]:
        model.fit(*chessboard(100, 0))  # Compiles, or loads, the kernels.
    with threadpool_limits(1):
        if arguments.part in parts:
            table = parts[arguments.part](arguments.quick)
        else:
            tasks = map(datasets.task, datasets.SUITES[arguments.part])
            table = beside_c45(tasks, arguments.quick)
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
