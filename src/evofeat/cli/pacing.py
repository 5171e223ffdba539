"""How a command spends its cores and its time budget."""

import math
from typing import Any

from evofeat.evaluation.fits.budget import Budget
from evofeat.evaluation.fits.workers import Workers
from evofeat.evaluation.rows import Rows
from evofeat.jit.compiled import working_seconds

_DEFAULT_FOLDS = 5
_MOST_ROWS_FOR_FOLDS = 20_000
# Each fold prepares every column for every class, however little time it has.
_MOST_COLUMNS_A_SECOND = 50

# Worker processes take about two seconds to start, which shorter work does not win back.
_LEAST_WORK_FOR_PROCESSES = 10.0
_LEAST_BUDGET_FOR_PROCESSES = 20.0

# What follows the fits cannot be stopped, so a budget sets time aside for it. The report takes
# about as long as starting and reading did, up to a point: it samples a large table. Its charts
# grow with the classes, again up to a point.
SCORING_SECONDS = 1.0
_MOST_REPORT_SECONDS = 3.0
_REPORT_SECONDS_A_CLASS = 0.1
_MOST_CHARTED_CLASSES = 30


def default_folds(rows: Rows, seconds: float | None) -> int:
    """One held-out part where five folds would cost too much."""
    columns = rows.X.shape[1] * max(int(rows.target.strata.max()), 1)
    is_too_wide = seconds is not None and columns > _MOST_COLUMNS_A_SECOND * max(seconds, 2)
    return 1 if len(rows) > _MOST_ROWS_FOR_FOLDS or is_too_wide else _DEFAULT_FOLDS


def workers_for(jobs: int, seconds: float | None, for_short_work: Workers) -> Workers:
    workers = Workers.active(jobs)
    is_short = seconds is not None and seconds < _LEAST_BUDGET_FOR_PROCESSES
    return for_short_work if is_short and workers.are_local else workers


def fit_budget(seconds: float, spent: float, rows: Rows, has_estimate: bool) -> Budget:
    """For the fits of `evofeat fit`, when `spent` of its `seconds` are gone."""
    n_classes = min(len(rows.target.bands()[1]), _MOST_CHARTED_CLASSES)
    report = min(spent, _MOST_REPORT_SECONDS) + _REPORT_SECONDS_A_CLASS * n_classes
    return Budget.of(seconds, has_estimate, spent + SCORING_SECONDS * has_estimate + report)


class FitPacing:
    """The search on all rows and each round of the `n_searches` in folds share a budget equally."""

    def __init__(
        self, workers: Workers, for_short_work: Workers, budget: Budget | None, n_searches: int
    ) -> None:
        self.workers, self._for_short_work = workers, for_short_work
        self.budget, self._n_searches = budget, n_searches
        self._rounds = math.ceil(n_searches / workers.count)
        self._started = working_seconds()
        self.first_share = None if budget is None else budget.for_searches() / (1 + self._rounds)

    def learn_from(self, fitted: Any, rows: Rows) -> None:
        """Plan the folds by how long the fit on all rows has just taken."""
        if self.budget is not None and self.first_share is not None:
            overrun = working_seconds() - self._started - self.first_share
            self.budget = self.budget.after_first_search(self._rounds, overrun)
        elif self.workers.are_local and self._work(fitted, rows) < _LEAST_WORK_FOR_PROCESSES:
            self.workers = self._for_short_work

    def _work(self, fitted: Any, rows: Rows) -> float:
        """Roughly how many seconds the held-out estimate would take on one core."""
        search = sum(step["seconds"] for step in getattr(fitted, "history_", []))
        baselines = 0.2 * len(rows.target.bands()[1]) + len(rows) / 2000
        return self._n_searches * (search + baselines) or baselines
