"""GAP from one generation to the next, through the stages of a variant."""

from dataclasses import dataclass

import msgspec
import numpy as np
from msgspec.structs import replace

from evofeat.arrays import Floats, Ints
from evofeat.classic.gap.fitness.candidates import Candidates
from evofeat.classic.gap.fitness.sampling import Fitness
from evofeat.classic.gap.fitness.validation import WORST
from evofeat.classic.gap.genotypes.breeding import breed, mutate_learners
from evofeat.classic.gap.genotypes.population import (
    Population,
    bit_strings,
    first_trees,
    joined,
    random_flags,
)
from evofeat.classic.gap.stages import (
    CREATE,
    LEAST_NUMERIC_COLUMNS,
    REORDERED,
    SELECT,
    Stage,
    plan_stages,
)
from evofeat.formula.formula import Formula, column
from evofeat.search.problem import Problem
from evofeat.search.progress import Record
from evofeat.search.run import Run

_CHALLENGERS = 2
"""How many of a screened generation are confirmed on more rows."""


@dataclass(frozen=True)
class GapSettings:
    stages: str = "combined"
    init: str = "p-leaf"
    reorder: bool = True
    population_size: int = 101


class Champion(msgspec.Struct, frozen=True):
    """The best genotype of a stage: its place in the population, and the generation it came in."""

    features: tuple[Formula, ...]
    learner: int = 0
    fitness: float = 0.0
    n_active: int = 0
    member: int = 0
    generation: int = 0


class GapState(msgspec.Struct, frozen=True):
    """`ranking` lists the members best first. Before the first step there is no population."""

    champion: Champion
    folds_seed: int
    stage: int = -1
    generation: int = 0
    population: Population | None = None
    ranking: np.ndarray | None = None


class GapSearch:
    state_type = GapState

    def __init__(self, problem: Problem, settings: GapSettings, fitness: Fitness) -> None:
        self._problem, self._settings, self._fitness = problem, settings, fitness
        self._n_learners = len(fitness.settings.learners)
        self._columns = tuple(map(column, range(problem.n_columns)))
        redraws = settings.reorder and fitness.can_redraw
        self._stages = plan_stages(settings.stages, len(problem.numeric_columns()), redraws)

    def start(self, rng: np.random.Generator) -> GapState:
        return GapState(Champion(self._columns), folds_seed=int(rng.integers(2**63)))

    def is_finished(self, state: GapState) -> bool:
        if not self._stage_is_over(state):
            return False
        following = self._stages[state.stage + 1 :]
        if following[:1] == (CREATE,):
            return len(self._by_kind(state.champion.features)[0]) < LEAST_NUMERIC_COLUMNS
        return not following

    def step(self, state: GapState, rng: np.random.Generator, run: Run) -> tuple[GapState, Record]:
        if self._stage_is_over(state):
            state = self._next_stage(state, rng)
        else:
            state = self._next_generation(state, rng)
        return self._evaluate(state, rng, run)

    def _stage_is_over(self, state: GapState) -> bool:
        if state.population is None:
            return True
        stage, age = self._stages[state.stage], state.generation - state.champion.generation
        return state.generation >= stage.least_generations and age >= stage.champion_age

    def _by_kind(self, columns: tuple[Formula, ...]) -> tuple[tuple[Formula, ...], ...]:
        """The numeric columns, and the categorical ones."""
        n_levels = self._problem.n_levels
        numeric = tuple(c for c in columns if not n_levels[c.index])
        return numeric, tuple(c for c in columns if n_levels[c.index])

    def _next_stage(self, state: GapState, rng: np.random.Generator) -> GapState:
        stage, population = self._stages[state.stage + 1], state.population
        if stage != REORDERED:
            population = self._first_generation(stage, state, rng)
        seed = int(rng.integers(2**63)) if self._settings.reorder else state.folds_seed
        return GapState(state.champion, seed, state.stage + 1, 1, population)

    def _first_generation(
        self, stage: Stage, state: GapState, rng: np.random.Generator
    ) -> Population:
        """It draws on the champion so far, which at the start holds every column."""
        size, champion = self._settings.population_size, state.champion
        learners = np.full(size, champion.learner)
        if state.population is None:
            learners = np.arange(size) % self._n_learners
        if stage == SELECT:
            return bit_strings(sorted({*champion.features, *self._columns}), learners, rng)
        numeric, categorical = self._by_kind(champion.features)
        population = first_trees(numeric, categorical, learners, self._settings.init, rng)
        if stage.has_flags:
            return replace(population, active=random_flags(size, population.width, rng))
        return population

    def _next_generation(self, state: GapState, rng: np.random.Generator) -> GapState:
        assert state.population is not None
        assert state.ranking is not None
        stage, population = self._stages[state.stage], state.population
        if self._n_learners == 1:
            population = breed(population, state.ranking, stage.has_flags, rng)
        elif state.stage == 0 and state.generation < stage.least_generations:
            population = _breed_apart(population, state.ranking, stage.has_flags, rng)
        else:
            population = breed(population, state.ranking, stage.has_flags, rng)
            population = mutate_learners(population, self._n_learners, rng)
        champion = replace(state.champion, member=0)
        return replace(
            state, generation=state.generation + 1, population=population, champion=champion
        )

    def _evaluate(
        self, state: GapState, rng: np.random.Generator, run: Run
    ) -> tuple[GapState, Record]:
        population = state.population
        assert population is not None
        candidates, width = population.candidates(), population.width + len(population.always)
        n_active, n_scored = population.active.sum(axis=1), len(candidates)
        if self._fitness.samples:
            fitness = self._fitness.screen(candidates, width, rng, run)
            ranking = _ranked(fitness, n_active)
            contenders = _contenders(ranking, candidates, state.generation > 1)
            chosen = candidates.take(contenders)
            confirmed = np.full(len(candidates), WORST)
            confirmed[contenders] = self._fitness.confirm(chosen, width, state.folds_seed, run)
            n_scored += len(contenders)
        else:
            fitness = confirmed = self._fitness.confirm(candidates, width, state.folds_seed, run)
            ranking = _ranked(fitness, n_active)
        champion = _next_champion(state, candidates, confirmed, n_active)
        ranking = np.append(champion.member, ranking[ranking != champion.member])
        mean = float(fitness[fitness > WORST].mean())
        record = Record(self._stages[state.stage].name, champion.fitness, mean, n_scored)
        return replace(state, champion=champion, ranking=ranking), record


def _breed_apart(
    population: Population, ranking: Ints, has_flags: bool, rng: np.random.Generator
) -> Population:
    """Each learner's members breed among themselves, so that a slow starter can catch up."""
    learners = population.learners[ranking]
    niches = [population.take(ranking[learners == own]) for own in dict.fromkeys(learners.tolist())]
    return joined([breed(niche, np.arange(niche.size), has_flags, rng) for niche in niches])


def _ranked(fitness: Floats, n_active: Ints) -> Ints:
    """Members, best first. On equal fitness fewer features win, and then the earlier member."""
    return np.lexsort((n_active, -fitness))


def _contenders(ranking: Ints, candidates: Candidates, has_champion: bool) -> Ints:
    """The champion, which is member 0, and the best members that differ from it and each other."""
    identities = candidates.identities()
    members = {identities[0]: 0} if has_champion else {}
    for member in ranking.tolist():
        members.setdefault(identities[member], member)
    return np.array([*members.values()][: has_champion + _CHALLENGERS])


def _next_champion(
    state: GapState, candidates: Candidates, fitness: Floats, n_active: Ints
) -> Champion:
    """The stage's champion, unless a member is fitter, or as fit with fewer features."""
    old, first = state.champion, _ranked(fitness, n_active)[0]
    if state.generation > 1 and (fitness[first], -n_active[first]) <= (old.fitness, -old.n_active):
        return old
    tied = np.flatnonzero((fitness == fitness[first]) & (n_active == n_active[first])).tolist()
    best = min(tied, key=candidates.size)
    genes = candidates.formulas(best), int(candidates.learners[best])
    return Champion(*genes, float(fitness[best]), int(n_active[best]), best, state.generation)
