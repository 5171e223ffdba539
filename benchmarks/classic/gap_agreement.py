"""How often C4.5, kNN and Naive Bayes differ from Weka's J48, IBk and NaiveBayes.

python -m benchmarks.classic.gap_agreement
"""

import warnings

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold

from benchmarks import datasets
from benchmarks.peers import weka
from evofeat.classic.gap.learners.kinds import LEARNERS

ARFF_SETS = [
    "weather.numeric",
    "labor",
    "vote",
    "soybean",
    "credit-g",
    "hypothyroid",
    "breast-cancer",
]


def problem_and_splits(name):
    if name == "weather.numeric":  # Neither of its classes fills ten stratified folds.
        X, y = datasets.load(name)
        return weka.encode(X, y), list(KFold(10, shuffle=True, random_state=0).split(X))
    task = datasets.task(name)
    return weka.encode(task.X, task.y), task.splits


def agreement(oracle, learner, problem, splits):
    other_sizes, other_predictions, differences = 0, [], []
    for (train, test), theirs in zip(splits, oracle.fits(learner, problem, splits), strict=True):
        rows = problem.take(train)
        fit = LEARNERS[learner].fit
        ours = fit(rows.data, rows.n_levels, rows.labels, rows.n_classes, rows.weights)
        proba = ours.predict_proba(problem.data[test])
        other_sizes += learner == "c45" and ours.count_nodes() != theirs.tree_size
        other_predictions.extend(proba.argmax(axis=1) != theirs.predictions)
        differences.append(np.abs(proba - theirs.proba).max())
    return {
        "predictions": len(other_predictions),
        "other predictions": sum(other_predictions),
        "other sizes": other_sizes,
        "largest difference": max(differences),
    }


def main():
    warnings.filterwarnings("ignore", "The least populated class")
    tables = {name: problem_and_splits(name) for name in datasets.SUITES["paper"] + ARFF_SETS}
    with weka.Weka() as oracle:
        for learner in weka.CLASS_OF:
            found = pd.DataFrame({n: agreement(oracle, learner, *t) for n, t in tables.items()}).T
            share = 1 - found["other predictions"].sum() / found["predictions"].sum()
            print(f"{learner}: {share:.2%} agree\n{found.to_string(float_format='{:g}'.format)}\n")


if __name__ == "__main__":
    main()
