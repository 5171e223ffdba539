"""How a command spends its cores and its time budget."""

import math
from typing import Any

from evofeat.evaluation.fits.budget import Budget
from evofeat.evaluation.fits.workers import Workers
from evofeat.evaluation.rows import Rows
from evofeat.jit.compiled import working_seconds

_DEFAULT_FOLDS = 5
_MOST_ROWS_FOR_FOLDS = 20_000
# Each fold prepares every column, however little time it has.
_MOST_COLUMNS_A_SECOND = 50

# Worker processes take about two seconds to start, which shorter work does not win back.
_LEAST_WORK_FOR_PROCESSES = 6.0
_LEAST_BUDGET_FOR_PROCESSES = 20.0

# What follows the fits cannot be stopped, so a budget sets time aside for it. The report takes
# about as long as starting and reading did, up to a point: it samples a large table.
SCORING_SECONDS = 1.0
_MOST_REPORT_SECONDS = 5.0


def default_folds(n_rows: int, n_columns: int, seconds: float | None) -> int:
    """One held-out part where five folds would cost too much."""
    is_too_wide = seconds is not None and n_columns > _MOST_COLUMNS_A_SECOND * max(seconds, 2)
    return 1 if n_rows > _MOST_ROWS_FOR_FOLDS or is_too_wide else _DEFAULT_FOLDS


def workers_for(jobs: int, seconds: float | None) -> Workers:
    workers = Workers.active(jobs)
    is_short = seconds is not None and seconds < _LEAST_BUDGET_FOR_PROCESSES
    return Workers() if is_short and workers.are_local else workers


class FitPacing:
    """The search on all rows and each round of folds get equal shares of `seconds`.

    `spent` seconds are gone already. `n_searches` counts those of the held-out estimate, and is
    None without one.
    """

    def __init__(
        self, jobs: int, seconds: float | None, spent: float, n_searches: int | None
    ) -> None:
        self.workers = workers_for(jobs, seconds)
        self.budget: Budget | None = None
        self._n_searches = n_searches or 0
        self._rounds = math.ceil(self._n_searches / self.workers.count)
        self._first_share, self._started = math.inf, working_seconds()
        if seconds is not None:
            has_estimate = n_searches is not None
            other_work = spent + SCORING_SECONDS * has_estimate + min(spent, _MOST_REPORT_SECONDS)
            self.budget = Budget.of(seconds, has_estimate, other_work)
            self._first_share = self.budget.for_searches() / (1 + self._rounds)

    @property
    def first_share(self) -> float | None:
        """The seconds of the search on all rows."""
        return None if self.budget is None else self._first_share

    def learn_from(self, fitted: Any, rows: Rows) -> None:
        """Plan the folds by how long the fit on all rows has just taken."""
        if self.budget is not None:
            overrun = working_seconds() - self._started - self._first_share
            self.budget = self.budget.after_first_search(self._rounds, overrun)
        elif self.workers.are_local and self._work(fitted, rows) < _LEAST_WORK_FOR_PROCESSES:
            self.workers = Workers()

    def _work(self, fitted: Any, rows: Rows) -> float:
        """Roughly how many seconds the held-out estimate would take on one core."""
        search = sum(step["seconds"] for step in getattr(fitted, "history_", []))
        baselines = 0.2 * len(rows.target.bands()[1]) + len(rows) / 2000
        return self._n_searches * (search + baselines) or baselines
