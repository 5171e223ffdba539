import time

import numpy as np
import pytest

from evofeat import C45Classifier, GAPClassifier
from evofeat.evaluation.cross_validation import CrossValidation
from evofeat.evaluation.fits import budget, schedule
from evofeat.evaluation.fits.baselines import BOOSTING, FOREST
from evofeat.evaluation.fits.budget import Budget, Slot
from evofeat.evaluation.fits.checkpoint_folder import CheckpointFolder
from evofeat.evaluation.fits.result import Result
from evofeat.evaluation.fits.schedule import run_jobs
from evofeat.evaluation.fits.workers import Workers
from evofeat.evaluation.rows import draw_folds
from evofeat.evaluation.tasks.base import Answers
from evofeat.evaluation.tasks.choice import checked_rows
from evofeat.evaluation.tasks.classes.baselines import MAJORITY, class_baselines

X = np.random.default_rng(0).normal(size=(40, 2))
ROWS = checked_rows(X, X[:, 0] > 0, None, None)[0]


class Planner:
    """Workers that note the jobs of each stage, and run none. The `hopeless` baseline fails."""

    def __init__(self, count, are_local=True, hopeless=""):
        self.count, self.are_local, self.hopeless, self.stages = count, are_local, hopeless, []

    def run(self, calls):
        self.stages.append([call.__self__ for call in calls])
        done = Result(Answers(np.zeros(1), None))
        return enumerate(None if kind == self.hopeless else done for kind in kinds(self.stages[-1]))


def kinds(jobs):
    return [getattr(job.estimator, "kind", None) for job in jobs]


@pytest.fixture
def clock(monkeypatch):
    """Stands still unless a test moves it."""
    now = [0.0]
    for module in (budget, schedule):
        monkeypatch.setattr(module, "working_seconds", lambda: now[0])
    return now


def jobs_of(n_folds):
    return CrossValidation(
        {**class_baselines(0), "gap": GAPClassifier()}, draw_folds(ROWS, n_folds, 0)
    ).jobs()


def searches_in(stage):
    return [job for job in stage if isinstance(job.estimator, GAPClassifier)]


@pytest.mark.parametrize(
    ("cores", "n_folds", "threads"), [(2, 5, 1), (2, 1, 2), (8, 5, 1), (16, 5, 3)]
)
def test_jobs_never_have_more_threads_than_there_are_cores(cores, n_folds, threads):
    planner = Planner(cores)
    run_jobs(jobs_of(n_folds), planner)
    first = planner.stages[0]
    assert [job.threads for job in first[:n_folds]] == [threads] * n_folds
    assert threads == 1 or len(first) == n_folds


def test_a_budget_is_shared_among_the_rounds_of_searches_alone(clock):
    planner = Planner(2)
    jobs = CrossValidation({"c45": C45Classifier()}, draw_folds(ROWS, 5, 0)).jobs() + jobs_of(5)
    run_jobs(jobs, planner, budget=Budget.of(40, has_baselines=True))
    slots = [job.slot for job in planner.stages[0][:5]]
    assert {slot.seconds for slot in slots} == {10}
    assert [slot.end - slots[0].end for slot in slots] == pytest.approx([0, 0, 10, 10, 20])


@pytest.mark.parametrize(
    ("seconds", "has_baselines", "searches"),
    [(100, True, 73), (100, False, 98), (14, True, 8.5), (6, True, 2.5), (0, True, 0)],
)
def test_a_budget_allows_for_other_work_but_leaves_the_searches_some(
    seconds, has_baselines, searches, clock
):
    assert Budget.of(seconds, has_baselines, other_work=2).for_searches() == searches


@pytest.mark.parametrize(("taken", "left"), [(10, 65), (25, 50), (27, 40), (70, 20 / 3)])
def test_the_folds_make_up_for_a_slow_last_fit_and_allow_for_their_own(taken, left, clock):
    whole = Budget.of(100, has_baselines=True)
    clock[0] = taken
    assert whole.after_first_search(2, overrun=taken - 25).for_searches() == pytest.approx(left)


def test_a_baseline_that_fails_in_one_fold_is_not_tried_in_the_others(clock):
    planner = Planner(2, hopeless=FOREST)
    results = run_jobs(jobs_of(5), planner, budget=Budget.of(40, has_baselines=True))
    tried = kinds(job for stage in planner.stages for job in stage)
    assert (tried.count(FOREST), tried.count(BOOSTING), results.count(None)) == (2, 5, 5)


def test_once_the_time_is_up_no_further_baseline_starts(clock):
    def an_hour_a_fit(done, total):
        clock[0] += 3600

    planner = Planner(2)
    run_jobs(jobs_of(5), planner, budget=Budget.of(40, True), on_fit=an_hour_a_fit)
    assert kinds(job for stage in planner.stages[1:] for job in stage) == [MAJORITY] * 5


def test_a_wrong_clock_cannot_ruin_a_slot():
    assert Slot(10, time.time() + 3600).seconds_left() == 10
    assert Slot(10, time.time() - 3600).seconds_left() == 5


def test_only_local_searches_write_their_own_checkpoints(tmp_path):
    for planner in (Planner(2), Planner(2, are_local=False)):
        run_jobs(
            jobs_of(2), planner, CheckpointFolder(tmp_path / str(planner.are_local), jobs_of(2))
        )
        paths = [job.checkpoint for job in searches_in(planner.stages[0])]
        assert [path is not None for path in paths] == [planner.are_local] * 2


def test_a_search_that_ran_out_of_time_is_taken_further_next_time(tmp_path):
    jobs = CrossValidation(
        {"gap": GAPClassifier(population_size=6, random_state=0)}, draw_folds(ROWS, 1, 0)
    ).jobs()
    (unbroken,) = run_jobs(jobs, Workers())
    (cut,) = run_jobs(jobs, Workers(), CheckpointFolder(tmp_path, jobs), Budget.of(0, False))
    (resumed,) = run_jobs(jobs, Workers(), CheckpointFolder(tmp_path, jobs))
    assert cut.is_cut_short
    assert not resumed.is_cut_short
    assert resumed.found == unbroken.found
    assert {path.name for path in tmp_path.iterdir()} == {"plan", "0.result"}
