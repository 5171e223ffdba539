"""Every condition that a card may hold, such as `age >= 60`, on one sample of rows."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.sparse import csc_array

from evofeat.arrays import Bools, Floats, Ints
from evofeat.outcomes.binomial import Binomial
from evofeat.search.evo.effects.fitter import Fitter
from evofeat.search.evo.scorecard.bands import Bands
from evofeat.search.evo.scorecard.settings import CardTuning


class Conditions:
    """The cells of all the features stand in one list, and a condition holds on a run of them.

    That is the bands from a cut upwards, or one cell set apart. A cut's column of the design is
    centred on the rows that lie in a band, so that the others add what the usual row does.
    """

    def __init__(
        self, features: Sequence[Bands], fitter: Fitter, labels: Binomial, tuning: CardTuning
    ) -> None:
        self.features = features
        self.sizes = np.array(
            [fitter.admitted(each.formula).written.size for each in features], int
        )
        self.is_kept = np.array(
            [each.formula in fitter.constraints.kept for each in features], bool
        )
        self._cells, runs, n_cells = [], [], 0
        for number, bands in enumerate(features):
            feature, end = fitter.sample.feature(bands.formula), n_cells + bands.count
            self._cells.append(n_cells + bands.cells(feature))
            runs += [(number, at, end, n_cells, end) for at in range(n_cells + 1, end)]
            runs += [(number, end + at, end + at + 1, n_cells, end) for at in bands.apart]
            n_cells += bands.n_cells(feature)
        self.owner, self._start, self._stop, self._first, self._end = (
            np.array(runs, np.int64).reshape(-1, 5).T
        )
        self.is_cut = self._start < self._end
        self.signs, self.lengths = np.zeros((2, len(runs)))
        self.signs[self.is_cut] = [sign for each in features for sign in each.signs]
        self.lengths[self.is_cut] = [length for each in features for length in each.lengths]
        places = np.array(self._cells, np.int64).T.ravel()
        starts = np.arange(len(labels.weights) + 1) * len(features)
        self._members = csc_array(
            (np.ones(len(places)), places, starts), (n_cells, len(starts) - 1)
        )
        by_class = labels.weights[:, None] * np.column_stack([1 - labels.shares, labels.shares])
        self._below, self._least = self._running(by_class), _least(by_class.sum(axis=0), tuning)
        inside, known = (part.sum(axis=1) for part in self._runs(self._below))
        self._centres = self.is_cut * inside / np.maximum(known, 1e-300)
        self.is_sound = self._soundness(inside, known)
        self.column = lru_cache(256)(self._column)
        self.clashes = lru_cache(256)(self._clashes)

    def products(self, by_row: Floats) -> Floats:
        """Each condition's column times each of `by_row`, which has shape (rows, columns)."""
        inside, known = self._runs(self._running(by_row))
        return inside - self._centres[:, None] * known

    def squares(self, weights: Floats) -> Floats:
        """The weighted sum of squares of each condition's column."""
        inside, known = self._runs(self._running(weights))
        return inside * (1 - 2 * self._centres) + known * self._centres**2

    def bands(self, chosen: Sequence[int]) -> list[Bands]:
        """The features that have one of those conditions or are kept, with those alone."""
        is_chosen, found = np.isin(np.arange(len(self.owner)), chosen), []
        for number, bands in enumerate(self.features):
            own = is_chosen[self.owner == number]
            if own.any() or self.is_kept[number]:
                cuts, apart = np.split(own, [len(bands.cuts)])
                found.append(bands.only(cuts, np.array(bands.apart, int)[apart].tolist()))
        return found

    def _column(self, condition: int) -> Floats:
        cells = self._cells[self.owner[condition]]
        holds = (self._start[condition] <= cells) & (cells < self._stop[condition])
        return holds - self._centres[condition] * (cells < self._end[condition])

    def _clashes(self, condition: int) -> Bools:
        """Itself, and the cuts that would leave too small a band beside it."""
        clashes = (self.owner == self.owner[condition]) & self.is_cut & self.is_cut[condition]
        clashes[clashes] = ~self._is_band(self._start[clashes], self._start[condition])
        clashes[condition] = True
        return clashes

    def _soundness(self, inside: Floats, known: Floats) -> Bools:
        """Whether a condition alone leaves no tiny band. A kept feature must have some cut."""
        has_rest = self._is_band(self._first, self._start) | ~self.is_cut
        is_sound = self._is_band(self._start, self._stop) & has_rest
        smaller = np.minimum(inside, known - inside)
        for number in np.flatnonzero(self.is_kept):
            own = np.flatnonzero((self.owner == number) & self.is_cut & (smaller > 0))
            if len(own) and not is_sound[own].any():
                is_sound[own[smaller[own].argmax()]] = True
        return is_sound

    def _is_band(self, start: Ints, stop: Ints) -> Bools:
        held, (rows, of_a_class) = abs(self._below[stop] - self._below[start]), self._least
        return (held.sum(axis=1) >= rows) & (held >= of_a_class).any(axis=1)

    def _running(self, by_row: Floats) -> Floats:
        sums = self._members @ by_row
        return np.concatenate([np.zeros_like(sums[:1]), sums.cumsum(axis=0)])

    def _runs(self, running: Floats) -> tuple[Floats, Floats]:
        """The sums where each condition holds, and over all the bands of its feature."""
        inside = running[self._stop] - running[self._start]
        return inside, running[self._end] - running[self._first]


def _least(by_class: Floats, tuning: CardTuning) -> tuple[float, Floats]:
    """The weight that a band needs: in all, and of either class.

    A small table can still be cut in four, and a rare class can still have a band to itself.
    """
    total, slack = by_class.sum(), 1 - 1e-9
    rows = min(tuning.least_rows, total / 4)
    share = min(tuning.least_share * total, by_class.min() / 2)
    return max(rows, share) * slack, tuning.least_class_share * by_class * slack
