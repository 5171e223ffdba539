"""Whether the default's models of real tables can be checked, and how much they depend on chance.

    python -m benchmarks.outcomes.checkability [SUITE]

Each figure is from the first fold of a table:
  variances   the effects' variances over that of their total
  explained   the largest share of one effect's variance that a sum of the others explains
  seeds       the share of features that two of three seeds have in common
  shuffled    1 if rows and columns in another order give the same probabilities
  at_effects  the most by which `at_effects` scores below a fit with `max_effects`; `at_size` too
"""

import argparse
import warnings
from itertools import combinations

import numpy as np
import pandas as pd

from benchmarks import datasets
from benchmarks.outcomes import tables
from benchmarks.outcomes.models import ours
from benchmarks.outcomes.suites import print_frame


def figures(suite, name):
    train, test = tables.folds(suite, name)[0]
    model, *others = (ours(suite, train, seed) for seed in range(3))
    parts = model.explain(train.X).filter(like="contribution of ").to_numpy()
    features = [set(each.formulas_) for each in (model, *others)]
    rng = np.random.default_rng(0)
    rows = train.take(rng.permutation(len(train.X)))
    shuffled = ours(suite, tables.Rows(rows.X.iloc[:, ::-1], rows.y, rows.exposure), 0)

    def loss(smaller, **cap):
        capped = ours(suite, train, 0, **cap)
        return tables.score(suite, capped, test) - tables.score(suite, smaller, test)

    correlations = np.atleast_2d(np.corrcoef(parts.T))
    return {
        "variances": parts.var(axis=0).sum() / parts.sum(axis=1).var(),
        "explained": 1 - 1 / np.linalg.inv(correlations).diagonal().max(),
        "seeds": np.mean([len(a & b) / len(a | b) for a, b in combinations(features, 2)]),
        "shuffled": float(np.allclose(*(m.predict_proba(test.X) for m in (model, shuffled)))),
        "at_effects": max(loss(model.at_effects(n), max_effects=n) for n in (1, 2, 3, 5)),
        "at_size": max(loss(model.at_size(n), max_size=n) for n in (1, 2, 4, 6)),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", nargs="?", default="risk", choices=["risk"])
    datasets.add_folder_option(parser)
    suite = parser.parse_args().suite
    warnings.simplefilter("ignore")
    frame = pd.DataFrame({name: figures(suite, name) for name in tables.names(suite)}).T
    print_frame(suite, pd.concat([frame, frame.mean().to_frame("mean").T]))


if __name__ == "__main__":
    main()
