"""A second process that shares short work with this one.

joblib's workers take about two seconds to start, which short work does not win back. A partner
starts first, and imports the libraries while this process does the same.
"""

import multiprocessing
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from itertools import chain
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import joblib

from evofeat.cli.importing import importing
from evofeat.evaluation.fits.processes import (
    children_ignoring_interrupts,
    end_with,
    explaining_deaths,
)
from evofeat.evaluation.fits.workers import Workers

Value = TypeVar("Value")

_NEEDED = ("evofeat.evaluation.held_out", "sklearn.compose", "sklearn.ensemble", "sklearn.impute")


@dataclass(frozen=True, kw_only=True)
class Partners(Workers):
    """This process and the one at the other end of `pipe`. Each takes the next call when free."""

    pipe: Connection

    def run(self, calls: Sequence[Callable[[], Value]]) -> Iterator[tuple[int, Value]]:
        waiting, done = deque(enumerate(calls)), deque[tuple[int, Value]]()
        own = [waiting.popleft()] if waiting else []
        thread = ThreadPoolExecutor(1)
        handing = thread.submit(self._hand_over, waiting, done)
        try:
            for position, call in chain(own, _taken(waiting)):
                yield position, call()
                yield from _taken(done)
            with explaining_deaths():
                handing.result()
            yield from done
        finally:
            waiting.clear()
            thread.shutdown(wait=False)

    def _hand_over(self, waiting: deque[Any], done: deque[Any]) -> None:
        for position, call in _taken(waiting):
            try:
                self.pipe.send(call)
                value, error = self.pipe.recv()
            except (EOFError, OSError) as cause:
                raise BrokenExecutor from cause
            if error is not None:
                raise error
            done.append((position, value))


@contextmanager
def partners(n_jobs: int) -> Iterator[Workers]:
    """Start the second process, if `n_jobs` allows two. It ends with the block."""
    if n_jobs == 0 or joblib.effective_n_jobs(n_jobs) < 2:
        yield Workers()
        return
    pipe, other_end = multiprocessing.Pipe()
    spawning = multiprocessing.get_context("spawn")
    process = spawning.Process(target=_serve, args=(other_end, os.getpid()))
    with other_end, children_ignoring_interrupts():
        process.start()
    try:
        yield Partners(2, 2, pipe=pipe)
    finally:
        process.kill()
        process.join()


def _serve(pipe: Connection, parent: int) -> None:
    end_with(parent)
    with importing():
        for name in _NEEDED:
            import_module(name)
    with suppress(EOFError, OSError):
        while True:
            pipe.send(_value_and_error(pipe.recv()))


def _value_and_error(call: Callable[[], Any]) -> tuple[Any, Exception | None]:
    try:
        return call(), None
    except Exception as error:
        return None, error


def _taken(queue: deque[Any]) -> Iterator[Any]:
    """Its items, of which another thread may take some."""
    with suppress(IndexError):
        while True:
            yield queue.popleft()
