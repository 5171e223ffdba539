"""Running many jobs: sharing out cores and time, and keeping what is finished."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from evofeat.evaluation.fits.baselines import Baseline
from evofeat.evaluation.fits.budget import Budget, Slot
from evofeat.evaluation.fits.checkpoint_folder import Store
from evofeat.evaluation.fits.job import Job, Result
from evofeat.evaluation.fits.workers import Workers

OnFit = Callable[[int, int], None]
"""Told how many jobs are done, and how many there are."""


def run_jobs(
    jobs: Sequence[Job],
    workers: Workers,
    store: Store | None = None,
    budget: Budget | None = None,
    on_fit: OnFit = lambda done, total: None,
) -> list[Result]:
    """The result of each job. Without a budget, it does not depend on the workers."""
    kept = {number: store.result(number) for number in range(len(jobs))} if store else {}
    results = {number: result for number, result in kept.items() if result is not None}
    pending = {number: job for number, job in enumerate(jobs) if number not in results}
    if store:
        store.claim()
    on_fit(len(results), len(jobs))
    for stage in _stages(pending, workers, budget):
        numbers = list(stage)
        calls = [_checkpointed(stage[n], n, store, workers).run for n in numbers]
        for position, result in workers.run(calls):
            results[numbers[position]] = result
            # A search that ran out of time is not finished: the next run takes it further.
            if store and not result.is_cut_short:
                store.keep(numbers[position], result)
            on_fit(len(results), len(jobs))
    return [results[number] for number in range(len(jobs))]


def _checkpointed(job: Job, number: int, store: Store | None, workers: Workers) -> Job:
    if store is None or not workers.are_local:
        return job
    return replace(job, checkpoint=store.search_path(number))


def _stages(jobs: dict[int, Job], workers: Workers, budget: Budget | None) -> list[dict[int, Job]]:
    """The jobs in the order to run them, long ones first, with their threads and time."""
    baselines = {n: job for n, job in jobs.items() if isinstance(job.estimator, Baseline)}
    others = {n: job for n, job in jobs.items() if n not in baselines}
    if budget is not None:
        start = time.time()
        others = _in_slots(others, workers.count, start, budget.searches)
        baselines = _in_slots(baselines, workers.count, start + budget.searches, budget.baselines)
    threads = max(1, workers.count // max(1, len(others))) if workers.are_local else 1
    if workers.count > 1 or not workers.are_local:
        others = {number: replace(job, threads=threads) for number, job in others.items()}
    # Searches that have several threads each leave no core for a baseline.
    stages = [others, baselines] if threads > 1 else [others | baselines]
    return [stage for stage in stages if stage]


def _in_slots(jobs: dict[int, Job], at_once: int, start: float, seconds: float) -> dict[int, Job]:
    each = seconds / max(1, math.ceil(len(jobs) / at_once))
    return {
        number: replace(job, slot=Slot(each, start + each * (position // at_once + 1)))
        for position, (number, job) in enumerate(jobs.items())
    }
