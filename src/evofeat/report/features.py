"""What the training rows say of each feature, as plain data."""

from dataclasses import dataclass

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.formula.printing import is_yes_or_no
from evofeat.model.model import Model
from evofeat.model.scorers.tree import entropy
from evofeat.model.wording import feature_label
from evofeat.report.sample import Sample, sample_by_band

MOST_POINTS = 1200
PERCENTILES = (5, 25, 50, 75, 95)

_MOST_VALUES_TABULATED = 8
_MOST_CLASSES_OVERLAID = 3
_MOST_CUTS = 4
_BINS = 28


@dataclass(frozen=True)
class Tally:
    """The share of each class's rows that has each of a few values. Shape (classes, values)."""

    values: list[str]
    shares: Floats


@dataclass(frozen=True)
class Histogram:
    """`shares` has the shape (classes, bins). If `is_trimmed`, the end bins hold all beyond."""

    edges: Floats
    shares: Floats
    is_trimmed: bool


@dataclass(frozen=True)
class Boxes:
    """The `PERCENTILES` of each class, shape (classes, 5); NaN for a class with no value."""

    percentiles: Floats


@dataclass(frozen=True)
class Profile:
    """`cuts` are the first thresholds that the model sets on the feature."""

    feature: int
    is_column: bool
    distribution: Tally | Histogram | Boxes
    cuts: list[float]
    fell_back: int
    n_missing: int
    n_apart: int


@dataclass(frozen=True)
class PlottedFeature:
    """The plotted rows' values of a feature; of a categorical one, positions among `levels`."""

    label: str
    values: Floats
    levels: tuple[str, ...] | None


@dataclass(frozen=True)
class Scatter:
    x: PlottedFeature
    y: PlottedFeature
    labels: Ints
    is_sample: bool


def strongest_first(model: Model, rows: Sample) -> list[int]:
    used = model.scorer.used_features()
    return model.scorer.strongest_first() or sorted(used, key=lambda f: -_information(rows, f))


def _information(rows: Sample, feature: int) -> float:
    """How well the feature's octiles alone tell the classes apart."""
    values = np.nan_to_num(rows.values[:, feature], nan=-np.inf)
    edges = np.quantile(values, np.arange(1, 8) / 8, method="lower")
    return -sum(map(entropy, rows.by_band(np.searchsorted(edges, values), 8).T))


def profile(model: Model, rows: Sample, feature: int) -> Profile:
    no_value = "(no value)" if rows.n_apart[feature] else "(missing)"
    return Profile(
        feature,
        model.features[feature].is_column,
        _distribution(rows, rows.values[:, feature], _levels(model, feature), no_value),
        model.scorer.thresholds(feature)[:_MOST_CUTS],
        rows.fell_back[feature],
        rows.n_missing[feature],
        rows.n_apart[feature],
    )


def _levels(model: Model, feature: int) -> tuple[str, ...] | None:
    return ("no", "yes") if is_yes_or_no(model.features[feature]) else model.levels(feature)


def _distribution(
    rows: Sample, values: Floats, levels: tuple[str, ...] | None, no_value: str
) -> Tally | Histogram | Boxes:
    distinct, codes = np.unique(values, return_inverse=True)
    if levels is not None or len(distinct) <= _MOST_VALUES_TABULATED:
        names = [no_value if np.isnan(v) else _value_text(v, levels) for v in distinct]
        return _tally(names, rows.by_band(codes, len(distinct)))
    known = ~np.isnan(values)
    if rows.n_bands > _MOST_CLASSES_OVERLAID:
        members = (known & (rows.labels == label) for label in range(rows.n_bands))
        return Boxes(np.array([_percentiles(values[m], rows.weights[m]) for m in members]))
    low, high = plotted_range(values[known])
    edges = _bin_edges(low, high, distinct[~np.isnan(distinct)])
    bins = np.where(known, np.searchsorted(edges[1:-1], values), len(edges) - 1)
    is_trimmed = bool((values < edges[0]).any() or (values > edges[-1]).any())
    return Histogram(edges, _shares(rows.by_band(bins, len(edges))[:, :-1]), is_trimmed)


def _bin_edges(low: float, high: float, distinct: Floats) -> Floats:
    """Whole numbers get bins of a whole width, since others would hold unequally many."""
    if (distinct != distinct.round()).any() or max(-low, high) > 1e9:
        return np.linspace(low, high, _BINS + 1)
    width = np.ceil((high - low + 1) / _BINS)
    return np.arange(np.floor(low) - 0.5, high + width, width)


def _value_text(value: float, levels: tuple[str, ...] | None) -> str:
    return f"{value:.6g}" if levels is None else levels[int(value)]


def _tally(names: list[str], counts: Floats) -> Tally:
    if len(names) > _MOST_VALUES_TABULATED:
        order = np.argsort(-counts.sum(axis=0), kind="stable")
        common, rare = np.split(order, [_MOST_VALUES_TABULATED - 1])
        names = [*(names[position] for position in common), f"({len(rare)} others)"]
        counts = np.column_stack([counts[:, common], counts[:, rare].sum(axis=1)])
    return Tally(names, _shares(counts))


def _shares(counts: Floats) -> Floats:
    totals = counts.sum(axis=1, keepdims=True)
    return counts / np.where(totals > 0, totals, 1)


def _percentiles(values: Floats, weights: Floats, which: tuple[int, ...] = PERCENTILES) -> Floats:
    if not len(values):
        return np.full(len(which), np.nan)
    return np.percentile(values, which, weights=weights, method="inverted_cdf")


def typical_span(rows: Sample, feature: int) -> tuple[float, float]:
    """The 10th and 90th percentiles, or the extremes if nearly all rows have one value."""
    known = ~np.isnan(rows.values[:, feature])
    if not len(values := rows.values[known, feature]):
        return 0.0, 0.0
    low, high = _percentiles(values, rows.weights[known], (10, 90))
    return (float(low), float(high)) if low < high else (float(values.min()), float(values.max()))


def plotted_range(values: Floats) -> tuple[float, float]:
    """The values' range, less the outliers that would squeeze all others into a corner."""
    least, low, high, most = np.percentile(values, [0, 3, 97, 100], method="nearest")
    if low < high:
        least, most = max(least, low - (high - low) / 3), min(most, high + (high - low) / 3)
    margin = 0.0 if most - least > 1e-9 * abs(most) else (abs(most) / 10 or 1.0)
    return float(least - margin), float(most + margin)


def scatter(model: Model, rows: Sample, features: list[int]) -> Scatter | None:
    """A sample of the rows that have both of the first two features.

    One that most rows have no value of, as for an effect under a condition, is passed over.
    """
    common = [f for f in features if 2 * rows.n_apart[f] < rows.band_counts.sum()]
    features = common if len(common) > 1 else features
    if len(features) < 2:
        return None
    complete = np.flatnonzero(~np.isnan(rows.values[:, features[:2]]).any(axis=1))
    chosen = complete[sample_by_band(rows.labels[complete], MOST_POINTS)]
    x, y = (
        PlottedFeature(feature_label(model, f), rows.values[chosen, f], _levels(model, f))
        for f in features[:2]
    )
    return Scatter(x, y, rows.labels[chosen], len(chosen) < len(complete)) if len(chosen) else None
