"""The one loop that runs every search."""

from dataclasses import dataclass
from typing import Generic, Literal, Protocol, TypeVar

import msgspec
import numpy as np

from evofeat.jit.compiled import working_seconds
from evofeat.search.checkpoint import Checkpoint, Snapshot
from evofeat.search.progress import Observer, Record
from evofeat.search.run import Run, Stopped

State = TypeVar("State")
Ending = Literal["finished", "out of time", "interrupted"]


class Search(Protocol[State]):
    """A state, and a step that advances it.

    The state is a `msgspec.Struct` of plain values, formulas and arrays, and holds all that
    later steps depend on; the search object holds only the data, the settings and caches. Every
    state, the first included, must yield a usable model.
    """

    state_type: type[State]

    def start(self, rng: np.random.Generator) -> State:
        """The first state. It must be quick to make, since this cannot be stopped."""

    def step(self, state: State, rng: np.random.Generator, run: Run) -> tuple[State, Record]:
        """The next state. `state` stays unchanged, so that a step can be abandoned anywhere."""

    def is_finished(self, state: State) -> bool: ...


@dataclass(frozen=True)
class Outcome(Generic[State]):
    state: State
    history: list[Record]
    ending: Ending
    seed: int

    def final_rng(self) -> np.random.Generator:
        """A generator for the last fit, the same whether or not the search was resumed."""
        return np.random.default_rng([self.seed, 0, 1])


def drive(
    search: Search[State],
    seed: int,
    run: Run,
    checkpoint: Checkpoint | None = None,
    observer: Observer | None = None,
) -> Outcome[State]:
    """Step until the search is finished, its time is up, or the user interrupts it."""
    latest = checkpoint.resume(search) if checkpoint else None
    if latest is None:
        latest = Snapshot(seed, 0, search.start(_step_rng(seed, 0)), [])
    ending: Ending = "finished"
    try:
        while not search.is_finished(latest.state):
            run.check()
            latest = _advance(search, latest, run)
            if checkpoint and checkpoint.is_due():
                checkpoint.write(latest)
            if observer:
                observer(latest.steps, latest.history[-1])
    except Stopped:
        ending = "out of time"
    except KeyboardInterrupt:
        ending = "interrupted"
    finally:
        run.close()
    if checkpoint:
        checkpoint.write(latest)
    return Outcome(latest.state, latest.history, ending, latest.seed)


def _advance(search: Search[State], latest: Snapshot[State], run: Run) -> Snapshot[State]:
    started, step = working_seconds(), latest.steps + 1
    state, record = search.step(latest.state, _step_rng(latest.seed, step), run)
    record = msgspec.structs.replace(record, seconds=working_seconds() - started)
    return Snapshot(latest.seed, step, state, [*latest.history, record])


def _step_rng(seed: int, step: int) -> np.random.Generator:
    # A stream for each step, so that a checkpoint needs no generator's state.
    return np.random.default_rng([seed, step])
