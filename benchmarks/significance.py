"""The tests of the sources, and a stricter one."""

import math
import warnings

import numpy as np
from scipy import stats

from evofeat.evaluation.scores.statistics import Spread

LEVEL = 0.05
ROUNDING_NOISE = 1e-9


def paired_t(first, second):
    """Student's t of paired scores. It takes splits as independent, though they share rows."""
    spread = _mean_difference(first, second)
    if spread.error > ROUNDING_NOISE:
        return spread.value / spread.error
    if spread.freedom == 0:
        return math.nan
    return math.copysign(math.inf, spread.value) if abs(spread.value) > ROUNDING_NOISE else 0.0


def is_significant(t, n_pairs):
    return bool(2 * stats.t.sf(abs(t), n_pairs - 1) < LEVEL)


def across_sets(first, second):
    """The mean difference and its 95% interval, each data set counting as one observation.

    Both are series whose index has the level "data".
    """
    means = (scores.groupby("data").mean() for scores in (first, second))
    return _mean_difference(*means).difference()


def welch_side(scores, others):
    """1 or -1 if `scores` lie above or below `others` by Welch's test, else 0."""
    with warnings.catch_warnings(action="ignore"):  # Tree sizes can be the same in every fold.
        p_value = stats.ttest_ind(scores, others, equal_var=False).pvalue
    return int(np.sign(np.mean(scores) - np.mean(others))) if p_value < LEVEL else 0


def _mean_difference(first, second):
    differences = np.asarray(first - second, float)
    error = stats.sem(differences) if len(differences) > 1 else 0.0
    return Spread(float(differences.mean()), float(error), len(differences) - 1)
