"""What held-out predictions say of a model's mistakes and probabilities, as plain data."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.evaluation.scores.statistics import Interval, wilson

_THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
_THRESHOLDS_FOR_RARE = (0.005, 0.01, 0.02)
_EDGES_FOR_RARE = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8)
_RARE = 0.1
_ROWS_FOR_TEN_BINS = 1000
_MOST_MIX_UPS = 5


class ClassPredictions(NamedTuple):
    """`proba` has the shape (rows, classes). `labels` and `decided` are positions among those."""

    labels: Ints
    proba: Floats
    decided: Ints
    weights: Floats


@dataclass(frozen=True)
class Calibration:
    """For each bin of rows: the mean probability given, and how often that came true."""

    predicted: Floats
    observed: list[Interval]
    weights: Floats


@dataclass(frozen=True)
class Choice:
    """What one threshold gives. A share of no rows is None."""

    threshold: float
    is_in_use: bool
    sensitivity: float | None
    specificity: float | None
    precision: float | None
    missed: float
    false_alarms: float


@dataclass(frozen=True)
class Mistakes:
    """`confusion[true, predicted]` is a weight of rows; `mix_ups` are its largest mistakes."""

    confusion: Floats
    mix_ups: list[tuple[int, int]]
    calibration: Calibration
    choices: list[Choice]


def mistakes(held_out: ClassPredictions, positive: int | None, threshold: float | None) -> Mistakes:
    n_classes = held_out.proba.shape[1]
    confusion = np.zeros((n_classes, n_classes))
    np.add.at(confusion, (held_out.labels, held_out.decided), held_out.weights)
    if positive is None:
        given, came_true = held_out.proba.max(axis=1), held_out.proba.argmax(1) == held_out.labels
    else:
        given, came_true = held_out.proba[:, positive], held_out.labels == positive
    is_rare = bool(np.average(came_true, weights=held_out.weights) < _RARE)
    choices = []
    if positive is not None:
        tried = {*_THRESHOLDS, *(_THRESHOLDS_FOR_RARE if is_rare else ())}
        tried |= set() if threshold is None else {threshold}
        choices = [_choice(held_out, positive, t, t == threshold) for t in sorted(tried)]
    calibration = _calibration(given, came_true * 1.0, held_out.weights, is_rare)
    return Mistakes(confusion, _mix_ups(confusion), calibration, choices)


def _mix_ups(confusion: Floats) -> list[tuple[int, int]]:
    wrong = (confusion * (1 - np.eye(len(confusion)))).ravel()
    worst = np.argsort(-wrong, kind="stable")[:_MOST_MIX_UPS]
    return [divmod(int(cell), len(confusion)) for cell in worst if wrong[cell]]


def _choice(held_out: ClassPredictions, positive: int, threshold: float, is_in_use: bool) -> Choice:
    cells = 2 * (held_out.labels == positive) + (held_out.proba[:, positive] >= threshold)
    cleared, false_alarms, missed, found = np.bincount(cells, held_out.weights, 4).tolist()
    return Choice(
        threshold,
        is_in_use,
        _share(found, missed),
        _share(cleared, false_alarms),
        _share(found, false_alarms),
        missed,
        false_alarms,
    )


def _share(right: float, wrong: float) -> float | None:
    return right / (right + wrong) if right + wrong else None


def _calibration(given: Floats, came_true: Floats, weights: Floats, is_rare: bool) -> Calibration:
    n_bins = 10 if len(given) >= _ROWS_FOR_TEN_BINS else 5
    edges = np.array(_EDGES_FOR_RARE) if is_rare else np.arange(1, n_bins) / n_bins
    bins = np.unique(np.searchsorted(edges, given), return_inverse=True)[1]
    totals = np.bincount(bins, weights).astype(np.float64)
    observed = np.bincount(bins, weights * came_true) / totals
    # How many equally weighted rows would say as much.
    counts = 1 / np.bincount(bins, (weights / totals[bins]) ** 2)
    predicted = np.bincount(bins, weights * given) / totals
    return Calibration(predicted, list(map(wilson, observed.tolist(), counts.tolist())), totals)
