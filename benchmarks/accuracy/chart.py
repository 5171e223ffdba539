"""Accuracy against size, from the accuracy benchmark's stored fits.

    python -m benchmarks.accuracy.chart SUITE MODEL... [--out PATH]

The models are shown on the splits that all of them have.
"""

import argparse
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from benchmarks import datasets, store
from benchmarks.accuracy.results import by_model, on_common_splits, stored_fits

OURS = {
    "evo": "evofeat's default",
    "evo-tree": 'learner="tree"',
    "gap": "GAP",
    "kaizen": "Kaizen",
    "genetic-tree": "Genetic tree",
    "c45": "C4.5",
}
PEERS = {
    "j48": "J48",
    "logistic": "Logistic",
    "forest": "Forest",
    "lightgbm": "LightGBM",
    "gplearn": "gplearn + tree",
    "ebm": "EBM",
}
NAMES = OURS | PEERS
OUR_STYLE = {"color": "#0072B2", "marker": "o"}
PEER_STYLE = {"color": "#555555", "marker": "s"}
# Where a label may stand: its offset in points, and its horizontal and vertical alignment.
PLACES = [
    ((7, 0), "left", "center"),
    ((-7, 0), "right", "center"),
    ((0, 6), "center", "bottom"),
    ((0, -6), "center", "top"),
    ((5, 5), "left", "bottom"),
    ((5, -5), "left", "top"),
]


def draw_points(axes, fits):
    means = by_model(fits)
    n_sets, n_splits = len(fits.index.unique("data")), len(fits) // len(means)
    for model, row in means.iterrows():
        axes.plot(row["size"], row["accuracy"], **(OUR_STYLE if model in OURS else PEER_STYLE))
    axes.set(xscale="log", xlabel="size in nodes (log scale)", ylabel="test accuracy (%)")
    axes.set_title(f"Means over {n_sets} data sets, {n_splits} splits in all", fontsize=11)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.margins(0.15, 0.08)
    axes.grid(color="0.92")
    axes.spines[["top", "right"]].set_visible(False)


def label_points(axes, means):
    """Each label takes the place where it covers least of the points, labels and margins."""
    taken = [line.get_window_extent() for line in axes.lines]
    for model, row in means.iterrows():
        colour = (OUR_STYLE if model in OURS else PEER_STYLE)["color"]
        text, point = NAMES.get(model, model), (row["size"], row["accuracy"])
        style = {"textcoords": "offset points", "color": colour, "fontsize": 9, "in_layout": False}
        labels = [axes.annotate(text, point, at, ha=h, va=v, **style) for at, h, v in PLACES]
        best = min(labels, key=lambda label: _clashes(label.get_window_extent(), taken, axes.bbox))
        for label in labels:
            label.set_visible(label is best)
        taken.append(best.get_window_extent())


def _clashes(box, taken, frame):
    return box.count_overlaps(taken) + 4 - frame.count_contains(box.corners())


def chart(fits):
    figure = Figure(figsize=(7, 4.2), layout="constrained", dpi=110)
    axes = figure.subplots()
    draw_points(axes, fits)
    figure.draw_without_rendering()
    label_points(axes, by_model(fits))
    return figure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=datasets.SUITES)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--out", type=Path, default=store.RESULTS / "accuracy-size.png")
    options = parser.parse_args()
    names, splits = datasets.SUITES[options.suite], range(datasets.MOST_SPLITS)
    chart(on_common_splits(stored_fits(names, options.models, splits))).savefig(options.out)


if __name__ == "__main__":
    main()
