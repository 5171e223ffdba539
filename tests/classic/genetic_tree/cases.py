"""Small random tables with ties, gaps, levels and weights, packed for the kernels."""

from dataclasses import dataclass

import numpy as np

from evofeat.classic.genetic_tree.breeder import Breeder
from evofeat.classic.genetic_tree.encoding.packing import pack
from evofeat.classic.genetic_tree.rows import SearchRows, divide_rows
from evofeat.classic.genetic_tree.workspace import CostTerms
from evofeat.search.problem import Problem
from evofeat.search.run import Run


@dataclass
class Case:
    problem: Problem
    rows: SearchRows
    codes: np.ndarray
    kinds: list

    def repacked(self):
        return pack(self.problem, self.rows.training_rows, self.rows.grid, lambda: None)

    def breeder(self, max_depth=50, condition=0.0, **prices):
        columns = np.full(len(self.kinds), condition)
        return Breeder(self.rows.confirming, CostTerms(max_depth, columns, **prices), 3)


def case(seed, n_classes=3, n_levels=(0, 0, 0, 1, 2, 5, 70), n_rows=200):
    rng = np.random.default_rng(seed)
    spans = [levels or [2, 7, 1000][column % 3] for column, levels in enumerate(n_levels)]
    data = rng.integers(spans, size=(n_rows, len(spans))).astype(float)
    labels = (data[:, 0] + data[:, 1] // 3 + (rng.random(n_rows) < 0.3)).astype(int) % n_classes
    data[rng.random(data.shape) < rng.choice([0, 0.2], len(spans))] = np.nan
    weights = [np.ones(n_rows), 1.0 + labels, rng.uniform(1, 3, n_rows)][seed % 3]
    problem = Problem(np.asfortranarray(data), np.array(n_levels), labels, n_classes, weights)
    rows = divide_rows(problem, 0.0, None, seed, Run())
    codes = np.column_stack([coded.encode(data[:, coded.column]) for coded in rows.grid])
    return Case(problem, rows, codes, [(coded.n_codes, coded.cuts is None) for coded in rows.grid])
