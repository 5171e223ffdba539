"""Accuracy, log loss, size and time of our methods and their peers, on the same splits.

    python -m benchmarks.accuracy.suites SUITE [MODEL...] [--splits N] [--jobs N]
        [--fresh | --stored]

Every finished fit is kept in benchmarks/results/accuracy, so a run resumes where it ended.
`--fresh` first forgets those of the named models. `--stored` fits nothing, and compares the
models on the splits that all of them have. Times are CPU seconds on one thread.
"""

import argparse
import warnings
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from benchmarks import datasets, store
from benchmarks.accuracy.contenders import CONTENDERS, ISOLATED
from benchmarks.accuracy.results import key_of, stored_fits, summary
from benchmarks.peers.isolation import Unfinished

DEFAULT_MODELS = ["evo", "logistic", "forest", "lightgbm"]
LEAST_PROBABILITY = np.finfo(float).eps

task_of = cache(datasets.task)


@cache
def warm_up(model):
    """Load or compile the model's code, which is no part of a fit's time."""
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)))
    CONTENDERS[model](X, (X[0] > 0).to_numpy(int), X, 0)


def measure(model, name, split):
    """A model that once gave no answer on a data set is not tried on it again."""
    earlier = (store.stored(key_of(model, name, other)) or {} for other in range(split))
    if not any("unfinished" in figures for figures in earlier):
        store.kept(key_of(model, name, split), fit_and_score, model, name, split)


def fit_and_score(model, name, split):
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        task = task_of(name)
        train, test = task.splits[split]
        _, y = np.unique(np.asarray(task.y), return_inverse=True)
        if model not in ISOLATED:
            warm_up(model)
        try:
            outcome = CONTENDERS[model](task.X.iloc[train], y[train], task.X.iloc[test], split)
        except Unfinished as reason:
            return {"unfinished": str(reason)}
    return score(outcome, y[test])


def score(outcome, truth):
    own = (outcome.proba * (truth[:, None] == outcome.classes)).sum(axis=1)
    return {
        "accuracy": 100 * np.mean(outcome.classes[outcome.proba.argmax(axis=1)] == truth),
        "log loss": -np.log(np.maximum(own, LEAST_PROBABILITY)).mean(),
        "size": outcome.size,
        "numbers": outcome.numbers,
        "seconds": outcome.seconds,
    }


def run(names, models, splits, n_jobs):
    """Splits go first, so a run that is cut short is still even over the data sets."""
    fits = product(splits, names, models)
    Parallel(n_jobs)(delayed(measure)(model, name, split) for split, name, model in fits)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=datasets.SUITES)
    parser.add_argument("models", nargs="*", help=f"of: {', '.join(CONTENDERS)}")
    parser.add_argument("--splits", type=int, help="only the first so many of each data set")
    parser.add_argument("--jobs", type=int, default=1)
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--fresh", action="store_true", help="forget the models' earlier fits")
    modes.add_argument("--stored", action="store_true", help="fit nothing")
    datasets.add_folder_option(parser)
    options = parser.parse_args()
    if unknown := set(options.models) - set(CONTENDERS):
        parser.error(f"unknown models: {', '.join(sorted(unknown))}")
    return options


def main():
    options = parse_arguments()
    names, models = datasets.SUITES[options.suite], options.models or DEFAULT_MODELS
    splits = range(datasets.MOST_SPLITS)[: options.splits]
    if options.fresh:
        for model, name in product(models, names):
            store.forget(key_of(model, name, "*"))
    if not options.stored:
        run(names, models, splits[: len(task_of(names[0]).splits)], options.jobs)
    print(summary(stored_fits(names, models, splits)))


if __name__ == "__main__":
    main()
