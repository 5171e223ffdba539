"""How closely exports agree with `predict` on held-out rows of real tables, and how small the
report stays on many rows.

    python -m benchmarks.outputs.exports [agreement] [report]

PostgreSQL joins in where EVOFEAT_TEST_POSTGRES holds a throwaway server's address.
"""

import os
import sys
import time
from contextlib import ExitStack

import numpy as np
import pandas as pd

import evofeat
from benchmarks.datasets import load
from evofeat.estimators.base import model_of
from evofeat.evaluation.tasks.choice import checked_rows
from evofeat.export.names import plain_labels
from evofeat.report.page import report_html
from tests.export.engines import Database, Python, connect

TABLES = ["diabetes", "vehicle", "credit-g", "soybean", "hypothyroid"]
SEARCH = {"max_time": 4, "n_jobs": 1, "random_state": 0}
METHODS = {
    "c45": ("C45Classifier", {}),
    "evo, linear": ("EvoClassifier", SEARCH),
    "evo, tree": ("EvoClassifier", {**SEARCH, "learner": "tree"}),
    "gap, c45": ("GAPClassifier", SEARCH),
    "gap, bayes": ("GAPClassifier", {**SEARCH, "learner": "bayes"}),
    "gap, knn": ("GAPClassifier", {**SEARCH, "learner": "knn"}),
    "kaizen": ("KaizenClassifier", SEARCH),
    "genetic-tree": ("GeneticTreeClassifier", SEARCH),
}
TEST_ROWS, TRAINING_ROWS = 200, 800


def split(name):
    """The test rows have a further twentieth of their cells blanked."""
    X, y = load(name)
    rng = np.random.default_rng(0)
    test, train = np.split(rng.permutation(len(y))[: TEST_ROWS + TRAINING_ROWS], [TEST_ROWS])
    new = X.iloc[test].mask(rng.random((TEST_ROWS, X.shape[1])) < 0.05)
    return (
        X.iloc[train],
        y.iloc[train],
        new.astype(dict.fromkeys(X.select_dtypes(exclude="number"), object)),
    )


def disagreement(engine, model, rows):
    results, proba = engine.predictions(model, rows), model.predict_proba(rows)
    expected = [plain_labels(model)[label] for label in model.decide(proba)]
    other_class = sum(row[0] != label for row, label in zip(results, expected, strict=True))
    return np.abs(np.array([row[1:] for row in results]) - proba).max(), other_class


def agreement():
    address, splits = os.environ.get("EVOFEAT_TEST_POSTGRES"), list(map(split, TABLES))
    with ExitStack() as stack:
        engines = {"python": Python()}
        for dialect in ["sqlite", "duckdb", *(["postgres"] if address else [])]:
            engines[dialect] = Database(dialect, stack.enter_context(connect(dialect, address)))
        print(f"| method | sizes | {' | '.join(engines)} |\n|{'---|' * (len(engines) + 2)}")
        for method, (name, settings) in METHODS.items():
            fits = [(getattr(evofeat, name)(**settings).fit(X, y), new) for X, y, new in splits]
            cells = [", ".join(str(fitted.size_) for fitted, _ in fits)]
            for engine in list(engines.values())[: 1 if "knn" in method else None]:
                gaps, wrong = zip(
                    *(disagreement(engine, model_of(f), r) for f, r in fits), strict=True
                )
                cells.append(f"{max(gaps):.0e}, {sum(wrong)}")
            print(f"| {method} | {' | '.join(cells)} |", flush=True)


def report():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1_000_000, 10)), columns=list("abcdefghij"))
    y = pd.Series(np.where(X.a * X.b + X.c + rng.normal(size=len(X)) > 0, "yes", "no"))
    fitted = evofeat.KaizenClassifier(cycles=5, random_state=0, n_jobs=1).fit(X[:2000], y[:2000])
    print(f"{len(fitted.formulas_)} formulas\n\n| rows | kB | CPU seconds |\n|---|---|---|")
    for n_rows in (2000, 100_000, len(X)):
        start = time.process_time()
        size = len(
            report_html(fitted, checked_rows(X[:n_rows], y[:n_rows], None, None)[0]).encode()
        )
        print(f"| {n_rows:,} | {size / 1000:.0f} | {time.process_time() - start:.1f} |")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["agreement", "report"]:
        {"agreement": agreement, "report": report}[part]()
