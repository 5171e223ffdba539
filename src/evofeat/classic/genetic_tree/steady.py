"""The steady schedule: a pool of one size, in which each child competes with its own parent."""

import math

import numpy as np

from evofeat.classic.genetic_tree.encoding.genome import pool_of
from evofeat.classic.genetic_tree.encoding.packing import Packed
from evofeat.classic.genetic_tree.final.finishing import finish
from evofeat.classic.genetic_tree.final.linked import LinkedNode
from evofeat.classic.genetic_tree.final.thresholds import refine_thresholds
from evofeat.classic.genetic_tree.rows import SearchRows
from evofeat.classic.genetic_tree.search import GeneticTreeSearch, PoolState
from evofeat.classic.genetic_tree.selection import Scored, culled, ranked
from evofeat.classic.genetic_tree.workspace import CostTerms
from evofeat.model.scorers.tree import Tree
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


class SteadySearch(GeneticTreeSearch):
    def prices(self, rows: SearchRows, data: Packed) -> CostTerms:
        """A description length. A column that tells much on its own is cheaper to name."""
        relevance = np.array([coded.relevance for coded in rows.grid]) + 1e-9
        even = np.ones_like(relevance) / len(relevance)
        prior = _EVEN_PRIOR_SHARE * even + (1 - _EVEN_PRIOR_SHARE) * relevance / relevance.sum()
        penalty = self.settings.size_penalty
        return CostTerms(
            self.settings.max_depth,
            columns=-penalty * _NAT_PRICE * np.log(prior),
            error=0.5,
            entropy=0.5,
            leaf=penalty * _LEAF_PRICE * math.log1p(data.weights.sum()),
            choice=penalty * _NAT_PRICE,
            prunes=True,
        )

    def step(
        self, state: PoolState, rng: np.random.Generator, run: Run
    ) -> tuple[PoolState, Record]:
        rows = self.rows(state, run)
        if len(state.pool) < self.settings.population_size:
            n_generations, founders = 0, self._founders(state, rng, run)
            pool, n_scored = ranked(state.pool + founders), len(founders)
        else:
            n_generations = min(CYCLE, self._last_generation - state.generation)
            pool = self._renewed(self._descendants(state, n_generations, rng, run), rng)
            n_scored = len(pool) * n_generations
        generation = state.generation + n_generations
        has_improved = not state.pool or pool[0][1] < state.pool[0][1] * (1 - _LEAST_IMPROVEMENT)
        improved_at = generation if has_improved else state.improved_at
        is_over = self._is_over(generation, improved_at) or not rows.grid
        fitness = -np.array([cost for _, cost in pool]) / rows.confirming.weights.sum()
        record = Record("steady", float(fitness[0]), float(fitness.mean()), n_scored)
        return PoolState(state.rows_seed, pool, generation, improved_at, is_over), record

    def finished(self, root: LinkedNode) -> Tree:
        refine_thresholds(root, self.problem, np.arange(self.problem.n_rows))
        return finish(root, self.problem, self.settings.max_depth)

    def _founders(self, state: PoolState, rng: np.random.Generator, run: Run) -> list[Scored]:
        """Greedy trees. The first has a step of its own, so that the shortest budget yields one."""
        rows = self.rows(state, run)
        breeder = self.breeder(rows, rows.sample(rng, run))
        count = self.settings.population_size - 1 if state.pool else 1
        founders = run.map(breeder.greedy_tree, rng.integers(2**63, size=count).tolist())
        return self._confirmed(rows, founders, run)

    def _descendants(
        self, state: PoolState, generations: int, rng: np.random.Generator, run: Run
    ) -> list[Scored]:
        """The end of each tree's line, or the tree itself if that does better on more rows."""
        rows, trees = self.rows(state, run), state.trees
        breeder, donors = self.breeder(rows, rows.sample(rng, run)), pool_of(trees)
        seeds = rng.integers(2**63, size=len(trees)).tolist()

        def descendant(line: int) -> Scored:
            return breeder.descendant(trees[line], donors, generations, seeds[line])

        pool = self._confirmed(rows, run.map(descendant, range(len(trees))), run)
        return [ranked([new, old])[0] for new, old in zip(pool, state.pool, strict=True)]

    def _confirmed(self, rows: SearchRows, pool: list[Scored], run: Run) -> list[Scored]:
        if not rows.is_sampled:
            return pool
        return self.breeder(rows, rows.confirming).scored([tree for tree, _ in pool], run)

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
