"""A feature cut into bands, and the finest bands that a card may choose among."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evofeat.arrays import Bools, Floats, Ints
from evofeat.formula.formula import Formula
from evofeat.search.evo.effects.features import FIRST_CODE, Feature, Sample
from evofeat.search.evo.effects.shortening import Short
from evofeat.search.evo.scorecard.thresholds import lengths, off_edges, round_thresholds, single

_LEVEL_PRIOR_ROWS = 10.0


@dataclass(frozen=True, eq=False)
class Bands:
    """The risk steps up at each of the `cuts` whose sign is 1, and down at the others.

    A categorical column is cut along the `ranks` of its levels, in order of risk. The *cells*
    are the bands, then the rows set apart as in `Feature`. Those in `apart` have points of their
    own, and the others those of the usual row. `lengths` says how far from round each cut is.
    """

    formula: Formula
    cuts: Floats
    signs: Floats
    lengths: Floats
    apart: tuple[int, ...]
    ranks: Ints | None = None

    @property
    def count(self) -> int:
        return len(self.cuts) + 1

    def cells(self, feature: Feature) -> Ints:
        """The cell of each row."""
        places = np.where(feature.is_known, feature.values, 0.0)
        if self.ranks is not None:
            places = self.ranks[places.astype(np.int64)]
        bands = np.searchsorted(self.cuts, places, side="right")
        return np.where(feature.is_known, bands, self.count + feature.apart)

    def n_cells(self, feature: Feature) -> int:
        return self.count + FIRST_CODE + len(feature.codes)

    def only(self, cuts: Ints | Bools, apart: Sequence[int]) -> "Bands":
        return replace(
            self,
            cuts=self.cuts[cuts],
            signs=self.signs[cuts],
            lengths=self.lengths[cuts],
            apart=tuple(apart),
        )


def along_curve(short: Short, heights: Floats, sample: Sample, way: int, count: int) -> Bands:
    """Bands that go the way of an effect of the search, whose cells have those `heights`."""
    cells, feature = short.basis.cells, sample.feature(short.formula)
    own = short.basis.table[cells.n_shape :, short.basis.n_shape :]
    apart = tuple(sorted(own.argmax(axis=0).tolist()))
    if feature.n_levels:
        return _of_levels(feature, heights[: cells.n_shape], apart)
    points = [group[0] for group in short.groups]
    knots, rises = cells.knots[points], np.diff(heights[points])
    moves = np.flatnonzero(abs(rises) > 1e-9)
    bands = _of_numbers(feature, sample, way or 1, count, apart)
    if way or not len(moves):
        return bands
    stretches = np.searchsorted(knots[moves[1:]], bands.cuts)
    return replace(bands, signs=np.sign(rises[moves])[stretches])


def along_trend(formula: Formula, sample: Sample, scores: Floats, way: int, count: int) -> Bands:
    """Bands of a column that the search left out. They go one way, as the rows' `scores` do."""
    feature = sample.feature(formula)
    values, weights = feature.values[feature.is_known], feature.weights[feature.is_known]
    scores = scores[feature.is_known]
    excess = weights * (scores - weights @ scores / max(weights.sum(), 1e-300))
    if feature.n_levels:
        sums, rows = (
            np.bincount(values.astype(int), v, feature.n_levels) for v in (excess, weights)
        )
        return _of_levels(feature, sums / (rows + _LEVEL_PRIOR_ROWS), ())
    trend = excess @ np.searchsorted(feature.distinct[0], values)
    return _of_numbers(feature, sample, way or (-1 if trend < 0 else 1), count, ())


def _of_levels(feature: Feature, heights: Floats, apart: tuple[int, ...]) -> Bands:
    ranks = np.unique(heights.round(9), return_inverse=True)[1]
    cuts = np.arange(1.0, ranks.max() + 1)
    return Bands(feature.formula, cuts, np.ones(len(cuts)), np.zeros(len(cuts)), apart, ranks)


def _of_numbers(
    feature: Feature, sample: Sample, way: int, count: int, apart: tuple[int, ...]
) -> Bands:
    values, weights = feature.distinct
    if len(values) <= 2:
        cuts, costs = values[:-1] / 2 + values[1:] / 2, np.zeros(len(values[1:]))
    else:
        cuts = round_thresholds(values, weights, count)
        cuts = off_edges(cuts, values, _is_exact(feature.formula, sample))
        costs = lengths(cuts, values, weights)
    return Bands(feature.formula, cuts, np.full(len(cuts), float(way)), costs, apart)


def _is_exact(formula: Formula, sample: Sample) -> bool:
    """Whether single precision changes a value only by rounding it, and not its operands too."""
    operands = sample.raw[:, list(formula.columns())]
    return formula.is_column or np.array_equal(single(operands), operands, equal_nan=True)
