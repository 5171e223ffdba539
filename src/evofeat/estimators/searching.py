"""What the searches share as estimators: their common parameters, and `fit`."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

from msgspec import structs

from evofeat.errors import EvofeatError
from evofeat.estimators.base import ModelClassifier, ModelEstimator
from evofeat.estimators.identity import search_identity
from evofeat.estimators.parameters import check_count, check_number, seed_from, thread_count
from evofeat.estimators.training import Training, prepare
from evofeat.model.model import Model, Solution
from evofeat.search.checkpoint import Checkpoint
from evofeat.search.driver import Outcome, Search, drive
from evofeat.search.progress import Observer, Record, current_observer, progress_line
from evofeat.search.run import Run
from evofeat.table.frames import as_frame

State = TypeVar("State")

SAMPLE_SIZE = 10_000
"""The default number of rows above which searches work on samples."""

_SMALLEST_SAMPLE = 100
# Roughly, for each class after the first. The last fit, on all rows, cannot be stopped.
_LAST_FIT_SECONDS_A_CELL = 3e-7


@dataclass
class Fit:
    """One call of `fit`: its rows, its seed, and the means to drive a search on them."""

    training: Training
    seed: int
    run: Run
    checkpoint: Checkpoint | None
    observer: Observer | None
    outcome: Outcome[Any] | None = None

    def drive(self, search: Search[State]) -> Outcome[State]:
        if self.outcome is None:
            self.outcome = drive(search, self.seed, self.run, self.checkpoint, self.observer)
        return self.outcome


class SearchEstimator(ModelEstimator):
    """A subclass takes the parameters below in its own `__init__`, and writes `_solve`."""

    random_state: Any
    n_jobs: int | None
    max_time: float | None
    sample_size: int | None
    checkpoint: Any
    verbose: int

    def _search_on(self, prepare_rows: Callable[[], Training]) -> Self:
        """The body of `fit`."""
        self._check_shared_parameters()
        self._check_parameters()
        run = Run(thread_count(self.n_jobs), self.max_time)
        training = prepare_rows()
        problem = training.problem
        run.set_aside(_LAST_FIT_SECONDS_A_CELL * problem.data.size * max(problem.n_classes - 1, 1))
        training.warn_of_mistakes(self._has_frequencies())
        checkpoint = None
        if self.checkpoint is not None:
            checkpoint = Checkpoint(self.checkpoint, search_identity(self, training))
        observer = current_observer() or (_print_progress if self.verbose else None)
        fit = Fit(training, seed_from(self.random_state), run, checkpoint, observer)
        model = self._final_model(training, self._solve_despite_interrupt(fit))
        self._adopt(training.recorded(model))
        assert fit.outcome is not None
        self.history_ = [structs.asdict(record) for record in fit.outcome.history]
        self._ran_out_of_time = fit.outcome.ending == "out of time"
        if fit.outcome.ending == "interrupted":
            raise KeyboardInterrupt
        return self

    def _check_parameters(self) -> None:
        """Raise `EvofeatError` unless the method's own parameters are valid."""
        raise NotImplementedError

    def _solve(self, fit: Fit) -> Solution:
        """Call `fit.drive` once, then fit the final model on all rows."""
        raise NotImplementedError

    def _has_frequencies(self) -> bool:
        return getattr(self, "weights", "frequency") == "frequency"

    def _final_model(self, training: Training, solution: Solution) -> Model:
        return training.model(self._method, solution)

    def _solve_despite_interrupt(self, fit: Fit) -> Solution:
        """A first Ctrl-C during the last fit starts that again, so the search is not lost."""
        try:
            return self._solve(fit)
        except KeyboardInterrupt:
            if fit.outcome is None or fit.outcome.ending == "interrupted":
                raise
        fit.outcome = replace(fit.outcome, ending="interrupted")
        return self._solve(fit)

    def _check_shared_parameters(self) -> None:
        if self.max_time is not None:
            check_number("max_time", self.max_time, 0)
        if self.checkpoint is not None and not isinstance(self.checkpoint, str | os.PathLike):
            raise EvofeatError(f"checkpoint must be the path of a file, not {self.checkpoint!r}.")
        if self.sample_size is not None:
            check_count("sample_size", self.sample_size, _SMALLEST_SAMPLE)


class SearchClassifier(ModelClassifier, SearchEstimator):
    class_weight: Any

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search for a model.

        `sample_weight` holds frequencies; rows of weight 0 are dropped. Rows of one of the
        `groups` are never split between training and held-out rows within the search. Ctrl-C
        raises `KeyboardInterrupt` as usual, but leaves the estimator fitted with the best model
        so far.
        """
        return self._search_on(
            lambda: prepare(
                as_frame(X), y, sample_weight, groups, self.class_weight, self._takes_dates()
            )
        )


def ran_out_of_time(estimator: Any) -> bool:
    """Whether `max_time` ended the estimator's last search, for the layers above."""
    return getattr(estimator, "_ran_out_of_time", False)


def _print_progress(step: int, record: Record) -> None:
    print(progress_line(step, record), file=sys.stderr)
