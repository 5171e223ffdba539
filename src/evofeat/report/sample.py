"""The training rows as the report reads them: counted in full, and sampled for the charts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evofeat.arrays import Floats, Ints
from evofeat.evaluation.rows import Part, Rows
from evofeat.formula.evaluate import Evaluator
from evofeat.model.model import Model
from evofeat.table.frames import as_frame

MOST_ROWS = 50_000

_BLOCK_ROWS = 65_536
# Charts take differences of values, and pad their axes.
_LARGEST_PLOTTED = 1e300


@dataclass(frozen=True)
class Sample:
    """`values`, of shape (sampled rows, features), `labels` and `weights` are a sample's.

    `labels` are positions among the target's bands, such as its classes. The weights are raised
    so that each band keeps its total. The counts are over all rows, and the last three are by
    feature. The rows of `n_apart` hold a code, or are outside their effect's condition.
    """

    values: Floats
    labels: Ints
    weights: Floats
    band_names: list[str]
    band_counts: Ints
    fell_back: dict[int, int]
    n_missing: dict[int, int]
    n_apart: dict[int, int]

    @property
    def n_bands(self) -> int:
        return len(self.band_counts)

    def by_band(self, codes: Ints, n_codes: int) -> Floats:
        """The weight of each band with each code, shape (bands, codes)."""
        cells = np.bincount(self.labels * n_codes + codes, self.weights, self.n_bands * n_codes)
        return cells.reshape(self.n_bands, n_codes).astype(np.float64)


def sample_of(model: Model, rows: Rows) -> Sample:
    frame, weights = as_frame(rows.X), Part.whole(rows).weights
    labels, names = rows.target.bands()
    chosen = sample_by_band(labels, MOST_ROWS)
    whole, sampled = (np.bincount(labels[r], weights[r]) for r in (slice(None), chosen))
    values = _values(model, model.encode(frame.iloc[chosen]))
    return Sample(
        values.clip(-_LARGEST_PLOTTED, _LARGEST_PLOTTED),
        labels[chosen],
        weights[chosen] * whole[labels[chosen]] / sampled[labels[chosen]],
        names,
        np.bincount(labels, minlength=len(names)),
        *_count_troubles(model, frame),
    )


def _values(model: Model, data: Floats) -> Floats:
    """As the model reads them: one that fills nothing must not get a spike at the fill."""
    if model.scorer.uses_fills:
        return model.feature_values(data)
    values, codes = model.solution.read(data), model.scorer.codes()
    for feature in model.scorer.used_features():
        if (formula := model.features[feature]).is_column:
            is_code = np.isin(values[:, feature], codes.get(formula.columns()[0], ()))
            values[is_code, feature] = np.nan
    return np.where(np.isinf(values), np.nan, values)  # The effect's condition does not hold.


def _count_troubles(model: Model, frame: pd.DataFrame) -> tuple[dict[int, int], ...]:
    """By feature: the rows where it fell back to 0, lacks a column, or has no value otherwise."""
    used = model.scorer.used_features()
    fell_back, n_missing, n_apart = (dict.fromkeys(used, 0) for _ in range(3))
    for start in range(0, len(frame), _BLOCK_ROWS):
        data = model.encode(frame.iloc[start : start + _BLOCK_ROWS])
        evaluator = Evaluator(data, model.fills)
        read = model.solution.read(data) if model.scorer.uses_fills else _values(model, data)
        is_read = np.isfinite(read)
        for feature in used:
            formula = model.features[feature]
            fell_back[feature] += int((evaluator.fell_back(formula) & is_read[:, feature]).sum())
            is_missing = np.isnan(data[:, formula.columns()]).any(axis=1)
            n_missing[feature] += int(is_missing.sum())
            n_apart[feature] += int((~is_read[:, feature] & ~is_missing).sum())
    return fell_back, n_missing, n_apart


def sample_by_band(labels: Ints, most: int) -> Ints:
    """About `most` positions, in a fixed random order. Small bands keep all their rows."""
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
