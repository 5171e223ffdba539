"""The features that dates offer. A date itself is none, since new rows lie beyond its range."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

import numpy as np

from evofeat.arrays import Floats
from evofeat.formula.calendar import DATE_OPERATORS
from evofeat.formula.evaluate import unprotected
from evofeat.formula.formula import Formula, apply, column

# Over fewer days, a cycle has not come round, and would only stand in for the date itself.
_LEAST_DAYS = {"month": 330, "weekday": 7, "hour": 1}
_MOST_NEIGHBOURS = 8


def date_features(data: Floats, dates: Sequence[int]) -> list[Formula]:
    """Those that vary in `data`, of shape (rows, columns), whose columns `dates` hold dates."""
    return [formula for formula in _candidates(data, dates) if _span(unprotected(formula, data))]


def misuses_dates(formula: Formula, dates: Collection[int]) -> bool:
    """Whether it takes a date for a number, or gives an operator on dates anything else."""
    if formula.op in DATE_OPERATORS:
        return not all(arg.is_column and arg.index in dates for arg in formula.args)
    if formula.is_column:
        return formula.index in dates
    return formula.op != "missing" and any(misuses_dates(arg, dates) for arg in formula.args)


def _candidates(data: Floats, dates: Sequence[int]) -> Iterator[Formula]:
    filled = [index for index in dates if not np.isnan(data[:, index]).all()]
    ordered = sorted(filled, key=lambda index: np.nanmean(data[:, index]))
    for (i, start), (j, end) in combinations(enumerate(ordered), 2):
        if i == 0 or j - i <= _MOST_NEIGHBOURS:
            between = data[:, end] - data[:, start]
            pair = (start, end) if (between > 0).sum() >= (between < 0).sum() else (end, start)
            yield apply("days", *map(column, pair))
    for index in ordered:
        span = _span(data[:, index])
        yield from (apply(op, column(index)) for op, least in _LEAST_DAYS.items() if span >= least)
        yield apply("missing", column(index))


def _span(values: Floats) -> float:
    return float(np.nan_to_num(np.fmax.reduce(values) - np.fmin.reduce(values)))
