"""The fitted nearest-neighbour classifier."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.errors import EvofeatError
from evofeat.model.scorers.base import Columns, Context, Scorer, require
from evofeat.model.view import Neighbours

FARTHEST = 1e100
"""Scaled values are held within this distance of 0, so that they stay finite."""

_BLOCK_CELLS = 1 << 16
_MOST_LISTED = 10


class Knn(Scorer, frozen=True, tag="knn"):
    """The training rows. Those nearest to a new row, all of them on a tie, vote by their weights.

    rows: shape (training rows, features), as given. None is a missing value.
    labels, weights: shape (training rows,).
    ranges: for each feature its lowest and highest training value, or None if it is categorical.

    The distance is the sum over the features, in order, of the squares of `differences`. Each
    class starts with 1 / len(rows) of a vote, so that no probability is 0.
    """

    rows: tuple[tuple[float | None, ...], ...]
    labels: tuple[int, ...]
    weights: tuple[float, ...]
    ranges: tuple[tuple[float, float] | None, ...]
    n_classes: int

    recalls_rows: ClassVar[bool] = True
    notice: ClassVar[str] = (
        "This nearest-neighbour model holds its training rows. Guard it like the data."
    )

    def predict_proba(self, values: Floats) -> Floats:
        labels, weights = np.array(self.labels), np.array(self.weights)
        votes, start = np.full((len(values), self.n_classes), 1 / len(labels)), 0
        for distances in self.squared_distances(values):
            asking, nearest = np.nonzero(distances == distances.min(axis=1, keepdims=True))
            np.add.at(votes, (start + asking, labels[nearest]), weights[nearest])
            start += len(distances)
        return votes / votes.sum(axis=1, keepdims=True)

    def explain(self, model: Context, values: Floats, decided: Ints | None) -> Columns:
        listed, least = [], []
        for distances in (row for block in self.squared_distances(values) for row in block):
            nearest = np.flatnonzero(distances == distances.min()) + 1
            more = ", ..." if len(nearest) > _MOST_LISTED else ""
            listed.append(", ".join(map(str, nearest[:_MOST_LISTED])) + more)
            least.append(np.sqrt(distances.min()))
        return {"nearest_rows": listed, "distance": least}

    def view(self, model: Context) -> Neighbours:
        return Neighbours(len(self.rows), self.ranges)

    def check_target(self, target: str) -> None:
        if target not in ("file", "python"):
            raise EvofeatError(
                "A nearest-neighbour model is its training rows, and exports to Python only. "
                f"For {target}, fit with another learner."
            )

    def squared_distances(self, values: Floats) -> Iterator[Floats]:
        """For one block of the new rows after another, shape (those rows, training rows)."""
        stored = self._scaled(np.array(self.rows, dtype=np.float64))
        scaled, step = self._scaled(values), max(1, _BLOCK_CELLS // len(self.rows))
        for start in range(0, len(values), step):
            yield self._distances(scaled[:, start : start + step], stored)

    def _scaled(self, values: Floats) -> Floats:
        """Shape (features, rows)."""
        scaled = np.array(values.T, order="C")
        for feature, bounds in enumerate(self.ranges):
            if bounds is not None:
                scaled[feature] = scale(scaled[feature], *bounds)
        return scaled

    def _distances(self, scaled: Floats, stored: Floats) -> Floats:
        distances = np.zeros((scaled.shape[1], stored.shape[1]))
        for new, old, bounds in zip(scaled, stored, self.ranges, strict=True):
            distances += np.square(differences(new[:, None], old, numeric=bounds is not None))
        return distances

    def used_features(self) -> list[int]:
        return list(range(len(self.ranges)))

    def count_numbers(self) -> int:
        n_bounds = sum(len(bounds) for bounds in self.ranges if bounds is not None)
        return len(self.rows) * len(self.ranges) + n_bounds

    def check(self, n_levels: Sequence[int], n_classes: int) -> None:
        require(self.n_classes == n_classes, "the neighbours do not match the classes")
        require(self.rows, "there is no stored row")
        same_length = len(self.rows) == len(self.labels) == len(self.weights)
        require(same_length, "the stored rows do not match their labels and weights")
        require(all(len(row) == len(n_levels) for row in self.rows), "a stored row is cut short")
        require(all(0 <= label < n_classes for label in self.labels), "a stored label is unknown")
        valid_weights = min(self.weights) > 0 and np.isfinite(sum(self.weights))
        require(valid_weights, "the stored weights are not valid")
        categorical = [bounds is None for bounds in self.ranges]
        require(categorical == [n > 0 for n in n_levels], "the ranges do not match the features")
        in_order = all(bounds[0] <= bounds[1] for bounds in self.ranges if bounds is not None)
        require(in_order, "a range ends before it starts")
        for values, count in zip(zip(*self.rows, strict=True), n_levels, strict=True):
            require(not count or set(values) <= {None, *range(count)}, "a stored level is unknown")


def scale(values: Floats, low: float, high: float) -> Floats:
    """(value - low) / (high - low), or 0 where the range is empty. NaN stays."""
    # Halving first changes no quotient, and keeps both differences finite.
    half_width = high / 2 - low / 2
    if half_width == 0:
        return values * 0.0
    with np.errstate(over="ignore", under="ignore"):
        return np.clip((values / 2 - low / 2) / half_width, -FARTHEST, FARTHEST)


def differences(new: Floats, old: Floats, numeric: bool) -> Floats:
    """How far apart scaled values lie. A missing one is as far away as the range allows.

    Levels differ by 0 if they are equal and known, else by 1. A number v lies max(v, 1 - v) from
    a missing one, and two missing ones lie 1 apart. A new value v outside 0 to 1 widens the
    range for its own row, so differences are divided by max(1, v, 1 - v).
    """
    if not numeric:
        return (new != old).astype(np.float64)
    widths = np.fmax(1, np.maximum(new, 1 - new))
    if not (np.isnan(new).any() or np.isnan(old).any()):
        return (new - old) / widths
    known = np.fmax(new, old)
    from_missing = np.where(np.isnan(known), 1.0, np.maximum(known, 1 - known))
    return np.where(np.isnan(new - old), from_missing, new - old) / widths
