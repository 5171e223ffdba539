"""Kaizen's original (O), new (N) and joined (NO) features under six CARTs, on four data sets.

    python -m benchmarks.classic.kaizen_tables [--data FOLDER] [--quick] [--runs N]
        [--nested-runs N] [--readings]

Under the source's protocol the search sees all rows, and the trees are then cross-validated on
those same rows. Under the nested one, each outer fold has a search of its own on its training
rows. Each finished search is kept in benchmarks/results/kaizen, so a run resumes where it ended.
"""

import argparse
import time
from dataclasses import asdict, dataclass
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold

from benchmarks import datasets, store
from benchmarks.markdown import print_table
from benchmarks.significance import LEVEL, welch_side
from evofeat import KaizenClassifier
from evofeat.classic.cart.fit import CartSettings, CostComplexityPruning, fit_cart
from evofeat.search.folds import stratified_folds

SOURCES_BEST = {"wbc_original": 97.44, "diabetes": 79.65, "liver": 78.86, "parkinsons": 93.85}
FOLDS = {"source": 10, "nested": 5}
PRUNING_FOLDS = 5
STAGNANT_CYCLES = 50  # the default's, also in a shorter search
STANDARD_ERRORS = {"unpruned": None, "pruned": 0.0, "one SE": 1.0}
CARTS = {
    f"{name}, leaf {leaf}": (leaf, errors)
    for leaf, (name, errors) in product([2, 10], STANDARD_ERRORS.items())
}
FEATURES = ["O", "N", "NO"]
MARKS = {1: " ↑", 0: "", -1: " ↓"}


@dataclass(frozen=True)
class Search:
    """`fold` is the outer fold that is held out, or None for a search on all rows."""

    data: str
    cycles: int
    rescore: bool
    run: int
    fold: int | None

    @property
    def protocol(self):
        return "source" if self.fold is None else "nested"

    @property
    def key(self):
        return "kaizen/" + "-".join(map(str, asdict(self).values()))


def measure(search):
    figures = store.kept(search.key, search_and_score, search)
    return {**asdict(search), "protocol": search.protocol, **figures}


def search_and_score(search):
    X, y = datasets.load(search.data)
    y = np.unique(y, return_inverse=True)[1]
    outer = StratifiedKFold(FOLDS[search.protocol], shuffle=True, random_state=search.run)
    splits = list(outer.split(X, y))
    splits = splits if search.fold is None else [splits[search.fold]]
    seen = slice(None) if search.fold is None else splits[0][0]
    seed, started = 100 * search.run + (search.fold or 0), time.process_time()
    length = {"cycles": search.cycles, "stagnation": min(STAGNANT_CYCLES / search.cycles, 1)}
    model = KaizenClassifier(**length, rescore=search.rescore, n_jobs=1, random_state=seed)
    model.fit(X.iloc[seen], y[seen])
    return {
        "seconds": time.process_time() - started,
        "fitness": 100 * model.history_[-1]["best_fitness"],
        "teams": len({record["stage"] for record in model.history_}),
        "model_size": model.size_,
        "model_accuracy": 100 * np.mean([model.score(X.iloc[t], y[t]) for _, t in splits]),
        "ideas": model.get_feature_names_out().tolist(),
        "trees": list(score_trees(X.to_numpy(float), model.transform(X), y, splits)),
    }


def score_trees(original, new, y, splits):
    tables = dict(zip(FEATURES, [original, new, np.hstack([original, new])], strict=True))
    for (train, test), features, cart in product(splits, FEATURES, CARTS):
        tree = fit_tree(tables[features][train], y[train], *CARTS[cart])
        predicted = tree.predict_proba(tables[features][test]).argmax(axis=1)
        yield {
            "features": features,
            "cart": cart,
            "accuracy": 100 * np.mean(predicted == y[test]),
            "f": f1_score(y[test], predicted, average="weighted"),
            "size": len(tree.nodes),
        }


def fit_tree(values, y, min_leaf, standard_errors):
    folds = stratified_folds(y, None, PRUNING_FOLDS, np.random.default_rng(0))
    pruning = None if standard_errors is None else CostComplexityPruning(folds, standard_errors)
    rows = values, np.zeros(values.shape[1], np.int64), y, y.max() + 1, np.ones(len(y))
    return fit_cart(*rows, CartSettings(None, min_leaf), pruning)


def collect(searches, n_jobs):
    """A table with a row for each search, and one with a row for each tree."""
    rows = Parallel(n_jobs)(map(delayed(measure), searches))
    keys = ["data", "rescore", "protocol"]
    return pd.DataFrame(rows), pd.json_normalize(rows, "trees", keys)


def best_mean(trees):
    """The best mean accuracy of any features and CART, and which those are."""
    means = trees.groupby(["features", "cart"]).accuracy.mean()
    return means.max(), ", ".join(means.idxmax())


def print_summary(searches, trees):
    rows = []
    for data, target in SOURCES_BEST.items():
        cells = [data, f"{target:.2f}"]
        for protocol in FOLDS:
            own = trees[(trees.data == data) & (trees.protocol == protocol)]
            cells.append("{:.2f} ({})".format(*best_mean(own[own.features != "O"])))
        nested = searches[(searches.data == data) & (searches.protocol == "nested")]
        plain, _ = best_mean(own[own.features == "O"])
        rows.append([*cells, f"{plain:.2f}", f"{nested.model_accuracy.mean():.2f}"])
    header = ["Data set", "Source", "Ours, its protocol", "Nested", "Nested, best O"]
    print_table("Best mean accuracy", [*header, "Nested, KaizenClassifier()"], rows)


def print_readings(searches, trees):
    rows = []
    for (data, rescore), own in searches.groupby(["data", "rescore"]):
        new = trees[(trees.data == data) & (trees.rescore == rescore) & (trees.features != "O")]
        source, nested = (own[own.protocol == protocol] for protocol in FOLDS)
        figures = [
            source.fitness.mean(),
            best_mean(new[new.protocol == "source"])[0],
            new[new.protocol == "nested"].accuracy.mean(),
            *nested[["model_accuracy", "model_size", "teams", "seconds"]].mean(),
        ]
        rows.append([data, str(rescore), *(f"{figure:.1f}" for figure in figures)])
    header = ["Data set", "rescore", "Fitness", "Best, source's protocol", "Nested, all N and NO"]
    more = ["Nested, own tree", "size_", "Teams", "CPU s"]
    print_table("The two readings of the Act step", [*header, *more], rows)


def welch_mark(ours, original):
    return MARKS[welch_side(ours, original)]


def print_carts(trees, protocol):
    formats = {"accuracy": ".2f", "f": ".3f", "size": ".1f"}
    rows = []
    for (data, cart), own in trees[trees.protocol == protocol].groupby(
        ["data", "cart"], sort=False
    ):
        of = dict(list(own.groupby("features")))
        cells = [
            f"{of[features][score].mean():{form}}{welch_mark(of[features][score], of['O'][score])}"
            for (score, form), features in product(formats.items(), FEATURES)
        ]
        rows.append([data, cart, *cells])
    header = [f"{s} {f}" for s, f in product(["Accuracy", "Weighted F", "Nodes"], FEATURES)]
    print_table(f"Six CARTs, {protocol} protocol", ["Data set", "CART", *header], rows)
    print(f"\n↑ and ↓: above or below O by Welch's test over the folds, p < {LEVEL}.")


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    datasets.add_folder_option(parser)
    parser.add_argument("--runs", type=int, default=32, help="runs under the source's protocol")
    parser.add_argument("--nested-runs", type=int, default=4, help="repeats of the outer folds")
    parser.add_argument("--cycles", type=int, default=KaizenClassifier().cycles)
    parser.add_argument("--readings", action="store_true", help="compare both values of rescore")
    parser.add_argument("--quick", action="store_true", help="one run of 20 cycles")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.quick:
        arguments.runs, arguments.nested_runs, arguments.cycles = 1, 1, 20
    if min(arguments.runs, arguments.nested_runs) < 1:
        parser.error("each protocol needs at least one run")
    return arguments


def main():
    arguments = parse_arguments()
    readings = [False, True] if arguments.readings else [KaizenClassifier().rescore]
    parts = [(run, None) for run in range(arguments.runs)]
    parts += product(range(arguments.nested_runs), range(FOLDS["nested"]))
    parts.sort(key=lambda part: part[0])  # A run that is cut short then has both protocols.
    searches = [
        Search(data, arguments.cycles, rescore, run, fold)
        for (run, fold), data, rescore in product(parts, SOURCES_BEST, readings)
    ]
    searches, trees = collect(searches, arguments.jobs)
    print(
        f"{arguments.cycles} cycles. The source's protocol: {arguments.runs} x {FOLDS['source']} "
        f"folds. Nested: {arguments.nested_runs} x {FOLDS['nested']} folds."
    )
    if arguments.readings:
        print_readings(searches, trees)
        return
    print_summary(searches, trees)
    for protocol in FOLDS:
        print_carts(trees, protocol)


if __name__ == "__main__":
    main()
