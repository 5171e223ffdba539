"""One model fitted on one fold: the piece of work that is sent to a core or a cluster."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import joblib
import msgspec
from sklearn import config_context, get_config
from sklearn.base import clone
from threadpoolctl import ThreadpoolController

from evofeat.blas import one_blas_thread
from evofeat.estimators.base import ModelEstimator, model_of
from evofeat.estimators.searching import SearchEstimator, ran_out_of_time
from evofeat.evaluation.fits.baselines import Baseline, OutOfTime
from evofeat.evaluation.fits.budget import Slot, tighter
from evofeat.evaluation.fits.result import Found, Result
from evofeat.evaluation.fits.routing import fit_on
from evofeat.evaluation.fits.unevolved import plain_model
from evofeat.evaluation.rows import Fold, Rows


@dataclass(frozen=True)
class Job:
    """`threads` replaces the estimator's `n_jobs`; `checkpoint` is for its search.

    `config` carries scikit-learn's settings from where the job was made to where it runs.
    """

    estimator: Any
    fold: Fold
    threads: int | None = None
    slot: Slot | None = None
    checkpoint: Path | None = None
    config: dict[str, Any] = field(default_factory=get_config)

    def run(self) -> Result | None:
        """None if it is a baseline that cannot be fitted in its slot."""
        # The user's choice of output is for their own pipelines, not for those of a baseline.
        own = {"transform_output": "default"} if isinstance(self.estimator, Baseline) else {}
        with (
            config_context(**self.config | own),
            on_one_core(),
            warnings.catch_warnings(record=True) as caught,
        ):
            try:
                result = self._fit_and_test(self.fold.train.rows(), self.fold.test.rows())
            except OutOfTime:
                return None
        messages = list(dict.fromkeys(str(warning.message) for warning in caught))
        return msgspec.structs.replace(result, warnings=messages)

    def _fit_and_test(self, train: Rows, test: Rows) -> Result:
        if train.target.is_constant:
            answers = train.target.constant_answers(len(test))
            return Result(answers, answers if isinstance(self.estimator, SearchEstimator) else None)
        estimator = self._configured(train)
        # The user's formulas may name any level of the table.
        if isinstance(estimator, ModelEstimator) and getattr(estimator, "formulas", None) is None:
            train = train.with_own_levels()
        fit_on(estimator, train)
        is_late = self.slot is not None and ran_out_of_time(estimator)
        is_cut_short = is_late or getattr(estimator, "is_sampled_", False)
        return result_of(estimator, train, test, is_cut_short)

    def _configured(self, train: Rows) -> Any:
        estimator = clone(self.estimator)
        if self.threads is not None:
            _set_everywhere(estimator, "n_jobs", self.threads)
        # The user's own checkpoint is for a fit on all rows.
        _set_everywhere(estimator, "checkpoint", None)
        if isinstance(estimator, SearchEstimator):
            estimator.checkpoint = self.checkpoint
        if isinstance(estimator, SearchEstimator | Baseline) and self.slot is not None:
            estimator.max_time = tighter(estimator.max_time, self.slot.seconds_left())
        train.target.adapt(estimator)
        return estimator


def result_of(estimator: Any, train: Rows, test: Rows, is_cut_short: bool = False) -> Result:
    """The result of an estimator that was fitted on `train`."""
    unevolved = None
    if isinstance(estimator, SearchEstimator):
        unevolved = test.target.model_answers(plain_model(estimator, train), test.X)
    found = Found.of(model_of(estimator)) if isinstance(estimator, ModelEstimator) else None
    return Result(test.target.answers(estimator, test.X), unevolved, found, is_cut_short)


@contextmanager
def on_one_core() -> Iterator[None]:
    """Keep BLAS, OpenMP and nested joblib calls from spreading, so that sums never vary."""
    with (
        one_blas_thread(),
        _openmp(len(sys.modules)).limit(limits=1),
        joblib.parallel_config(backend="threading", n_jobs=1),
    ):
        yield


@lru_cache(maxsize=1)
def _openmp(n_modules: int) -> ThreadpoolController:
    """Looked up again only after an import, which may have loaded another library."""
    return ThreadpoolController().select(user_api="openmp")


def _set_everywhere(estimator: Any, name: str, value: Any) -> None:
    given = estimator.get_params().items()
    paths = [path for path, old in given if path.rpartition("__")[2] == name and old is not None]
    estimator.set_params(**dict.fromkeys(paths, value))
