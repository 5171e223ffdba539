"""Fitting Naive Bayes, and many candidates' predictions on a fold."""

import math
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.classic.columns import Columns, KernelFold, sorted_columns, whole_fold
from evofeat.jit.compiled import entry, inlined
from evofeat.model.scorers.bayes import LEAST_LIKELIHOOD, Bayes, Frequencies, Normal

_PRECISION_OF_A_CONSTANT = 0.01
_TINY, _HUGE = 1e-300, 1.7e308
_LEAST_DEVIATION = 1 / 6
"""In units of the precision: one rounded value spans three deviations either way."""


class _FoldCache(NamedTuple):
    """What is kept for one fold: each column's part of the scores, in the place of its serial.

    log_priors: shape (classes,).
    serials: shape (places,). -1 marks an empty place.
    log_likelihoods: shape (places, test rows, classes).
    """

    log_priors: Floats
    serials: Ints
    log_likelihoods: Floats


def fit_bayes(
    values: Floats, n_levels: Ints, labels: Ints, n_classes: int, weights: Floats
) -> Bayes:
    """`values` has shape (rows, features), `n_levels` (features,), the others (rows,)."""
    columns, fold = sorted_columns(values, n_levels), whole_fold(labels, weights)
    table = _make_table(n_levels.max(), n_classes)
    features: list[Normal | Frequencies] = []
    for slot, levels in enumerate(n_levels):
        precision = _fit_column(columns, slot, labels, fold, table)
        rows = tuple(map(tuple, table[: levels or 2].tolist()))
        features.append(Frequencies(rows) if levels else Normal(precision, *rows))
    return Bayes(tuple(_priors(labels, n_classes, fold).tolist()), tuple(features))


def _make_table(most_levels: int, n_classes: int) -> Floats:
    return np.empty((max(most_levels, 2) + 1, n_classes))


def _priors(labels: Ints, n_classes: int, fold: KernelFold) -> Floats:
    counts = 1 + np.bincount(labels[fold.train], fold.weights, minlength=n_classes)
    return counts / counts.sum()


class BayesPredictor:
    """Gives what `Bayes` gives. A column's part is computed once for each fold."""

    def __init__(
        self, columns: Columns, labels: Ints, n_classes: int, most_levels: int, fold_bytes: int
    ) -> None:
        self._columns, self._labels, self._n_classes = columns, labels, n_classes
        self._table = _make_table(most_levels, n_classes)
        self._fold_bytes = fold_bytes
        self._parts: dict[int, tuple[KernelFold, _FoldCache]] = {}

    def predict(self, slots: Ints, bounds: Ints, fold: KernelFold) -> Floats:
        """Shape (candidates, test rows, classes), for candidates `slots[bounds[i]:bounds[i+1]]`."""
        proba = np.empty((len(bounds) - 1, len(fold.test), self._n_classes))
        parts = self._parts_of(fold)
        _predict_each(self._columns, self._labels, slots, bounds, fold, self._table, parts, proba)
        return proba

    def _parts_of(self, fold: KernelFold) -> _FoldCache:
        if id(fold) not in self._parts:
            shape = len(fold.test), self._n_classes
            places = min(max(1, self._fold_bytes // (8 * math.prod(shape))), 4096)
            log_priors = np.log(_priors(self._labels, self._n_classes, fold))
            parts = _FoldCache(log_priors, np.full(places, -1), np.empty((places, *shape)))
            self._parts[id(fold)] = fold, parts  # Holding the fold keeps its id its own.
        return self._parts[id(fold)][1]


@entry
def _predict_each(
    columns: Columns,
    labels: Ints,
    slots: Ints,
    bounds: Ints,
    fold: KernelFold,
    table: Floats,
    parts: _FoldCache,
    proba: Floats,
) -> None:
    for candidate, scores in enumerate(proba):
        for row in range(len(scores)):
            for label in range(scores.shape[1]):
                scores[row, label] = parts.log_priors[label]
        for slot in slots[bounds[candidate] : bounds[candidate + 1]]:
            serial = np.int64(columns.serials[slot])
            place = serial % len(parts.serials)
            part = parts.log_likelihoods[place]
            if parts.serials[place] != serial:
                parts.serials[place] = serial
                precision = _fit_column(columns, slot, labels, fold, table)
                _score_column(columns, slot, fold, precision, table, part)
            for row in range(len(scores)):
                for label in range(scores.shape[1]):
                    scores[row, label] += part[row, label]
        for row in range(len(scores)):
            _softmax(scores[row])


@inlined
def _softmax(scores: Floats) -> None:
    highest, total = -np.inf, 0.0
    for score in scores:
        highest = max(highest, score)
    for label in range(len(scores)):
        scores[label] = math.exp(scores[label] - highest)
        total += scores[label]
    for label in range(len(scores)):
        scores[label] /= total


@inlined
def _score_column(
    columns: Columns, slot: int, fold: KernelFold, precision: float, table: Floats, part: Floats
) -> None:
    for position, row in enumerate(fold.test):
        value = columns.values[slot, row]
        for label in range(part.shape[1]):
            if np.isnan(value):
                likelihood = 1.0
            elif columns.n_levels[slot]:
                likelihood = table[int(value), label]
            else:
                likelihood = _normal_likelihood(value, precision, table[0, label], table[1, label])
            part[position, label] = math.log(likelihood)


@inlined
def _normal_likelihood(value: float, precision: float, mean: float, deviation: float) -> float:
    offset = abs(np.rint(value / precision) * precision - mean)
    near = math.erfc((offset - precision / 2) / deviation * math.sqrt(0.5))
    far = math.erfc((offset + precision / 2) / deviation * math.sqrt(0.5))
    return max((near - far) / 2, LEAST_LIKELIHOOD)


@entry
def _fit_column(
    columns: Columns, slot: int, labels: Ints, fold: KernelFold, table: Floats
) -> float:
    """Fill `table` with each level's likelihoods, or with means and then deviations.

    Its last row takes each class's weight. Returns the precision of a numeric column.
    """
    n_levels, values = columns.n_levels[slot], columns.values[slot]
    for row in range(len(table)):
        for label in range(table.shape[1]):
            table[row, label] = 0.0
    if n_levels:
        _fit_frequencies(values, n_levels, labels, fold, table)
        return 0.0
    precision = _precision(values, columns.order[slot], fold)
    _fit_normals(values, precision, labels, fold, table)
    return precision


@inlined
def _fit_frequencies(
    values: Floats, n_levels: int, labels: Ints, fold: KernelFold, table: Floats
) -> None:
    for position, row in enumerate(fold.train):
        if not np.isnan(values[row]):
            table[int(values[row]), labels[row]] += fold.weights[position]
            table[-1, labels[row]] += fold.weights[position]
    for level in range(n_levels):
        for label in range(table.shape[1]):
            table[level, label] = (table[level, label] + 1) / (table[-1, label] + n_levels)


@inlined
def _precision(values: Floats, order: Ints, fold: KernelFold) -> float:
    """The mean step between distinct training values."""
    n_distinct, low, high = 0, 0.0, 0.0
    for row in order:
        if fold.is_training[row] and not np.isnan(values[row]):
            low = low if n_distinct else values[row]
            n_distinct += n_distinct == 0 or values[row] != high
            high = values[row]
    if n_distinct < 2:
        return max(_PRECISION_OF_A_CONSTANT, abs(high) * 1e-12)
    return min(max((high / 2 - low / 2) / (n_distinct - 1) * 2, _TINY), _HUGE)


@inlined
def _fit_normals(
    values: Floats, precision: float, labels: Ints, fold: KernelFold, table: Floats
) -> None:
    """By Welford's method, in units of the precision, where no square overflows."""
    means, squares, totals = table[0], table[1], table[-1]
    for position, row in enumerate(fold.train):
        if not np.isnan(values[row]):
            label, weight = labels[row], fold.weights[position]
            units = np.rint(values[row] / precision)
            totals[label] += weight
            offset = units - means[label]
            means[label] += offset * (weight / totals[label])
            squares[label] += weight * offset * (units - means[label])
    for label in range(len(totals)):
        variance = abs(squares[label]) / totals[label] if totals[label] else 0.0
        means[label] = min(max(means[label] * precision, -_HUGE), _HUGE)
        table[1, label] = min(max(math.sqrt(variance), _LEAST_DEVIATION) * precision, _HUGE)
