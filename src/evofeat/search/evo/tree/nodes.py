"""A tree as the search holds it."""

from collections import Counter
from collections.abc import Iterator

import msgspec
import numpy as np
from scipy.special import gammaln

from evofeat.arrays import Bools, Floats
from evofeat.formula.formula import Formula

NODES_A_SPLIT = 2


class Split(msgspec.Struct, frozen=True):
    """Side 1 takes the values above the `threshold` or, of a categorical column, the `levels`.

    `length` is the description length of the threshold or the levels, in nats.
    """

    formula: Formula
    length: float
    threshold: float = 0.0
    levels: tuple[int, ...] = ()

    def sides(self, values: Floats) -> Bools:
        return np.isin(values, self.levels) if self.levels else values > self.threshold


class Subtree(msgspec.Struct, frozen=True):
    """A leaf, or a split with a subtree on each side.

    `counts` is the weight of each class. `loss` is that of the leaves from here down, and
    `searched_at` what it was when this node was last searched.
    """

    counts: Floats
    loss: float
    split: Split | None = None
    children: tuple["Subtree", ...] = ()
    searched_at: float | None = None

    @staticmethod
    def leaf(counts: Floats) -> "Subtree":
        """Its loss is the length of the labels, given one imagined row shared by the classes."""
        prior = 1 / len(counts)
        loss = gammaln(counts.sum() + 1) - (gammaln(counts + prior) - gammaln(prior)).sum()
        return Subtree(counts, float(loss))

    def splits(self) -> Iterator[Split]:
        if self.split is not None:
            yield self.split
        for child in self.children:
            yield from child.splits()

    def uses(self) -> Counter[Formula]:
        return Counter(split.formula for split in self.splits())

    @property
    def size(self) -> int:
        uses = self.uses()
        return 1 + NODES_A_SPLIT * uses.total() + sum(map(added_size, uses))

    def unsearched(self) -> "Subtree":
        children = tuple(child.unsearched() for child in self.children)
        return Subtree(self.counts, self.loss, self.split, children)

    def branched(self, split: Split, *children: "Subtree") -> "Subtree":
        loss = sum(child.loss for child in children)
        return Subtree(self.counts, loss, split, children, self.searched_at)


def added_size(formula: Formula) -> int:
    """A node that tests a plain column already names it."""
    return 0 if formula.is_column else formula.size


def smoothed(counts: Floats) -> Floats:
    """The classes' probabilities, with one imagined row shared among them."""
    return (counts + 1 / len(counts)) / (counts.sum() + 1)
