"""What every search owes to a long run or a large table. The clock is played by the tests."""

import errno
import os
import tracemalloc
from contextlib import nullcontext
from itertools import count

import numpy as np
import pytest

from evofeat import EvofeatError
from evofeat.estimators.searching import Fit
from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import apply, column, constant
from evofeat.search.problem import Problem
from evofeat.search.progress import watching
from evofeat.search.run import Run
from tests.estimators.quick import SEARCHES, quick, table

every_search = pytest.mark.parametrize(
    "method", ["evo", "evo-tree", "gap", "kaizen", "genetic-tree"]
)


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("evofeat.search.run.working_seconds", lambda: now[0])
    return now


def fit_for_steps(n_steps, model, X, y, clock):
    def a_second_a_step(step, record):
        clock[0] += 1

    with watching(a_second_a_step):
        return model.set_params(max_time=n_steps - 0.5).fit(X, y)


@every_search
def test_200_000_rows_give_a_usable_model_when_the_time_is_up(method, clock):
    model = fit_for_steps(2, quick(method), *table(200_000), clock)
    assert len(model.history_) == 2
    assert model.score(*table(1000, seed=1)) > 0.75


@every_search
def test_ctrl_c_within_a_step_leaves_the_model_of_the_step_before(method, clock, monkeypatch):
    X, y = table()
    model, steps, looks, check = quick(method, n_jobs=2), [], count(), Run.check

    def check_or_interrupt(run):
        # The first look after a step is the driver's own.
        if len(steps) == 2 and next(looks) == 2:
            raise KeyboardInterrupt
        check(run)

    with monkeypatch.context() as patch, watching(lambda step, _: steps.append(step)):
        patch.setattr(Run, "check", check_or_interrupt)
        with pytest.raises(KeyboardInterrupt):
            model.fit(X, y)
    assert len(model.history_) == 2
    assert model.describe() == fit_for_steps(2, quick(method), X, y, clock).describe()


@every_search
def test_ctrl_c_in_the_last_fit_keeps_the_search_and_a_second_gives_up(method, monkeypatch):
    drive = Fit.drive

    def fit_with(n_interrupts):
        model, calls = quick(method), count()

        def drive_and_interrupt(fit, search):
            outcome = drive(fit, search)
            if next(calls) < n_interrupts:
                raise KeyboardInterrupt
            return outcome

        monkeypatch.setattr(Fit, "drive", drive_and_interrupt)
        with pytest.raises(KeyboardInterrupt) if n_interrupts else nullcontext():
            model.fit(*table(60))
        return model

    assert fit_with(1).describe() == fit_with(0).describe()
    assert not hasattr(fit_with(2), "formulas_")


@pytest.mark.parametrize("method", [method for method in SEARCHES if not method.startswith("evo")])
def test_samples_are_drawn_anew_and_can_be_turned_off(method, monkeypatch):
    samples, sample_rows = set(), Problem.sample_rows

    def noting(problem, size, rng):
        rows = sample_rows(problem, size, rng)
        if len(rows) < problem.n_rows:
            samples.add(tuple(rows))
        return rows

    monkeypatch.setattr(Problem, "sample_rows", noting)
    quick(method, sample_size=None).fit(*table(300))
    assert not samples
    quick(method, sample_size=100).fit(*table(300))
    assert len(samples) > 2


@every_search
def test_a_disk_that_fills_up_leaves_a_checkpoint_that_resumes(
    method, clock, tmp_path, monkeypatch
):
    def fail(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    X, y = table()
    path = tmp_path / "state"
    fit_for_steps(1, quick(method, checkpoint=path), X, y, clock)
    before = path.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        with pytest.raises(EvofeatError, match="No space left"):
            quick(method, checkpoint=path).fit(X, y)
    assert path.read_bytes() == before
    resumed = fit_for_steps(1, quick(method, checkpoint=path), X, y, clock)
    unbroken = fit_for_steps(2, quick(method), X, y, clock)
    np.testing.assert_array_equal(resumed.predict_proba(X), unbroken.predict_proba(X))


def test_the_cache_of_formula_values_keeps_to_its_bytes():
    evaluator = Evaluator(np.ones((10_000, 1)), cache_bytes=2_000_000)
    formulas = [apply("add", column(0), constant(n)) for n in range(500)]
    tracemalloc.start()
    for formula in formulas:
        evaluator.values(formula)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert 1_000_000 < held < 2_200_000
