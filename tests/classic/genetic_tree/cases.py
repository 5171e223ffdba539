"""Small random tables with ties, gaps, levels and weights, packed for the kernels."""

from dataclasses import dataclass

import numpy as np

from evofeat.classic.genetic_tree.arena import Arena, make_arena
from evofeat.classic.genetic_tree.habitat import Habitat
from evofeat.classic.genetic_tree.packing import pack
from evofeat.classic.genetic_tree.workspace import Prices
from evofeat.search.problem import Problem
from evofeat.search.run import Run


@dataclass
class Case:
    problem: Problem
    arena: Arena
    codes: np.ndarray
    kinds: list

    def repacked(self):
        return pack(self.problem, self.arena.training_rows, self.arena.grid, lambda: None)

    def habitat(self, max_depth=50, condition=0.0, **prices):
        columns = np.full(len(self.kinds), condition)
        return Habitat(self.arena.standard, Prices(max_depth, columns, **prices), 3)


def case(seed, n_classes=3, n_levels=(0, 0, 0, 1, 2, 5, 70), n_rows=200):
    rng = np.random.default_rng(seed)
    spans = [levels or [2, 7, 1000][column % 3] for column, levels in enumerate(n_levels)]
    data = rng.integers(spans, size=(n_rows, len(spans))).astype(float)
    labels = (data[:, 0] + data[:, 1] // 3 + (rng.random(n_rows) < 0.3)).astype(int) % n_classes
    data[rng.random(data.shape) < rng.choice([0, 0.2], len(spans))] = np.nan
    weights = [np.ones(n_rows), 1.0 + labels, rng.uniform(1, 3, n_rows)][seed % 3]
    problem = Problem(np.asfortranarray(data), np.array(n_levels), labels, n_classes, weights)
    arena = make_arena(problem, 0.0, None, seed, Run())
    codes = np.column_stack([axis.encode(data[:, axis.column]) for axis in arena.grid])
    return Case(problem, arena, codes, [(axis.n_codes, axis.cuts is None) for axis in arena.grid])
