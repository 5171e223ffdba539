"""Training rows in one order, with repeats merged, so that their given order changes nothing."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.search.problem import Problem

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_LARGEST_COUNT = 2.0**53


def canonical(problem: Problem, names: Sequence[str]) -> tuple[Problem, Ints]:
    """The distinct rows with their total weights, and an order of the columns by their contents.

    The rows come in the order of a hash, so the first so many of them are a random sample.
    """
    keys = _mixed(problem.labels.astype(np.uint64))
    for part in (problem.values, problem.offset):
        keys = keys if part is None else _mixed(keys ^ _bits(part))
    counts = np.rint(problem.weights.clip(1, _LARGEST_COUNT)).astype(np.uint64)
    digests = [int(_mixed(keys ^ _bits(values)) @ counts) for values in problem.data.T]
    order = sorted(range(problem.n_columns), key=lambda index: (digests[index], names[index]))
    for index in order:
        keys = _mixed(keys ^ _bits(problem.data[:, index]))
    if problem.groups is not None:
        # A group's number depends on the order of the rows, and the sum of its rows' keys does not.
        by_group = np.zeros(problem.groups.max() + 1, np.uint64)
        np.add.at(by_group, problem.groups, keys * counts)
        problem = replace(problem, groups=np.argsort(np.argsort(by_group))[problem.groups])
        keys = _mixed(keys ^ problem.groups.astype(np.uint64))  # type: ignore[union-attr]
    rows = np.lexsort((problem.weights, keys))
    firsts = np.flatnonzero(np.append(True, np.diff(keys[rows]) != 0))
    weights = np.add.reduceat(problem.weights[rows], firsts)
    return replace(problem.take(rows[firsts]), weights=weights), np.array(order, np.int64)


def _bits(values: Floats) -> np.ndarray:
    """Alike for 0 and -0, and for every NaN."""
    return np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64)


def _mixed(keys: np.ndarray) -> np.ndarray:
    for _ in range(2):
        keys = (keys ^ (keys >> np.uint64(32))) * _MIXER + np.uint64(1)
    return keys
