"""The table of learners that a search can wrap."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from evofeat.arrays import Floats, Ints
from evofeat.classic.batch import FitBatch
from evofeat.classic.c45.fit import C45Predictor, fit_c45
from evofeat.classic.cart.fit import CartPredictor, fit_cart
from evofeat.classic.columns import Columns, KernelFold
from evofeat.classic.gap.learners.bayes import BayesPredictor, fit_bayes
from evofeat.classic.gap.learners.knn import KnnPredictor, fit_knn
from evofeat.model.scorers.base import Scorer
from evofeat.search.problem import Problem

Fitter = Callable[[Floats, Ints, Ints, int, Floats], Scorer]
"""Takes values of shape (rows, features), their levels, labels, the classes' number, weights."""

_SPLIT_BYTES_A_CELL = 8 * 1024
"""More memory than this for C4.5's splits gains no hits, and is slower to reach."""


class Predictor(Protocol):
    """One thread's means of fitting a learner to many candidates, with its caches."""

    def predict(self, batch: FitBatch, start: int, stop: int) -> None:
        """Answer the fits from `start` to `stop`."""


@dataclass(frozen=True)
class _FoldByFold:
    """A predictor, made of one that takes a single fold and returns its probabilities."""

    inner: KnnPredictor | BayesPredictor | CartPredictor
    folds: Sequence[KernelFold]

    def predict(self, batch: FitBatch, start: int, stop: int) -> None:
        count, test_bounds = len(batch.proba), batch.folds.test_bounds
        for at in range(start // count, (stop - 1) // count + 1):
            first, last = max(start - at * count, 0), min(stop - at * count, count)
            proba = self.inner.predict(batch.slots, batch.bounds[first : last + 1], self.folds[at])
            batch.proba[first:last, test_bounds[at] : test_bounds[at + 1]] = proba


@dataclass(frozen=True)
class PredictorSetup:
    """What a predictor works with. It meets about `n_own_folds` of the folds.

    `check` raises when the search must stop.
    """

    problem: Problem
    columns: Columns
    folds: Sequence[KernelFold]
    n_own_folds: int
    cache_bytes: int
    check: Callable[[], None]


@dataclass(frozen=True)
class LearnerKind:
    """`fit` makes the final model. `make_predictor` is a faster way to the same probabilities."""

    fit: Fitter
    make_predictor: Callable[[PredictorSetup], Predictor]
    grows_trees: bool = False


def _c45_predictor(setup: PredictorSetup) -> Predictor:
    rows = setup.problem
    cache_bytes = min(setup.cache_bytes, _SPLIT_BYTES_A_CELL * rows.data.size)
    return C45Predictor(
        setup.columns, rows.labels, rows.n_classes, rows.n_levels.max(), cache_bytes
    )


def _knn_predictor(setup: PredictorSetup) -> Predictor:
    rows = setup.problem
    knn = KnnPredictor(setup.columns, rows.labels, rows.n_classes, setup.check)
    return _FoldByFold(knn, setup.folds)


def _bayes_predictor(setup: PredictorSetup) -> Predictor:
    rows, fold_bytes = setup.problem, setup.cache_bytes // setup.n_own_folds
    shared = setup.columns, rows.labels, rows.n_classes, rows.n_levels.max()
    return _FoldByFold(BayesPredictor(*shared, fold_bytes), setup.folds)


def _cart_predictor(setup: PredictorSetup) -> Predictor:
    rows = setup.problem
    cart = CartPredictor(setup.columns, rows.labels, rows.n_classes, rows.n_levels.max())
    return _FoldByFold(cart, setup.folds)


LEARNERS = {
    "c45": LearnerKind(fit_c45, _c45_predictor, grows_trees=True),
    "knn": LearnerKind(fit_knn, _knn_predictor),
    "bayes": LearnerKind(fit_bayes, _bayes_predictor),
    "cart": LearnerKind(fit_cart, _cart_predictor, grows_trees=True),
}
