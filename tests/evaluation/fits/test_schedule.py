import time

import numpy as np
import pytest

from evofeat import GAPClassifier
from evofeat.evaluation.contest import Contest
from evofeat.evaluation.fits.baselines import baselines
from evofeat.evaluation.fits.budget import Budget, Slot
from evofeat.evaluation.fits.checkpoint_folder import Store
from evofeat.evaluation.fits.job import Result
from evofeat.evaluation.fits.schedule import run_jobs
from evofeat.evaluation.fits.workers import Workers
from evofeat.evaluation.rows import checked_rows, draw_folds
from evofeat.evaluation.scores.metrics import Answers

X = np.random.default_rng(0).normal(size=(40, 2))
ROWS = checked_rows(X, X[:, 0] > 0, None, None)[0]


class Planner:
    """Workers that note the jobs of each stage, and run none."""

    def __init__(self, count, are_local=True):
        self.count, self.are_local, self.stages = count, are_local, []

    def run(self, calls):
        self.stages.append([call.__self__ for call in calls])
        return enumerate([Result(Answers(np.zeros(1), None))] * len(calls))


def jobs_of(n_folds):
    return Contest({**baselines(0), "gap": GAPClassifier()}, draw_folds(ROWS, n_folds, 0)).jobs()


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


def test_a_budget_is_shared_among_the_waves_of_searches():
    planner = Planner(2)
    run_jobs(jobs_of(5), planner, budget=Budget.of(40, n_baselines=10))
    slots = [job.slot for job in searches_in(planner.stages[0])]
    assert {slot.seconds for slot in slots} == {10}
    assert [slot.end - slots[0].end for slot in slots] == pytest.approx([0, 0, 10, 10, 20])
    assert planner.stages[0][-1].slot.end - slots[0].end == pytest.approx(30)


@pytest.mark.parametrize(
    ("seconds", "n_baselines", "searches", "baselines"),
    [(100, 20, 73, 25), (100, 0, 98, 0), (10, 20, 5, 3), (2, 20, 1, 1), (0, 20, 0, 0)],
)
def test_a_budget_allows_for_other_work_but_leaves_the_searches_half(
    seconds, n_baselines, searches, baselines
):
    assert Budget.of(seconds, n_baselines, closing=2) == Budget(searches, baselines)


def test_a_wrong_clock_cannot_ruin_a_slot():
    assert Slot(10, time.time() + 3600).seconds_left() == 10
    assert Slot(10, time.time() - 3600).seconds_left() == 5


def test_only_local_searches_write_their_own_checkpoints(tmp_path):
    for planner in (Planner(2), Planner(2, are_local=False)):
        run_jobs(jobs_of(2), planner, Store(tmp_path / str(planner.are_local), jobs_of(2)))
        paths = [job.checkpoint for job in searches_in(planner.stages[0])]
        assert [path is not None for path in paths] == [planner.are_local] * 2


def test_a_search_that_ran_out_of_time_is_taken_further_next_time(tmp_path):
    jobs = Contest(
        {"gap": GAPClassifier(population_size=6, random_state=0)}, draw_folds(ROWS, 1, 0)
    ).jobs()
    (unbroken,) = run_jobs(jobs, Workers())
    (cut,) = run_jobs(jobs, Workers(), Store(tmp_path, jobs), Budget(0, 0))
    (resumed,) = run_jobs(jobs, Workers(), Store(tmp_path, jobs))
    assert cut.is_cut_short
    assert not resumed.is_cut_short
    assert resumed.found == unbroken.found
    assert {path.name for path in tmp_path.iterdir()} == {"plan", "0.result"}
