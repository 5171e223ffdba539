"""The runs that the stored checkpoints belong to. Another setting or cell would refuse them."""

import pandas as pd

from evofeat import EvoClassifier, EvoRegressor, EvoSurvival
from tests.cli.program import run
from tests.estimators.quick import SEARCHES, quick

OF_OUTCOMES = {
    "evo-scorecard": (EvoClassifier, {"learner": "scorecard"}, "event"),
    "evo-regression": (EvoRegressor, {}, "amount"),
    "evo-equation": (EvoRegressor, {"learner": "equation"}, "amount"),
    "evo-survival": (EvoSurvival, {}, ["time", "event"]),
}
CHECKPOINTS = {*SEARCHES, *OF_OUTCOMES}

_OUTCOMES = ["amount", "visits", "time", "event"]
FOLDERS = {
    "compare": "rows.csv --set max_size=20",
    "regression": "outcomes.csv --target amount --drop visits --drop time --drop event",
    "counts": "outcomes.csv --target visits --exposure time --drop amount --drop event",
    "survival": "outcomes.csv --target event --follow-up time --drop amount --drop visits "
    "--special c=-9",
}


def search_of(sample, checkpoint):
    """An estimator that takes up a copy of the sample, with its X and y."""
    if sample.stem in SEARCHES:
        table = pd.read_csv(sample.with_name("rows.csv"))
        return (
            quick(sample.stem, checkpoint=checkpoint),
            table.drop(columns="class"),
            table["class"],
        )
    estimator_class, settings, target = OF_OUTCOMES[sample.stem]
    table = pd.read_csv(sample.with_name("outcomes.csv"))
    estimator = estimator_class(random_state=0, n_jobs=1, checkpoint=checkpoint, **settings)
    return estimator, table.drop(columns=_OUTCOMES), table[target]


def compare(sample, folder):
    table, *options = FOLDERS[sample.stem].split()
    options += ["--method", "evo", "--folds", 2, "--jobs", 1, "--json", "--checkpoint", folder]
    return run("compare", sample.with_name(table), *options)
