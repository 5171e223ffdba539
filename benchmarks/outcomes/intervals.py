"""How many held-out rows fall within their 90% prediction intervals, on each regression table.

python -m benchmarks.outcomes.intervals
"""

import argparse
import warnings

import numpy as np
import pandas as pd

from benchmarks import datasets
from benchmarks.outcomes import tables
from benchmarks.outcomes.models import ours
from benchmarks.outcomes.suites import print_frame


def held_out(name):
    """For every row: its prediction, its outcome, and whether its interval covers that."""
    for fold, (train, test) in enumerate(tables.folds("regression", name)):
        with warnings.catch_warnings(action="ignore"):
            model = ours("regression", train, fold)
            predicted, (low, high) = model.predict(test.X), model.predict_interval(test.X).T
        covered = test.y.between(low, high)
        yield pd.DataFrame({"predicted": predicted, "observed": test.y, "covered": covered})


def measure(name):
    rows = pd.concat(held_out(name)).sort_values("predicted")
    thirds = np.array_split(rows.covered.to_numpy(), 3)
    return {
        "covered": 100 * rows.covered.mean(),
        "of the lowest third": 100 * thirds[0].mean(),
        "of the highest third": 100 * thirds[-1].mean(),
        "observed to expected": rows.observed.sum() / rows.predicted.sum(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    datasets.add_folder_option(parser)
    parser.parse_args()
    frame = pd.DataFrame({name: measure(name) for name in tables.names("regression")})
    print_frame("90% prediction intervals", frame.assign(mean=frame.mean(axis=1)).T)


if __name__ == "__main__":
    main()
