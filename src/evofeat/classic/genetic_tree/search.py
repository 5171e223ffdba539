"""What the schedules share: their settings, their state, and the final choice of a tree."""

from dataclasses import dataclass

import msgspec
import numpy as np

from evofeat.classic.genetic_tree.breeder import Breeder
from evofeat.classic.genetic_tree.encoding.genome import Genome
from evofeat.classic.genetic_tree.encoding.packing import Packed
from evofeat.classic.genetic_tree.final.finishing import finish
from evofeat.classic.genetic_tree.final.linked import LinkedNode, parse
from evofeat.classic.genetic_tree.rows import SearchRows, divide_rows
from evofeat.classic.genetic_tree.selection import ranked
from evofeat.classic.genetic_tree.workspace import CostTerms
from evofeat.model.scorers.tree import Tree
from evofeat.search.problem import Problem
from evofeat.search.progress import Record
from evofeat.search.run import Run


@dataclass(frozen=True)
class GeneticTreeSettings:
    """The estimator's parameters, with those that depend on the schedule filled in."""

    schedule: str
    population_size: int
    generations: int | None
    max_depth: int
    max_conditions: int
    size_penalty: float
    second_chance: float
    stop_at: int
    validation_fraction: float
    sample_size: int | None


class PoolState(msgspec.Struct, frozen=True):
    """The pool comes fittest first. It is empty before the first step."""

    rows_seed: int = msgspec.field(name="arena_seed")  # As checkpoints name it.
    pool: list[tuple[np.ndarray, float]] = []
    generation: int = 0
    improved_at: int = 0
    is_finished: bool = False

    @property
    def trees(self) -> list[Genome]:
        return [tree for tree, _ in self.pool]


class GeneticTreeSearch:
    """A schedule writes `step`, `prices` and `finished`."""

    state_type = PoolState

    def __init__(self, problem: Problem, settings: GeneticTreeSettings) -> None:
        self.problem = problem
        self.settings = settings
        self._rows: SearchRows | None = None

    def start(self, rng: np.random.Generator) -> PoolState:
        return PoolState(int(rng.integers(2**63)))

    def step(
        self, state: PoolState, rng: np.random.Generator, run: Run
    ) -> tuple[PoolState, Record]:
        raise NotImplementedError

    def is_finished(self, state: PoolState) -> bool:
        return state.is_finished

    def prices(self, rows: SearchRows, data: Packed) -> CostTerms:
        raise NotImplementedError

    def finished(self, root: LinkedNode) -> Tree:
        raise NotImplementedError

    def rows(self, state: PoolState, run: Run) -> SearchRows:
        """Made in the first step rather than at the start, so that it can be stopped."""
        if self._rows is None:
            fraction, size = self.settings.validation_fraction, self.settings.sample_size
            self._rows = divide_rows(self.problem, fraction, size, state.rows_seed, run)
        return self._rows

    def breeder(self, rows: SearchRows, data: Packed) -> Breeder:
        return Breeder(data, self.prices(rows, data), self.settings.max_conditions)

    def choose(self, state: PoolState) -> Genome:
        """Of the `stop_at` fittest trees, the best on the training and validation rows together."""
        rows = self.rows(state, Run())
        finalists = state.trees[: self.settings.stop_at]
        pool = self.breeder(rows, rows.confirming).scored(finalists, Run())
        return ranked([(tree, cost + rows.validation_errors(tree)) for tree, cost in pool])[0][0]

    def final_tree(self, state: PoolState) -> Tree:
        """The chosen tree, tidied, with its leaves fitted on all rows."""
        if not state.pool:
            return finish(LinkedNode(), self.problem, self.settings.max_depth)
        return self.finished(parse(self.choose(state), self.rows(state, Run()).grid))
