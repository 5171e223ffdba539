"""Dividing a time budget among many fits."""

import math
import time
from dataclasses import dataclass, replace
from typing import Any

from evofeat.jit.compiled import working_seconds

_LEAST_SECONDS_FOR_SEARCHES = 2.5
_BASELINES_SHARE = 0.25
# Enough for the linear baseline in five folds of a small table.
_LEAST_SECONDS_FOR_BASELINES = 0.5


@dataclass(frozen=True)
class Budget:
    """The fits should be over at `end`, by `working_seconds`.

    The searches leave `reserve` seconds for other work, but have `least` whatever that needs.
    """

    end: float
    reserve: float = 0.0
    least: float = 0.0

    @classmethod
    def of(cls, seconds: float, has_baselines: bool, other_work: float = 0.0) -> "Budget":
        """From now. `other_work` counts the seconds spent before, and those after the last fit."""
        reserve = max(seconds * _BASELINES_SHARE, _LEAST_SECONDS_FOR_BASELINES) * has_baselines
        least = max(seconds / 10, min(seconds / 2, _LEAST_SECONDS_FOR_SEARCHES))
        return cls(working_seconds() + seconds - other_work, reserve, least)

    def seconds_left(self) -> float:
        return self.end - working_seconds()

    def for_searches(self) -> float:
        return max(self.seconds_left() - self.reserve, self.least)

    def for_baselines(self) -> float:
        return max(self.seconds_left(), _LEAST_SECONDS_FOR_BASELINES)

    def after_first_search(self, later_rounds: int, overrun: float) -> "Budget":
        """The budget of the folds, given how long the search on all rows outlasted its share."""
        # A fold has two fits that cannot be stopped: the search's last, and one without evolution.
        reserve = self.reserve + 2 * later_rounds * max(overrun, 0)
        return replace(self, reserve=reserve, least=self.least * later_rounds / (1 + later_rounds))


@dataclass(frozen=True)
class Slot:
    """A job's part of a time budget. It ends by the wall clock, so that delays are made up."""

    seconds: float
    end: float = math.inf

    def seconds_left(self) -> float:
        # The bounds also cover a worker whose clock is wrong.
        return min(max(self.end - time.time(), self.seconds / 2), self.seconds)


def tighter(limit: Any, seconds: float) -> Any:
    """The lower of two time limits. One that is no number is left for `fit` to refuse."""
    if limit is None:
        return seconds
    return min(limit, seconds) if isinstance(limit, int | float) else limit
