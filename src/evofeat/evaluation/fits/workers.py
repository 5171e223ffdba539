"""Where jobs run: on joblib's active back end, which may be local processes or a cluster."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import joblib
from joblib.parallel import LokyBackend, SequentialBackend, ThreadingBackend, get_active_backend

from evofeat.errors import EvofeatError
from evofeat.evaluation.fits.cluster import ClusterBackend, cluster_at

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
        with _children_ignoring_interrupts(is_unordered and self.are_local and n_jobs != 1):
            values = parallel(tasks)
        try:
            # Not `yield from`, which would close the generator outside the filter below.
            for value in values:  # noqa: UP028
                yield value
        except BrokenExecutor as error:
            raise EvofeatError(
                "A worker process ended abruptly, most likely for want of memory. Use fewer jobs."
            ) from error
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
        backend="loky", inner_max_num_threads=1, initializer=_end_with, initargs=(os.getpid(),)
    )


def _end_with(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _children_ignoring_interrupts(is_needed: bool) -> Iterator[None]:
    """Processes started in the block leave Ctrl-C to this one, which ends them quietly."""
    handler = signal.getsignal(signal.SIGINT)
    if not is_needed or handler is None or threading.current_thread() != threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
