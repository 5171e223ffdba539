"""Small whole points in place of real weights, after Liu et al., "FasterRisk".

Rounding alone loses much. So the weights are rounded at many scales, and each result is improved by
local moves. A move is judged by the likelihood once the slope and intercept are fitted again.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Bools, Floats, Ints

_N_SCALES = 16
_FURTHEST_SCALE = 2.0
_MOST_MOVES = 12
_PAIRS_CHECKED = 64
_MOST_PAIRED_MOVES = 400


class Quadratic(NamedTuple):
    """Near its top, the log likelihood of heights h is pull @ h - h @ curvature @ h / 2."""

    pull: Floats
    curvature: Floats


class PointSearch:
    """There is a height for each entry of a card. `signs` holds an array for each effect.

    An entry whose sign is 1 or -1 is never below, or never above, the entry before it. An effect's
    points span no more than `most`, and a span of that many costs `price`.
    """

    def __init__(self, shape: Quadratic, signs: Sequence[Floats], most: int, price: float) -> None:
        self._shape, self._most, self._price = shape, most, price / most
        self._signs, counts = np.concatenate(signs), [len(each) for each in signs]
        self._owner = np.repeat(np.arange(len(signs)), counts)
        self._starts = np.cumsum([0, *counts[:-1]])
        # One entry moves alone, or a band with all those above it.
        count, runs = len(self._signs), np.cumsum(self._signs == 0)
        upwards = (runs[:, None] == runs) & np.tri(count, dtype=np.bool_).T
        moves = np.vstack([np.eye(count), upwards[(self._signs != 0) & (upwards.sum(axis=1) > 1)]])
        self._moves = np.vstack([np.zeros(count), moves, -moves])
        self._pulls, self._pushes = self._moves @ shape.pull, self._moves @ shape.curvature
        self._squares = (self._pushes * self._moves).sum(axis=1)

    def best(self, heights: Floats) -> list[tuple[float, Ints]]:
        """Distinct local optima near some real heights, the best first, each with its score."""
        found = self._climbed(self._rounded(heights))
        found = np.vstack([self._paired(found[self._scores(found).argmax()]), found])
        found = np.unique(found - self._lows(found), axis=0)
        scores = self._scores(found)
        return [
            (scores[at], found[at].astype(np.int64)) for at in np.argsort(-scores, kind="stable")
        ]

    def _rounded(self, heights: Floats) -> Floats:
        """At each scale. An effect that would span too much is squeezed."""
        spans = self._spans(heights)[self._owner] + 1e-12
        tops = np.geomspace(max(1, self._most / 3), _FURTHEST_SCALE * self._most, _N_SCALES)
        scales = np.minimum(np.append(1.0, tops)[:, None] / spans.max(), self._most / spans)
        return np.rint((heights - self._lows(heights)) * scales)

    def _climbed(self, points: Floats) -> Floats:
        """Each row takes its best move, until none has one."""
        points, moving = points.copy(), np.arange(len(points))
        for _ in range(_MOST_MOVES):
            now, shape = points[moving], self._shape
            pulls = (now @ shape.pull)[:, None] + self._pulls
            squares = (now @ shape.curvature * now).sum(axis=1)[:, None] + self._squares
            scores = self._judged(
                now[:, None] + self._moves, pulls, squares + 2 * now @ self._pushes.T
            )
            best = scores.argmax(axis=1)
            gains = scores.max(axis=1) > scores[:, 0] + 1e-6
            moving = moving[gains]
            points[moving] += self._moves[best[gains]]
            if not len(moving):
                break
        return points

    def _paired(self, points: Floats) -> Floats:
        """The same with two moves at a time, as when a point passes from one effect to another."""
        moves, shape = self._moves, self._shape
        for _ in range(_MOST_MOVES * (len(moves) <= _MOST_PAIRED_MOVES)):
            legal = np.flatnonzero(self._is_legal(points + moves, self._spans(points + moves)))
            pulls, squares = self._pulls[legal], (self._squares + 2 * self._pushes @ points)[legal]
            gains = _gain(
                points @ shape.pull + pulls[:, None] + pulls,
                points @ shape.curvature @ points
                + (squares[:, None] + squares + 2 * self._pushes[legal] @ moves[legal].T),
            )
            pairs = np.argsort(-np.triu(gains), axis=None, kind="stable")[:_PAIRS_CHECKED]
            first, second = np.divmod(pairs, len(legal))
            trials = np.vstack([points, points + moves[legal[first]] + moves[legal[second]]])
            scores = self._scores(trials)
            if scores.max() <= scores[0] + 1e-6:
                break
            points = trials[scores.argmax()]
        return points

    def _scores(self, points: Floats) -> Floats:
        pull, curvature = self._shape
        return self._judged(points, points @ pull, (points @ curvature * points).sum(axis=-1))

    def _judged(self, points: Floats, pulls: Floats, squares: Floats) -> Floats:
        spans = self._spans(points)
        scores = _gain(pulls, squares) - self._price * spans.sum(axis=-1)
        return np.where(self._is_legal(points, spans), scores, -np.inf)

    def _is_legal(self, points: Floats, spans: Floats) -> Bools:
        keeps_ways = (np.diff(points) * self._signs[1:] >= 0).all(axis=-1)
        return np.asarray(keeps_ways & (spans <= self._most).all(axis=-1))

    def _lows(self, points: Floats) -> Floats:
        return np.minimum.reduceat(points, self._starts, axis=-1)[..., self._owner]

    def _spans(self, points: Floats) -> Floats:
        highs = np.maximum.reduceat(points, self._starts, axis=-1)
        return highs - np.minimum.reduceat(points, self._starts, axis=-1)


def _gain(pulls: Floats, squares: Floats) -> Floats:
    """At the best slope that is not negative."""
    return np.where(squares > 1e-9, pulls.clip(0) ** 2 / np.maximum(squares, 1e-9) / 2, 0.0)
