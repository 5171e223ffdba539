"""Choosing a card's conditions: add, drop or exchange one at a time, for as long as that pays.

Every such move is screened at once by a score test, and the best few are fitted.
"""

from typing import NamedTuple

import numpy as np

from evofeat.arrays import Bools, Floats, Ints
from evofeat.fitting.newton import Posterior, Prior, fit
from evofeat.outcomes.family import Family
from evofeat.search.evo.scorecard.conditions import Conditions
from evofeat.search.evo.scorecard.settings import CardTuning, Limits

INTERCEPT_PRECISION = 1e-3

_MOVES_FITTED = 2
_LEAST_GAIN = 0.05


class Choice(NamedTuple):
    """Some conditions, fitted. The score is their penalised log likelihood less their price."""

    chosen: tuple[int, ...]
    design: Floats
    posterior: Posterior
    score: float
    size: int
    n_effects: int


class Selection:
    """`price` is that of one condition, in nats. `allowed` says which may be added."""

    def __init__(
        self, conditions: Conditions, family: Family, price: float, tuning: CardTuning
    ) -> None:
        self.conditions, self._family = conditions, family
        self._prices = price * (1 + tuning.threshold_price * conditions.lengths)
        self._feature_prices = price * tuning.node_price * conditions.sizes
        self._precision, self._least_gain = tuning.step_scale**-2, _LEAST_GAIN * price

    def least(self) -> Choice:
        """The best single cut of each kept feature, and no more."""
        conditions, choice = self.conditions, self._fitted((), None)
        for number in np.flatnonzero(conditions.is_kept):
            own = conditions.is_sound & conditions.is_cut & (conditions.owner == number)
            if own.any():
                gains = self._gains(choice)[:, 0].clip(0) - self._prices
                best = int(np.flatnonzero(own)[gains[own].argmax()])
                choice = self._fitted((*choice.chosen, best), choice)
        return choice

    def improved(self, choice: Choice, limits: Limits, allowed: Bools) -> Choice:
        """A card within the limits that no one move improves. Only the `allowed` are added."""
        while choice.n_effects > limits.effects:
            choice = self._without_an_effect(choice)
        while choice.size > limits.size:
            choice = self._smaller(choice)
        while (better := self._better(choice, limits, allowed)) is not None:
            choice = better
        return choice

    def _better(self, choice: Choice, limits: Limits, allowed: Bools) -> Choice | None:
        """In the tables here, a row adds a condition and a column drops one, but for the first."""
        chosen, conditions = np.array(choice.chosen, np.int64), self.conditions
        freed, leaves, must_stay = self._dropping(chosen)
        refunds = self._prices[chosen] + leaves * self._feature_prices[conditions.owner[chosen]]
        drops = np.append(0.0, refunds - _losses(choice))
        enters, grows, is_legal = self._adding(chosen, must_stay, limits.points)
        is_legal &= choice.size - np.append(0, freed) + grows <= limits.size
        is_legal &= choice.n_effects - np.append(0, leaves) + enters <= limits.effects
        is_legal &= (allowed & conditions.is_sound)[:, None]
        gains = self._gains(choice) + drops - self._prices[:, None]
        gains -= enters * self._feature_prices[conditions.owner, None]
        alone = np.where(np.append(True, must_stay), -np.inf, drops)
        gains = np.vstack([np.where(is_legal, gains, -np.inf), alone])
        for _ in range(_MOVES_FITTED):
            added, dropped = divmod(int(gains.argmax()), gains.shape[1])
            if not gains[added, dropped] > self._least_gain:
                break
            gains[added, dropped] = -np.inf
            left = [each for at, each in enumerate(choice.chosen, 1) if at != dropped]
            trial = self._fitted((*left, *[added] * (added < len(allowed))), choice)
            if trial.score > choice.score + self._least_gain / 2:
                return trial
        return None

    def _gains(self, choice: Choice) -> Floats:
        """Of each condition, once each chosen one is gone. A step the wrong way has -inf."""
        posterior, conditions = choice.posterior, self.conditions
        gradient, curvature = posterior.likelihood.gradient[0], posterior.likelihood.curvature[0]
        by_row = np.empty((len(gradient), 1 + len(choice.design)))
        by_row[:, 0] = gradient
        np.multiply(choice.design.T, curvature[:, None], out=by_row[:, 1:])
        products, covariance = conditions.products(by_row), posterior.covariances[0]
        slopes, overlaps = products[:, :1], products[:, 1:]
        taken = overlaps @ covariance
        informations = conditions.squares(curvature) - (taken * overlaps).sum(axis=1)
        taken[:, 0] = 0.0
        slopes = slopes + taken * (posterior.coefficients[0] / covariance.diagonal())
        informations = informations.clip(0)[:, None] + taken**2 / covariance.diagonal()
        gains = slopes**2 / (informations + self._precision) / 2
        return np.where(slopes * conditions.signs[:, None] < 0, -np.inf, gains)

    def _counts(self, chosen: Ints) -> tuple[Ints, Ints]:
        """By feature, how many conditions it has, one more if it is kept, and how many cuts."""
        conditions = self.conditions
        owners, count = conditions.owner[chosen], len(conditions.features)
        cuts = np.bincount(owners[conditions.is_cut[chosen]], minlength=count)
        return np.bincount(owners, minlength=count) + conditions.is_kept, cuts

    def _dropping(self, chosen: Ints) -> tuple[Ints, Bools, Bools]:
        """For each: the size it frees, whether its feature goes too, and whether it must stay."""
        conditions = self.conditions
        owners, is_cut = conditions.owner[chosen], conditions.is_cut[chosen]
        uses, cuts = (count[owners] for count in self._counts(chosen))
        freed = (uses == 1) * conditions.sizes[owners] + (is_cut & (cuts > 1))
        return freed, uses == 1, conditions.is_kept[owners] & is_cut & (cuts == 1)

    def _adding(self, chosen: Ints, must_stay: Bools, most_steps: int) -> tuple[Bools, Ints, Bools]:
        """For each move: whether a feature enters, the size it adds, and whether it is legal."""
        conditions = self.conditions
        owner, is_cut = conditions.owner[:, None], conditions.is_cut[:, None]
        is_same = owner == conditions.owner[chosen]
        is_rival = is_same & is_cut & conditions.is_cut[chosen]
        clashes = np.array([conditions.clashes(each) for each in chosen.tolist()], np.bool_)
        is_along = is_rival & (conditions.signs[:, None] == conditions.signs[chosen])
        enters = (_left(is_same) == 0) & ~conditions.is_kept[owner]
        grows = enters * conditions.sizes[owner] + (_left(is_rival) > 0)
        is_legal = _left(clashes.reshape(len(chosen), len(owner)).T) == 0
        is_legal &= _left(is_along) < most_steps
        is_legal[:, 1:] &= is_rival | ~must_stay
        return enters, grows, is_legal

    def _smaller(self, choice: Choice) -> Choice:
        """Without the band, or the whole feature, that is worth least for its size."""
        chosen = np.array(choice.chosen, np.int64)
        freed, leaves, _ = self._dropping(chosen)
        options = [([at], 1) for at in np.flatnonzero((freed > 0) & ~leaves).tolist()]
        return self._without_weakest(choice, options + self._effects(chosen))

    def _without_an_effect(self, choice: Choice) -> Choice:
        effects = self._effects(np.array(choice.chosen, np.int64))
        return self._without_weakest(choice, [(places, 1) for places, _ in effects])

    def _effects(self, chosen: Ints) -> list[tuple[list[int], int]]:
        """Of each feature that may go: its places among the chosen, and its size with its bands."""
        conditions, cuts = self.conditions, self._counts(chosen)[1]
        owners = conditions.owner[chosen]
        return [
            (
                np.flatnonzero(owners == each).tolist(),
                conditions.sizes[each] + max(cuts[each] - 1, 0),
            )
            for each in np.unique(owners[~conditions.is_kept[owners]])
        ]

    def _without_weakest(self, choice: Choice, options: list[tuple[list[int], int]]) -> Choice:
        means, covariance = choice.posterior.coefficients[0, 1:], choice.posterior.covariances[0]

        def loss(option: tuple[list[int], int]) -> float:
            places, size = option
            own = covariance[1:, 1:][places][:, places]
            return float(means[places] @ np.linalg.solve(own, means[places])) / size

        gone = min(options, key=loss)[0]
        return self._fitted(
            tuple(c for at, c in enumerate(choice.chosen) if at not in gone), choice
        )

    def _fitted(self, chosen: tuple[int, ...], near: Choice | None) -> Choice:
        conditions, family, at = self.conditions, self._family, np.array(chosen, np.int64)
        design = np.array([np.ones(len(family.weights)), *map(conditions.column, chosen)])
        precisions = np.array([INTERCEPT_PRECISION, *[self._precision] * len(chosen)])
        prior = Prior(np.diag(precisions), signs=np.append(0.0, conditions.signs[at]))
        start = family.start() if near is None else self._start(chosen, near)
        posterior = fit(design, family, prior, start[None], self._least_gain * 4)
        uses, cuts = self._counts(at)
        price = self._prices[at].sum() + self._feature_prices @ (uses > 0)
        score = posterior.likelihood.log - precisions @ posterior.coefficients[0] ** 2 / 2 - price
        size = conditions.sizes @ (uses > 0) + np.maximum(cuts - 1, 0).sum()
        return Choice(chosen, design, posterior, score, int(size), int((uses > 0).sum()))

    def _start(self, chosen: tuple[int, ...], near: Choice) -> Floats:
        """A new condition starts with the step of the one that it replaces, if that is its like."""
        intercept, *steps = near.posterior.coefficients[0].tolist()
        known, owner = dict(zip(near.chosen, steps, strict=True)), self.conditions.owner
        gone = {owner[each]: step for each, step in known.items() if each not in chosen}
        return np.array([intercept, *(known.get(c, gone.get(owner[c], 0.0)) for c in chosen)])


def _losses(choice: Choice) -> Floats:
    """Wald's estimate of what each chosen condition is worth."""
    posterior = choice.posterior
    return (posterior.coefficients[0] ** 2 / posterior.covariances[0].diagonal())[1:] / 2


def _left(marks: Bools) -> Ints:
    """How many marks each row has: with all its columns, then without each in turn."""
    counts = marks.sum(axis=1, keepdims=True)
    return np.hstack([counts, counts - marks])
