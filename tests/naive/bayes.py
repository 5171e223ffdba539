"""Naive Bayes as a product, a value and a class at a time."""

import numpy as np
from scipy.stats import norm


def likelihood(new, column, n_levels, weights):
    """`weights` is 0 outside the class."""
    column, weights = column[~np.isnan(column)], weights[~np.isnan(column)]
    if np.isnan(new):
        return 1
    if n_levels:
        return (weights[column == new].sum() + 1) / (weights.sum() + n_levels)
    steps = np.diff(np.unique(column))
    precision = (column.max() - column.min()) / len(steps) if len(steps) else 0.01
    rounded, mean, variance = np.rint(column / precision) * precision, 0, 0
    if weights.any():
        mean = np.average(rounded, weights=weights)
        variance = np.average((rounded - mean) ** 2, weights=weights)
    offset = abs(np.rint(new / precision) * precision - mean)
    ends = [offset - precision / 2, offset + precision / 2]
    near, far = norm.sf(ends, scale=max(variance**0.5, precision / 6))
    return max(near - far, 1e-75)


def score(new, values, n_levels, weights):
    cells = zip(new, values.T, n_levels, strict=True)
    return np.log(weights.sum() + 1) + sum(np.log(likelihood(*cell, weights)) for cell in cells)


def predict_proba(values, n_levels, labels, n_classes, weights, new_rows):
    by_class = [weights * (labels == label) for label in range(n_classes)]
    scores = np.array([[score(new, values, n_levels, w) for w in by_class] for new in new_rows])
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
