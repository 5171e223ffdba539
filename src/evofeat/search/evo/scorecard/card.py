"""Some bands fitted to the labels, and the whole points that stand for their weights."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from evofeat.arrays import Floats, Ints
from evofeat.fitting.linalg import inverse
from evofeat.fitting.newton import Prior, fit
from evofeat.outcomes.binomial import Binomial
from evofeat.search.evo.effects.features import Feature, Sample
from evofeat.search.evo.scorecard.bands import Bands
from evofeat.search.evo.scorecard.points import PointSearch, Quadratic
from evofeat.search.evo.scorecard.selection import INTERCEPT_PRECISION
from evofeat.search.evo.scorecard.settings import CardTuning, Limits

_FINALISTS = 3
_NEARLY_AS_GOOD = 0.5


class Item:
    """One effect of a card, on some rows. Its *entries* are the cells with points of their own."""

    def __init__(self, bands: Bands, feature: Feature) -> None:
        self.bands, self.feature, self.cells = bands, feature, bands.cells(feature)
        self.rows = np.bincount(self.cells, feature.weights, bands.n_cells(feature))
        self.entries = [*range(bands.count), *(bands.count + each for each in bands.apart)]
        self._shares = self.rows[: bands.count] / max(self.rows[: bands.count].sum(), 1e-300)
        self.signs = np.concatenate([[0.0], bands.signs, np.zeros(len(bands.apart))])

    @cached_property
    def table(self) -> Floats:
        """What each coefficient adds in each cell. There is one for each entry but the first."""
        count, table = self.bands.count, np.zeros((len(self.rows), len(self.entries) - 1))
        steps = np.tri(count, count - 1, -1)
        table[:count, : count - 1] = steps - self._shares @ steps
        table[self.entries[count:], count - 1 :] = np.eye(len(self.bands.apart))
        return table

    @cached_property
    def to_coefficients(self) -> Floats:
        """From the entries' heights."""
        count, mapping = self.bands.count, np.eye(len(self.entries))[1:]
        mapping[: count - 1, :count] -= np.eye(count)[:-1]
        mapping[count - 1 :, :count] = -self._shares
        return mapping

    def by_cell(self, points: Ints) -> Ints:
        """From the entries' points. Any other cell has the mean of the bands', rounded."""
        every = np.full(len(self.rows), round(float(self._shares @ points[: self.bands.count])))
        every[self.entries] = points
        return every


class Weighed(NamedTuple):
    """The points of each item's cells. The log odds are intercept + slope * their total."""

    points: list[Ints]
    intercept: float
    slope: float
    log: float


class Card:
    def __init__(
        self, bands: Sequence[Bands], sample: Sample, family: Binomial, tuning: CardTuning
    ) -> None:
        self.items = [Item(each, sample.feature(each.formula)) for each in bands]
        self.family, self._tuning = family, tuning
        columns = (item.table.T.take(item.cells, axis=1) for item in self.items)
        self.design = np.vstack([np.ones(len(family.weights)), *columns])
        ends = np.cumsum([1, *(len(item.entries) - 1 for item in self.items)]).tolist()
        self.spans = [slice(*pair) for pair in pairwise(ends)]
        precisions = [INTERCEPT_PRECISION, *[tuning.step_scale**-2] * (ends[-1] - 1)]
        signs = np.concatenate([[0.0], *(item.signs[1:] for item in self.items)])
        self.prior = Prior(np.diag(precisions), signs=signs)
        start = np.append(family.start(), np.zeros(ends[-1] - 1))
        self.posterior = fit(self.design, family, self.prior, start[None])

    def in_points(self, limits: Limits) -> Weighed:
        """More points mean more risk here, whatever the scaling."""
        heights = [
            item.table[item.entries] @ self.posterior.coefficients[0, span]
            for item, span in zip(self.items, self.spans, strict=True)
        ]
        if limits.scaling is not None:
            slope = limits.scaling.log_odds
            return self._weighed(
                [np.rint((h - h.min()) / slope).astype(int) for h in heights], slope
            )
        if len(self.design) == 1:
            return self._weighed([np.zeros(1, np.int64) for _ in heights])
        signs, price = [item.signs for item in self.items], self._tuning.point_price
        search = PointSearch(self._quadratic(), signs, limits.points, price)
        found = search.best(np.concatenate(heights))[:_FINALISTS]
        ends = np.cumsum([len(each) for each in heights])[:-1]
        finalists = [points for score, points in found if score >= found[0][0] - _NEARLY_AS_GOOD]
        return max(
            (self._weighed(np.split(points, ends)) for points in finalists),
            key=lambda each: each.log - price * sum(map(np.max, each.points)) / limits.points,
        )

    def _quadratic(self) -> Quadratic:
        """In the entries' heights, with the intercept at its best."""
        posterior, covariance = self.posterior, self.posterior.covariances[0]
        fitted = posterior.coefficients[0]
        slope = self.design @ posterior.likelihood.gradient[0] - self.prior.precision @ fitted
        top, curvature = (fitted + covariance @ slope)[1:], inverse(covariance[1:, 1:])
        mapping = block_diag(*(item.to_coefficients for item in self.items))
        return Quadratic(top @ curvature @ mapping, mapping.T @ curvature @ mapping)

    def _weighed(self, points: Sequence[Ints], slope: float | None = None) -> Weighed:
        """Fits the intercept and, unless it is given, the slope."""
        pairs, family = list(zip(self.items, points, strict=True)), self.family
        by_cell = [item.by_cell(each) for item, each in pairs]
        totals = np.zeros(len(family.weights))
        for item, each in zip(self.items, by_cell, strict=True):
            totals += each[item.cells]
        mean = family.weights @ totals / family.weights.sum()
        steps = sum(np.square(item.to_coefficients @ each).sum() for item, each in pairs)
        precision = [INTERCEPT_PRECISION, max(steps, 1.0) / self._tuning.step_scale**2]
        design = np.array([np.ones(len(totals)), totals - mean])
        prior = Prior(np.diag(precision), signs=np.array([0.0, 1.0]))
        start = np.array([[self.posterior.coefficients[0, 0], 0.0]])
        if slope is None:
            posterior = fit(design, family, prior, start, 0.01)
            intercept, slope = posterior.coefficients[0]
            log = posterior.likelihood.log - precision[1] * slope**2 / 2
        else:
            intercept, log = _intercept(family, slope * design[1], start[0, 0])
        return Weighed(by_cell, float(intercept - slope * mean), float(slope), log)


def _intercept(family: Binomial, offsets: Floats, start: float) -> tuple[float, float]:
    """The likeliest, and its log likelihood."""
    for _ in range(30):
        likelihood = family.at(start + offsets[None])
        step = likelihood.gradient.sum() / (likelihood.curvature.sum() + INTERCEPT_PRECISION)
        start += float(np.clip(step, -1, 1))
        if abs(step) < 1e-3:
            break
    return start, likelihood.log
