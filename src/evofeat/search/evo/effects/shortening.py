"""From the smooth shapes of the search to the few points and groups that a person reads.

Every simplification is a linear constraint on an effect's coefficients. Its loss is read from
their normal posterior, and it is made where that loss is below the price of what it saves.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Bools, Floats
from evofeat.fitting.linalg import inverse, whitener, with_signs
from evofeat.formula.formula import Formula
from evofeat.outcomes.family import MOST_JOINT_SCORES
from evofeat.search.evo.effects.basis import Basis
from evofeat.search.evo.effects.cycle import Cycle
from evofeat.search.evo.effects.features import MISSING
from evofeat.search.evo.effects.fitter import Regression
from evofeat.search.evo.effects.reshaping import rises_within

_LEVELS_KEPT_APART = 8
_NARROWINGS = (1, 3, 9, 27)


class Short(NamedTuple):
    """A simplified effect. Each of the `groups` of cells is one point, or one group of levels."""

    formula: Formula
    basis: Basis
    groups: list[list[int]]
    coefficients: Floats


class _Belief:
    """Independent normal distributions of an effect's coefficients, one for each score."""

    def __init__(self, means: Floats, covariances: Floats) -> None:
        self.means, self.covariances = means, covariances

    def losses(self, constraints: Floats) -> Floats:
        """Of holding each row of the matrix, times the coefficients, at 0."""
        variances = (constraints @ self.covariances * constraints).sum(axis=2)
        return (np.square(self.means @ constraints.T) / np.maximum(variances, 1e-300)).sum(0) / 2

    def impose(self, constraint: Floats) -> None:
        pulls = self.covariances @ constraint
        gains = pulls / np.maximum(pulls @ constraint, 1e-300)[:, None]
        self.means = self.means - gains * (self.means @ constraint)[:, None]
        self.covariances = self.covariances - gains[:, :, None] * pulls[:, None]

    def part(self, span: slice, narrowing: float) -> "_Belief":
        return _Belief(self.means[:, span], self.covariances[:, span, span] / narrowing)

    def follow(self, span: slice, part: "_Belief", narrowing: float) -> None:
        """Condition all the coefficients on what was imposed on a `part` of them."""
        before = self.covariances[:, span, span]
        gains = self.covariances[:, :, span] @ np.array([inverse(each) for each in before])
        self.means = self.means + (gains @ (part.means - self.means[:, span])[..., None])[..., 0]
        learnt = before - part.covariances * narrowing
        self.covariances = self.covariances - gains @ learnt @ gains.mT


def shortened(cycle: Cycle) -> list[Short]:
    """The model's effects, without those that turn out flat unless the user keeps them.

    The weakest goes first, and the others take up what it loses. Were each simplified alone, two
    related effects could each leave a bend to the other.
    """
    regression, shorts = cycle.model.regression, {}
    joint = _Belief(regression.posterior.coefficients, cycle.screen.covariances(slice(None)))
    for position in np.argsort(regression.worths, kind="stable").tolist():
        basis, span = regression.bases[position], regression.spans[position]
        for narrowing in _NARROWINGS:
            belief = joint.part(span, narrowing)
            shorts[position] = _short(cycle.model.formulas[position], basis, belief, cycle)
            if _is_as_foreseen((belief.means - joint.means[:, span]) @ basis.design, cycle):
                break
        joint.follow(span, belief, narrowing)
    return [short for _, short in sorted(shorts.items()) if short]


def _short(formula: Formula, basis: Basis, belief: _Belief, cycle: Cycle) -> Short | None:
    is_kept = formula in cycle.fitter.constraints.kept
    price = cycle.prices.of_row + cycle.prices.tuning.score_price * (len(belief.means) - 1)
    if basis.cells.feature.n_levels:
        is_whole = is_kept and basis.n_shape <= _LEVELS_KEPT_APART
        shape, groups = _grouped(basis, belief, 0.0 if is_whole else price)
        signs = np.zeros(shape.shape[1])
    else:
        shape, groups, signs = _straightened(basis, belief, price, cycle.prices.of_turn, is_kept)
    apart = _apart(basis, belief, price)
    mapping = np.hstack([np.pad(shape, ((0, len(apart) - len(shape)), (0, 0))), apart])
    if not mapping.shape[1] and not is_kept:
        return None
    short = basis.restricted(mapping, shape.shape[1], np.pad(signs, (0, apart.shape[1])))
    return Short(formula, short, groups, belief.means @ mapping / np.square(mapping).sum(axis=0))


def _is_as_foreseen(change: Floats, cycle: Cycle) -> bool:
    """Whether a change of the scores costs about what the normal posterior says.

    Where some rows are all of one class, it says far too little (Hauck and Donner's effect).
    """
    posterior = cycle.model.regression.posterior
    before = posterior.likelihood
    loss = before.log - cycle.family.at(posterior.scores + change).log
    loss += float(np.vdot(before.gradient, change))
    return loss < float(np.vdot(before.curvature * change, change)) + cycle.prices.of_row


def _apart(basis: Basis, belief: _Belief, price: float) -> Floats:
    """The coefficients of the cells set apart, but for missing values that say nothing."""
    own = np.eye(len(basis.precision))[basis.n_shape :]
    has_missing = len(own) and basis.table[basis.cells.n_shape + MISSING] @ own[0]
    is_alone = len(basis.precision) == 1
    return (
        own[1:].T if has_missing and not is_alone and belief.losses(own[:1])[0] < price else own.T
    )


def _grouped(basis: Basis, belief: _Belief, price: float) -> tuple[Floats, list[list[int]]]:
    """Merges the two groups of levels that differ least, for as long as that is cheap."""
    count = basis.n_shape
    levels = basis.table[: basis.cells.n_shape, :count].argmax(axis=0).tolist() if count > 1 else []
    levels = levels or np.flatnonzero(basis.cells.rows[: basis.cells.n_shape]).tolist()
    members, unit = {at: [at] for at in range(count)}, np.eye(len(basis.precision))
    while len(members) > 2:
        heads = np.array(list(members))
        means, covariances = belief.means[:, heads], belief.covariances[:, heads[:, None], heads]
        own = covariances.diagonal(axis1=1, axis2=2)
        variances = np.maximum(own[:, None] + own[:, :, None] - 2 * covariances, 1e-300)
        losses = (np.square(means[:, None] - means[:, :, None]) / variances).sum(axis=0) / 2
        np.fill_diagonal(losses, np.inf)
        first, second = divmod(int(losses.argmin()), len(heads))
        if losses[first, second] >= price:
            break
        belief.impose(unit[heads[first]] - unit[heads[second]])
        members[heads[first]] += members.pop(heads[second])
    shape = np.array([unit[group, :count].sum(axis=0) for group in members.values()])
    groups = [sorted(levels[at] for at in group) for group in members.values()]
    return shape.reshape(len(groups), count).T, groups


def _straightened(
    basis: Basis, belief: _Belief, price: float, turn_price: float, is_kept: bool
) -> tuple[Floats, list[list[int]], Floats]:
    """Drops the knot that matters least, for as long as that is cheap."""
    knots, count = basis.cells.knots, basis.n_shape
    if count <= 1:
        return np.eye(count), [[0], [len(knots) - 1]][: count + 1], basis.signs[:count]
    signs = basis.signs[:count]
    if len(belief.means) == 1 and not signs.any():
        signs = _fewest_turns(belief, count, turn_price)
    unit, points = np.eye(len(basis.precision))[:count], list(range(count + 1))
    slopes = unit / np.maximum(np.diff(knots) / (knots[-1] - knots[0]), 1e-100)[:, None]
    while len(points) > (2 if is_kept or len(basis.precision) == count else 1):
        # An end goes if its interval is level, and another knot if the slope does not change there.
        each = slopes[points[:-1]]
        constraints = np.vstack([each[:1], each[1:] - each[:-1], each[-1:]])
        losses = belief.losses(constraints)
        if signs.any():
            # A level stretch costs nothing more where the signs would hold it level anyway.
            held = np.pad(signs, (0, len(unit.T) - count))
            losses = _signed_losses(belief, constraints, held, losses)
        weakest = int(losses.argmin())
        if losses[weakest] >= price:
            break
        belief.impose(constraints[weakest])
        del points[weakest]
    shape = rises_within(knots, knots[points])
    rises = belief.means[0, :count]
    merged = [_sign(signs[a:b], rises[a:b]) for a, b in pairwise(points)]
    return shape, [[point] for point in points], np.array(merged)


def _signed_losses(belief: _Belief, constraints: Floats, signs: Floats, free: Floats) -> Floats:
    """At least the losses when `free` of the signs, less what the signs themselves cost."""
    spread = belief.covariances[0] + 1e-9 * np.diag(belief.covariances[0].diagonal() + 1e-12)
    held = with_signs(belief.means[0], spread, signs)
    paid = np.square(whitener(spread) @ (held - belief.means[0])).sum() / 2
    return np.maximum(_Belief(held[None], belief.covariances).losses(constraints), free - paid)


def _sign(signs: Floats, rises: Floats) -> float:
    return float(signs[0] if (signs == signs[0]).all() else np.sign(rises.sum()))


def _fewest_turns(belief: _Belief, count: int, price: float) -> Floats:
    """The sign of each rise. A stretch goes against its neighbours only if the data pay for it."""
    mean, covariance = belief.means[0, :count], belief.covariances[0, :count, :count]
    root = whitener(covariance)

    def cost(signs: Floats) -> float:
        loss = np.square(root @ (with_signs(mean, covariance, signs) - mean)).sum() / 2
        return float(loss + price * np.count_nonzero(np.diff(signs)))

    signs = np.where(mean < 0, -1.0, 1.0)
    best = cost(signs)
    while len(turns := np.flatnonzero(np.diff(signs)) + 1):
        stretches = np.searchsorted(turns, np.arange(count), side="right")
        rivals = [np.where(stretches == each, -signs, signs) for each in range(len(turns) + 1)]
        costs = list(map(cost, rivals))
        if min(costs) >= best:
            break
        best, signs = min(costs), rivals[int(np.argmin(costs))]
    return signs


def needed_scores(regression: Regression, price: float) -> Bools | None:
    """With several scores, the coefficients that stay: an effect is 0 where it hardly matters."""
    coefficients = regression.posterior.coefficients
    n_scores, width = coefficients.shape
    if not 1 < n_scores <= MOST_JOINT_SCORES:
        return None
    mean, covariance = coefficients.ravel().copy(), regression.posterior.covariances[0].copy()
    free = np.ones(coefficients.shape, np.bool_)
    for span in regression.spans:
        blocks = np.arange(n_scores)[:, None] * width + np.arange(span.start, span.stop)
        while blocks.shape[1] and len(left := np.flatnonzero(free[:, span.start])) > 1:
            parts = covariance[blocks[left, :, None], blocks[left, None]]
            means = mean[blocks[left]]
            losses = (np.linalg.solve(parts, means[..., None])[..., 0] * means).sum(axis=1) / 2
            weakest = int(losses.argmin())
            # One score can always go, since only their differences count.
            if len(left) < n_scores and losses[weakest] >= price * blocks.shape[1]:
                break
            block = blocks[left[weakest]]
            gain = covariance[:, block] @ inverse(parts[weakest])
            mean -= gain @ mean[block]
            covariance -= gain @ covariance[block]
            free[left[weakest], span] = False
    return free
