"""The fits behind the tables of GAP's paper. Each serves every table that shows its variant."""

import time
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from benchmarks import datasets, store
from evofeat import GAPClassifier
from evofeat.classic.gap.learners.kinds import LEARNERS
from evofeat.estimators.base import model_of

SEARCHES = {
    "two-stage": {"stages": "create-select"},
    "ramped": {"stages": "create-select", "init": "ramped"},
    "select-create": {"stages": "select-create"},
    "no-reorder": {"stages": "create-select", "reorder": False},
    "one-stage": {},
    "gap-knn": {"learner": "knn"},
    "gap-bayes": {"learner": "bayes"},
    "gap-auto": {"learner": "auto"},
}
VARIANTS = ["c45", "knn", "bayes", "bagging", *SEARCHES]
BAGS = 100

task_of = cache(datasets.task)


def run(names, n_splits, population, n_jobs=1):
    """A row for each fit. Splits go first, so a run that is cut short is still even."""
    fits = product(range(n_splits), names, VARIANTS)
    rows = Parallel(n_jobs)(
        delayed(measure)(variant, name, split, population) for split, name, variant in fits
    )
    return pd.DataFrame(rows).set_index(["variant", "data", "split"])


def measure(variant, name, split, population):
    key = f"gap/{population}/{variant}/{name}-{split}"
    figures = store.kept(key, fit_and_score, variant, name, split, population)
    return {"variant": variant, "data": name, "split": split, **figures}


def fit_and_score(variant, name, split, population):
    task = task_of(name)
    train, test = task.splits[split]
    _, y = np.unique(np.asarray(task.y), return_inverse=True)
    rows = task.X.iloc[train], y[train], task.X.iloc[test]
    with threadpool_limits(1):
        if variant in SEARCHES:
            predicted, figures = search(variant, *rows, split, population)
        elif variant == "bagging":
            predicted, figures = bagged_proba(*rows, split).argmax(axis=1), {}
        else:
            predicted, figures = plain_proba(variant, *rows, y.max() + 1).argmax(axis=1), {}
    return {"accuracy": 100 * np.mean(predicted == y[test]), **figures}


def plain_proba(learner, X, y, X_test, n_classes):
    """The paper's columns are all numeric."""
    n_levels = np.zeros(X.shape[1], np.int64)
    fitted = LEARNERS[learner].fit(X.to_numpy(float), n_levels, y, n_classes, np.ones(len(y)))
    return fitted.predict_proba(X_test.to_numpy(float))


def bagged_proba(X, y, X_test, seed):
    bags = np.random.default_rng(seed).integers(len(y), size=(BAGS, len(y)))
    return sum(plain_proba("c45", X.iloc[bag], y[bag], X_test, y.max() + 1) for bag in bags) / BAGS


@cache
def warm_up():
    """Load or compile the three learners' kernels, which is no part of a fit's time."""
    X = np.random.default_rng(0).normal(size=(60, 3))
    GAPClassifier("auto", population_size=6, n_jobs=1, random_state=0).fit(X, X[:, 0] > 0)


def search(variant, X, y, X_test, seed, population):
    warm_up()
    settings = {"population_size": population, "n_jobs": 1, "random_state": seed}
    started = time.process_time()
    estimator = GAPClassifier(**SEARCHES[variant], **settings).fit(X, y)
    seconds, model = time.process_time() - started, model_of(estimator)
    return estimator.predict(X_test), {
        "fitness": 100 * estimator.history_[-1]["best_fitness"],
        "generations": len(estimator.history_),
        "features": len(model.features),
        "constructed": sum(not formula.is_column for formula in model.features),
        "nodes": sum(formula.size for formula in model.features),
        "learner": type(model.scorer).__name__,
        "size": estimator.size_,
        "seconds": seconds,
    }
