"""GAP's genotypes, and how they are first drawn."""

from collections.abc import Sequence

import msgspec
import numpy as np
from msgspec.structs import replace

from evofeat.arrays import Ints
from evofeat.classic.gap.fitness.candidates import Candidates, gather_candidates
from evofeat.classic.gap.genotypes.drawing import random_trees
from evofeat.classic.gap.genotypes.flat import FlatFormulas, flat_of_codes, flatten, merged, thinned
from evofeat.formula.formula import Formula

LEAST_TREES = 7


class Population(msgspec.Struct, frozen=True):
    """Genotypes of equally many trees, each tree with a flag that passes it to the learner.

    trees, active: shape (members, width). The trees are those of `flat`.
    learners: shape (members,). The gene that chooses the learner.
    leaves: the columns that new trees are built from. Where there are none, all members have
        the same trees in the same order, and only flags evolve.
    always: columns that every member passes to the learner as well.
    loci: shape (members, width). Where only flags evolve, the place on the chromosome of each.
    """

    flat: FlatFormulas = msgspec.field(name="forest")  # As checkpoints name it.
    trees: np.ndarray
    active: np.ndarray
    learners: np.ndarray
    leaves: tuple[int, ...] = ()
    always: tuple[int, ...] = ()
    loci: np.ndarray | None = None

    @property
    def size(self) -> int:
        return len(self.active)

    @property
    def width(self) -> int:
        return self.active.shape[1]

    def candidates(self) -> Candidates:
        """A member with no active tree has no features at all."""
        flat, trees, active = self.flat, self.trees, self.active
        if count := len(self.always):
            added = len(flat.codes) + np.arange(count)
            flat = merged([flat, flat_of_codes(np.array(self.always))])
            trees = np.hstack([trees, np.tile(added, (self.size, 1))])
            active = np.hstack([active, np.tile(active.any(axis=1, keepdims=True), count)])
        return gather_candidates(flat, trees, active, self.learners)

    def take(self, members: Ints) -> "Population":
        return replace(
            self,
            trees=self.trees[members],
            active=self.active[members],
            learners=self.learners[members],
            loci=None if self.loci is None else self.loci[members],
        )


def joined(parts: Sequence[Population]) -> Population:
    """All their members, without the nodes of any other trees."""
    flats, trees, n_nodes = [], [], 0
    for part in parts:
        flat, own = thinned(part.flat, part.trees)
        flats.append(flat)
        trees.append(own + n_nodes)
        n_nodes += len(flat.codes)
    loci = [part.loci for part in parts if part.loci is not None]
    return replace(
        parts[0],
        flat=merged(flats),
        trees=np.concatenate(trees),
        active=np.concatenate([part.active for part in parts]),
        learners=np.concatenate([part.learners for part in parts]),
        loci=np.concatenate(loci) if loci else None,
    )


def first_trees(
    numeric: Sequence[Formula],
    categorical: Sequence[Formula],
    learners: Ints,
    init: str,
    rng: np.random.Generator,
) -> Population:
    """Members with a tree for each numeric column, and at least seven: all active and distinct."""
    leaves, always = tuple(c.index for c in numeric), tuple(c.index for c in categorical)
    shape = len(learners), max(LEAST_TREES, len(leaves))
    flat, trees = flatten([])[0], np.zeros(shape, np.int64)
    wanting = np.ones(shape, np.bool_)
    while count := int(wanting.sum()):
        more, drawn = random_trees(leaves, count, rng, ramped=init == "ramped")
        trees[wanting] = drawn + len(flat.codes)
        flat = merged([flat, more])
        wanting = _repeats(flat.keys[trees])
    return Population(flat, trees, np.ones(shape, np.bool_), learners, leaves, always)


def _repeats(keys: Ints) -> np.ndarray:
    """Where a row has a key that it has had before."""
    order, repeats = keys.argsort(axis=1, kind="stable"), np.zeros(keys.shape, np.bool_)
    as_before = np.diff(np.take_along_axis(keys, order, axis=1)) == 0
    np.put_along_axis(repeats, order[:, 1:], as_before, axis=1)
    return repeats


def random_flags(size: int, width: int, rng: np.random.Generator) -> np.ndarray:
    """Each on with probability 1/2, and at least one on in each member."""
    active = rng.random((size, width)) < 0.5
    empty = np.flatnonzero(~active.any(axis=1))
    active[empty, rng.integers(width, size=len(empty))] = True
    return active


def bit_strings(
    features: Sequence[Formula], learners: Ints, rng: np.random.Generator
) -> Population:
    """Random selections among fixed features. The last member selects them all."""
    size, width = len(learners), len(features)
    active = random_flags(size, width, rng)
    active[-1] = True
    loci = np.tile(np.arange(width), (size, 1))
    flat, trees = flatten(features)
    return Population(flat, np.tile(trees, (size, 1)), active, learners, loci=loci)
