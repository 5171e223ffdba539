"""Improving a model by one change at a time, under one family and one list of prices."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from evofeat.formula.formula import Formula
from evofeat.outcomes.family import Family
from evofeat.search.evo.effects.fitter import Fitted, Fitter
from evofeat.search.evo.effects.prices import SCALES, Effect, Prices, shaped_columns
from evofeat.search.evo.effects.screening import Dropped, Screen, Test, stacked
from evofeat.search.run import Run

_TRIAL_BEND = 2
_COPY = 0.999
_CHECK_ROWS = 1000


class Move(NamedTuple):
    """A new effect in place of the `dropped` ones, and the score that this should gain."""

    gain: float
    effect: Effect
    dropped: Dropped


class Cycle:
    """`model` is the best so far. Its score is its log evidence less its price."""

    _screen: Screen | None

    def __init__(
        self, fitter: Fitter, family: Family, prices: Prices, model: Fitted, run: Run
    ) -> None:
        self.fitter, self.family, self.prices, self.run = fitter, family, prices, run
        self._adopt(model)

    @property
    def screen(self) -> Screen:
        if self._screen is None:
            self._screen = Screen(self.model.regression)
        return self._screen

    def score_of(self, model: Fitted) -> float:
        cancelling = self.prices.of_cancelling(model.regression.cancelling)
        return model.evidence - self.prices.of_model(model.effects) - cancelling

    def fit(self, effects: Sequence[Effect], near: Fitted | None = None) -> Fitted:
        self.run.check()
        return self.fitter.fit(effects, self.family, near or self.model)

    def offer(self, model: Fitted) -> bool:
        """Adopt it if it scores better, and a person could follow it."""
        is_better = self.score_of(model) > self.score
        if is_better and set(model.formulas) - set(self.model.formulas):
            is_better = not self.fitter.is_crowded(model.formulas) and not self._is_redundant(model)
        if is_better:
            self._adopt(model)
        return is_better

    def prune(self) -> None:
        self._adopt(self.pruned(self.model))

    def pruned(self, model: Fitted, spared: Formula | None = None) -> Fitted:
        """Within the user's limits, and without the effects that do not earn their price."""
        while optional := [
            at
            for at, formula in enumerate(model.formulas)
            if formula not in self.fitter.constraints.kept and formula != spared
        ]:
            price = self.prices.of_features(model.formulas)
            margins = {
                at: model.regression.worths[at]
                - self.prices.of_shape(model.effects[at])
                - (price - self.prices.of_features(_without(model.formulas, [at])))
                for at in optional
            }
            weakest = sorted(optional, key=margins.__getitem__)
            n_idle = sum(margin < 0 for margin in margins.values())
            must_go = self.fitter.excess(model.formulas)
            if not n_idle and not must_go:
                break
            smaller = self.fit(_without(model.effects, weakest[: max(1, n_idle // 3)]), model)
            if n_idle < 6 and not must_go and self.score_of(smaller) < self.score_of(model):
                break
            model = smaller
        return model

    def _best_move(self, formula: Formula) -> Move:
        """The best shape of a feature that the model lacks, and what it should replace."""
        knots, options = self.fitter.knots(formula), self.options(formula)
        shapes = self.fitter.shapes(formula, knots)
        if not shapes.table.shape[1]:
            return Move(-np.inf, Effect(formula, knots, 1.0), ())
        test = self.screen.test(shapes)
        tests = stacked([self.screen.without(test, dropped) for dropped, _ in options])
        costs = np.array([price + self.screen.loss(dropped) for dropped, price in options])
        option = 0
        if len(options) > 1:
            root = shapes.roots[min(len(shapes.roots) - 1, _TRIAL_BEND)]
            gains = self.screen.gains(tests, root, SCALES) - self.prices.of_scales(SCALES)
            option = int(np.argmax(gains.max(axis=1) - costs))
        chosen = Test(*(part[option] for part in tests))
        gain, effect = self.best_prior(chosen, Effect(formula, knots, 1.0))
        return Move(gain - costs[option], effect, options[option][0])

    def best_prior(self, test: Test, effect: Effect) -> tuple[float, Effect]:
        """The effect with the scale and bend that gain most, less the price of its shape."""
        roots = self.fitter.shapes(effect.formula, effect.knots).roots
        roots = roots if self.fitter.may_bend else roots[:1]
        gains = self.screen.gains(test, roots[:, None], SCALES)
        gains -= self.prices.of_bends[: len(roots), None] + self.prices.of_scales(SCALES)
        bend, scale = divmod(int(gains.argmax()), len(SCALES))
        best = replace(effect, scale=float(SCALES[scale]), bend=self.prices.tuning.bends[bend])
        return float(gains[bend, scale]) - effect.n_added * self.prices.of_knot, best

    def options(self, formula: Formula) -> list[tuple[Dropped, float]]:
        """What a feature might replace, each with the change in price, its shape's aside."""
        price = self.prices.of_formula(formula)
        options = self._options(shaped_columns(formula), formula.is_column)
        return [(dropped, price + change) for dropped, change in options]

    def applied(self, move: Move) -> Fitted:
        return self.fit([*_without(self.model.effects, move.dropped), move.effect])

    def _adopt(self, model: Fitted) -> None:
        if getattr(self, "model", None) is not model:
            self.model, self.score = model, self.score_of(model)
            self._screen = None
            self.best_move = lru_cache(None)(self._best_move)
            self._options = lru_cache(None)(self._options_for)
            self._refund = lru_cache(None)(self._refund_of)

    def _options_for(self, columns: frozenset[int], is_column: bool) -> list[tuple[Dropped, float]]:
        formulas, kept = self.model.formulas, self.fitter.constraints.kept
        optional = [at for at, formula in enumerate(formulas) if formula not in kept]
        related = [at for at in optional if shaped_columns(formulas[at]) & columns]
        within = [at for at in related if shaped_columns(formulas[at]) <= columns]
        singles = [(at,) for at in (optional if is_column else related)]
        options = []
        for dropped in dict.fromkeys([(), *singles, tuple(within), tuple(related)]):
            change, used = self._refund(dropped)
            options.append((dropped, change + len(columns & used) * self.prices.of_reuse))
        return options

    def _refund_of(self, dropped: Dropped) -> tuple[float, frozenset[int]]:
        """The change in price if one plain column replaced these, and the columns still in use."""
        left = _without(self.model.effects, dropped)
        price = self.prices.of_model(left) + self.prices.of_count(len(left) + 1)
        used = frozenset().union(*(shaped_columns(effect.formula) for effect in left))
        return price - self.prices.of_model(self.model.effects), used

    def _is_redundant(self, model: Fitted) -> bool:
        """Whether a new numeric feature is a weighted sum of the others."""
        sample = self.fitter.sample
        numeric = [formula for formula in model.formulas if not sample.levels_of(formula)]
        numeric.sort(key=lambda formula: formula not in self.model.formulas)
        values = np.array([sample.feature(formula).values[:_CHECK_ROWS] for formula in numeric])
        if len(numeric) < 2 or values.shape[1] <= 2 * len(numeric):
            return False
        middles = np.array([[sample.profile(formula).median] for formula in numeric])
        values = np.nan_to_num(values - middles)
        values -= values.mean(axis=1, keepdims=True)
        lengths = np.linalg.norm(values, axis=1)
        unexplained = abs(np.diagonal(np.linalg.qr(values.T, mode="r")))
        is_new = [formula not in self.model.formulas for formula in numeric]
        return bool((unexplained < np.sqrt(1 - _COPY) * lengths)[is_new].any())


def _without(items: Iterable, positions: Sequence[int]) -> list:
    return [item for position, item in enumerate(items) if position not in positions]
