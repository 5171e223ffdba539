"""GAP's genotypes, and how they are first drawn."""

from collections.abc import Callable, Sequence
from itertools import compress

import msgspec
import numpy as np

from evofeat.arrays import Ints
from evofeat.fitness.validation import Candidate
from evofeat.formula.formula import Formula
from evofeat.search.variation import Primitives

OPERATORS = ("add", "sub", "mul", "div", "mod")
LEAST_TREES = 7
_RAMPED_DEPTHS = (1, 2, 3)
"""The paper counts the root as depth 1, and so calls these 2 to 4."""

_POINTLESS_ON_TWINS = ("sub", "div", "mod")


class Population(msgspec.Struct, frozen=True):
    """Genotypes of equally many trees, each tree with a flag that passes it to the learner.

    trees: shape (members, width), flattened.
    active: shape (members, width).
    learners: shape (members,). The gene that chooses the learner.
    leaves: the columns that new trees are built from. Where there are none, all members have
        the same trees in the same order, and only flags evolve.
    always: features that every member passes to the learner as well.
    loci: shape (members, width). Where only flags evolve, the place on the chromosome of each.
    """

    trees: list[Formula]
    active: np.ndarray
    learners: np.ndarray
    leaves: tuple[Formula, ...] = ()
    always: tuple[Formula, ...] = ()
    loci: np.ndarray | None = None

    @property
    def size(self) -> int:
        return len(self.active)

    @property
    def width(self) -> int:
        return self.active.shape[1]

    def candidates(self) -> list[Candidate]:
        """A member with no active tree has no features at all."""
        width, always = self.width, frozenset(self.always)
        chosen = (
            frozenset(compress(self.trees[member * width : (member + 1) * width], flags))
            for member, flags in enumerate(self.active.tolist())
        )
        if always:
            chosen = (features and features | always for features in chosen)
        return list(zip(self.learners.tolist(), chosen, strict=True))

    def take(self, members: Ints) -> "Population":
        width, trees = self.width, []
        for member in members.tolist():
            trees += self.trees[member * width : (member + 1) * width]
        loci = None if self.loci is None else self.loci[members]
        active, learners = self.active[members], self.learners[members]
        return Population(trees, active, learners, self.leaves, self.always, loci)


def random_trees(
    leaves: Sequence[Formula],
    size: int,
    ramped: bool,
    rng: np.random.Generator,
    check: Callable[[], None],
) -> list[Formula]:
    """A tree for each leaf, and at least seven, for each member. No member has a tree twice."""
    primitives, width = Primitives(OPERATORS, leaves), max(LEAST_TREES, len(leaves))
    trees: list[Formula] = []
    for _ in range(size):
        check()
        distinct: dict[Formula, None] = {}
        while len(distinct) < width:
            distinct[random_tree(primitives, rng, ramped)] = None
        trees += distinct
    return trees


def random_tree(primitives: Primitives, rng: np.random.Generator, ramped: bool = False) -> Formula:
    while True:
        tree = primitives.ramped(_RAMPED_DEPTHS, rng) if ramped else primitives.draw(_p_leaf, rng)
        if not _has_twins(tree):
            return tree


def _p_leaf(depth: int) -> float:
    """The paper's 1 - 1 / (depth + 1), where the root has depth 1 and not 0."""
    return 1 - 1 / (depth + 2)


def _has_twins(tree: Formula) -> bool:
    """Whether it holds `a - a`, `a / a` or `a % a`."""
    if not tree.args:
        return False
    left, right = tree.args
    return (tree.op in _POINTLESS_ON_TWINS and left == right) or any(map(_has_twins, tree.args))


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
    return Population(list(features) * size, active, learners, loci=loci)
