"""Accuracy against size, from the accuracy benchmark's stored fits.

    python -m benchmarks.accuracy_chart SUITE MODEL... [--also MODEL...] [--out PATH]

A panel shows its models on the splits that all of them have. Each model after `--also`, being
too slow for all the splits, gets a panel of its own with the others beside it.
"""

import argparse
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from benchmarks import datasets, store
from benchmarks.accuracy_results import by_model, on_common_splits, stored_fits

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


def draw_panel(axes, fits):
    means = by_model(fits)
    n_sets, n_splits = len(fits.index.unique("data")), len(fits) // len(means)
    for model, row in means.iterrows():
        axes.plot(row["size"], row["accuracy"], **(OUR_STYLE if model in OURS else PEER_STYLE))
    axes.set(xscale="log", xlabel="size (log scale)", ylabel="test accuracy (%)")
    axes.set_title(f"{n_splits} splits of {n_sets} data sets", fontsize=11)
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


def chart(panels):
    figure = Figure(figsize=(2 + 3.5 * len(panels), 4.4), layout="constrained", dpi=110)
    row = figure.subplots(1, len(panels), sharex=True, squeeze=False)[0]
    for axes, fits in zip(row, panels, strict=True):
        draw_panel(axes, fits)
    figure.draw_without_rendering()
    for axes, fits in zip(row, panels, strict=True):
        label_points(axes, by_model(fits))
    return figure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=datasets.SUITES)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--also", nargs="+", default=[], metavar="MODEL")
    parser.add_argument("--out", type=Path, default=store.RESULTS / "accuracy-size.png")
    options = parser.parse_args()
    names, splits = datasets.SUITES[options.suite], range(datasets.MOST_SPLITS)
    groups = [options.models, *([*options.models, model] for model in options.also)]
    panels = [on_common_splits(stored_fits(names, models, splits)) for models in groups]
    chart(panels).savefig(options.out)


if __name__ == "__main__":
    main()
