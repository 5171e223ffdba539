"""Rows in groups by their predictions."""

import numpy as np

from evofeat.arrays import Floats, Ints


def equal_groups(predicted: Floats, weights: Floats, count: int) -> list[Ints]:
    """Up to `count` groups of about equal weight, lowest first. Equal predictions stay together."""
    shares = np.arange(1, count) / count
    edges = np.quantile(predicted, shares, weights=weights, method="inverted_cdf")
    groups = np.searchsorted(edges, predicted)
    return [np.flatnonzero(groups == group) for group in np.unique(groups)]
