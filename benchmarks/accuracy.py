"""Accuracy, log loss, size and time of our methods and their peers, on the same splits.

    python -m benchmarks.accuracy SUITE [MODEL...] [--splits N] [--jobs N] [--fresh]

Every finished fit is kept in benchmarks/results/accuracy, so a run resumes where it ended.
`--fresh` first forgets those of the named models. Times are CPU seconds on one thread.
"""

import argparse
import json
import warnings
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from benchmarks import datasets
from benchmarks.contenders import CONTENDERS

RESULTS = Path(__file__).parent / "results" / "accuracy"
DEFAULT_MODELS = ["evo", "logistic", "forest", "lightgbm"]
LEAST_PROBABILITY = np.finfo(float).eps

task_of = cache(datasets.task)


def path_of(model, name, split):
    return RESULTS / model / f"{name}-{split}.json"


@cache
def warm_up(model):
    """Load or compile the model's code, which is no part of a fit's time."""
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)))
    CONTENDERS[model](X, (X[0] > 0).to_numpy(int), X, 0)


def measure(model, name, split):
    path = path_of(model, name, split)
    if not path.exists():
        with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
            warm_up(model)
            figures = fit_and_score(model, task_of(name), split)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".part").write_text(json.dumps(figures))
        path.with_suffix(".part").replace(path)
    return {"model": model, "data": name, "split": split, **json.loads(path.read_text())}


def fit_and_score(model, task, split):
    train, test = task.splits[split]
    _, y = np.unique(np.asarray(task.y), return_inverse=True)
    outcome = CONTENDERS[model](task.X.iloc[train], y[train], task.X.iloc[test], split)
    own = (outcome.proba * (y[test, None] == outcome.classes)).sum(axis=1)
    return {
        "accuracy": 100 * np.mean(outcome.classes[outcome.proba.argmax(axis=1)] == y[test]),
        "log loss": -np.log(np.maximum(own, LEAST_PROBABILITY)).mean(),
        "size": outcome.size,
        "numbers": outcome.numbers,
        "seconds": outcome.seconds,
    }


def run(suite, models, n_splits=None, n_jobs=1):
    """A row for each model, data set and split. Splits go first, so a cut run is still even."""
    names = datasets.SUITES[suite]
    with warnings.catch_warnings(action="ignore"):
        splits = range(len(task_of(names[0]).splits))[:n_splits]
    fits = (delayed(measure)(m, name, split) for split, name, m in product(splits, names, models))
    return pd.DataFrame(Parallel(n_jobs)(fits))


def summary(rows):
    """Accuracy by data set, then each figure's mean over splits and then over data sets."""
    by_set = rows.drop(columns="split").groupby(["model", "data"], sort=False).mean()
    accuracies = by_set["accuracy"].unstack(sort=False).round(1)
    means = by_set.astype(float).groupby("model", sort=False).mean()
    digits = {"accuracy": 2, "log loss": 3, "size": 1, "numbers": 1, "seconds": 3}
    return accuracies.join(means.round(digits))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=datasets.SUITES)
    parser.add_argument("models", nargs="*", help=f"of: {', '.join(CONTENDERS)}")
    parser.add_argument("--splits", type=int, help="only the first so many of each data set")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--fresh", action="store_true")
    options = parser.parse_args()
    models = options.models or DEFAULT_MODELS
    if unknown := set(models) - set(CONTENDERS):
        parser.error(f"unknown models: {', '.join(sorted(unknown))}")
    for model, name in product(models, datasets.SUITES[options.suite] if options.fresh else []):
        for path in (RESULTS / model).glob(path_of(model, name, "*").name):
            path.unlink()
    print(summary(run(options.suite, models, options.splits, options.jobs)).to_string())


if __name__ == "__main__":
    main()
