"""Which trees of a pool stay."""

import numpy as np

from evofeat.arrays import Ints
from evofeat.classic.genetic_tree.encoding.genome import Genome

Scored = tuple[Genome, float]
"""A tree and its cost."""


def ranked(pool: list[Scored]) -> list[Scored]:
    """Fittest first. Of equals, the smaller and then the earlier."""
    return sorted(pool, key=lambda scored: (scored[1], len(scored[0])))


def survivors(n_trees: int, size: int, second_chance: float, rng: np.random.Generator) -> Ints:
    """The ranks of the `size` trees that stay: the best, the spared, and the fittest of the rest.

    The spared take at most half of the places, so that fitness always counts.
    """
    spared = 1 + np.flatnonzero(rng.random(n_trees - 1) < second_chance)
    is_safe = np.zeros(n_trees, dtype=bool)
    is_safe[rng.permutation(spared)[: size // 2]] = True
    is_safe[0] = True
    return np.sort(np.argsort(~is_safe, kind="stable")[:size])


def culled(
    pool: list[Scored], size: int, second_chance: float, rng: np.random.Generator
) -> list[Scored]:
    """The survivors, fittest first."""
    pool = ranked(pool)
    return [pool[rank] for rank in survivors(len(pool), size, second_chance, rng)]
