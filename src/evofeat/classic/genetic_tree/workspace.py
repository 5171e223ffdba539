"""The settings and the scratch memory that the kernels are handed."""

from typing import NamedTuple

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.classic.genetic_tree.encoding.genome import FIELDS, MAX_NODES, Genome
from evofeat.classic.genetic_tree.encoding.grid import MOST_CUTS
from evofeat.classic.genetic_tree.encoding.packing import WORD, Packed
from evofeat.classic.genetic_tree.variation.randomness import RandomStream

HERE, WANTED, UNWANTED, SCRATCH = range(4)
END, DEPTH, ABOVE, ACTION = range(4)

# Each test on a path leaves at most one set of rows waiting.
_MOST_WAITING = MAX_NODES // 2 + 2


class CostTerms(NamedTuple):
    """What a tree's cost is made of. Lower is fitter.

    error, entropy: for each unit of weight that is misclassified, and each nat left in the leaves.
    leaf: for each leaf.
    columns: shape (coded columns,), for each condition on that column.
    choice: for each nat that it takes to name a condition's threshold or levels.
    prunes: whether scoring also removes what does not pay its price.
    """

    max_depth: int
    columns: Floats
    error: float = 1.0
    entropy: float = 0.0
    leaf: float = 0.0
    choice: float = 0.0
    prunes: bool = False


class Workspace(NamedTuple):
    """Memory for one thread.

    sets: shape (4, words). Sets of rows: those at the current node (`HERE`), those that a new
        condition should pass (`WANTED`) and fail (`UNWANTED`), and a spare one.
    stack: the sets of rows that wait during a walk through a tree.
    notes: shape (nodes, 4). Where a node's subtree ends, its depth, the categorical column tested
        just above it, and what pruning does to it.
    tallies: shape (nodes, classes). costs: shape (nodes,).
    listed: room for the place of every row. histogram: shape (codes, 2).
    draft: the subtree that a variation writes.
    """

    stream: RandomStream
    sets: Ints
    stack: Ints
    notes: Ints
    tallies: Floats
    costs: Floats
    listed: Ints
    histogram: Floats
    draft: Genome


def workspace(data: Packed, max_conditions: int, seed: int = 0) -> Workspace:
    n_words = data.planes.shape[1]
    return Workspace(
        stream=np.array([seed], dtype=np.uint64),
        sets=np.empty((4, n_words), dtype=np.int64),
        stack=np.empty((_MOST_WAITING, n_words), dtype=np.int64),
        notes=np.empty((MAX_NODES, 4), dtype=np.int64),
        tallies=np.empty((MAX_NODES, len(data.class_starts) - 1)),
        costs=np.empty(MAX_NODES),
        listed=np.empty(n_words * WORD, dtype=np.int64),
        histogram=np.empty((MOST_CUTS + 2, 2)),
        draft=np.empty((MAX_NODES, 1 + FIELDS * max_conditions), dtype=np.int64),
    )
