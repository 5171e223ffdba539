"""Scorecards on the `risk` tables, beside optbinning's and imodels' FastRiskScoreClassifier.

    python -m benchmarks.outcomes.scorecards [--fresh]

The peers are installed in an environment of their own at first use. Every finished fit is kept in
benchmarks/results/scorecards. Times are CPU seconds on one thread, taken in turn on each fold.
"""

import argparse
import time
import warnings
from itertools import product

import pandas as pd
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks import datasets, store
from benchmarks.outcomes import tables
from benchmarks.outcomes.models import ours
from benchmarks.outcomes.suites import print_frame
from benchmarks.peers.scorecards import peers

CARDS = {
    "defaults": {},
    "scaled": {"scaling": {"score": 600, "odds": 50, "double": 20}},
    "five conditions": {"max_size": 5, "operators": [], "max_effects": 5},
}
MODELS = [*CARDS, "optbinning", "imodels"]


def card(settings, train, test, seed):
    """As the peers answer. Each group of levels, code and missing value counts as a band."""
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        started = time.process_time()
        model = ours("risk", train, seed, learner="scorecard", **settings)
        seconds = time.process_time() - started
        return model.predict_proba(test.X)[:, 1], seconds, len(model.formulas_), len(model.effects_)


def measure(model, name, fold, ask):
    train, test = tables.folds("risk", name)[fold]
    if model in CARDS:
        risks, *figures = card(CARDS[model], train, test, fold)
    else:
        risks, *figures = ask(model, train.X, train.y == train.y.max(), test.X)
    figures = [100 * roc_auc_score(test.y, risks), *figures]
    return dict(zip(["AUC", "seconds", "effects", "bands"], figures, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fresh", action="store_true", help="forget the earlier fits")
    datasets.add_folder_option(parser)
    if parser.parse_args().fresh:
        store.forget("scorecards/*/*")
    names = tables.names("risk")
    measure("defaults", names[0], 0, None)  # Loading code is no part of a fit's time.
    with peers() as ask:
        rows = [
            {"model": model, "data": name}
            | store.kept(f"scorecards/{model}/{name}-{fold}", measure, model, name, fold, ask)
            for name, fold, model in product(names, range(5), MODELS)
        ]
    means = pd.DataFrame(rows).groupby(["model", "data"], sort=False).mean()
    print_frame("AUC", means["AUC"].unstack(0)[MODELS])
    print_frame("Means", means.groupby("model", sort=False).mean())


if __name__ == "__main__":
    main()
