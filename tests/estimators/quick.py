"""Every method at settings that fit in a moment, and a small table for them."""

import numpy as np
import pandas as pd

from evofeat import (
    C45Classifier,
    EvoClassifier,
    GAPClassifier,
    GeneticTreeClassifier,
    KaizenClassifier,
)

SEARCHES = {
    "evo": (EvoClassifier, {}),
    "evo-tree": (EvoClassifier, {"learner": "tree"}),
    "gap": (GAPClassifier, {"population_size": 10}),
    "gap-knn": (GAPClassifier, {"population_size": 10, "learner": "knn"}),
    "gap-bayes": (GAPClassifier, {"population_size": 10, "learner": "bayes"}),
    "kaizen": (KaizenClassifier, {"cycles": 15, "min_leaf": 3}),
    "genetic-tree": (GeneticTreeClassifier, {"population_size": 10}),
}
METHODS = [*SEARCHES, "c45"]


def quick(method, **changes):
    if method == "c45":
        return C45Classifier()
    estimator_class, settings = SEARCHES[method]
    return estimator_class(**{"random_state": 0, "n_jobs": 1, **settings, **changes})


def table(n_rows=150, seed=0):
    """The signal is `a + b`, with some noise."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=["a", "b", "c"])
    X["site"] = rng.choice(["north", "south", "west"], n_rows)
    return X, np.where(X.a + X.b + rng.normal(0, 0.3, n_rows) > 0, "ill", "well")
