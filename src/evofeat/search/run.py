"""What a running search may use: threads, and a way to learn that it must stop."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import count
from typing import Any, TypeVar

from evofeat.jit.compiled import working_seconds

Item = TypeVar("Item")
Result = TypeVar("Result")


class Stopped(Exception):
    """Ends a step early. The driver keeps the state from before that step."""


class Run:
    """The time budget and the threads of one fit. The budget starts when this is made."""

    def __init__(self, n_threads: int = 1, max_time: float | None = None) -> None:
        self.n_threads = n_threads
        self._deadline = working_seconds() + (math.inf if max_time is None else max_time)
        self._cancelled = False
        self._pool: ThreadPoolExecutor | None = None

    def set_aside(self, seconds: float) -> None:
        """Stop that much sooner, for work that follows the search; by at most a quarter."""
        self._deadline -= min(seconds, max(self._deadline - working_seconds(), 0) / 4)

    def check(self) -> None:
        """Call between kernel calls, from any thread."""
        if self._cancelled or working_seconds() > self._deadline:
            raise Stopped

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """`function` of each item, in order, on all threads, checking before each item."""
        results: list[Any] = [None] * len(items)
        tickets = count()

        def work() -> None:
            while (position := next(tickets)) < len(items):
                self.check()
                results[position] = function(items[position])

        n_helpers = min(self.n_threads, len(items)) - 1
        helpers = [self._threads().submit(work) for _ in range(n_helpers)]
        try:
            work()
        except BaseException:
            self._cancelled = True
            raise
        finally:
            wait(helpers)
        for helper in helpers:
            helper.result()
        return results

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown()
            self._pool = None

    def _threads(self) -> ThreadPoolExecutor:
        if self._pool is None:
            self._pool = ThreadPoolExecutor(self.n_threads - 1, thread_name_prefix="evofeat")
        return self._pool
