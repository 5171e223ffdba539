"""Ranking hundreds of numeric features at once, each by one rough curve."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from evofeat.arrays import Floats
from evofeat.formula.formula import Formula
from evofeat.search.evo.effects.features import LARGEST, Sample
from evofeat.search.evo.effects.prices import Prices
from evofeat.search.evo.effects.screening import Dropped, Screen, Test
from evofeat.search.run import Run

_QUANTILES = np.array([0.01, 0.3, 0.7, 0.99])
_KNOT_ROWS = 256
_VALUES_AT_ONCE = 80_000
_ROWS_WORTH_THREADS = 5000
_SCALES = np.array([0.5, 1.5, 5.0, 15.0])
_N_RISES = len(_QUANTILES) - 1
# The prior of the rises is a line in the ranks and a moderate bend; the rows set apart come last.
_RISES = np.diff(_QUANTILES) * np.sqrt(12)
_COVARIANCE = np.diag([*[0.4] * _N_RISES, 2.0]) + np.pad(np.outer(_RISES, _RISES), (0, 1))
_ROOT = np.linalg.cholesky(_COVARIANCE)

Options = Callable[[Formula], Sequence[tuple[Dropped, float]]]
"""The sets of effects that a feature might replace, each with the change in the model's price."""


def rough_gains(
    screen: Screen,
    sample: Sample,
    formulas: Sequence[Formula],
    options: Options,
    prices: Prices,
    run: Run,
) -> Floats:
    """For each feature, the gain of its best option."""
    step = max(4, _VALUES_AT_ONCE // sample.n_rows)
    step_count = run.n_threads if sample.n_rows >= _ROWS_WORTH_THREADS else 1
    tests: list[Test] = []
    for start in range(0, len(formulas), step * step_count):
        # The evaluator serves one thread.
        values = np.array([sample.values(f) for f in formulas[start : start + step * step_count]])
        parts = [values[first : first + step] for first in range(0, len(values), step)]
        tests += run.map(lambda part: screen.test_many(_designs(part)), parts)
    whole = Test(*map(np.concatenate, zip(*tests, strict=True)))
    members: dict[Dropped, list[tuple[int, float]]] = defaultdict(list)
    for position, formula in enumerate(formulas):
        for dropped, price in options(formula):
            members[dropped].append((position, price))
    best = np.full(len(formulas), -np.inf)
    scales = _SCALES * prices.typical_scale
    for dropped, pairs in members.items():
        positions, costs = map(np.array, zip(*pairs, strict=True))
        test = screen.without(Test(*(part[positions] for part in whole)), dropped)
        gains = (screen.gains(test, _ROOT, scales) - prices.of_scales(scales)).max(axis=1)
        best[positions] = np.fmax(best[positions], gains - costs - screen.loss(dropped))
    return best


def _designs(values: Floats) -> np.ndarray:
    """Shape (features, coefficients, rows): ramps between quantiles, and the rows set apart."""
    values = values.clip(-LARGEST, LARGEST)
    knots = _knots(np.sort(values[:, :_KNOT_ROWS], axis=1))
    span = np.maximum(knots[:, -1:] - knots[:, :1], 1 / LARGEST)
    places = ((values - knots[:, :1]) / span).clip(0, 1).astype(np.float32)
    knots = ((knots - knots[:, :1]) / span).astype(np.float32)
    designs = np.empty((len(values), _N_RISES + 1, values.shape[1]), np.float32)
    ramps, is_apart = designs[:, :-1], np.isnan(places)
    np.subtract(places[:, None], knots[:, :-1, None], out=ramps)
    ramps *= 1 / np.maximum(np.diff(knots), 1e-20)[:, :, None]
    # Unlike clip, these turn NaN into 0.
    np.fmin(np.fmax(ramps, 0, out=ramps), 1, out=ramps)
    designs[:, -1] = is_apart
    if is_apart.any():
        ramps += np.float32(0.5) * designs[:, -1:]
    return designs


def _knots(ordered: Floats) -> Floats:
    """Quantiles in which a value that many rows share counts as a few rows."""
    is_new = np.diff(ordered, prepend=-np.inf) > 0
    ranks = np.cumsum(is_new + 0.1 * ~np.isnan(ordered), axis=1)
    targets = ranks[:, -1:] * _QUANTILES
    positions = (ranks[:, None] < targets[:, :, None]).sum(axis=2)
    return np.nan_to_num(np.take_along_axis(ordered, positions, axis=1))
