"""Compiling kernels with numba, and caching them on disk.

numba's own cache misses edits to a kernel in another file, and raises where no folder is
writable. So each module gets a cache folder named after its source and all that it imports
from the package, and kernels stay in memory where that folder cannot be made.
"""

import hashlib
import math
import os
import re
import tempfile
import threading
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, overload

import numba
from numba.core import event
from numba.core.cpu import CPUTargetOptions
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE_PARENT = Path(__file__).parents[2]
_OWN_IMPORT = re.compile(r"^ *from (evofeat[\w.]*) import", re.MULTILINE)
_cache_setting_lock = threading.Lock()


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile a serial function that releases the GIL. `options` go to `numba.njit`.

    Import other kernels as ``from evofeat.package.module import name``, so that the cache sees
    the dependency.
    """
    if function is None:
        return partial(kernel, **options)
    # Some options are private and only buy speed, so a later numba may lack them.
    options = {name: value for name, value in options.items() if hasattr(CPUTargetOptions, name)}
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    folder = _cache_folder(function.__module__)
    if folder is not None and not numba.config.DISABLE_JIT:
        _cache_in(dispatcher, folder)
    return dispatcher


def _cache_in(dispatcher: Any, folder: Path) -> None:
    with _cache_setting_lock:
        users_setting = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(folder)
        try:
            dispatcher.enable_caching()
        finally:
            numba.config.CACHE_DIR = users_setting


@cache
def _cache_folder(module: str) -> Path | None:
    try:
        root = Path(os.environ.get("EVOFEAT_CACHE_DIR") or user_cache_path("evofeat"))
        folder = root / f"{module}-{_source_digest(module)}"
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError):
        return None
    return folder


def _source_digest(module: str) -> str:
    sources: dict[str, str] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        if name not in sources:
            sources[name] = _source(name)
            pending += _OWN_IMPORT.findall(sources[name])
    text = "".join(sources[name] for name in sorted(sources))
    return hashlib.sha256((numba.__version__ + text).encode()).hexdigest()[:16]


@cache
def _source(module: str) -> str:
    path = _PACKAGE_PARENT.joinpath(*module.split(".")).with_suffix(".py")
    return path.read_text(encoding="utf-8") if path.is_file() else ""


class _CompileClock(event.Listener):
    """Times compiling, which time budgets leave out, and announces its start."""

    def __init__(self) -> None:
        self.announce: Callable[[], None] | None = None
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
