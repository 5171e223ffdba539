"""The source's schedules: blending doubles the pool, and culling leaves it smaller, or larger."""

import math
from functools import cached_property

import numpy as np

from evofeat.classic.genetic_tree.encoding.genome import Genome
from evofeat.classic.genetic_tree.encoding.packing import Packed
from evofeat.classic.genetic_tree.final.finishing import finish
from evofeat.classic.genetic_tree.final.linked import LinkedNode
from evofeat.classic.genetic_tree.rows import SearchRows
from evofeat.classic.genetic_tree.search import GeneticTreeSearch, PoolState
from evofeat.classic.genetic_tree.selection import culled
from evofeat.classic.genetic_tree.variation.blending import blend
from evofeat.classic.genetic_tree.workspace import CostTerms
from evofeat.model.scorers.tree import Tree
from evofeat.search.progress import Record
from evofeat.search.run import Run

RATIO = 0.9
"""Of the smaller to the larger of two successive pools, unless `generations` sets the pace."""

GROWTH = 10
"""A growing pool ends at this many times its first size."""

FIRST_DEPTH = 5


class ResizingSearch(GeneticTreeSearch):
    """A tree's cost is the weight of the training rows that it gets wrong."""

    def prices(self, rows: SearchRows, data: Packed) -> CostTerms:
        return CostTerms(self.settings.max_depth, np.zeros(len(data.columns)))

    @cached_property
    def sizes(self) -> list[int]:
        """The size of the pool in each generation, from the random one on."""
        first = self.settings.population_size
        is_growing = self.settings.schedule == "grow"
        last = first * GROWTH if is_growing else min(first, self.settings.stop_at)
        generations = self.settings.generations
        steps = generations or math.ceil(abs(math.log(last / first) / math.log(RATIO)))
        sizes = np.geomspace(first, last, steps + 1).round().astype(int).tolist()
        return sizes if generations else list(dict.fromkeys(sizes))

    def step(
        self, state: PoolState, rng: np.random.Generator, run: Run
    ) -> tuple[PoolState, Record]:
        rows = self.rows(state, run)
        breeder = self.breeder(rows, rows.sample(rng, run))
        if state.pool:
            pool = breeder.scored(state.trees, run) if rows.is_sampled else state.pool
            pool = pool + breeder.scored(_children(state.trees, rng, run), run)
        else:
            seeds = rng.integers(2**63, size=self.sizes[0]).tolist()
            pool = run.map(lambda seed: breeder.random_tree(FIRST_DEPTH, seed), seeds)
        generation = state.generation + 1 if state.pool else 0
        n_scored = len(pool) if rows.is_sampled else len(pool) - len(state.pool)
        pool = culled(pool, self.sizes[generation], self.settings.second_chance, rng)
        accuracies = 1 - np.array([cost for _, cost in pool]) / breeder.total_weight
        record = Record(
            self.settings.schedule, float(accuracies[0]), float(accuracies.mean()), n_scored
        )
        is_over = generation == len(self.sizes) - 1 or not rows.grid
        return PoolState(state.rows_seed, pool, generation, is_finished=is_over), record

    def finished(self, root: LinkedNode) -> Tree:
        return finish(root, self.problem, self.settings.max_depth, merge_alike=True)


def _children(trees: list[Genome], rng: np.random.Generator, run: Run) -> list[Genome]:
    """As many children as trees. In a pool of odd size, one tree is paired twice."""
    pairs = np.resize(rng.permutation(len(trees)), (math.ceil(len(trees) / 2), 2))
    stream, children = rng.integers(2**63, size=1, dtype=np.uint64), []
    for one, other in pairs:
        run.check()
        children += blend(stream, trees[one], trees[other])
    return children[: len(trees)]
