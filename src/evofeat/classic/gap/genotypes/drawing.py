"""Random trees, by the paper's P(leaf) or by ramped half-and-half."""

from collections.abc import Callable, Sequence

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.classic.gap.genotypes.flat import (
    ADD,
    DIV,
    MOD,
    OPERATORS,
    SUB,
    FlatFormulas,
    flat_of_codes,
)

_RAMPED_DEPTHS = (1, 2, 3)
"""The paper counts the root as depth 1, and so calls these 2 to 4."""

_LeafChance = Callable[[int, Ints], float | Floats]
"""The chance of a leaf at a depth, where the root's is 0, in each of some numbered trees."""


def random_trees(
    leaves: Sequence[int], count: int, rng: np.random.Generator, ramped: bool = False
) -> tuple[FlatFormulas, Ints]:
    """Flat formulas, and `count` trees among them. None holds `a - a`, `a / a` or `a % a`."""
    n_drawn = count + count // 4 + 8
    while True:
        chance = _ramped(n_drawn, len(leaves), rng) if ramped else _p_leaf
        codes, owners = _draw(np.array(leaves), n_drawn, chance, rng)
        flat, is_sound = flat_of_codes(codes), np.ones(n_drawn, np.bool_)
        is_sound[owners[_pointless_nodes(flat)]] = False
        trees = owners.searchsorted(is_sound.nonzero()[0])
        if len(trees) >= count:
            return flat, trees[:count]
        n_drawn *= 2


def _p_leaf(depth: int, trees: Ints) -> float:
    """The paper's 1 - 1 / (depth + 1), where the root has depth 1 and not 0."""
    return 1 - 1 / (depth + 2)


def _ramped(count: int, n_leaves: int, rng: np.random.Generator) -> _LeafChance:
    """Koza's ramped half-and-half: each tree is full or grown, to one of the depths."""
    limits, is_grown = rng.choice(_RAMPED_DEPTHS, count), rng.random(count) < 0.5
    early = is_grown * n_leaves / (n_leaves + len(OPERATORS))
    return lambda depth, trees: np.where(depth >= limits[trees], 1.0, early[trees] * (depth > 0))


def _draw(
    leaves: Ints, count: int, leaf_chance: _LeafChance, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """The codes of all the trees, a level at a time, and the tree that each code belongs to."""
    codes, owners = np.empty(count, np.int64), np.arange(count)
    places, depth = np.arange(count), 0
    while len(places):
        kinds, picks = rng.random((2, len(places)))
        is_leaf = kinds < leaf_chance(depth, owners[places])
        operators = ADD + (picks * len(OPERATORS)).astype(np.int64)
        codes[places] = np.where(is_leaf, leaves[(picks * len(leaves)).astype(np.int64)], operators)
        # Each new operator gets two places after it, for the next level.
        forks, copies = places[~is_leaf], np.ones(len(codes), np.int64)
        copies[forks] = 3
        codes, owners = codes.repeat(copies), owners.repeat(copies)
        places, depth = forks.repeat(2) + np.arange(1, 2 * len(forks) + 1), depth + 1
    return codes, owners


def _pointless_nodes(flat: FlatFormulas) -> Ints:
    (nodes,) = ((flat.codes == SUB) | (flat.codes == DIV) | (flat.codes == MOD)).nonzero()
    left = nodes + 1
    return nodes[flat.keys[left] == flat.keys[left + flat.sizes[left]]]
