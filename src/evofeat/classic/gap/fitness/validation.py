"""The cross-validated score of many sets of features, on one set of rows and folds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Protocol

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.classic.batch import FitBatch, make_batch, pack_folds
from evofeat.classic.columns import make_folds
from evofeat.classic.gap.fitness.candidate_store import CandidateStore
from evofeat.classic.gap.fitness.candidates import Candidates, Identity
from evofeat.classic.gap.learners.foreign import ForeignKind
from evofeat.classic.gap.learners.kinds import LearnerKind, Predictor, PredictorSetup
from evofeat.classic.scoring import Scoring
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


class Threads(Protocol):
    """Threads, and a check that raises when the search must stop."""

    n_threads: int

    def check(self) -> None: ...
    def map(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]: ...


@dataclass(frozen=True)
class FitnessSettings:
    """How candidates are scored, on any rows. `fills` replaces some columns' missing values."""

    learners: Sequence[LearnerKind | ForeignKind]
    scoring: Scoring
    fills: Mapping[int, float] = field(default_factory=dict)
    cache_bytes: int = CACHE_BYTES


class Validator:
    """Scores candidates of at most `most_features`. Neither caches nor threads change a score.

    A learner gets a candidate's features smallest first, without constants and rescaled copies.
    """

    def __init__(
        self,
        problem: Problem,
        folds: Folds,
        settings: FitnessSettings,
        most_features: int,
        threads: Threads,
    ) -> None:
        self._problem, self._settings, self._threads = problem, settings, threads
        self._given_folds = folds
        self._folds = list(make_folds(folds, problem.labels, problem.weights))
        self._held_out = np.concatenate([test for _, test in folds])
        self._packed_folds = pack_folds(self._folds)
        self._store = CandidateStore(
            problem, settings.fills, most_features, settings.cache_bytes // 2
        )
        worthwhile = 1 + problem.n_rows * len(folds) // _ROWS_FOR_A_THREAD
        self._n_threads = min(threads.n_threads, worthwhile)
        self._predictors: dict[tuple[int, int], Predictor] = {}
        self._known: dict[Identity, float] = {}
        self._known_bytes = 0
        self.last_failure = ""

    def scores(self, candidates: Candidates) -> Floats:
        """Shape (candidates,). One without features, or that its learner refuses, gets `WORST`."""
        if self._known_bytes > self._settings.cache_bytes // 8:
            self._known, self._known_bytes = {}, 0
        identities = candidates.identities()
        fresh = {c: at for at, c in enumerate(identities) if c[1] and c not in self._known}
        for learner in range(len(self._settings.learners)):
            # Sorting brings alike candidates together, while their columns are in the CPU's cache.
            if own := sorted(identity for identity in fresh if identity[0] == learner):
                batch = candidates.take(np.array([fresh[identity] for identity in own]))
                self._known.update(zip(own, self._score_in_parts(learner, batch), strict=True))
        self._known_bytes += sum(len(features) + _BYTES_OF_A_SCORE for _, features in fresh)
        return np.array([self._known.get(identity, WORST) for identity in identities])

    def _score_in_parts(self, learner: int, candidates: Candidates) -> list[float]:
        """Halved until its columns fit the store, and its probabilities fit in memory."""
        most = max(1, _BYTES_OF_A_BATCH // (8 * len(self._held_out) * self._problem.n_classes))
        if len(candidates) <= most and (
            loaded := self._store.load(candidates, self._threads.check)
        ):
            return self._score(learner, *loaded)
        halves = map(candidates.take, np.array_split(np.arange(len(candidates)), 2))
        return [score for half in halves for score in self._score_in_parts(learner, half)]

    def _score(self, learner: int, slots: Ints, bounds: Ints) -> list[float]:
        kind = self._settings.learners[learner]
        batch = make_batch(slots, bounds, self._packed_folds, self._problem.n_classes)
        fitted = np.ones(len(batch.proba), dtype=np.bool_)
        if isinstance(kind, ForeignKind):
            fitted = self._predict_foreign(kind, batch)
        else:
            self._threads.map(lambda n: self._run_share(n, learner, batch), range(self._n_threads))

        def values_of(candidate: int) -> Floats:
            self._threads.check()
            own = slots[bounds[candidate] : bounds[candidate + 1]]
            return self._store.columns.values[own][:, self._held_out].T

        labels, weights = self._problem.labels, self._problem.weights
        scoring, rows = self._settings.scoring, self._held_out
        scores = scoring.scores(batch.proba, labels[rows], weights[rows], values_of)
        return np.where(fitted, scores, WORST).tolist()

    def _run_share(self, thread: int, learner: int, batch: FitBatch) -> None:
        """A thread's equal share of the fits. Keeping to its folds suits its cache."""
        count = len(batch.proba)
        first, last = (
            count * len(self._folds) * n // self._n_threads for n in (thread, thread + 1)
        )
        step = max(1, _CELLS_IN_A_CALL * count // (self._problem.n_rows * len(batch.slots)))
        for start in range(first, last, step):
            self._threads.check()
            self._predictor(thread, learner).predict(batch, start, min(start + step, last))

    def _predictor(self, thread: int, learner: int) -> Predictor:
        if (thread, learner) not in self._predictors:
            kinds = self._settings.learners
            share = self._settings.cache_bytes // (4 * self._n_threads * len(kinds))
            n_folds = min(len(self._folds), len(self._folds) // self._n_threads + 2)
            shared = self._problem, self._store.columns, self._folds
            setup = PredictorSetup(*shared, n_folds, share, self._threads.check)
            kind = kinds[learner]
            assert isinstance(kind, LearnerKind)
            self._predictors[thread, learner] = kind.make_predictor(setup)
        return self._predictors[thread, learner]

    def _predict_foreign(self, kind: ForeignKind, batch: FitBatch) -> np.ndarray:
        columns, (slots, bounds, _, proba) = self._store.columns, batch
        tables = (
            replace(self._problem, data=columns.values[own].T, n_levels=columns.n_levels[own])
            for own in (slots[start:stop] for start, stop in pairwise(bounds))
        )
        threads = self._threads
        results = kind.predict_each(tables, self._given_folds, threads.n_threads, threads.check)
        for candidate, result in enumerate(results):
            if isinstance(result, str):
                self.last_failure = f"{kind.name} fails on these rows: {result}"
            proba[candidate] = 1 / proba.shape[2] if isinstance(result, str) else result
        return np.array([not isinstance(result, str) for result in results])

    def require_some_score(self, scores: Floats) -> None:
        if (scores == WORST).all():
            cause = self.last_failure or "scoring gives no finite score on these rows"
            raise EvofeatError(f"No set of features could be scored. {cause}")
