"""The training rows as the report reads them: counted in full, and sampled for the charts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evofeat.arrays import Floats, Ints
from evofeat.evaluation.rows import class_positions
from evofeat.formula.evaluate import Evaluator
from evofeat.model.model import Model

MOST_ROWS = 50_000

_BLOCK_ROWS = 65_536
# Charts take differences of values, and pad their axes.
_LARGEST_PLOTTED = 1e300


@dataclass(frozen=True)
class Rows:
    """`values`, of shape (sampled rows, features), `labels` and `weights` are a sample's.

    Its weights are raised so that each class keeps its total. The counts are over all rows, and
    `fell_back` and `n_missing` are by feature.
    """

    values: Floats
    labels: Ints
    weights: Floats
    class_counts: Ints
    fell_back: dict[int, int]
    n_missing: dict[int, int]

    @property
    def n_classes(self) -> int:
        return len(self.class_counts)

    def by_class(self, codes: Ints, n_codes: int) -> Floats:
        """The weight of each class with each code, shape (classes, codes)."""
        cells = np.bincount(self.labels * n_codes + codes, self.weights, self.n_classes * n_codes)
        return cells.reshape(self.n_classes, n_codes).astype(np.float64)


def read_rows(model: Model, frame: pd.DataFrame, y: Any, weights: Any) -> Rows:
    """Rows of weight 0 are left out, as they are in fitting."""
    labels = class_positions(np.asarray(y), model.classes)
    weights = np.ones(len(labels)) if weights is None else np.asarray(weights, dtype=np.float64)
    kept = np.flatnonzero((labels >= 0) & (weights > 0))
    chosen = kept[sample_by_class(labels[kept], MOST_ROWS)]
    n_classes = len(model.classes)
    whole, sampled = (np.bincount(labels[r], weights[r], n_classes) for r in (kept, chosen))
    values = model.feature_values(model.encode(frame.iloc[chosen]))
    return Rows(
        values.clip(-_LARGEST_PLOTTED, _LARGEST_PLOTTED),
        labels[chosen],
        weights[chosen] * whole[labels[chosen]] / sampled[labels[chosen]],
        np.bincount(labels[kept], minlength=n_classes),
        *_count_troubles(model, frame, kept),
    )


def _count_troubles(
    model: Model, frame: pd.DataFrame, kept: Ints
) -> tuple[dict[int, int], dict[int, int]]:
    """By feature: the rows where it fell back to 0, and those that lack one of its columns."""
    used = model.scorer.used_features()
    fell_back, n_missing = dict.fromkeys(used, 0), dict.fromkeys(used, 0)
    for start in range(0, len(kept), _BLOCK_ROWS):
        data = model.encode(frame.iloc[kept[start : start + _BLOCK_ROWS]])
        evaluator = Evaluator(data, model.fills)
        for feature in used:
            formula = model.features[feature]
            fell_back[feature] += int(evaluator.fell_back(formula).sum())
            n_missing[feature] += int(np.isnan(data[:, formula.columns()]).any(axis=1).sum())
    return fell_back, n_missing


def sample_by_class(labels: Ints, most: int) -> Ints:
    """About `most` positions, in a fixed random order. Small classes keep all their rows."""
    order = np.random.default_rng(0).permutation(len(labels))
    if len(labels) <= most:
        return order
    counts = np.bincount(labels)
    low, high = 1, most
    while low < high:
        cap = (low + high + 1) // 2
        low, high = (cap, high) if np.minimum(counts, cap).sum() <= most else (low, cap - 1)
    ranks = pd.Series(labels[order]).groupby(labels[order]).cumcount().to_numpy()
    return order[ranks < low]
