"""What each part of the default search buys: the suites' means with that part switched off.

python -m benchmarks.outcomes.ablation SUITE... [--parts PART...] [--fresh]
"""

import argparse
from dataclasses import replace
from functools import partial

import pandas as pd

from benchmarks import datasets, store
from benchmarks.outcomes import tables
from benchmarks.outcomes.models import ours
from benchmarks.outcomes.suites import by_set, print_frame
from evofeat.search.evo.effects.tuning import ADDITIVE

WITHOUT = {
    "nothing": {},
    "formulas": {"proposals": 0},
    "curves": {"bends": (0.0,), "bend_prices": (0.0,), "fine_intervals": 0},
    "added-knots": {"fine_intervals": 0},
    "trend-in-ranks": {"rank_share": 0.0},
    "centres": {"tunes_constants": False},
    "near-misses": {"near_misses": 0},
    "teacher": {"most_taught_rows": 0},
    "bonus": {"bonus": 0.0},
    "share-price": {"matter": 0.0, "most_matter": 0.0},
    "crowding-price": {"crowding": 0.0},
    "description-price": {"description": 0.0},
    "reuse-price": {"reuse_price": 0.0, "reuse_matter": 0.0},
    "cancelling-price": {"cancel_matter": 0.0},
    "row-price": {"row_price": 0.0, "row_matter": 0.0, "score_price": 0.0},
    "turn-price": {"turn_price": 0.0, "turn_matter": 0.0},
    "class-price": {"class_price": 0.0},
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+", choices=tables.METRICS)
    parser.add_argument("--parts", nargs="+", choices=WITHOUT, default=list(WITHOUT))
    parser.add_argument("--fresh", action="store_true", help="forget the earlier fits")
    datasets.add_folder_option(parser)
    options = parser.parse_args()
    if options.fresh:
        store.forget("outcomes/without-*/*")
    fits = {
        f"without-{part}": partial(ours, tunings={"additive": replace(ADDITIVE, **WITHOUT[part])})
        for part in options.parts
    }
    means = {s: by_set(s, fits).groupby("model", sort=False).mean() for s in options.suites}
    columns = {
        f"{suite} {figure}": frame[figure]
        for suite, frame in means.items()
        for figure in ("score", "effects", "rows")
    }
    print_frame("Ablation", pd.DataFrame(columns))


if __name__ == "__main__":
    main()
