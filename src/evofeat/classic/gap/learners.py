"""The table of learners that a search can wrap."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from evofeat.arrays import Floats, Ints
from evofeat.classic.c45.fit import C45Predictor, fit_c45
from evofeat.classic.cart.fit import CartPredictor, fit_cart
from evofeat.classic.columns import Columns, Fold
from evofeat.classic.gap.bayes import BayesPredictor, fit_bayes
from evofeat.classic.gap.knn import KnnPredictor, fit_knn
from evofeat.classic.workload import Workload
from evofeat.model.scorers.base import Scorer
from evofeat.search.problem import Problem

Fitter = Callable[[Floats, Ints, Ints, int, Floats], Scorer]
"""Takes values of shape (rows, features), their levels, labels, the classes' number, weights."""

_SPLIT_BYTES_A_CELL = 8 * 1024
"""More memory than this for C4.5's splits gains no hits, and is slower to reach."""


class Predictor(Protocol):
    """One thread's means of fitting a learner to many candidates, with its caches."""

    def predict(self, work: Workload, start: int, stop: int) -> None:
        """Answer the fits from `start` to `stop`."""


@dataclass(frozen=True)
class _FoldByFold:
    """A predictor, made of one that takes a single fold and returns its probabilities."""

    inner: KnnPredictor | BayesPredictor | CartPredictor
    folds: Sequence[Fold]

    def predict(self, work: Workload, start: int, stop: int) -> None:
        count, test_bounds = len(work.proba), work.folds.test_bounds
        for at in range(start // count, (stop - 1) // count + 1):
            first, last = max(start - at * count, 0), min(stop - at * count, count)
            proba = self.inner.predict(work.slots, work.bounds[first : last + 1], self.folds[at])
            work.proba[first:last, test_bounds[at] : test_bounds[at + 1]] = proba


@dataclass(frozen=True)
class Bench:
    """What a predictor works with. It meets about `n_own_folds` of the folds.

    `check` raises when the search must stop.
    """

    problem: Problem
    columns: Columns
    folds: Sequence[Fold]
    n_own_folds: int
    cache_bytes: int
    check: Callable[[], None]


@dataclass(frozen=True)
class Kind:
    """`fit` makes the final model. `make_predictor` is a faster way to the same probabilities."""

    fit: Fitter
    make_predictor: Callable[[Bench], Predictor]


def _c45_predictor(bench: Bench) -> Predictor:
    rows = bench.problem
    cache_bytes = min(bench.cache_bytes, _SPLIT_BYTES_A_CELL * rows.data.size)
    return C45Predictor(
        bench.columns, rows.labels, rows.n_classes, rows.n_levels.max(), cache_bytes
    )


def _knn_predictor(bench: Bench) -> Predictor:
    rows = bench.problem
    knn = KnnPredictor(bench.columns, rows.labels, rows.n_classes, bench.check)
    return _FoldByFold(knn, bench.folds)


def _bayes_predictor(bench: Bench) -> Predictor:
    rows, fold_bytes = bench.problem, bench.cache_bytes // bench.n_own_folds
    room = bench.columns, rows.labels, rows.n_classes, rows.n_levels.max()
    return _FoldByFold(BayesPredictor(*room, fold_bytes), bench.folds)


def _cart_predictor(bench: Bench) -> Predictor:
    rows = bench.problem
    cart = CartPredictor(bench.columns, rows.labels, rows.n_classes, rows.n_levels.max())
    return _FoldByFold(cart, bench.folds)


LEARNERS = {
    "c45": Kind(fit_c45, _c45_predictor),
    "knn": Kind(fit_knn, _knn_predictor),
    "bayes": Kind(fit_bayes, _bayes_predictor),
    "cart": Kind(fit_cart, _cart_predictor),
}
