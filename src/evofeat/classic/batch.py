"""Many candidates on many folds, in a form that one kernel call can work through."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.classic.columns import KernelFold
from evofeat.jit.compiled import inlined


class PackedFolds(NamedTuple):
    """`joined` holds the folds' arrays end to end. The bounds have shape (folds + 1,)."""

    joined: KernelFold
    train_bounds: Ints
    test_bounds: Ints


class FitBatch(NamedTuple):
    """Fit `fold * candidates + i` is of candidate i, which has `slots[bounds[i]:bounds[i+1]]`.

    proba: shape (candidates, test rows of all folds, classes), for the answers.
    """

    slots: Ints
    bounds: Ints
    folds: PackedFolds
    proba: Floats


def pack_folds(folds: Sequence[KernelFold]) -> PackedFolds:
    return PackedFolds(
        KernelFold(*map(np.concatenate, zip(*folds, strict=True))),
        np.cumsum([0, *(len(fold.train) for fold in folds)]),
        np.cumsum([0, *(len(fold.test) for fold in folds)]),
    )


def make_batch(slots: Ints, bounds: Ints, folds: PackedFolds, n_classes: int) -> FitBatch:
    proba = np.empty((len(bounds) - 1, len(folds.joined.test), n_classes))
    return FitBatch(slots, bounds, folds, proba)


@inlined
def fit_of(batch: FitBatch, number: int) -> tuple[Ints, KernelFold, Floats]:
    """A fit's slots, its fold, and the place for its answers, of shape (test rows, classes)."""
    at, candidate = divmod(number, len(batch.proba))
    joined, train_bounds, test_bounds = batch.folds
    start, stop = train_bounds[at], train_bounds[at + 1]
    first, last = test_bounds[at], test_bounds[at + 1]
    n_rows = len(joined.is_training) // (len(test_bounds) - 1)
    is_training = joined.is_training[at * n_rows : (at + 1) * n_rows]
    fold = KernelFold(
        joined.train[start:stop], joined.weights[start:stop], joined.test[first:last], is_training
    )
    slots = batch.slots[batch.bounds[candidate] : batch.bounds[candidate + 1]]
    return slots, fold, batch.proba[candidate][first:last]
