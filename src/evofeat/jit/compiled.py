"""The decorators that compile a function with numba, and a clock that leaves compiling out.

Import kernels as ``from evofeat.package.module import name``, so that the cache sees the
dependency.
"""

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.extending import overload, register_jitable

from evofeat.jit.cache import checked_folder, write_checksums

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy"}
_NO_ALLOCATION = {**_OPTIONS, "_nrt": False}

_cache_setting_lock = threading.Lock()


def kernel(function: Function) -> Function:
    """A serial function that releases the GIL, for Python or other kernels to call."""
    return _cached(function, _OPTIONS)


def entry(function: Function) -> Function:
    """A `kernel` that allocates nothing, and so need not count references to its arrays."""
    return _cached(function, _NO_ALLOCATION)


def inner(function: Function) -> Function:
    """A part of an `entry`, cached with it. It cannot return an array, except in a tuple."""
    return register_jitable(**_NO_ALLOCATION)(function)


def inlined(function: Function) -> Function:
    """An `inner` that is copied into its callers, where passing its arrays would cost too much."""
    return register_jitable(**_NO_ALLOCATION, forceinline=True)(function)


def _cached(function: Any, options: dict[str, Any]) -> Any:
    """Compiled at its first call. A cache that cannot be read or written is only a miss."""
    if numba.config.DISABLE_JIT:
        return function
    folder = checked_folder(function.__module__, function.__name__)
    compiled = _dispatcher(function, options, folder)

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        nonlocal compiled
        n_compiles = _clock.n_compiles
        try:
            return compiled(*args, **kwargs)
        except OSError:
            # Only the cache touches files, so the kernel has not run. If it was the saving that
            # failed, the code is ready.
            with suppress(OSError):
                return compiled(*args, **kwargs)
            compiled = _dispatcher(function, options, None)
            return compiled(*args, **kwargs)
        finally:
            if folder is not None and _clock.n_compiles > n_compiles:
                write_checksums(folder)

    overload(call, jit_options=options, strict=False)(lambda *args, **kwargs: function)
    return call


def _dispatcher(function: Any, options: dict[str, Any], folder: Path | None) -> Any:
    if folder is None:
        return numba.njit(**options)(function)
    with _cache_setting_lock:
        users_setting, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # numba could make no folder of its own.
            return _dispatcher(function, options, None)
        finally:
            numba.config.CACHE_DIR = users_setting


class _CompileClock(event.Listener):
    """Times compiling, which time budgets leave out, and announces its start."""

    def __init__(self) -> None:
        self.announce: Callable[[], None] | None = None
        self.n_compiles = 0
        self._depth = 0
        # The seconds of finished compiling, and the start of any under way. Threads read it whole.
        self._state = 0.0, math.inf

    def working_seconds(self) -> float:
        compiled, started = self._state
        return min(time.monotonic(), started) - compiled

    def on_start(self, _: event.Event) -> None:
        if self._depth == 0:
            self._state = self._state[0], time.monotonic()
            announce, self.announce = self.announce, None
            if announce is not None:
                announce()
        self._depth += 1
        self.n_compiles += 1

    def on_end(self, _: event.Event) -> None:
        self._depth -= 1
        if self._depth == 0:
            compiled, started = self._state
            self._state = compiled + time.monotonic() - started, math.inf


_clock = _CompileClock()
event.register("numba:compile", _clock)


def working_seconds() -> float:
    """A monotonic clock that stands still while any thread compiles."""
    return _clock.working_seconds()


def announce_first_compile(announce: Callable[[], None]) -> None:
    """Have `announce` called once, when a kernel is next compiled rather than loaded."""
    _clock.announce = announce
