"""The suites of tables for each outcome, their folds, and the figure that each is judged by."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from sklearn.metrics import d2_tweedie_score, r2_score, roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold

from benchmarks import datasets

METRICS = {
    "risk": "AUC",
    "classes": "accuracy",
    "regression": "R²",
    "counts": "deviance explained",
    "survival": "Harrell's C",
    **dict.fromkeys(["paper", "wider", "adult"], "accuracy"),
}
MOST_ROWS = 3000
MOST_LEVELS = 100


@dataclass(frozen=True)
class Rows:
    """`y` is a frame of `time` and `event` for survival."""

    X: pd.DataFrame
    y: pd.Series | pd.DataFrame
    exposure: pd.Series | None = None

    def take(self, rows):
        exposure = None if self.exposure is None else self.exposure.iloc[rows]
        return Rows(self.X.iloc[rows], self.y.iloc[rows], exposure)


def names(suite):
    files = sorted((datasets.folder() / suite).glob("*.csv*"))
    return datasets.SUITES.get(suite) or [path.name.split(".")[0] for path in files]


def whole(suite, name):
    table = pd.read_csv(next((datasets.folder() / suite).glob(f"{name}.*")))
    texts = table.select_dtypes(exclude="number")
    table = table.drop(columns=texts.columns[texts.nunique() > MOST_LEVELS])
    if suite == "survival":
        return Rows(table.iloc[:, :-2], table.iloc[:, -2:])
    exposure = table.pop("exposure") if "exposure" in table else None
    return Rows(table.iloc[:, :-1], table.iloc[:, -1], exposure)


@cache
def folds(suite, name, seed=0):
    """Pairs of training and test rows."""
    if suite in datasets.SUITES:
        task = datasets.task(name)
        rows, splits = Rows(task.X, task.y), task.splits
    else:
        rows = whole(suite, name)
        rows = rows.take(np.random.default_rng(0).permutation(len(rows.X))[:MOST_ROWS])
        splitter = KFold if suite in ("regression", "counts") else StratifiedKFold
        strata = rows.y["event"] if suite == "survival" else rows.y
        splits = splitter(5, shuffle=True, random_state=seed).split(rows.X, strata)
    return [(rows.take(train), rows.take(test)) for train, test in splits]


def score(suite, model, test):
    """In percent. A model of counts predicts for one unit of exposure."""
    if suite == "risk":
        return 100 * roc_auc_score(test.y, model.predict_proba(test.X)[:, 1])
    predicted = model.predict(test.X)
    if suite == "survival":
        from lifelines.utils import concordance_index

        return 100 * concordance_index(test.y["time"], -predicted, test.y["event"])
    if suite == "counts":
        means = predicted * (1 if test.exposure is None else test.exposure)
        return 100 * d2_tweedie_score(test.y, np.maximum(means, 1e-12), power=1)
    return 100 * (r2_score if suite == "regression" else _accuracy)(test.y, predicted)


def _accuracy(truth, predicted):
    return np.mean(np.asarray(truth) == predicted)
