"""Fitting the nearest-neighbour classifier, and many candidates' predictions on a fold."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.classic.columns import Columns, KernelFold, Rows
from evofeat.jit.compiled import entry, inlined
from evofeat.model.scorers.knn import FARTHEST, Knn

_DIFFERENCES_IN_A_CALL = 200_000_000
"""About a tenth of a second's work, after which the search may be stopped."""


class _Buffers(NamedTuple):
    """For one candidate on one fold.

    stored: shape (features, training rows). Scaled values.
    ranges: shape (features, 2). See `_scaled`.
    new: shape (features,). The scaled values of the current row.
    distances: shape (training rows,). From that row.
    """

    stored: Floats
    ranges: Floats
    new: Floats
    distances: Floats


def fit_knn(values: Floats, n_levels: Ints, labels: Ints, n_classes: int, weights: Floats) -> Knn:
    """`values` has shape (rows, features), `n_levels` (features,), the others (rows,)."""
    lows = np.nan_to_num(np.fmin.reduce(values)).tolist()
    highs = np.nan_to_num(np.fmax.reduce(values)).tolist()
    return Knn(
        tuple(tuple(None if math.isnan(v) else v for v in row) for row in values.tolist()),
        tuple(labels.tolist()),
        tuple(weights.tolist()),
        tuple(None if n else (lo, hi) for n, lo, hi in zip(n_levels, lows, highs, strict=True)),
        n_classes,
    )


class KnnPredictor:
    """Gives what `Knn` gives. Nothing is cached: a difference is computed as fast as it is read."""

    def __init__(
        self, columns: Columns, labels: Ints, n_classes: int, check: Callable[[], None]
    ) -> None:
        self._columns, self._labels, self._n_classes = columns, labels, n_classes
        self._check = check

    def predict(self, slots: Ints, bounds: Ints, fold: KernelFold) -> Floats:
        """Shape (candidates, test rows, classes), for candidates `slots[bounds[i]:bounds[i+1]]`."""
        step = max(1, _DIFFERENCES_IN_A_CALL // (len(fold.train) * (bounds[-1] - bounds[0] + 1)))
        stored = np.empty((np.diff(bounds).max(), len(fold.train)))
        buffers = _Buffers(
            stored, np.empty((len(stored), 2)), np.empty(len(stored)), np.empty(len(fold.train))
        )
        parts = []
        for start in range(0, len(fold.test), step):
            self._check()
            piece = fold._replace(test=fold.test[start : start + step])
            parts.append(np.empty((len(bounds) - 1, len(piece.test), self._n_classes)))
            _predict_each(self._columns, self._labels, slots, bounds, piece, buffers, parts[-1])
        return np.concatenate(parts, axis=1)


@entry
def _predict_each(
    columns: Columns,
    labels: Ints,
    slots: Ints,
    bounds: Ints,
    fold: KernelFold,
    buffers: _Buffers,
    proba: Floats,
) -> None:
    for candidate in range(len(proba)):
        own_slots = slots[bounds[candidate] : bounds[candidate + 1]]
        for feature, slot in enumerate(own_slots):
            _store(columns, slot, fold.train, buffers.ranges[feature], buffers.stored[feature])
        for position, row in enumerate(fold.test):
            for feature, slot in enumerate(own_slots):
                buffers.new[feature] = _scaled(columns.values[slot, row], buffers.ranges[feature])
            _measure_distances(buffers, columns, own_slots)
            _vote(buffers.distances, labels, fold, proba[candidate, position])


@inlined
def _measure_distances(buffers: _Buffers, columns: Columns, slots: Ints) -> None:
    """Plain features go four at a time, which spares most reading and writing of the sums."""
    for row in range(len(buffers.distances)):
        buffers.distances[row] = 0.0
    feature = 0
    while feature < len(slots):
        n_plain = 0
        for next_up in range(feature, min(feature + 4, len(slots))):
            n_plain += _is_plain(buffers.new[next_up], columns, slots[next_up])
        if n_plain == 4:
            _add_four_squares(buffers.distances, buffers.new[feature:], buffers.stored[feature:])
        else:
            slot = slots[feature]
            _add_squares(
                buffers.distances, buffers.new[feature], buffers.stored[feature], columns, slot
            )
        feature += 4 if n_plain == 4 else 1


@inlined
def _is_plain(new: float, columns: Columns, slot: int) -> bool:
    """Whether each difference is only a subtraction."""
    return 0 <= new <= 1 and not columns.has_missing[slot] and not columns.n_levels[slot]


@inlined
def _add_four_squares(distances: Floats, new: Floats, old: Floats) -> None:
    first, second, third, fourth = new[0], new[1], new[2], new[3]
    for row in range(len(distances)):
        a, b = first - old[0, row], second - old[1, row]
        c, d = third - old[2, row], fourth - old[3, row]
        distances[row] = distances[row] + a * a + b * b + c * c + d * d


@inlined
def _store(columns: Columns, slot: int, train: Rows, bounds: Floats, stored: Floats) -> None:
    """Find a column's training range, and scale its training values. Levels stay as they are."""
    values, low, high = columns.values[slot], np.inf, -np.inf
    for row in train:
        low = values[row] if values[row] < low else low
        high = values[row] if values[row] > high else high
    if columns.n_levels[slot]:
        low, high = 0.0, 1.0
    bounds[0], bounds[1] = (low / 2, high / 2 - low / 2) if low < high else (0.0, np.inf)
    for position, row in enumerate(train):
        stored[position] = _scaled(values[row], bounds)


@inlined
def _scaled(value: float, bounds: Floats) -> float:
    """`bounds` holds half the lowest value, and half the width of the range."""
    scaled = (value / 2 - bounds[0]) / bounds[1]
    return math.copysign(FARTHEST, scaled) if abs(scaled) > FARTHEST else scaled


@inlined
def _add_squares(distances: Floats, new: float, old: Floats, columns: Columns, slot: int) -> None:
    if columns.n_levels[slot]:
        for row in range(len(distances)):
            distances[row] += new != old[row]
    elif _is_plain(new, columns, slot):
        for row in range(len(distances)):
            distances[row] += (new - old[row]) * (new - old[row])
    else:
        width = 1.0 if np.isnan(new) else max(1.0, new, 1 - new)
        for row in range(len(distances)):
            difference = _difference(new, old[row]) / width
            distances[row] += difference * difference


@inlined
def _difference(new: float, old: float) -> float:
    if not np.isnan(new - old):
        return new - old
    known = old if np.isnan(new) else new
    return 1.0 if np.isnan(known) else max(known, 1 - known)


@inlined
def _vote(distances: Floats, labels: Ints, fold: KernelFold, proba: Floats) -> None:
    # Distances are not negative, so their bits sort as they do, and in vector registers.
    bits, least = distances.view(np.int64), np.iinfo(np.int64).max
    for row in range(len(bits)):
        least = min(least, bits[row])
    first, last = len(bits), 0
    for row in range(len(bits)):
        first = min(first, row if bits[row] == least else len(bits))
        last = max(last, row if bits[row] == least else 0)
    total = len(proba) / len(bits)
    for label in range(len(proba)):
        proba[label] = 1 / len(bits)
    for row in range(first, last + 1):
        if bits[row] == least:
            proba[labels[fold.train[row]]] += fold.weights[row]
            total += fold.weights[row]
    for label in range(len(proba)):
        proba[label] /= total
