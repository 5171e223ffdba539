"""How worker processes end: with their parent, not at Ctrl-C, or by being killed."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager

from evofeat.errors import EvofeatError


def end_with(parent: int) -> None:
    """Have this process end with its parent, even if that is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def children_ignoring_interrupts(is_needed: bool = True) -> Iterator[None]:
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


@contextmanager
def explaining_deaths() -> Iterator[None]:
    try:
        yield
    except BrokenExecutor as error:
        raise EvofeatError(
            "A worker process ended abruptly, most likely for want of memory. Use fewer jobs."
        ) from error
