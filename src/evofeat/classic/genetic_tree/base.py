"""What the schedules share: their settings, their state, and the final choice of a tree."""

from dataclasses import dataclass

import msgspec
import numpy as np

from evofeat.classic.genetic_tree.arena import Arena, make_arena
from evofeat.classic.genetic_tree.branching import Branching, parse
from evofeat.classic.genetic_tree.finishing import finish
from evofeat.classic.genetic_tree.genome import Genome
from evofeat.classic.genetic_tree.habitat import Habitat
from evofeat.classic.genetic_tree.packing import Packed
from evofeat.classic.genetic_tree.selection import ranked
from evofeat.classic.genetic_tree.workspace import Prices
from evofeat.model.scorers.tree import Tree
from evofeat.search.problem import Problem
from evofeat.search.progress import Record
from evofeat.search.run import Run


@dataclass(frozen=True)
class Settings:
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


class State(msgspec.Struct, frozen=True):
    """The pool comes fittest first. It is empty before the first step."""

    arena_seed: int
    pool: list[tuple[np.ndarray, float]] = []
    generation: int = 0
    improved_at: int = 0
    is_finished: bool = False

    @property
    def trees(self) -> list[Genome]:
        return [tree for tree, _ in self.pool]


class TreeSearch:
    """A schedule writes `step`, `prices` and `finished`."""

    state_type = State

    def __init__(self, problem: Problem, settings: Settings) -> None:
        self.problem = problem
        self.settings = settings
        self._arena: Arena | None = None

    def start(self, rng: np.random.Generator) -> State:
        return State(int(rng.integers(2**63)))

    def step(self, state: State, rng: np.random.Generator, run: Run) -> tuple[State, Record]:
        raise NotImplementedError

    def is_finished(self, state: State) -> bool:
        return state.is_finished

    def prices(self, arena: Arena, data: Packed) -> Prices:
        raise NotImplementedError

    def finished(self, root: Branching) -> Tree:
        raise NotImplementedError

    def arena(self, state: State, run: Run) -> Arena:
        """Made in the first step rather than at the start, so that it can be stopped."""
        if self._arena is None:
            fraction, size = self.settings.validation_fraction, self.settings.sample_size
            self._arena = make_arena(self.problem, fraction, size, state.arena_seed, run)
        return self._arena

    def habitat(self, arena: Arena, data: Packed) -> Habitat:
        return Habitat(data, self.prices(arena, data), self.settings.max_conditions)

    def choose(self, state: State) -> Genome:
        """Of the `stop_at` fittest trees, the best on the training and validation rows together."""
        arena = self.arena(state, Run())
        finalists = state.trees[: self.settings.stop_at]
        pool = self.habitat(arena, arena.standard).scored(finalists, Run())
        return ranked([(tree, cost + arena.validation_errors(tree)) for tree, cost in pool])[0][0]

    def final_tree(self, state: State) -> Tree:
        """The chosen tree, tidied, with its leaves fitted on all rows."""
        if not state.pool:
            return finish(Branching(), self.problem, self.settings.max_depth)
        return self.finished(parse(self.choose(state), self.arena(state, Run()).grid))
