"""The models that the accuracy benchmark sets side by side.

Each takes training rows, test rows and a seed, and gives an `Outcome`.
"""

import atexit
import time
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import evofeat
from benchmarks.weka import Weka, encode


@dataclass(frozen=True)
class Outcome:
    """`proba` is for the test rows. `size` counts nodes, `numbers` fitted numbers."""

    classes: np.ndarray
    proba: np.ndarray
    seconds: float
    size: float
    numbers: float | None = None


def _timed(model, X, y, X_test, measure):
    started = time.process_time()
    model.fit(X, y)
    seconds = time.process_time() - started
    return Outcome(model.classes_, model.predict_proba(X_test), seconds, *measure(model))


def ours(name, X, y, X_test, seed, **settings):
    if name != "C45Classifier":
        settings = {"random_state": seed, "n_jobs": 1, **settings}
    model = getattr(evofeat, name)(**settings)
    return _timed(model, X, y, X_test, lambda model: (model.size_, model.n_numbers_))


def _peer(steps, X, y, X_test, measure):
    """A peer on numbers whose gaps take the training median, and on one column for each level."""
    numeric = SimpleImputer(strategy="median"), make_column_selector(dtype_include="number")
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    encoder = make_column_transformer(numeric, remainder=levels)
    return _timed(make_pipeline(encoder, *steps), X, y, X_test, measure)


def logistic(X, y, X_test, seed):
    def measure(model):
        return model[-1].coef_.shape[1], model[-1].coef_.size + model[-1].intercept_.size

    return _peer([StandardScaler(), LogisticRegression(max_iter=2000)], X, y, X_test, measure)


def forest(X, y, X_test, seed):
    def measure(model):
        return (sum(tree.tree_.node_count for tree in model[-1].estimators_),)

    return _peer([RandomForestClassifier(300, random_state=seed)], X, y, X_test, measure)


def lightgbm(X, y, X_test, seed):
    from lightgbm import LGBMClassifier

    def measure(model):
        trees = model[-1].booster_.dump_model()["tree_info"]
        return (sum(2 * tree["num_leaves"] - 1 for tree in trees),)

    return _peer([LGBMClassifier(random_state=seed, n_jobs=1, verbose=-1)], X, y, X_test, measure)


@cache
def _weka():
    weka = Weka().__enter__()
    atexit.register(weka.__exit__)
    return weka


def j48(X, y, X_test, seed):
    problem = encode(pd.concat([X, X_test]), np.concatenate([y, np.full(len(X_test), y[0])]))
    split = [tuple(np.split(np.arange(problem.n_rows), [len(y)]))]
    (fit,) = _weka().fits("c45", problem, split)
    return Outcome(
        np.unique(y), fit.proba, _weka().seconds("c45", problem, split, 0.02), fit.tree_size
    )


CONTENDERS = {
    "evo": partial(ours, "EvoClassifier"),
    "evo-tree": partial(ours, "EvoClassifier", learner="tree"),
    "gap": partial(ours, "GAPClassifier"),
    "kaizen": partial(ours, "KaizenClassifier"),
    "genetic-tree": partial(ours, "GeneticTreeClassifier"),
    "c45": partial(ours, "C45Classifier"),
    **{peer.__name__: peer for peer in (j48, logistic, forest, lightgbm)},
}
