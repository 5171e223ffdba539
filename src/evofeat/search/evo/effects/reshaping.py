"""Choosing again how much each effect of a model may bend, and where."""

from collections.abc import Collection

import numpy as np

from evofeat.arrays import Floats
from evofeat.fitting.linalg import whitener
from evofeat.formula.formula import Formula
from evofeat.search.evo.effects.basis import Shapes
from evofeat.search.evo.effects.cycle import Cycle
from evofeat.search.evo.effects.knots import finer_knots
from evofeat.search.evo.effects.prices import Effect
from evofeat.search.evo.effects.screening import Test

_MOST_NEW_FEATURES = 6
_LEAST_ROWS = 8.0
_LEAST_SHARE = 0.001


def reshape(cycle: Cycle, knotted: Collection[Formula] = (), only: Formula | None = None) -> None:
    """All the changes at once or, if together they fail, the most promising alone.

    The `knotted` features may get further knots.
    """
    effects = cycle.model.effects
    changes = {}
    for position, formula in enumerate(cycle.model.formulas):
        if only not in (None, formula):
            continue
        cycle.run.check()
        gain, effect = _best_shape(cycle, position, effects[position])
        if formula in knotted and (finer := _with_more_knots(cycle, position, effect)):
            gain, effect = max((gain, effect), _best_shape(cycle, position, finer), key=_first)
        gain -= cycle.screen.loss((position,)) - cycle.prices.of_shape(effects[position])
        if effect != effects[position] and gain > 0.1:
            changes[position] = gain, effect
    if not changes:
        return
    best = max(changes, key=lambda position: changes[position][0])
    for chosen in dict.fromkeys([tuple(changes), (best,)]):
        changed = [changes[at][1] if at in chosen else each for at, each in enumerate(effects)]
        if cycle.offer(cycle.fit(changed)):
            return


def _first(pair: tuple[float, Effect]) -> float:
    return pair[0]


def _best_shape(cycle: Cycle, position: int, effect: Effect) -> tuple[float, Effect]:
    shapes = cycle.fitter.shapes(effect.formula, effect.knots)
    if not shapes.table.shape[1]:
        return -np.inf, effect
    test = cycle.screen.without(cycle.screen.test(shapes), (position,))
    return cycle.best_prior(test, effect)


def _with_more_knots(cycle: Cycle, position: int, effect: Effect) -> Effect | None:
    """With the knots of the corners, steps and spikes that the residuals ask for, if any."""
    fitter = cycle.fitter
    coarse = fitter.shapes(effect.formula, effect.knots)
    if not coarse.can_bend or not fitter.tuning.fine_intervals:
        return None
    values, weights = coarse.cells.feature.distinct
    grid = finer_knots(values, weights, coarse.cells.knots, fitter.tuning.fine_intervals)
    if not fitter.may_bend:
        grid = np.union1d(effect.knots, grid[[0, -1]])
    if len(grid) == len(effect.knots):
        return None
    fine = fitter.shapes(effect.formula, tuple(grid.tolist()))
    test = cycle.screen.without(cycle.screen.test(fine), (position,))
    knots = _greedy_knots(cycle, _given_curve(test, coarse, fine, effect), fine, effect)
    if len(knots) == len(effect.knots):
        return None
    added = effect.n_added + len(knots) - len(effect.knots)
    return Effect(effect.formula, knots, effect.scale, effect.bend, added)


def _given_curve(test: Test, coarse: Shapes, fine: Shapes, effect: Effect) -> tuple[Floats, Floats]:
    """The test of the fine rises, once the coarse curve has taken what it can."""
    n_apart = coarse.table.shape[1] - coarse.n_shape
    mapping = np.zeros((fine.table.shape[1], coarse.table.shape[1]))
    mapping[: fine.n_shape, : coarse.n_shape] = rises_within(fine.cells.knots, coarse.cells.knots)
    mapping[fine.n_shape :, coarse.n_shape :] = np.eye(n_apart)
    mapping = mapping @ coarse.roots[min(2, len(coarse.roots) - 1)] * effect.scale
    slopes, informations = [], []
    for slope, information in zip(test.slope, test.information, strict=True):
        root = whitener(mapping.T @ information @ mapping + np.eye(mapping.shape[1])) @ mapping.T
        taken = root @ information
        slopes.append(slope - root @ slope @ taken)
        informations.append(information - taken.T @ taken)
    rises = slice(fine.n_shape)
    return np.array(slopes)[:, rises], np.array(informations)[:, rises, rises]


def rises_within(fine: Floats, coarse: Floats) -> Floats:
    """What share of each coarse rise falls in each fine interval, shape (fine, coarse)."""
    return np.diff(((fine[:, None] - coarse[:-1]) / np.diff(coarse)).clip(0, 1), axis=0)


def _greedy_knots(
    cycle: Cycle, test: tuple[Floats, Floats], fine: Shapes, effect: Effect
) -> tuple[float, ...]:
    grid, (slopes, informations) = fine.cells.knots, test
    is_knot = np.isin(grid, effect.knots)
    variance = 4 * max(effect.scale, cycle.prices.typical_scale) ** 2
    for _ in range(_MOST_NEW_FEATURES):
        rises, needed = _bumps(grid, is_knot, fine.cells.rows[: len(grid)])
        pulls, moved = slopes @ rises, informations @ rises
        strengths = np.maximum((moved * rises).sum(axis=1), 0) + 1 / variance
        gains = (pulls**2 / strengths - np.log(strengths * variance)).sum(axis=0) / 2
        gains -= (needed & ~is_knot[:, None]).sum(axis=0) * cycle.prices.of_knot
        if not len(gains) or gains.max() <= 0:
            break
        best = int(gains.argmax())
        is_knot |= needed[:, best]
        taken = moved[:, :, best] / strengths[:, best, None]
        slopes = slopes - taken * pulls[:, best, None]
        informations = informations - taken[:, :, None] * moved[:, None, :, best]
    return tuple(grid[is_knot].tolist())


def _bumps(grid: Floats, is_knot: np.ndarray, rows: Floats) -> tuple[Floats, np.ndarray]:
    """The fine rises of every corner, step and spike, and the knots that each needs."""
    count, knots = len(grid), grid[is_knot]
    after = np.searchsorted(knots, grid)
    # A corner rises from the knot before it and falls to the next; past the ends it only rises.
    left = knots[np.maximum(after - 1, 0)]
    right = knots[np.minimum(after, len(knots) - 1)]
    with np.errstate(divide="ignore", invalid="ignore"):
        up = np.nan_to_num((grid[:, None] - left) / (grid - left)).clip(0, 1) * (after > 0)
        down = np.nan_to_num((grid[:, None] - grid) / (right - grid)).clip(0, 1)
    corners = np.diff(up - down * (after < len(knots)), axis=0)
    steps, own = np.eye(count - 1), np.eye(count, dtype=np.bool_)
    step_knots = own[:, :-1] | own[:, 1:]
    rises = np.hstack([corners, steps, steps[:, :-1] - steps[:, 1:]])
    needed = np.hstack([own, step_knots, step_knots[:, :-1] | step_knots[:, 1:]])
    # A few rows at an end must not get a stretch of their own.
    below, least = rows.cumsum()[:-1], max(_LEAST_ROWS, _LEAST_SHARE * rows.sum())
    has_rows = np.minimum(below, rows.sum() - below) >= least
    beyond = np.where(grid < knots[0], rows[grid < knots[0]].sum(), rows[grid > knots[-1]].sum())
    is_inside = np.append(has_rows, False) & np.append(False, has_rows)
    may_bend = np.where(
        (knots[0] < grid) & (grid < knots[-1]), is_inside, beyond >= _LEAST_ROWS / 2
    )
    is_sound = np.concatenate([may_bend, has_rows, is_inside[1:-1] & (rows[1:-1] >= _LEAST_ROWS)])
    is_sound &= (needed & ~is_knot[:, None]).any(axis=0)
    return rises[:, is_sound], needed[:, is_sound]
