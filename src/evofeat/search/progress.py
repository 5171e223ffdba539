"""What a search reports after each step, and who hears of it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import msgspec


class Record(msgspec.Struct, frozen=True):
    """One generation or cycle. Higher fitness is better. The driver fills in `seconds`."""

    stage: str
    best_fitness: float
    mean_fitness: float
    candidates: int
    seconds: float = 0.0


Observer = Callable[[int, Record], None]
"""Called with the number of a step, from 1, and its record."""

_observer: ContextVar[Observer | None] = ContextVar("observer", default=None)


@contextmanager
def watching(observer: Observer | None) -> Iterator[None]:
    """Tell `observer` of the steps of every search that this thread runs in the block."""
    token = _observer.set(observer)
    try:
        yield
    finally:
        _observer.reset(token)


def current_observer() -> Observer | None:
    return _observer.get()


def progress_line(step: int, record: Record) -> str:
    return (
        f"step {step} ({record.stage}): best training fitness {record.best_fitness:.4g}, "
        f"mean {record.mean_fitness:.4g}, {record.candidates} candidates"
    )
