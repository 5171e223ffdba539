"""From one of GAP's generations to the next, with the paper's rates."""

import numpy as np
from msgspec.structs import replace

from evofeat.arrays import Bools, Ints
from evofeat.classic.gap.genotypes.drawing import random_trees
from evofeat.classic.gap.genotypes.flat import grafted, merged, subtrees
from evofeat.classic.gap.genotypes.population import Population, joined

TOURNAMENT_SIZE = 8
CHANCE_OF_THE_FITTEST = 0.3
CROSSOVER_RATE = 0.6
NODE_MUTATION_RATE = 0.008
BIT_MUTATION_RATE = 0.005
INVERSION_RATE = 0.2
MAX_DEPTH = 17
"""The paper has no limit. This is Koza's, which a run seldom meets."""


def breed(
    population: Population, ranking: Ints, has_flags: bool, rng: np.random.Generator
) -> Population:
    """The next generation. `ranking` lists the members best first; the best stays, as member 0."""
    parents = tournament_winners(ranking, population.size - 1, rng)
    children = population.take(parents)
    if children.loci is None:
        children = _invert(_mutate_trees(_cross_trees(children, rng), rng), rng)
    else:
        children = _invert_bits(_cross_bits(children, rng), rng)
    if has_flags:
        flips = rng.random(children.active.shape) < BIT_MUTATION_RATE
        children = replace(children, active=children.active ^ flips)
    return joined([population.take(ranking[:1]), children])


def mutate_learners(
    population: Population, n_learners: int, rng: np.random.Generator
) -> Population:
    """Each member but the first may change its learner, as it may a flag."""
    shifts = rng.integers(1, n_learners, population.size)
    shifts *= rng.random(population.size) < BIT_MUTATION_RATE
    shifts[0] = 0
    return replace(population, learners=(population.learners + shifts) % n_learners)


def tournament_winners(ranking: Ints, count: int, rng: np.random.Generator) -> Ints:
    """The best of each random group, or more often any one of it."""
    places = rng.integers(len(ranking), size=(count, TOURNAMENT_SIZE))
    takes_best = rng.random(count) < CHANCE_OF_THE_FITTEST
    return ranking[np.where(takes_best, places.min(axis=1), places[:, 0])]


def _segments(count: int, width: int, rate: float, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Starts and stops of shape (count, 1): two random points, or by chance an empty segment."""
    points = np.sort(rng.integers(width + 1, size=(count, 2)), axis=1)
    points *= rng.random((count, 1)) < rate
    return points[:, :1], points[:, 1:]


def _donors(in_segment: Bools, size: int) -> Ints:
    """For each member and place, who gives the gene. Members 2i and 2i + 1 swap segment i."""
    swaps = np.zeros((size, in_segment.shape[1]), dtype=np.int64)
    swaps[: 2 * len(in_segment)] = np.repeat(in_segment, 2, axis=0)
    return np.arange(size)[:, None] ^ swaps


def _mirrored(places: Ints, size: int, width: int, rng: np.random.Generator) -> Ints:
    """The places, with a random segment of some members reversed."""
    start, stop = _segments(size, width, INVERSION_RATE, rng)
    return np.where((start <= places) & (places < stop), start + stop - 1 - places, places)


def _rearranged(population: Population, members: Ints, places: Ints) -> Population:
    """Each tree, with its flag, comes from that member and place."""
    sources = members * population.width + places
    trees, active = population.trees.ravel()[sources], population.active.ravel()[sources]
    return replace(population, trees=trees, active=active)


def _cross_trees(population: Population, rng: np.random.Generator) -> Population:
    """Pairs may swap a run of whole trees, and may swap subtrees at one place."""
    n_pairs, width, places = population.size // 2, population.width, np.arange(population.width)
    start, stop = _segments(n_pairs, width, CROSSOVER_RATE, rng)
    donors = _donors((start <= places) & (places < stop), population.size)
    crossed = _rearranged(population, donors, places)
    pairs = np.flatnonzero(rng.random(n_pairs) < CROSSOVER_RATE)
    firsts = 2 * pairs * width + rng.integers(width, size=len(pairs))
    hosts = np.concatenate([firsts, firsts + width])
    shares = rng.random(len(hosts))
    given = subtrees(crossed.flat, crossed.trees.ravel()[hosts], shares)
    received = np.concatenate([given[len(pairs) :], given[: len(pairs)]])
    flat, trees = grafted(crossed.flat, crossed.trees, hosts, shares, received, MAX_DEPTH)
    return replace(crossed, flat=flat, trees=trees)


def _mutate_trees(population: Population, rng: np.random.Generator) -> Population:
    """Each node may give way to a new random subtree."""
    old = population.flat
    sizes = old.sizes[population.trees]
    n_nodes = sizes.sum()
    nodes, shares = rng.random((2, rng.binomial(n_nodes, NODE_MUTATION_RATE)))
    hosts = sizes.cumsum().searchsorted((nodes * n_nodes).astype(np.int64), side="right")
    new, grafts = random_trees(population.leaves, len(hosts), rng)
    both, grafts = merged([old, new]), grafts + len(old.codes)
    flat, trees = grafted(both, population.trees, hosts, shares, grafts, MAX_DEPTH)
    return replace(population, flat=flat, trees=trees)


def _invert(population: Population, rng: np.random.Generator) -> Population:
    size, width = population.size, population.width
    places = _mirrored(np.arange(width), size, width, rng)
    return _rearranged(population, np.arange(size)[:, None], places)


def _cross_bits(population: Population, rng: np.random.Generator) -> Population:
    """Pairs swap their bits for the features in a run of the first one's chromosome."""
    assert population.loci is not None
    n_pairs, width = population.size // 2, population.width
    start, stop = _segments(n_pairs, width, CROSSOVER_RATE, rng)
    loci = population.loci[: 2 * n_pairs : 2]
    donors = _donors((start <= loci) & (loci < stop), population.size)
    return replace(population, active=population.active[donors, np.arange(width)])


def _invert_bits(population: Population, rng: np.random.Generator) -> Population:
    """A bit moves with its feature, so this changes only which bits are crossed together."""
    assert population.loci is not None
    loci = _mirrored(population.loci, population.size, population.width, rng)
    return replace(population, loci=loci)
