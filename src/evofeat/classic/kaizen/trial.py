"""The Do and Check steps of Kaizen Programming: ideas evaluated, ranked and scored on folds."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.classic.cart.fit import CartPredictor, CartSettings
from evofeat.classic.column_store import ColumnStore
from evofeat.classic.columns import KernelFold, make_folds
from evofeat.classic.kaizen.ideas import CONSTANT, order_keys
from evofeat.classic.scoring import Scoring
from evofeat.formula.formula import Formula, column
from evofeat.search.folds import Folds
from evofeat.search.problem import Problem
from evofeat.search.run import Run

_LEAST_CELLS_FOR_A_THREAD = 100_000


@dataclass(frozen=True)
class TrialData:
    """The rows and folds of one trial, and a store for its ideas and categorical columns."""

    problem: Problem
    folds: Folds
    store: ColumnStore


class Trial:
    """A pool of ideas on one set of rows and folds. Every tree also gets the categorical columns.

    The pool is held smallest first, so that each tie goes to the simpler idea.
    """

    def __init__(
        self, ideas: Iterable[Formula], data: TrialData, tree: CartSettings, run: Run
    ) -> None:
        problem = self._problem = data.problem
        self._run = run
        categorical = list(map(column, problem.categorical_columns()))
        self._pool = [*categorical, *sorted(set(ideas))]
        self._pool_slots = data.store.load(self._pool, run.check)
        self._place_of = {formula: place for place, formula in enumerate(self._pool)}
        self._n_categorical = len(categorical)
        self._columns = data.store.columns
        self._folds = list(make_folds(data.folds, problem.labels, problem.weights))
        shared = self._columns, problem.labels, problem.n_classes, problem.n_levels.max(), tree
        self._carts = [CartPredictor(*shared) for _ in range(self._count_threads(len(self._pool)))]

    def distinct_ideas(self) -> list[Formula]:
        """The pool without constants, and with only the simplest of ideas that rank rows alike."""
        ideas = slice(self._n_categorical, None)
        keys = order_keys(self._columns.values, self._columns.order, self._pool_slots[ideas])
        simplest: dict[int, Formula] = {}
        for key, idea in zip(keys, self._pool[ideas], strict=True):
            simplest.setdefault(key, idea)
        return [idea for key, idea in simplest.items() if key != CONSTANT] or [simplest[CONSTANT]]

    def ranked(self, ideas: Sequence[Formula]) -> list[Formula]:
        """The ideas by their mean Gini importance over the folds, the highest first."""

        def importances(cart: CartPredictor, slots: Ints, fold: KernelFold) -> Floats:
            cart.fit(slots, fold)
            return cart.importances()[self._pool_slots]

        totals = np.sum(self._on_folds(importances, self._slots(ideas)), axis=0).tolist()
        return sorted(ideas, key=lambda idea: -totals[self._place_of[idea]])

    def score(self, team: Sequence[Formula], scoring: Scoring) -> float:
        """The score of trees on these ideas, over the test rows of all folds."""
        slots, tested = self._slots(team), np.concatenate([fold.test for fold in self._folds])
        proba = np.concatenate(self._on_folds(CartPredictor.fit_predict, slots))
        labels, weights = self._problem.labels[tested], self._problem.weights[tested]

        def values(_: int) -> Floats:
            return self._columns.values[np.ix_(slots, tested)].T

        return float(scoring.scores(proba[None], labels, weights, values)[0])

    def _slots(self, ideas: Sequence[Formula]) -> Ints:
        places = sorted({self._place_of[idea] for idea in ideas})
        return self._pool_slots[[*range(self._n_categorical), *places]]

    def _on_folds(
        self, measure: Callable[[CartPredictor, Ints, KernelFold], Floats], slots: Ints
    ) -> list[Floats]:
        """One result a fold, in their order. Each thread takes a run of folds."""
        n_threads, n_folds = self._count_threads(len(slots)), len(self._folds)
        bounds = [thread * n_folds // n_threads for thread in range(n_threads + 1)]

        def work(thread: int) -> list[Floats]:
            results = []
            for fold in self._folds[bounds[thread] : bounds[thread + 1]]:
                self._run.check()
                results.append(measure(self._carts[thread], slots, fold))
            return results

        return [result for part in self._run.map(work, range(n_threads)) for result in part]

    def _count_threads(self, n_columns: int) -> int:
        cells = n_columns * self._problem.n_rows * len(self._folds)
        return max(
            1, min(self._run.n_threads, len(self._folds), cells // _LEAST_CELLS_FOR_A_THREAD)
        )
