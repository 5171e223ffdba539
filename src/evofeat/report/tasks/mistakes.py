"""What held-out predictions say of a model's mistakes, as plain data."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.report.risk_charts import RARE

_THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
_THRESHOLDS_FOR_RARE = (0.005, 0.01, 0.02)
_MOST_MIX_UPS = 5


class ClassPredictions(NamedTuple):
    """`proba` has the shape (rows, classes). `labels` and `decided` are positions among those."""

    labels: Ints
    proba: Floats
    decided: Ints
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
    choices: list[Choice]


def mistakes(held_out: ClassPredictions, positive: int | None, threshold: float | None) -> Mistakes:
    n_classes = held_out.proba.shape[1]
    confusion = np.zeros((n_classes, n_classes))
    np.add.at(confusion, (held_out.labels, held_out.decided), held_out.weights)
    choices = []
    if positive is not None:
        is_rare = np.average(held_out.labels == positive, weights=held_out.weights) < RARE
        tried = {*_THRESHOLDS, *(_THRESHOLDS_FOR_RARE if is_rare else ())}
        tried |= set() if threshold is None else {threshold}
        choices = [_choice(held_out, positive, t, t == threshold) for t in sorted(tried)]
        choices = [c for c in choices if c.precision is not None or c.is_in_use]
    return Mistakes(confusion, _mix_ups(confusion), choices)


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
