"""The cross-validated score of many sets of features, on one set of rows and folds."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from typing import Any, Protocol

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.errors import EvofeatError
from evofeat.fitness.column_store import ColumnStore
from evofeat.fitness.folds import Folds
from evofeat.fitness.foreign import ForeignKind
from evofeat.fitness.learners import Bench, Kind, Predictor
from evofeat.fitness.problem import Problem
from evofeat.fitness.scoring import Scoring
from evofeat.formula.formula import Formula
from evofeat.learners.columns import make_fold

CACHE_BYTES = 256 * 2**20
"""For all the caches of one validator: its columns, its learners' and its scores."""

WORST = -np.inf

_BYTES_OF_A_BATCH = 32 * 2**20
_CELLS_IN_A_CALL = 1 << 21
"""Rows times features that one kernel call fits: about a tenth of a second's work."""

_ROWS_FOR_A_THREAD = 200

Features = frozenset[Formula]
Candidate = tuple[int, Features]
"""A position in `Judging.learners`, and the features to give that learner."""


class Workers(Protocol):
    """Threads, and a check that raises when the search must stop."""

    n_threads: int

    def check(self) -> None: ...
    def map(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]: ...


@dataclass(frozen=True)
class Judging:
    """How candidates are scored, on any rows. `fills` replaces the gaps of some columns."""

    learners: Sequence[Kind | ForeignKind]
    scoring: Scoring
    fills: Mapping[int, float] = field(default_factory=dict)
    cache_bytes: int = CACHE_BYTES


class Validator:
    """Scores candidates of at most `most_features`. Neither caches nor threads change a score.

    A learner gets a candidate's features smallest first, without constants and rescaled copies.
    """

    def __init__(
        self, problem: Problem, folds: Folds, judging: Judging, most_features: int, workers: Workers
    ) -> None:
        self._problem, self._judging, self._workers = problem, judging, workers
        self._given_folds = folds
        self._folds = [make_fold(*fold, problem.labels, problem.weights) for fold in folds]
        self._held_out = np.concatenate([test for _, test in folds])
        self._offsets = np.cumsum([0, *(len(test) for _, test in folds)]).tolist()
        self._store = ColumnStore(problem, judging.fills, most_features, judging.cache_bytes // 2)
        worthwhile = 1 + problem.n_rows * len(folds) // _ROWS_FOR_A_THREAD
        self._n_lanes = min(workers.n_threads, worthwhile)
        self._predictors: dict[tuple[int, int], Predictor] = {}
        self._known: dict[Candidate, float] = {}
        self._known_bytes = 0
        self.last_failure = ""

    def scores(self, candidates: Sequence[Candidate]) -> Floats:
        """Shape (candidates,). One without features, or that its learner refuses, gets `WORST`."""
        if self._known_bytes > self._judging.cache_bytes // 8:
            self._known, self._known_bytes = {}, 0
        fresh = [c for c in dict.fromkeys(candidates) if c[1] and c not in self._known]
        for learner in range(len(self._judging.learners)):
            for batch in self._batches([features for own, features in fresh if own == learner]):
                for features, score in zip(batch, self._score(learner, batch), strict=True):
                    self._known[learner, features] = score
                    self._known_bytes += sys.getsizeof(features) + 200
        return np.array([self._known.get(candidate, WORST) for candidate in candidates])

    def _batches(self, sets: list[Features]) -> Iterator[list[Features]]:
        """Runs of candidates whose columns fit the store, and whose probabilities fit in memory."""
        most = max(1, _BYTES_OF_A_BATCH // (8 * len(self._held_out) * self._problem.n_classes))
        start, needed = 0, set[Formula]()
        for position, features in enumerate(sets):
            needed |= features
            if position - start == most or len(needed) > self._store.capacity:
                yield sets[start:position]
                start, needed = position, set(features)
        if sets:
            yield sets[start:]

    def _score(self, learner: int, batch: list[Features]) -> list[float]:
        slots, bounds = self._load(batch)
        kind = self._judging.learners[learner]
        proba = np.empty((len(batch), len(self._held_out), self._problem.n_classes))
        fitted = np.ones(len(batch), dtype=np.bool_)
        if isinstance(kind, ForeignKind):
            fitted = self._predict_foreign(kind, slots, bounds, proba)
        else:
            lanes = range(self._n_lanes)
            self._workers.map(lambda n: self._run_lane(n, learner, slots, bounds, proba), lanes)

        def values_of(candidate: int) -> Floats:
            self._workers.check()
            own = slots[bounds[candidate] : bounds[candidate + 1]]
            return self._store.columns.values[own][:, self._held_out].T

        labels, weights = self._problem.labels, self._problem.weights
        scoring, rows = self._judging.scoring, self._held_out
        scores = scoring.scores(proba, labels[rows], weights[rows], values_of)
        return np.where(fitted, scores, WORST).tolist()

    def _load(self, batch: list[Features]) -> tuple[Ints, Ints]:
        """The slots of all the candidates' features in a row, and where each candidate starts."""
        formulas = sorted(frozenset().union(*batch))
        slots = self._store.load(formulas, self._workers.check)
        rank_of = dict(zip(formulas, range(len(formulas)), strict=True))
        ranks = np.fromiter(map(rank_of.__getitem__, chain.from_iterable(batch)), np.int64)
        sizes = [len(features) for features in batch]
        offsets = np.repeat(np.arange(len(batch)) * len(formulas), sizes)
        in_order = slots[np.sort(ranks + offsets) - offsets]
        return self._store.drop_redundant(in_order, np.cumsum([0, *sizes]))

    def _run_lane(self, lane: int, learner: int, slots: Ints, bounds: Ints, proba: Floats) -> None:
        """A thread's equal share of (fold, candidate). Keeping to its folds suits its cache."""
        count = len(proba)
        first, last = (count * len(self._folds) * n // self._n_lanes for n in (lane, lane + 1))
        step = max(1, _CELLS_IN_A_CALL * count // (self._problem.n_rows * len(slots)))
        while first < last:
            self._workers.check()
            fold, start = divmod(first, count)
            stop = min(start + step, count, start + last - first)
            part = self._predictor(lane, learner).predict(
                slots, bounds[start : stop + 1], self._folds[fold]
            )
            proba[start:stop, self._offsets[fold] : self._offsets[fold + 1]] = part
            first += stop - start

    def _predictor(self, lane: int, learner: int) -> Predictor:
        if (lane, learner) not in self._predictors:
            kinds = self._judging.learners
            share = self._judging.cache_bytes // (4 * self._n_lanes * len(kinds))
            n_folds = min(len(self._folds), len(self._folds) // self._n_lanes + 2)
            bench = Bench(self._problem, self._store.columns, n_folds, share, self._workers.check)
            kind = kinds[learner]
            assert isinstance(kind, Kind)
            self._predictors[lane, learner] = kind.make_predictor(bench)
        return self._predictors[lane, learner]

    def _predict_foreign(
        self, kind: ForeignKind, slots: Ints, bounds: Ints, proba: Floats
    ) -> np.ndarray:
        columns = self._store.columns
        tables = (
            replace(self._problem, data=columns.values[own].T, n_levels=columns.n_levels[own])
            for own in (slots[start:stop] for start, stop in pairwise(bounds))
        )
        workers = self._workers
        results = kind.predict_each(tables, self._given_folds, workers.n_threads, workers.check)
        for candidate, result in enumerate(results):
            if isinstance(result, str):
                self.last_failure = f"{kind.name} fails on these rows: {result}"
            proba[candidate] = 1 / proba.shape[2] if isinstance(result, str) else result
        return np.array([not isinstance(result, str) for result in results])

    def refuse_if_hopeless(self, scores: Floats) -> None:
        if (scores == WORST).all():
            cause = self.last_failure or "scoring gives no finite score on these rows"
            raise EvofeatError(f"No set of features could be scored. {cause}")
