"""The tables of Smith and Bull's GAP paper: its figure, ours, and the paired test.

    python -m benchmarks.classic.gap_tables [--data FOLDER] [--quick] [--splits N] [--jobs N]

Each finished fit is kept in benchmarks/results/gap, so a run resumes where it ended.
"""

import argparse

import numpy as np
import pandas as pd

from benchmarks import datasets
from benchmarks.classic import gap_paper, gap_runs
from benchmarks.classic.gap_paper import CONTRASTS, SETS
from benchmarks.markdown import print_table
from benchmarks.significance import across_sets, is_significant, paired_t

POPULATION, QUICK_POPULATION, QUICK_SPLITS = 101, 9, 2
TABLE_10 = ["one-stage", "gap-knn", "gap-bayes", "c45", "knn", "bayes"]
ROWS = [*SETS, "all"]
LEGEND = """\
A pair of figures is the paper's, then ours; a dash marks one that the paper does not give.
Bold: p < 0.05 by the paper's paired t-test, which takes the splits as independent. The interval
counts each data set as one observation."""


def with_mean(published, printed=None):
    """A published figure for each of `ROWS`. A mean that is not printed needs all the sets."""
    figures = pd.Series(published, SETS, dtype=float)
    return [*figures, printed or figures.mean(skipna=False)]


def means(scores):
    """Our figure for each of `ROWS`."""
    by_set = scores.groupby("data").mean()[SETS]
    return [*by_set, by_set.mean()]


def number(figure, form=".2f"):
    return "–" if pd.isna(figure) else format(figure, form)


def pairs(published, ours, form=".2f", printed_mean=None):
    both = zip(with_mean(published, printed_mean), ours, strict=True)
    return [f"{number(theirs, form)} / {number(own, form)}" for theirs, own in both]


def accuracies(fits, variant, form=".2f"):
    published, mean = gap_paper.ACCURACY.get(variant), gap_paper.MEANS.get(variant)
    return pairs(published, means(fits[variant].accuracy), form, mean)


def t_cell(first, second):
    t = paired_t(first, second)
    return f"**{t:.2f}**" if is_significant(t, len(first)) else number(t)


def t_cells(first, second, published=gap_paper.NO_TESTS):
    ours = [t_cell(first[name], second[name]) for name in SETS] + [t_cell(first, second)]
    return [f"{number(theirs)} / {own}" for theirs, own in zip(published, ours, strict=True)]


def print_columns(title, columns):
    print_table(title, ["Data set", *columns], zip(ROWS, *columns.values(), strict=True))


def print_contrast(fits, contrast):
    columns = {}
    for variant in contrast.first, contrast.second:
        deviations = fits[variant].accuracy.groupby("data").std()
        columns[variant] = accuracies(fits, variant)
        columns[f"Our S.D., {variant}"] = [*map(number, deviations[SETS]), ""]
    first, second = fits[contrast.first].accuracy, fits[contrast.second].accuracy
    columns["Paired t"] = t_cells(first, second, contrast.t)
    print_columns(f"{contrast.place}: {contrast.first} against {contrast.second}", columns)


def print_features(fits):
    own = fits["two-stage"]
    fewest = own.constructed.groupby("data").min()
    columns = {
        "Features": pairs(gap_paper.FEATURES, means(own.features), ".1f"),
        "Constructed": pairs(gap_paper.CONSTRUCTED, means(own.constructed), ".1f"),
        "Fewest constructed": [*pairs(gap_paper.FEWEST_CONSTRUCTED, means(fewest), ".0f")[:-1], ""],
    }
    print_columns("Table 3: the features that two stages select", columns)
    print(f"\n{(own.constructed == 0).sum()} of {len(own)} runs select no constructed feature.")


def print_fitness(fits):
    columns = {
        variant: pairs(published, means(fits[variant].fitness))
        for variant, published in gap_paper.FITNESS.items()
    }
    ramped, plain = fits["ramped"], fits["two-stage"]
    columns["Paired t"] = t_cells(plain.fitness, ramped.fitness)
    print_columns("Table 4: fitness on the training rows", columns)
    lengths = [own.nodes.sum() / own.features.sum() for own in (ramped, plain)]
    excess = [ramped.features.mean() - plain.features.mean(), lengths[0] - lengths[1]]
    both = zip(gap_paper.RAMPED_EXCESS.items(), excess, strict=True)
    cells = [f"{theirs:+} / {own:+.2f} {what}" for (what, theirs), own in both]
    print(f"\nRamped half-and-half gives {' and '.join(cells)}.")


def print_learners(fits):
    counts = fits["gap-auto"].learner.groupby("data").value_counts().unstack(fill_value=0)
    columns = {learner: [*own[SETS], own.sum()] for learner, own in counts.items()}
    print_columns('Section 4: how often `learner="auto"` chose each learner', columns)


def print_table_10(fits):
    columns = {variant: accuracies(fits, variant, ".1f") for variant in [*TABLE_10, "gap-auto"]}
    columns["Best other method cited"] = [
        number(figure, ".1f") for figure in with_mean(gap_paper.BEST_OF_OTHERS)
    ]
    print_columns("Table 10", columns)


def print_costs(fits):
    figures = ["fitness", "accuracy", "generations", "features", "size", "seconds"]
    rows = [
        [variant, *(number(fits[variant][figure].mean(), ".1f") for figure in figures)]
        for variant in gap_runs.SEARCHES
    ]
    print_table("Our searches: means, with CPU seconds on one thread", ["", *figures], rows)


def overview_row(fits, contrast):
    first, second = fits[contrast.first].accuracy, fits[contrast.second].accuracy
    lead = across_sets(first, second)
    leads = np.subtract(means(first), means(second))[:-1].round(6)
    return [
        contrast.place,
        *(f"{v}: {accuracies(fits, v)[-1]}" for v in (contrast.first, contrast.second)),
        t_cells(first, second, contrast.t)[-1],
        f"{lead.value:+.1f} ({number(lead.low, '+.1f')} to {number(lead.high, '+.1f')})",
        f"{(leads > 0).sum()}–{(leads < 0).sum()}",
    ]


def print_tables(runs):
    fits = {variant: runs.xs(variant) for variant in gap_runs.VARIANTS}
    print(f"{len(runs.index.unique('split'))} splits of each data set.\n{LEGEND}")
    for contrast in CONTRASTS:
        print_contrast(fits, contrast)
    for section in print_features, print_fitness, print_learners, print_table_10, print_costs:
        section(fits)
    header = ["", "A", "B", "Paired t", "Our A − B (95%)", "Sets won–lost"]
    print_table("Overview", header, [overview_row(fits, contrast) for contrast in CONTRASTS])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    datasets.add_folder_option(parser)
    parser.add_argument(
        "--splits",
        type=int,
        choices=range(1, datasets.MOST_SPLITS + 1),
        metavar="N",
        help=f"only the first so many of the {datasets.MOST_SPLITS}",
    )
    parser.add_argument("--quick", action="store_true", help="two splits and small populations")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    n_splits = options.splits or (QUICK_SPLITS if options.quick else datasets.MOST_SPLITS)
    population = QUICK_POPULATION if options.quick else POPULATION
    print_tables(gap_runs.run(SETS, n_splits, population, options.jobs))


if __name__ == "__main__":
    main()
