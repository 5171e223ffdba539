"""A Dask cluster as a back end of joblib.

joblib's own Dask back end serves too. This one also uses a cluster of one worker, and turns a
lost scheduler or a job that kills its workers into an error rather than an endless wait.
"""

import logging
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

import joblib
from joblib.parallel import ParallelBackendBase

from evofeat import __version__
from evofeat.errors import EvofeatError

_SECONDS_TO_CONNECT = 10
_SECONDS_FOR_A_WORKER = 30


class ClusterBackend(ParallelBackendBase):
    supports_retrieve_callback = True
    default_n_jobs = -1

    def __init__(self, client: Any) -> None:
        super().__init__()
        self._client = client
        self._futures: set[Any] = set()

    def count_threads(self) -> int:
        return max(1, sum(self._client.nthreads().values()))

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        # Told of one worker, joblib would run the jobs here.
        return max(2, self.count_threads())

    def submit(self, func: Callable[[], Any], callback: Any = None) -> Any:
        future = self._client.submit(func, pure=False)
        self._futures.add(future)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Any) -> Any:
        from distributed import KilledWorker

        self._futures.discard(future)
        try:
            return future.result()
        except KilledWorker as error:
            raise EvofeatError(
                "One fit has ended several workers in turn. Give the workers more memory."
            ) from error
        except (CancelledError, ConnectionError) as error:
            raise EvofeatError(
                "The Dask scheduler was lost. Start it again; with --checkpoint, the same "
                "command keeps the finished folds."
            ) from error

    def abort_everything(self, ensure_ready: bool = True) -> None:
        # Dask cancels the tasks that nobody holds.
        self._futures.clear()


@contextmanager
def cluster_at(address: str) -> Iterator[None]:
    """Make joblib use the Dask scheduler at `address`."""
    with warnings.catch_warnings(), _quiet_log():
        warnings.filterwarnings("ignore", "Sending large graph")
        with _connected(address) as client:
            _check_workers(client, address)
            with joblib.parallel_config(backend=ClusterBackend(client)):
                yield


@contextmanager
def _quiet_log() -> Iterator[None]:
    """Dask logs a traceback for each fault that is reported here in a sentence."""
    before = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        yield
    finally:
        logging.disable(before)


def _connected(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise EvofeatError("--cluster needs Dask: pip install 'evofeat[cluster]'") from error
    if not address.strip():
        # Dask would start a cluster of its own.
        raise EvofeatError("--cluster needs the scheduler's address, such as tcp://HOST:8786.")
    try:
        return Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        raise EvofeatError(
            f"Cannot reach a Dask scheduler at {address}: {str(error).rstrip('.')}. Start one "
            "with `dask scheduler`, and give its address, such as tcp://HOST:8786."
        ) from error


def _check_workers(client: Any, address: str) -> None:
    def installed_version() -> str:
        # Nested, so that it is sent as code and runs where evofeat is not installed.
        return __import__("evofeat").__version__

    try:
        client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
    except TimeoutError as error:
        raise EvofeatError(
            f"The scheduler at {address} has no worker. Start some with `dask worker {address}`."
        ) from error
    for worker, version in client.run(installed_version, on_error="return").items():
        if isinstance(version, str | ImportError) and version != __version__:
            raise EvofeatError(f"Install evofeat {__version__} for the Dask worker at {worker}.")
