"""Running many jobs: sharing out cores and time, and keeping what is finished."""

import math
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from evofeat.estimators.searching import SearchEstimator
from evofeat.evaluation.fits.baselines import Baseline
from evofeat.evaluation.fits.budget import Budget, Slot
from evofeat.evaluation.fits.checkpoint_folder import CheckpointFolder
from evofeat.evaluation.fits.job import Job
from evofeat.evaluation.fits.result import Result
from evofeat.evaluation.fits.workers import Workers
from evofeat.jit.compiled import working_seconds

OnFit = Callable[[int, int], None]
"""Told how many jobs are done, and how many there are."""

Jobs = dict[int, Job]


def run_jobs(
    jobs: Sequence[Job],
    workers: Workers,
    folder: CheckpointFolder | None = None,
    budget: Budget | None = None,
    on_fit: OnFit = lambda done, total: None,
) -> list[Result | None]:
    """The result of each job, or None for a baseline that the budget has no time for.

    Without a budget, no result depends on the workers.
    """
    results = folder.claim() if folder else {}
    pending = {number: job for number, job in enumerate(jobs) if number not in results}
    on_fit(len(results), len(jobs))
    for stage in _stages(pending, workers, budget, results):
        numbers = list(stage)
        calls = [_checkpointed(stage[n], n, folder, workers).run for n in numbers]
        # Jobs in threads restore the warnings' state out of turn, which would mute later ones.
        with warnings.catch_warnings():
            for position, result in workers.run(calls):
                if result is None:
                    continue
                results[numbers[position]] = result
                # A fit that ran out of time is not finished: the next run takes it further.
                if folder and not result.is_cut_short:
                    folder.keep(numbers[position], result)
                on_fit(len(results), len(jobs))
    return [results.get(number) for number in range(len(jobs))]


def _checkpointed(job: Job, number: int, folder: CheckpointFolder | None, workers: Workers) -> Job:
    if folder is None or not workers.are_local:
        return job
    return replace(job, checkpoint=folder.search_path(number))


def _stages(
    jobs: Jobs, workers: Workers, budget: Budget | None, results: dict[int, Result]
) -> Iterator[Jobs]:
    """The jobs to run together, long ones first. `results` fills up between the stages."""
    baselines = {n: job for n, job in jobs.items() if isinstance(job.estimator, Baseline)}
    others = {n: job for n, job in jobs.items() if n not in baselines}
    threads = max(1, workers.count // max(1, len(others))) if workers.are_local else 1
    if workers.count > 1 or not workers.are_local:
        others = {number: replace(job, threads=threads) for number, job in others.items()}
    if budget is not None:
        yield _searches_in_slots(others, workers.count, budget.for_searches())
        yield from _baselines_in_time(baselines, workers.count, budget.for_baselines(), results)
    elif threads > 1:
        # Searches that have several threads each leave no core for a baseline.
        yield from (others, baselines)
    else:
        yield others | baselines


def _searches_in_slots(jobs: Jobs, at_once: int, seconds: float) -> Jobs:
    """Equal slots for the rounds of searches; the jobs without a search come after them."""
    searches = [n for n, job in jobs.items() if isinstance(job.estimator, SearchEstimator)]
    start, each = time.time(), seconds / max(1, math.ceil(len(searches) / at_once))
    timed = {
        number: replace(jobs[number], slot=Slot(each, start + each * (position // at_once + 1)))
        for position, number in enumerate(searches)
    }
    return timed | {number: job for number, job in jobs.items() if number not in timed}


def _baselines_in_time(
    jobs: Jobs, at_once: int, seconds: float, results: dict[int, Result]
) -> Iterator[Jobs]:
    """One round at a time. A baseline that fails on a table is not tried on its other folds."""
    end = working_seconds() + seconds
    cheapest_first = sorted((job.estimator for job in jobs.values()), key=lambda b: b.reads_columns)
    for kind, is_free in {b.kind: not b.reads_columns for b in cheapest_first}.items():
        waiting = [number for number, job in jobs.items() if job.estimator.kind == kind]
        while waiting and ((left := end - working_seconds()) > 0 or is_free):
            slot = Slot(max(left, 0) / math.ceil(len(waiting) / at_once))
            started, waiting = waiting[:at_once], waiting[at_once:]
            yield {number: replace(jobs[number], slot=slot) for number in started}
            hopeless = {id(jobs[n].fold.train.source) for n in started if n not in results}
            waiting = [n for n in waiting if id(jobs[n].fold.train.source) not in hopeless]
