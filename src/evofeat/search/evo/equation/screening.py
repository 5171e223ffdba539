"""Linear least squares over a whole shelf at once: which pieces would explain what is left."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.search.evo.equation.library import Shelf, single

_MOST_PIECES = 7
_PAIRED = 280


class Remainder:
    """What is left of a target beside some columns, which have the shape (columns, rows)."""

    def __init__(self, target: Floats, columns: Floats) -> None:
        sizes = np.abs(columns).max(axis=1, initial=0.0)
        usable = np.isfinite(sizes) & (sizes > 0)
        self.basis = np.linalg.qr((columns[usable] / sizes[usable, None]).T)[0]
        left = target - self.basis @ (self.basis.T @ target)
        self.size = max(float(np.linalg.norm(left)), 1e-150)
        self.direction = left / self.size
        self._both = np.column_stack([self.direction, self.basis])

    def screen(self, shelf: Shelf, multiplier: Floats) -> tuple[Floats, Floats]:
        """For each piece times `multiplier`: the share that it leaves, and its coefficient."""
        size = np.abs(multiplier).max() or 1.0
        multiplier = single(multiplier / size)
        products = shelf.values @ single(self._both * multiplier[:, None])
        along, lengths = products[:, 0], shelf.squares @ multiplier**2
        new = lengths - np.einsum("ij,ij->i", products[:, 1:], products[:, 1:])
        # In single precision, less than this is rounding.
        slopes = along / (np.maximum(new, 3e-6 * lengths) + 1e-30)
        shares = np.clip(np.nan_to_num(1.0 - slopes * along, nan=1.0), 1e-6, 1.0)
        return shares, slopes.astype(float) * (self.size / size) / shelf.sizes


class Pick(NamedTuple):
    """A piece that forward selection chose, by its shelf's position and its own."""

    shelf: int
    piece: int


class Selection(NamedTuple):
    """`coefficients` are those of the forced columns, and then of the picks."""

    picks: list[Pick]
    coefficients: Floats
    length: float


class Selector:
    """Chooses a few pieces whose sum, beside the `forced` columns, is close to the target.

    Each shelf comes with its multiplier. The error counts as that of `evidence` rows.
    """

    def __init__(
        self,
        target: Floats,
        forced: Floats,
        shelves: Sequence[tuple[Shelf, Floats]],
        evidence: float,
    ) -> None:
        self._target, self._forced, self._shelves, self._evidence = (
            target,
            forced,
            shelves,
            evidence,
        )
        self._total = target @ target
        self._most = min(_MOST_PIECES, (len(target) - len(forced)) // 2)
        self._prices = np.concatenate([shelf.pieces.prices for shelf, _ in shelves])
        self._starts = np.cumsum([0, *(len(shelf.sizes) for shelf, _ in shelves)])
        self._best: dict[int, Selection] = {}

    def best(self, rounds: int, rng: np.random.Generator | None = None) -> list[Selection]:
        """The best sum of each number of pieces. With `rng`, the first is any of the good ones."""
        if not 0 < self._total < np.inf or self._most < 1:
            return []
        remainder = Remainder(self._target, self._forced)
        ranked = np.argsort(self._lengths(remainder))
        self._extend([self._pick(rng.choice(ranked[:12]) if rng else ranked[0])], rounds)
        if self._most > 1 and not rng:
            # Two pieces may fit together though neither does alone.
            among = np.union1d(ranked[: _PAIRED // 4], np.argsort(self._prices)[:_PAIRED])
            self._extend(self._best_pair(remainder, among), rounds // 2)
        return sorted(self._best.values(), key=lambda selection: selection.length)

    def _extend(self, picks: list[Pick], rounds: int) -> None:
        """Forward selection, which drops a piece once later ones outdo it."""
        for left in range(rounds, 0, -1):
            latest = self._solved(picks)
            self._keep(latest)
            while len(picks) > 1:
                fewer = [picks[:at] + picks[at + 1 :] for at in range(len(picks) - 1)]
                latest = min(map(self._solved, fewer), key=lambda selection: selection.length)
                if not self._keep(latest):
                    break
                picks = latest.picks
            remainder = Remainder(self._target, self._columns(picks))
            if left == 1 or len(picks) >= self._most or remainder.size**2 < 1e-12 * self._total:
                return
            lengths = self._lengths(remainder)
            lengths[[self._starts[shelf] + piece for shelf, piece in picks]] = np.inf
            picks = [*picks, self._pick(lengths.argmin())]

    def _best_pair(self, remainder: Remainder, among: Ints) -> list[Pick]:
        picks = [self._pick(at) for at in among]
        columns = self._columns(picks)[len(self._forced) :]
        columns /= np.abs(columns).max(axis=1)[:, None] + 1e-300
        columns -= columns @ remainder.basis @ remainder.basis.T
        columns /= np.linalg.norm(columns, axis=1)[:, None] + 1e-5
        along, cosines = columns @ remainder.direction, columns @ columns.T
        second = (along - cosines * along[:, None]) ** 2 / (1 + 1e-9 - cosines**2)
        shares = np.maximum(1 - along[:, None] ** 2 - second, 1e-9)
        prices = self._prices[among]
        lengths = self._evidence / 2 * np.log(shares) + prices + prices[:, None]
        np.fill_diagonal(lengths, np.inf)
        return [picks[at] for at in divmod(int(lengths.argmin()), len(picks))]

    def _keep(self, selection: Selection) -> bool:
        held = self._best.get(len(selection.picks))
        is_better = held is None or selection.length < held.length - 1e-6
        if is_better:
            self._best[len(selection.picks)] = selection
        return is_better

    def _lengths(self, remainder: Remainder) -> Floats:
        shares = np.concatenate([remainder.screen(shelf, by)[0] for shelf, by in self._shelves])
        return self._evidence / 2 * np.log(shares) + self._prices

    def _pick(self, position: int | np.integer) -> Pick:
        shelf = bisect_right(self._starts, position) - 1
        return Pick(shelf, int(position - self._starts[shelf]))

    def _columns(self, picks: list[Pick]) -> Floats:
        shelves = self._shelves
        return np.vstack(
            [self._forced, *(shelves[s][0].values[at] * shelves[s][1] for s, at in picks)]
        )

    def _solved(self, picks: list[Pick]) -> Selection:
        matrix = self._columns(picks)
        sizes = np.abs(matrix).max(axis=1) + 1e-300
        solution = np.linalg.lstsq((matrix / sizes[:, None]).T, self._target, rcond=1e-9)[0] / sizes
        share = max(np.sum((self._target - solution @ matrix) ** 2) / self._total, 1e-12)
        price = sum(self._prices[self._starts[shelf] + piece] for shelf, piece in picks)
        scales = [1.0] * len(self._forced) + [self._shelves[s][0].sizes[at] for s, at in picks]
        return Selection(picks, solution / scales, self._evidence / 2 * np.log(share) + price)
