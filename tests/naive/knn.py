"""One nearest neighbour, a pair of values at a time."""

import math

import numpy as np


def difference(new, old, training, n_levels):
    if n_levels:
        return float(new != old)
    known = [value for value in [*training, new] if not math.isnan(value)]
    low, width = min(known, default=0), np.ptp(known or [0])
    scaled = [(v - low) / width if width else 0 for v in (new, old) if not math.isnan(v)]
    if len(scaled) == 2:
        return scaled[0] - scaled[1]
    return max(scaled[0], 1 - scaled[0]) if scaled else 1


def distance(new, old, values, n_levels):
    return sum(difference(*cell) ** 2 for cell in zip(new, old, values.T, n_levels, strict=True))


def predict_proba(values, n_levels, labels, n_classes, weights, new_rows):
    proba = []
    for new in new_rows:
        distances = np.array([distance(new, old, values, n_levels) for old in values])
        nearest = distances <= distances.min() + 1e-12
        votes = 1 / len(values) + np.bincount(labels[nearest], weights[nearest], n_classes)
        proba.append(votes / votes.sum())
    return np.array(proba)
