import threading

import msgspec
import numpy as np
import pytest

from evofeat import EvofeatError
from evofeat.arrays import Floats
from evofeat.search.checkpoint import Checkpoint
from evofeat.search.driver import drive
from evofeat.search.progress import Record
from evofeat.search.run import Run, Stopped


class Path(msgspec.Struct):
    points: Floats


class Walk:
    """Eight random steps, or an interruption within one of them."""

    state_type = Path

    def __init__(self, interrupt_at=None):
        self.interrupt_at = interrupt_at

    def start(self, rng):
        return Path(rng.random(1))

    def step(self, state, rng, run):
        moved = Path(np.append(state.points, rng.random()))
        if len(state.points) == self.interrupt_at:
            raise KeyboardInterrupt
        return moved, Record("walk", moved.points.max(), moved.points.mean(), 1)

    def is_finished(self, state):
        return len(state.points) > 8


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "search.checkpoint"
    drive(Walk(interrupt_at=5), 7, Run(), Checkpoint(path, {"data": "x"}))
    return path


def test_an_interrupted_step_is_abandoned_whole():
    outcome = drive(Walk(interrupt_at=5), 7, Run())
    assert (outcome.ending, len(outcome.state.points), len(outcome.history)) == (
        "interrupted",
        5,
        4,
    )


def test_no_time_gives_the_first_state():
    outcome = drive(Walk(), 7, Run(max_time=0))
    assert (outcome.ending, len(outcome.state.points)) == ("out of time", 1)


@pytest.mark.parametrize(("aside", "last"), [(2, 8), (100, 7.5)])
def test_time_is_set_aside_but_never_more_than_a_quarter(aside, last, monkeypatch):
    now = 0.0
    monkeypatch.setattr("evofeat.search.run.working_seconds", lambda: now)
    run = Run(max_time=10)
    run.set_aside(aside)
    now = last
    run.check()
    now += 0.1
    with pytest.raises(Stopped):
        run.check()


def test_a_resumed_search_keeps_its_first_seed(path):
    resumed = drive(Walk(), 123, Run(), Checkpoint(path, {"data": "x"}))
    unbroken = drive(Walk(), 7, Run())
    np.testing.assert_array_equal(resumed.state.points, unbroken.state.points)
    assert len(resumed.history) == 8
    assert resumed.final_rng().random() == unbroken.final_rng().random()


def test_another_search_is_refused_and_the_file_kept(path):
    before = path.read_bytes()
    with pytest.raises(EvofeatError, match="different cycles, data"):
        drive(Walk(), 7, Run(), Checkpoint(path, {"data": "y", "cycles": "3"}))
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content[:-9], "damaged"),
        (lambda content: content[:-1] + bytes([content[-1] ^ 1]), "damaged"),
        (lambda content: b"a,b\n1,2\n", "not an evofeat checkpoint"),
        (lambda content: content.replace(b"version\x02", b"version\x03"), "newer"),
    ],
)
def test_a_bad_file_is_refused(path, damage, message):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(EvofeatError, match=message):
        drive(Walk(), 7, Run(), Checkpoint(path, {"data": "x"}))


def test_an_unwritable_path_is_refused_before_the_search(path):
    with pytest.raises(EvofeatError, match="Cannot write"):
        Checkpoint(path / "below a file", {})


def test_map_keeps_order_on_two_threads():
    both_working = threading.Barrier(2, timeout=60)

    def square(number):
        both_working.wait()
        return number * number

    run = Run(n_threads=2)
    assert run.map(square, range(10)) == [number * number for number in range(10)]
    run.close()


def test_map_raises_the_error_of_any_thread():
    run = Run(n_threads=2)
    with pytest.raises(ZeroDivisionError):
        run.map(lambda number: 1 / (number - 50), range(100))
    run.close()
