"""Dividing a time budget among many fits."""

import time
from dataclasses import dataclass
from typing import Any

_BASELINES_SHARE = 0.25
_QUICKEST_BASELINE = 0.15  # seconds, on average, however few the rows


@dataclass(frozen=True)
class Budget:
    """Seconds for all the searches, and for all the baselines."""

    searches: float
    baselines: float

    @classmethod
    def of(cls, seconds: float, n_baselines: float, closing: float = 0.0) -> "Budget":
        """Half at least is for the searches. `n_baselines` counts the fits of one worker.

        `closing` seconds are set aside for what follows the last fit, as far as that allows.
        """
        baselines = max(seconds * _BASELINES_SHARE, n_baselines * _QUICKEST_BASELINE)
        baselines = min(baselines, seconds / 2) if n_baselines else 0.0
        return cls(max(seconds - baselines - closing, seconds / 2), baselines)


@dataclass(frozen=True)
class Slot:
    """A job's part of a time budget. It ends by the wall clock, so that delays are made up."""

    seconds: float
    end: float

    def seconds_left(self) -> float:
        # The bounds also cover a worker whose clock is wrong.
        return min(max(self.end - time.time(), self.seconds / 2), self.seconds)


def tighter(limit: Any, seconds: float) -> Any:
    """The lower of two time limits. One that is no number is left for `fit` to refuse."""
    if limit is None:
        return seconds
    return min(limit, seconds) if isinstance(limit, int | float) else limit
