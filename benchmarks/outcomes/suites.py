"""Accuracy, effects and time of the default search and its peers, for each outcome.

    python -m benchmarks.outcomes.suites SUITE... [--models MODEL...] [--fresh]

Every finished fit is kept in benchmarks/results/outcomes, so a run resumes where it ended.
Times are CPU seconds on one thread.
"""

import argparse
import time
import warnings
from itertools import product

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import datasets, markdown, store
from benchmarks.outcomes import tables
from benchmarks.outcomes.models import MODELS, TOO_SLOW, USUAL


def measure(fit, suite, name, fold):
    train, test = tables.folds(suite, name)[fold]
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        started = time.process_time()
        model = fit(suite, train, fold)
        figures = {"seconds": time.process_time() - started}
        if hasattr(model, "formulas_"):
            figures |= {"effects": len(model.formulas_), "numbers": model.n_numbers_}
        if hasattr(model, "effects_"):
            figures["rows"] = len(model.effects_)
        return {"score": tables.score(suite, model, test), **figures}


def by_set(suite, fits):
    """The mean figures of each of the named `fits` on each table of the suite."""
    for fit in fits.values():
        measure(fit, suite, tables.names(suite)[0], 0)  # Loading code is no part of a fit's time.
    rows = [
        {"model": model, "data": name}
        | store.kept(f"outcomes/{model}/{suite}-{name}-{fold}", measure, fit, suite, name, fold)
        for name in tables.names(suite)
        for fold, (model, fit) in product(range(len(tables.folds(suite, name))), fits.items())
        if (model, name) not in TOO_SLOW
    ]
    return pd.DataFrame(rows).groupby(["model", "data"], sort=False).mean()


def print_frame(title, frame):
    cells = frame.map(lambda value: "" if pd.isna(value) else f"{value:.2f}")
    markdown.print_table(title, ["", *cells.columns], cells.itertuples())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+", choices=tables.METRICS)
    parser.add_argument("--models", nargs="+", choices=MODELS)
    parser.add_argument("--fresh", action="store_true", help="forget the models' earlier fits")
    datasets.add_folder_option(parser)
    options = parser.parse_args()
    for suite in options.suites:
        models = options.models or USUAL.get(suite, ["evo", "linear", "forest", "lightgbm"])
        for model in models if options.fresh else ():
            store.forget(f"outcomes/{model}/{suite}-*")
        means = by_set(suite, {model: MODELS[model] for model in models})
        print_frame(f"{suite}: {tables.METRICS[suite]}", means["score"].unstack(0)[models])
        print_frame(f"{suite}: means", means.groupby("model", sort=False).mean())


if __name__ == "__main__":
    main()
