"""How often the verdict is `better` on random labels, and what it is on balance_scale.

python -m benchmarks.accuracy.verdict [--method M] [--seeds N] [--rows N] [--columns N]
"""

import argparse
from collections import Counter

import numpy as np

from benchmarks.datasets import load
from evofeat import compare
from evofeat.estimators.methods import estimator_class


def judged(method, X, y, seed):
    """The verdict of `evofeat fit --seed SEED`, which uses these very folds and seeds."""
    estimator = estimator_class(method)(n_jobs=1)
    return compare([estimator], X, y, random_state=seed).verdicts.loc[method]


def random_table(seed, rows, columns):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, columns)), rng.integers(2, size=rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default="evo")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--rows", type=int, default=300)
    parser.add_argument("--columns", type=int, default=8)
    options = parser.parse_args()
    verdicts = Counter(
        judged(options.method, *random_table(seed, options.rows, options.columns), seed).verdict
        for seed in range(options.seeds)
    )
    print(f"{options.method} on random labels: {dict(verdicts)}")
    balance = judged(options.method, *load("balance_scale"), 0)
    print(f"{options.method} on balance_scale: {balance.verdict}. {balance.sentence}")


if __name__ == "__main__":
    main()
