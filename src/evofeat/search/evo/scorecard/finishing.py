"""From the search's smooth model to a scorecard, and the best smaller cards."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from evofeat.arrays import Floats
from evofeat.formula.formula import Formula
from evofeat.model.model import Solution
from evofeat.outcomes.binomial import Binomial
from evofeat.search.evo.effects.features import Sample
from evofeat.search.evo.effects.finishing import Member
from evofeat.search.evo.effects.task import Task
from evofeat.search.evo.scorecard.bands import Bands, along_curve, along_trend
from evofeat.search.evo.scorecard.card import Card, Weighed
from evofeat.search.evo.scorecard.conditions import Conditions
from evofeat.search.evo.scorecard.selection import Choice, Selection
from evofeat.search.evo.scorecard.settings import CardTuning, Limits
from evofeat.search.evo.scorecard.to_scorecard import scorecard_solution
from evofeat.search.problem import Problem

_ALL_SIZES_UP_TO = 10


class Finishing:
    """`smooth` is the search's model. Under a limit, `others` may stand in for its features.

    Bands are chosen on the task's screened rows, to fit a blend of the labels and of that model's
    probabilities: cuts that follow the labels alone chase their noise.
    """

    def __init__(
        self, task: Task, smooth: Member, others: Sequence[Formula], tuning: CardTuning
    ) -> None:
        self._task, self._tuning = task, tuning
        fitter, labels = task.screening_fitter, _labels(task.screened)
        scores = _scores(smooth, fitter.sample)
        features = self._finest(smooth, others, scores)
        blend = expit(scores) + tuning.label_share * (labels.shares - expit(scores))
        explained = labels.at(scores[None]).log - labels.at(labels.start() + 0 * scores[None]).log
        price = tuning.condition_price + tuning.condition_matter * max(explained, 0.0)
        self._conditions = Conditions(features, fitter, labels, tuning)
        self._selection = Selection(self._conditions, replace(labels, shares=blend), price, tuning)
        self._is_own = self._conditions.owner < len(smooth.shorts)

    def best(self, limits: Limits) -> Choice:
        """Where a limit binds, the better of a card cut down to it and one built up to it."""
        selection, no_limit = self._selection, np.iinfo(np.int32).max
        free = limits._replace(size=no_limit, effects=no_limit)
        choice = selection.improved(self._least, free, self._is_own)
        if choice.size <= limits.size and choice.n_effects <= limits.effects:
            return choice
        rivals = (self._within(start, limits) for start in (choice, self._least))
        return max(rivals, key=lambda rival: rival.score)

    def smaller(self, best: Choice, limits: Limits) -> Iterator[Choice]:
        """The best card of each smaller size, and of each smaller number of effects."""
        choice = best
        while choice.size > self._least.size:
            size = choice.size - 1 - max(choice.size - _ALL_SIZES_UP_TO, 0) // 4
            size = max(size, self._least.size)
            yield (choice := self._within(choice, limits._replace(size=size)))
        choice = best
        while choice.n_effects > max(self._least.n_effects, 1):
            yield (choice := self._within(choice, limits._replace(effects=choice.n_effects - 1)))

    def solution(self, choice: Choice, limits: Limits, is_final: bool) -> Solution:
        """Only the final card is fitted on all rows."""
        task, kept = self._task, self._task.constraints.kept
        rows, sample = task.screened, task.screening_fitter.sample
        if is_final and task.whole is not rows:
            rows, sample = task.whole, task.fitter_on(task.whole).sample
        bands = self._conditions.bands(choice.chosen)
        while True:
            card = Card(bands, sample, _labels(rows), self._tuning)
            weighed = card.in_points(limits)
            if (fewer := _merged(card, weighed, kept)) is None:
                return scorecard_solution(card, weighed, task, limits.scaling)
            bands = fewer

    @cached_property
    def _least(self) -> Choice:
        return self._selection.least()

    def _within(self, start: Choice, limits: Limits) -> Choice:
        return self._selection.improved(start, limits, np.ones_like(self._is_own))

    def _finest(self, smooth: Member, others: Sequence[Formula], scores: Floats) -> list[Bands]:
        fitter, count, found = self._task.screening_fitter, self._tuning.thresholds, {}
        for short, steps in zip(smooth.shorts, smooth.regression.coefficients[1:], strict=True):
            heights, way = short.basis.table @ steps[0], fitter.admitted(short.formula).direction
            found[short.formula] = along_curve(short, heights, fitter.sample, way, count)
        for formula in (formula for formula in others if formula not in found):
            way = fitter.admitted(formula).direction
            found[formula] = along_trend(formula, fitter.sample, scores, way, count // 2)
        return list(found.values())


def _merged(card: Card, weighed: Weighed, kept: Sequence[Formula]) -> list[Bands] | None:
    """Without the cuts and effects that make no difference in points. None if there are none."""
    found, is_same = [], True
    for item, points in zip(card.items, weighed.points, strict=True):
        bands, is_kept = item.bands, item.bands.formula in kept
        steps = np.diff(points[: bands.count]) != 0
        if is_kept and len(steps) and not steps.any():
            steps[len(steps) // 2] = True
        if is_kept or points.any():
            found.append(bands.only(steps, bands.apart))
        is_same &= bool(steps.all() and (is_kept or points.any()))
    return None if is_same else found


def _scores(smooth: Member, sample: Sample) -> Floats:
    intercept, *coefficients = smooth.regression.coefficients
    scores = intercept[0] + np.zeros(sample.n_rows)
    for short, each in zip(smooth.shorts, coefficients, strict=True):
        scores += each[0] @ short.basis.on(sample.feature(short.formula)).design
    return scores


def _labels(rows: Problem) -> Binomial:
    return Binomial(rows.labels.astype(np.float64), rows.weights)
