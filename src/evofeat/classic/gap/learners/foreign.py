"""Any scikit-learn classifier as the learner, cross-validated through joblib."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.utils import get_tags
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import ThreadpoolController

from evofeat.arrays import Floats, Ints
from evofeat.errors import EvofeatError
from evofeat.model.scorers.foreign import Foreign
from evofeat.search.folds import Folds
from evofeat.search.problem import Problem
from evofeat.search.run import Stopped


class ForeignKind:
    """A user's estimator, with each `random_state` that it leaves open fixed by `seed`."""

    grows_trees = False

    def __init__(self, estimator: Any, seed: int) -> None:
        self.name = type(estimator).__name__
        self._estimator = clone(estimator)
        open_seeds = {
            name: seed % 2**32
            for name, value in self._estimator.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        }
        self._estimator.set_params(**open_seeds)

    def check_weights(self, problem: Problem) -> None:
        if (problem.weights != 1).any() and not has_fit_parameter(self._estimator, "sample_weight"):
            raise EvofeatError(
                f"{self.name} takes no weights. Leave out sample_weight and class_weight, or use "
                "another learner."
            )

    def fills(self, problem: Problem) -> dict[int, float]:
        """Each column's median or commonest level, unless the estimator takes missing values."""
        if get_tags(self._estimator).input_tags.allow_nan:
            return {}
        return {c: _typical(problem.data[:, c], n) for c, n in enumerate(problem.n_levels)}

    def fit(
        self, values: Floats, n_levels: Ints, labels: Ints, n_classes: int, weights: Floats
    ) -> Foreign:
        estimator = DummyClassifier() if (labels == labels[0]).all() else clone(self._estimator)
        options = {"sample_weight": weights} if (weights != 1).any() else {}
        with _libraries().limit(limits=1):
            return Foreign(estimator.fit(values, labels, **options), len(n_levels), n_classes)

    def predict_each(
        self,
        tables: Iterable[Problem],
        folds: Folds,
        n_jobs: int,
        check: Callable[[], None],
    ) -> Sequence[Floats | str]:
        """For each table, its held-out probabilities in the folds' order, or why there are none."""

        def tasks() -> Iterator[Any]:
            # Joblib draws these on a thread of its own, so the stop is raised again below.
            with suppress(Stopped):
                for table in tables:
                    check()
                    yield delayed(self._cross_predict)(table, folds)

        # Odd formulas make learners warn.
        with warnings.catch_warnings(action="ignore"), _libraries().limit(limits=1):
            results = Parallel(n_jobs, batch_size=1)(tasks())
        check()
        return results

    def _cross_predict(self, table: Problem, folds: Folds) -> Floats | str:
        try:
            proba = np.concatenate([self._predict_fold(table, *fold) for fold in folds])
        except (ValueError, ArithmeticError) as error:
            return str(error)
        return proba if np.isfinite(proba).all() else "its probabilities are not finite"

    def _predict_fold(self, table: Problem, train: Ints, test: Ints) -> Floats:
        rows = table.take(train)
        fitted = self.fit(rows.data, rows.n_levels, rows.labels, rows.n_classes, rows.weights)
        with _libraries().limit(limits=1):
            return fitted.predict_proba(table.data[test])


def _typical(values: Floats, n_levels: int) -> float:
    known = values[~np.isnan(values)]
    if len(known) == 0:
        return 0.0
    if n_levels:
        return float(np.bincount(known.astype(np.int64)).argmax())
    return float(np.quantile(known, 0.5, method="lower"))


@cache
def _libraries() -> ThreadpoolController:
    """BLAS and OpenMP, whose sums differ with their number of threads."""
    return ThreadpoolController()
