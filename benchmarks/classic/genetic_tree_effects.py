"""The shrinking pool on the 1,555 binary columns of Internet Ads, one setting varied at a time.

    python -m benchmarks.classic.genetic_tree_effects [--data FOLDER] [--quick] [--runs N]
        [--plot PATH]

Each run holds out a fifth of the rows for testing. The search divides the rest into training
and validation rows, which are the source's two figures. Each finished fit is kept in
benchmarks/results/genetic_trees, so that the benchmark resumes where it ended.
"""

import argparse
import time
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

from benchmarks import datasets, store
from evofeat import C45Classifier, GeneticTreeClassifier
from evofeat.estimators.training import prepare
from evofeat.search.driver import drive
from evofeat.search.run import Run

BASE = {"second_chance": 0.1, "population_size": 1000, "stop_at": 10, "validation_fraction": 0.3}
VARIED = {
    "second_chance": [0.0, 0.1, 0.3, 0.5],
    "population_size": [100, 300, 1000, 3000],
    "stop_at": [1, 10, 100, 500],
    "validation_fraction": [0.1, 0.3, 0.6, 0.9],
}
PEERS = {
    "ID3 (unpruned entropy tree)": DecisionTreeClassifier(criterion="entropy", random_state=0),
    "C4.5": C45Classifier(),
    "steady (the default)": GeneticTreeClassifier(n_jobs=1, random_state=0),
}
COLOURS = {"training": "#0072B2", "validation": "#E69F00", "test": "#009E73"}


@cache
def ads():
    X, y = datasets.load("internet_ads")
    return X.drop(columns=["height", "width", "aratio"]).astype(float).copy(), y == "ad"


def split(run):
    X, y = ads()
    return train_test_split(X, y, test_size=0.2, stratify=y, random_state=run)


def on_test_rows(predicted, truth):
    return {"test": 100 * np.mean(predicted == truth), "ad recall": 100 * predicted[truth].mean()}


def fit_shrinking(settings, run):
    """The search is driven by hand, since an estimator does not keep its validation rows."""
    X, X_test, y, y_test = split(run)
    problem = prepare(X, y, None, None, None).problem
    search = GeneticTreeClassifier("shrink", max_conditions=1, n_jobs=1, **settings)._search(
        problem
    )
    started = time.process_time()
    state = drive(search, run, Run()).state
    tree, seconds = search.final_tree(state), time.process_time() - started
    rows, chosen = search.rows(state, Run()), search.choose(state)
    breeder = search.breeder(rows, rows.confirming)
    training_errors = breeder.scored([chosen], Run())[0][1]
    predicted = tree.predict_proba(X_test.to_numpy()).argmax(axis=1) == 1
    return {
        "training": 100 * (1 - training_errors / breeder.total_weight),
        "validation": 100 * (1 - rows.validation_errors(chosen) / rows.validation.weights.sum()),
        **on_test_rows(predicted, y_test.to_numpy()),
        "size": tree.count_nodes(),
        "s": seconds,
    }


def fit_peer(name, run):
    (X, X_test, y, y_test), model = split(run), PEERS[name]
    started = time.process_time()
    model.fit(X, y)
    seconds = time.process_time() - started
    return {
        "training": 100 * model.score(X, y),
        **on_test_rows(model.predict(X_test), y_test.to_numpy()),
        "size": model.size_ if hasattr(model, "size_") else int(model.tree_.node_count),
        "s": seconds,
    }


def kept(key, fit, what, run):
    return store.kept(f"genetic_trees/{key}-{run}", fit, what, run)


def effects(runs, quick):
    records = []
    for name, values in VARIED.items():
        for value in values[: 2 if quick else None]:
            settings = {**BASE, **({"population_size": 100} if quick else {}), name: value}
            key = "-".join(map(str, settings.values()))
            records += [
                {"setting": name, "value": value, **kept(key, fit_shrinking, settings, run)}
                for run in range(runs)
            ]
    return pd.DataFrame(records).groupby(["setting", "value"], sort=False)


def peers(runs):
    records = [
        {"method": name, **kept(name.split()[0], fit_peer, name, run)}
        for name in PEERS
        for run in range(runs)
    ]
    return pd.DataFrame(records).groupby("method", sort=False)


def plot(by_setting, by_peer, path):
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    means, errors = by_setting.mean(), by_setting.sem()
    levels = {**by_peer.mean()["test"], 'always "nonad"': 100 * (1 - ads()[1].mean())}
    for axes, name in zip(figure.subplots(1, len(VARIED), sharey=True), VARIED, strict=True):
        ticks = [f"{value:g}" for value in means.loc[name].index]
        for rows, colour in COLOURS.items():
            mean, error = means.loc[name][rows], errors.loc[name][rows]
            axes.errorbar(ticks, mean, error, color=colour, marker="o", label=f"{rows} rows")
        for (peer, level), style in zip(levels.items(), ["--", "-", "-.", ":"], strict=True):
            axes.axhline(level, color="0.35", linestyle=style, linewidth=0.9, label=peer)
        axes.set_xlabel(name)
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("accuracy (%)")
    handles = figure.axes[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=7, frameon=False, fontsize=8)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    datasets.add_folder_option(parser)
    parser.add_argument("--quick", action="store_true", help="two runs of a few small pools")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--plot", type=Path, default=store.RESULTS / "genetic-tree-effects.png")
    arguments = parser.parse_args()
    runs = 2 if arguments.quick else arguments.runs
    for model in [*PEERS.values(), GeneticTreeClassifier("shrink")]:
        model.fit(np.eye(8), [0, 1] * 4)  # Compiles, or loads, the kernels.
    by_setting, by_peer = effects(runs, arguments.quick), peers(runs)
    for groups in [by_setting, by_peer]:
        table = groups.mean().assign(**{"standard error of test": groups.sem()["test"]})
        print(table.round(2).to_string(), end="\n\n")
    plot(by_setting, by_peer, arguments.plot)


if __name__ == "__main__":
    main()
