"""The public data sets, and the splits on which every figure is measured."""

import argparse
import os
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedKFold

DEFAULT_FOLDER = Path(__file__).parents[2] / "shared" / "data"

SUITES = {
    "paper": [
        "liver",
        "glass",
        "ionosphere",
        "new_thyroid",
        "diabetes",
        "sonar",
        "vehicle",
        "wine",
        "wbc_new",
        "wbc_original",
    ],
    "wider": ["balance_scale", "banknote", "segment", "spambase", "waveform", "magic"],
    "mixed": ["credit-g", "vote", "hypothyroid", "soybean"],
    "adult": ["adult"],
    "ads": ["internet_ads"],
}
MOST_SPLITS = 20
WIDER_ROWS = 1500
ADULT_TRAINING_ROWS = 32561


@dataclass(frozen=True)
class Task:
    name: str
    X: pd.DataFrame
    y: pd.Series
    splits: list


class _SetFolder(argparse.Action):
    def __call__(self, parser, options, folder, flag=None):
        # Through the environment, worker processes get it too.
        os.environ["EVOFEAT_DATA"] = folder


def add_folder_option(parser):
    text = "the data sets' folder (default: EVOFEAT_DATA)"
    parser.add_argument("--data", action=_SetFolder, metavar="FOLDER", help=text)


def folder():
    return Path(os.environ.get("EVOFEAT_DATA", DEFAULT_FOLDER))


def find(name):
    paths = sorted(folder().glob(f"*/{name}.*"))
    if not paths:
        raise SystemExit(f"No data set {name!r} under {folder()}: set EVOFEAT_DATA.")
    return paths[0]


def load(name):
    """A whole data set as features and labels."""
    path = find(name)
    if path.suffix == ".arff":
        from evofeat import read_table

        table = read_table(path)
    else:
        table = pd.read_csv(path)
    return table.iloc[:, :-1], table.iloc[:, -1]


def task(name):
    """A data set with the train and test rows of its protocol."""
    X, y = load(name)
    if name in SUITES["wider"]:
        rows = np.random.default_rng(0).permutation(len(y))[:WIDER_ROWS]
        X, y = X.iloc[rows].reset_index(drop=True), y.iloc[rows].reset_index(drop=True)
    return Task(name, X, y, _splits(name, y))


def _splits(name, y):
    if name == "adult":
        return [tuple(np.split(np.arange(len(y)), [ADULT_TRAINING_ROWS]))]
    if name in SUITES["paper"]:
        folds = RepeatedStratifiedKFold(n_splits=10, n_repeats=2, random_state=0)
    else:
        folds = StratifiedKFold(5 if name in SUITES["wider"] else 10, shuffle=True, random_state=0)
    with warnings.catch_warnings(action="ignore"):  # A class of glass has only nine rows.
        return list(folds.split(y, y))
