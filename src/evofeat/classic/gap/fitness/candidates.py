"""Sets of features, each with the learner that is to be judged on it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from evofeat.arrays import Bools, Ints
from evofeat.classic.gap.genotypes.flat import FlatFormulas, formula_of, spans
from evofeat.formula.formula import Formula

Identity = tuple[int, bytes]


@dataclass(frozen=True)
class Candidates:
    """Candidate i has the trees `trees[bounds[i]:bounds[i+1]]`, distinct and smallest first.

    learners: shape (candidates,). Positions in `FitnessSettings.learners`.
    """

    flat: FlatFormulas
    trees: Ints
    bounds: Ints
    learners: Ints

    def __len__(self) -> int:
        return len(self.learners)

    def take(self, chosen: Ints) -> "Candidates":
        starts = self.bounds[chosen]
        counts = self.bounds[chosen + 1] - starts
        trees = self.trees[spans(starts, counts)]
        return Candidates(self.flat, trees, _bounds(counts), self.learners[chosen])

    def identities(self) -> list[Identity]:
        """Equal for equal candidates of any generation. With no features, the bytes are empty."""
        keys = self.flat.keys[self.trees]
        packed, ends = keys.tobytes(), (self.bounds * keys.itemsize).tolist()
        features = [packed[start:stop] for start, stop in pairwise(ends)]
        return list(zip(self.learners.tolist(), features, strict=True))

    def size(self, candidate: int) -> int:
        return int(self.flat.sizes[self._trees_of(candidate)].sum())

    def formulas(self, candidate: int) -> tuple[Formula, ...]:
        return tuple(formula_of(self.flat, tree) for tree in self._trees_of(candidate))

    def _trees_of(self, candidate: int) -> Ints:
        return self.trees[self.bounds[candidate] : self.bounds[candidate + 1]]


def gather_candidates(flat: FlatFormulas, trees: Ints, active: Bools, learners: Ints) -> Candidates:
    """A candidate for each row of `trees`, of those that are `active`, which has the same shape."""
    keys = np.where(active, flat.keys[trees], 0)
    order = keys.argsort(axis=1) + np.arange(0, keys.size, keys.shape[1])[:, None]
    keys = keys.ravel()[order]
    is_new = keys != 0
    is_new[:, 1:] &= keys[:, 1:] != keys[:, :-1]
    return Candidates(flat, trees.ravel()[order[is_new]], _bounds(is_new.sum(axis=1)), learners)


def _bounds(counts: Ints) -> Ints:
    return np.concatenate(([0], counts.cumsum()))
