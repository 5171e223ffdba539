from numba.core import event

from evofeat.jit.compiled import kernel, working_seconds


def test_an_option_that_numba_lacks_is_dropped_and_the_others_are_kept(monkeypatch):
    monkeypatch.setattr("evofeat.jit.compiled._cache_folder", lambda module: None)
    doubled = kernel(_no_such_option=True, fastmath=True)(lambda number: 2 * number)
    assert doubled(21) == 42
    assert doubled.targetoptions["fastmath"]


def test_the_clock_of_budgets_stands_still_during_compiling(monkeypatch):
    now = [1000.0]
    monkeypatch.setattr("evofeat.jit.compiled.time.monotonic", lambda: now[0])
    before = working_seconds()
    with event.trigger_event("numba:compile"):
        now[0] += 0.5
        assert working_seconds() == before
    now[0] += 2
    assert round(working_seconds() - before, 6) == 2
