"""The models that the accuracy benchmark sets side by side.

Each takes training rows, test rows and a seed, and gives an `Outcome`.
"""

import atexit
from functools import cache, partial

import numpy as np
import pandas as pd

import evofeat
from benchmarks.peers import models
from benchmarks.peers.isolation import isolated
from benchmarks.peers.weka import Weka, encode


def ours(name, X, y, X_test, seed, **settings):
    if name != "C45Classifier":
        settings = {"random_state": seed, "n_jobs": 1, **settings}
    model = getattr(evofeat, name)(**settings)
    return models.timed(model, X, y, X_test, lambda model: (model.size_, model.n_numbers_))


@cache
def _weka():
    weka = Weka().__enter__()
    atexit.register(weka.__exit__)
    return weka


def j48(X, y, X_test, seed):
    problem = encode(pd.concat([X, X_test]), np.concatenate([y, np.full(len(X_test), y[0])]))
    split = [tuple(np.split(np.arange(problem.n_rows), [len(y)]))]
    (fit,) = _weka().fits("c45", problem, split)
    return models.Outcome(
        np.unique(y), fit.proba, _weka().seconds("c45", problem, split, 0.02), fit.tree_size
    )


ISOLATED = {
    "ebm": partial(isolated, "ebm"),
    "autofeat": partial(isolated, "autofeat", requirements=["autofeat", "scikit-learn<1.6"]),
}
CONTENDERS = {
    "evo": partial(ours, "EvoClassifier"),
    "evo-tree": partial(ours, "EvoClassifier", learner="tree"),
    "gap": partial(ours, "GAPClassifier"),
    "kaizen": partial(ours, "KaizenClassifier"),
    "genetic-tree": partial(ours, "GeneticTreeClassifier"),
    "c45": partial(ours, "C45Classifier"),
    "j48": j48,
    **{name: getattr(models, name) for name in ("logistic", "forest", "lightgbm", "gplearn")},
    **ISOLATED,
}
