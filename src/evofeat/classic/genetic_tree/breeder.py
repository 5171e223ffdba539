"""Making and scoring trees on one set of rows: the way from Python into the kernels."""

from dataclasses import dataclass

import numpy as np

from evofeat.classic.genetic_tree.cost import score
from evofeat.classic.genetic_tree.encoding.genome import MAX_NODES, Genome, Pool
from evofeat.classic.genetic_tree.encoding.packing import EVERY_ROW, Packed
from evofeat.classic.genetic_tree.selection import Scored
from evofeat.classic.genetic_tree.variation.growing import grow, grow_at_random
from evofeat.classic.genetic_tree.variation.lineage import descend
from evofeat.classic.genetic_tree.workspace import HERE, CostTerms, Workspace, workspace
from evofeat.search.run import Run

_BATCH = 16
_BLIND_SHARE = 4


@dataclass(frozen=True)
class Breeder:
    """Each method gives trees with their costs, and may run on several threads at once."""

    data: Packed
    prices: CostTerms
    max_conditions: int

    @property
    def total_weight(self) -> float:
        return float(self.data.weights.sum())

    def scored(self, trees: list[Genome], run: Run) -> list[Scored]:
        """A copy of each tree, labelled and cut back, and its cost."""

        def score_batch(start: int) -> list[Scored]:
            work, batch = self._workspace(), []
            for tree in trees[start : start + _BATCH]:
                work.draft[: len(tree)] = tree
                batch.append(self._scored_draft(work))
            return batch

        batches = run.map(score_batch, range(0, len(trees), _BATCH))
        return [scored for batch in batches for scored in batch]

    def random_tree(self, depth: int, seed: int) -> Scored:
        work = self._workspace(seed)
        grow_at_random(self.data, work, self._possible(depth))
        return self._scored_draft(work)

    def greedy_tree(self, seed: int) -> Scored:
        """Each node sees half of the columns. One tree in four has a random test at its root."""
        work, depth = self._workspace(seed), self._possible(self.prices.max_depth)
        work.sets[HERE] = self.data.planes[EVERY_ROW]
        effort = len(self.data.columns) / 2
        grow(self.data, self.prices, work, depth, effort, seed % _BLIND_SHARE == 0)
        return self._scored_draft(work)

    def descendant(self, tree: Genome, donors: Pool, generations: int, seed: int) -> Scored:
        work = self._workspace(seed)
        parent, child = np.empty_like(work.draft), np.empty_like(work.draft)
        parent[: len(tree)] = tree
        costs = np.empty(MAX_NODES)
        size = descend(self.data, self.prices, work, parent, child, costs, donors, generations)
        return parent[:size].copy(), float(costs[0])

    def _possible(self, depth: int) -> int:
        return min(depth, self.prices.max_depth) if len(self.data.columns) else 0

    def _workspace(self, seed: int = 0) -> Workspace:
        return workspace(self.data, self.max_conditions, seed)

    def _scored_draft(self, work: Workspace) -> Scored:
        cost, size = score(self.data, self.prices, work, work.draft)
        return work.draft[:size].copy(), cost
