"""Where jobs run: on joblib's active back end, which may be local processes or a cluster."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, TypeVar

import joblib
from joblib.parallel import LokyBackend, SequentialBackend, ThreadingBackend, get_active_backend

from evofeat.evaluation.fits.cluster import ClusterBackend, cluster_at
from evofeat.evaluation.fits.processes import (
    children_ignoring_interrupts,
    end_with,
    explaining_deaths,
)

Value = TypeVar("Value")


@dataclass(frozen=True)
class Workers:
    """`count` calls run at once. Local workers share this machine's cores and files."""

    n_jobs: int | None = 1
    count: int = 1
    are_local: bool = True

    @classmethod
    def active(cls, n_jobs: int | None) -> "Workers":
        """`n_jobs` has joblib's meaning: None leaves the number to `joblib.parallel_config`."""
        backend, configured = get_active_backend()
        if isinstance(backend, ClusterBackend):
            return cls(-1, backend.count_threads(), False)
        are_local = isinstance(backend, LokyBackend | ThreadingBackend | SequentialBackend)
        n_jobs = n_jobs or configured or backend.default_n_jobs
        return cls(n_jobs, joblib.effective_n_jobs(n_jobs), are_local)

    def run(self, calls: Sequence[Callable[[], Value]]) -> Iterator[tuple[int, Value]]:
        """The position and the value of each call, as it ends."""
        n_jobs = 1 if self.are_local and len(calls) < 2 else self.n_jobs
        is_unordered = get_active_backend()[0].supports_return_generator
        parallel = joblib.Parallel(
            n_jobs, batch_size=1, return_as="generator_unordered" if is_unordered else "list"
        )
        # Data go inside the function. As arguments, joblib would scatter them to one Dask worker,
        # and lose them with it.
        tasks = (joblib.delayed(_Numbered(number, call))() for number, call in enumerate(calls))
        with children_ignoring_interrupts(is_unordered and self.are_local and n_jobs != 1):
            values = parallel(tasks)
        try:
            with explaining_deaths():
                # Not `yield from`, which would close the generator outside the filter below.
                for value in values:  # noqa: UP028
                    yield value
        finally:
            with warnings.catch_warnings():
                # After an error, joblib warns of the tasks that it cancels.
                warnings.simplefilter("ignore")
                getattr(values, "close", lambda: None)()


@dataclass(frozen=True)
class _Numbered:
    number: int
    call: Callable[[], Any]

    def __call__(self) -> tuple[int, Any]:
        return self.number, self.call()


def back_end(cluster: str | None) -> AbstractContextManager[Any]:
    """Make joblib use a Dask cluster, or processes that end with this one even if it is killed."""
    if cluster is not None:
        return cluster_at(cluster)
    return joblib.parallel_config(
        backend="loky", inner_max_num_threads=1, initializer=end_with, initargs=(os.getpid(),)
    )
