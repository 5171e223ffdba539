"""The cross-validated score of many sets of features, on one set of rows and folds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Protocol

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.classic.columns import make_fold
from evofeat.classic.gap.candidate_store import CandidateStore
from evofeat.classic.gap.candidates import Candidates, Identity
from evofeat.classic.gap.foreign import ForeignKind
from evofeat.classic.gap.learners import Bench, Kind, Predictor
from evofeat.classic.scoring import Scoring
from evofeat.classic.workload import Workload, make_workload, pack_folds
from evofeat.errors import EvofeatError
from evofeat.search.folds import Folds
from evofeat.search.problem import Problem

CACHE_BYTES = 256 * 2**20
"""For all the caches of one validator: its columns, its learners' and its scores."""

WORST = -np.inf

_BYTES_OF_A_BATCH = 32 * 2**20
_CELLS_IN_A_CALL = 1 << 21
"""Rows times features that one kernel call fits: about a tenth of a second's work."""

_ROWS_FOR_A_THREAD = 200
_BYTES_OF_A_SCORE = 200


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
        self._packed_folds = pack_folds(self._folds)
        self._store = CandidateStore(
            problem, judging.fills, most_features, judging.cache_bytes // 2
        )
        worthwhile = 1 + problem.n_rows * len(folds) // _ROWS_FOR_A_THREAD
        self._n_lanes = min(workers.n_threads, worthwhile)
        self._predictors: dict[tuple[int, int], Predictor] = {}
        self._known: dict[Identity, float] = {}
        self._known_bytes = 0
        self.last_failure = ""

    def scores(self, candidates: Candidates) -> Floats:
        """Shape (candidates,). One without features, or that its learner refuses, gets `WORST`."""
        if self._known_bytes > self._judging.cache_bytes // 8:
            self._known, self._known_bytes = {}, 0
        identities = candidates.identities()
        fresh = {c: at for at, c in enumerate(identities) if c[1] and c not in self._known}
        for learner in range(len(self._judging.learners)):
            # Sorting brings alike candidates together, while their columns are in the CPU's cache.
            if own := sorted(identity for identity in fresh if identity[0] == learner):
                batch = candidates.take(np.array([fresh[identity] for identity in own]))
                self._known.update(zip(own, self._score_in_parts(learner, batch), strict=True))
        self._known_bytes += sum(len(features) + _BYTES_OF_A_SCORE for _, features in fresh)
        return np.array([self._known.get(identity, WORST) for identity in identities])

    def _score_in_parts(self, learner: int, batch: Candidates) -> list[float]:
        """Halved until its columns fit the store, and its probabilities fit in memory."""
        most = max(1, _BYTES_OF_A_BATCH // (8 * len(self._held_out) * self._problem.n_classes))
        if len(batch) <= most and (loaded := self._store.load(batch, self._workers.check)):
            return self._score(learner, *loaded)
        halves = map(batch.take, np.array_split(np.arange(len(batch)), 2))
        return [score for half in halves for score in self._score_in_parts(learner, half)]

    def _score(self, learner: int, slots: Ints, bounds: Ints) -> list[float]:
        kind = self._judging.learners[learner]
        work = make_workload(slots, bounds, self._packed_folds, self._problem.n_classes)
        fitted = np.ones(len(work.proba), dtype=np.bool_)
        if isinstance(kind, ForeignKind):
            fitted = self._predict_foreign(kind, work)
        else:
            self._workers.map(lambda n: self._run_lane(n, learner, work), range(self._n_lanes))

        def values_of(candidate: int) -> Floats:
            self._workers.check()
            own = slots[bounds[candidate] : bounds[candidate + 1]]
            return self._store.columns.values[own][:, self._held_out].T

        labels, weights = self._problem.labels, self._problem.weights
        scoring, rows = self._judging.scoring, self._held_out
        scores = scoring.scores(work.proba, labels[rows], weights[rows], values_of)
        return np.where(fitted, scores, WORST).tolist()

    def _run_lane(self, lane: int, learner: int, work: Workload) -> None:
        """A thread's equal share of the fits. Keeping to its folds suits its cache."""
        count = len(work.proba)
        first, last = (count * len(self._folds) * n // self._n_lanes for n in (lane, lane + 1))
        step = max(1, _CELLS_IN_A_CALL * count // (self._problem.n_rows * len(work.slots)))
        for start in range(first, last, step):
            self._workers.check()
            self._predictor(lane, learner).predict(work, start, min(start + step, last))

    def _predictor(self, lane: int, learner: int) -> Predictor:
        if (lane, learner) not in self._predictors:
            kinds = self._judging.learners
            share = self._judging.cache_bytes // (4 * self._n_lanes * len(kinds))
            n_folds = min(len(self._folds), len(self._folds) // self._n_lanes + 2)
            room = self._problem, self._store.columns, self._folds
            bench = Bench(*room, n_folds, share, self._workers.check)
            kind = kinds[learner]
            assert isinstance(kind, Kind)
            self._predictors[lane, learner] = kind.make_predictor(bench)
        return self._predictors[lane, learner]

    def _predict_foreign(self, kind: ForeignKind, work: Workload) -> np.ndarray:
        columns, (slots, bounds, _, proba) = self._store.columns, work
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
