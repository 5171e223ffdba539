"""The pairs of columns whose product follows the residuals, though neither does alone."""

from collections.abc import Sequence

import numpy as np

from evofeat.arrays import Floats
from evofeat.formula.formula import Formula
from evofeat.search.evo.effects.features import Sample

_MOST_PRODUCTS = 1e10
_MOST_SCORES = 3
_CLIP = 2.5


def strongest_pairs(
    sample: Sample, gradient: Floats, features: Sequence[Formula], count: int
) -> list[tuple[Formula, Formula]]:
    """One matrix product tests every pair. Past its budget, the first features are taken."""
    features = features[: int(np.sqrt(_MOST_PRODUCTS / sample.n_rows))]
    if len(features) < 2:
        return []
    standard = np.empty((len(features), sample.n_rows), np.float32)
    for row, formula in zip(standard, features, strict=True):
        profile = sample.profile(formula)
        with np.errstate(over="ignore"):
            scaled = (sample.values(formula) - profile.median) / (profile.spread or 1.0)
        row[:] = np.nan_to_num(scaled).clip(-_CLIP, _CLIP)
    standard -= standard.mean(axis=1, keepdims=True)
    standard /= np.maximum(standard.std(axis=1, keepdims=True), 1e-6)
    gradient = gradient / max(abs(gradient).max(), 1e-300)
    largest = np.argsort(-np.square(gradient).sum(axis=1), kind="stable")[:_MOST_SCORES]
    strengths = sum(
        np.square(standard * each.astype(np.float32) @ standard.T) for each in gradient[largest]
    )
    flat = np.triu(strengths, 1).ravel()
    best = np.argpartition(-flat, min(count, len(flat) - 1))[:count]
    pairs = [divmod(int(at), len(features)) for at in np.sort(best) if flat[at] > 0]
    return [(features[first], features[second]) for first, second in pairs]
