"""The search: a team of formulas, improved cycle by cycle."""

import math
from dataclasses import dataclass
from statistics import fmean

import msgspec
import numpy as np
from msgspec.structs import replace

from evofeat.classic.cart.fit import CartSettings
from evofeat.classic.column_store import ColumnStore
from evofeat.classic.kaizen.ideas import OPERATORS, random_team, variation
from evofeat.classic.kaizen.trial import Trial, TrialData
from evofeat.classic.scoring import Scoring
from evofeat.formula.formula import Formula, column
from evofeat.search.folds import FoldPlan
from evofeat.search.problem import Problem
from evofeat.search.progress import Record
from evofeat.search.run import Run
from evofeat.search.variation import Primitives

CACHE_BYTES = 16 * 2**20
SAMPLES_TO_CONFIRM = 4
"""A team that wins on a sample must win again on one this many times as large."""


@dataclass(frozen=True)
class KaizenSettings:
    n_experts: int
    ideas_per_expert: int
    cycles: int
    stagnation: float
    expansion: float
    rescore: bool
    tree: CartSettings
    sample_size: int | None


class Team(msgspec.Struct, frozen=True):
    """Ideas that are used together, and the score with which they won their place."""

    ideas: tuple[Formula, ...]
    score: float = -math.inf


class KaizenState(msgspec.Struct, frozen=True):
    standard: Team
    best: Team
    cycle: int = 0
    stagnant_cycles: int = 0
    restarts: int = 0


class KaizenSearch:
    state_type = KaizenState

    def __init__(
        self, problem: Problem, plan: FoldPlan, scoring: Scoring, settings: KaizenSettings
    ) -> None:
        self._problem = problem
        self._plan = plan
        self._scoring = scoring
        self._settings = settings
        self._primitives = Primitives(OPERATORS, list(map(column, problem.numeric_columns())))
        self._store: ColumnStore | None = None
        self._sample_size = min(settings.sample_size or problem.n_rows, problem.n_rows)
        self._uses_samples = self._sample_size < problem.n_rows

    def start(self, rng: np.random.Generator) -> KaizenState:
        team = self._new_team(0, rng) if self._primitives.leaves else Team(())
        return KaizenState(team, team)

    def is_finished(self, state: KaizenState) -> bool:
        return state.cycle >= self._settings.cycles or not self._primitives.leaves

    def step(
        self, state: KaizenState, rng: np.random.Generator, run: Run
    ) -> tuple[KaizenState, Record]:
        """Plan variations, do their arithmetic, check which matter most, and act on the score."""
        standard, n_experts = state.standard, self._count_experts(state.restarts)
        n_variations = n_experts * self._settings.ideas_per_expert
        plans = [variation(standard.ideas, self._primitives, rng) for _ in range(n_variations)]
        trial = self._trial([*standard.ideas, *plans], self._sample_size, rng, run)
        pool = trial.distinct_ideas()
        ideas = tuple(trial.ranked(pool)[:n_experts])
        score, to_beat = self._compare(ideas, standard, trial, rng, run)
        following = self._act(state, Team(ideas, score) if score > to_beat else None, rng)
        mean = fmean([score, to_beat]) if math.isfinite(to_beat) else score
        return following, Record(
            f"team {state.restarts + 1}", following.best.score, mean, len(pool)
        )

    def _compare(
        self,
        ideas: tuple[Formula, ...],
        standard: Team,
        trial: Trial,
        rng: np.random.Generator,
        run: Run,
    ) -> tuple[float, float]:
        """The score of the ideas, and the standard's score that they must beat."""
        rescore = self._settings.rescore
        # Scores on different samples cannot be compared, so there the standard is always scored.
        score, to_beat = self._scores(ideas, standard, trial, rescore or self._uses_samples)
        if self._uses_samples and score > to_beat:
            n_rows = SAMPLES_TO_CONFIRM * self._sample_size
            larger = self._trial([*ideas, *standard.ideas], n_rows, rng, run)
            return self._scores(ideas, standard, larger, rescore)
        return score, to_beat

    def _scores(
        self, ideas: tuple[Formula, ...], standard: Team, trial: Trial, rescore: bool
    ) -> tuple[float, float]:
        score = trial.score(ideas, self._scoring)
        if rescore and math.isfinite(standard.score):
            return score, trial.score(standard.ideas, self._scoring)
        return score, standard.score

    def _act(
        self, state: KaizenState, winner: Team | None, rng: np.random.Generator
    ) -> KaizenState:
        state, settings = replace(state, cycle=state.cycle + 1), self._settings
        if winner is not None:
            best = winner if winner.score > state.best.score else state.best
            stagnant_cycles = 0 if settings.rescore else state.stagnant_cycles
            return replace(state, standard=winner, best=best, stagnant_cycles=stagnant_cycles)
        if state.stagnant_cycles + 1 <= settings.stagnation * settings.cycles:
            return replace(state, stagnant_cycles=state.stagnant_cycles + 1)
        team = self._new_team(state.restarts + 1, rng)
        return replace(state, standard=team, stagnant_cycles=0, restarts=state.restarts + 1)

    def _count_experts(self, restarts: int) -> int:
        first = self._settings.n_experts
        # 0.28 * 25 is a little over 7.
        return first + restarts * math.ceil(round(first * self._settings.expansion, 9))

    def _new_team(self, restarts: int, rng: np.random.Generator) -> Team:
        return Team(random_team(self._primitives, self._count_experts(restarts), rng))

    def _trial(
        self, ideas: list[Formula], n_rows: int, rng: np.random.Generator, run: Run
    ) -> Trial:
        n_slots = len(ideas) + self._problem.n_columns - len(self._primitives.leaves)
        rows, folds = self._plan.draw_sample(self._problem, n_rows, rng)
        store = self._store if rows is self._problem else None
        if store is None or store.capacity < n_slots:
            store = ColumnStore(rows, {}, n_slots, CACHE_BYTES)
        if rows is self._problem:
            self._store = store
        return Trial(ideas, TrialData(rows, folds, store), self._settings.tree, run)
