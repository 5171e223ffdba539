"""The steady schedule: a pool of one size, in which each child competes with its own parent."""

import math

import numpy as np

from evofeat.search.genetic_tree.arena import Arena
from evofeat.search.genetic_tree.base import State, TreeSearch
from evofeat.search.genetic_tree.genome import pool_of
from evofeat.search.genetic_tree.packing import Packed
from evofeat.search.genetic_tree.selection import Scored, culled, ranked
from evofeat.search.genetic_tree.workspace import Prices
from evofeat.search.progress import Record
from evofeat.search.run import Run

CYCLE = 100
"""The generations in one step. Between steps, copies of the fittest replace the weakest."""

PATIENCE = 400
MOST_GENERATIONS = 2000

_REPLACED_SHARE = 1 / 8
_LEAST_IMPROVEMENT = 1e-3

_LEAF_PRICE = 0.3
_NAT_PRICE = 0.4
_EVEN_PRIOR_SHARE = 0.1


class SteadySearch(TreeSearch):
    def prices(self, arena: Arena, data: Packed) -> Prices:
        """A description length. A column that tells much on its own is cheaper to name."""
        relevance = np.array([axis.relevance for axis in arena.grid]) + 1e-9
        even = np.ones_like(relevance) / len(relevance)
        prior = _EVEN_PRIOR_SHARE * even + (1 - _EVEN_PRIOR_SHARE) * relevance / relevance.sum()
        penalty = self.settings.size_penalty
        return Prices(
            self.settings.max_depth,
            columns=-penalty * _NAT_PRICE * np.log(prior),
            error=0.5,
            entropy=0.5,
            leaf=penalty * _LEAF_PRICE * math.log1p(data.weights.sum()),
            choice=penalty * _NAT_PRICE,
            prunes=True,
        )

    def step(self, state: State, rng: np.random.Generator, run: Run) -> tuple[State, Record]:
        arena = self.arena(state, run)
        n_generations = min(CYCLE, self._last_generation - state.generation) if state.pool else 0
        pool = self._offspring(state, n_generations, rng, run)
        if arena.is_sampled:
            pool = self._confirmed(state, pool, run)
        pool = self._renewed(pool, rng) if state.pool else ranked(pool)
        generation = state.generation + n_generations
        has_improved = not state.pool or pool[0][1] < state.pool[0][1] * (1 - _LEAST_IMPROVEMENT)
        improved_at = generation if has_improved else state.improved_at
        is_over = self._is_over(generation, improved_at) or not arena.grid
        fitness = -np.array([cost for _, cost in pool]) / arena.standard.weights.sum()
        n_scored = len(pool) * max(n_generations, 1)
        record = Record("steady", float(fitness[0]), float(fitness.mean()), n_scored)
        return State(state.arena_seed, pool, generation, improved_at, is_over), record

    def _offspring(
        self, state: State, generations: int, rng: np.random.Generator, run: Run
    ) -> list[Scored]:
        """The descendant of each tree or, at first, greedy trees."""
        arena = self.arena(state, run)
        habitat = self.habitat(arena, arena.sample(rng, run))
        seeds = rng.integers(2**63, size=self.settings.population_size).tolist()
        if not state.pool:
            return run.map(habitat.greedy_tree, seeds)
        donors, lines = pool_of(state.trees), list(zip(state.trees, seeds, strict=True))
        return run.map(
            lambda line: habitat.descendant(line[0], donors, generations, line[1]), lines
        )

    def _confirmed(self, state: State, offspring: list[Scored], run: Run) -> list[Scored]:
        """What was won on a sample stands only if it holds on more rows."""
        arena = self.arena(state, run)
        pool = self.habitat(arena, arena.standard).scored([tree for tree, _ in offspring], run)
        return [ranked([new, old])[0] for new, old in zip(pool, state.pool or pool, strict=True)]

    def _renewed(self, pool: list[Scored], rng: np.random.Generator) -> list[Scored]:
        n_replaced = int(len(pool) * _REPLACED_SHARE)
        kept = culled(pool, len(pool) - n_replaced, self.settings.second_chance, rng)
        return ranked(kept + kept[:n_replaced])

    @property
    def _last_generation(self) -> int:
        return self.settings.generations or MOST_GENERATIONS

    def _is_over(self, generation: int, improved_at: int) -> bool:
        has_stalled = self.settings.generations is None and generation - improved_at >= PATIENCE
        return has_stalled or generation >= self._last_generation
