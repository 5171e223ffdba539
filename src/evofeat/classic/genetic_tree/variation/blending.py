"""The source's one operator: two trees exchange their subtrees at a column that both test."""

import numpy as np

from evofeat.classic.genetic_tree.encoding.genome import COUNT, Genome, gene_at, splice
from evofeat.classic.genetic_tree.variation.randomness import RandomStream, below
from evofeat.jit.compiled import entry, inner


def blend(stream: RandomStream, one: Genome, other: Genome) -> list[Genome]:
    """Two children. One that would be too large is a copy of its parent."""
    node, other_node = _meeting_points(stream, one, other)
    return [_child(one, node, other, other_node), _child(other, other_node, one, node)]


def _child(tree: Genome, node: int, donor: Genome, root: int) -> Genome:
    child = np.empty((len(tree) + len(donor), tree.shape[1]), dtype=np.int64)
    size = splice(child, tree, node, donor, root)
    return child[:size] if size else tree


@entry
def _meeting_points(stream: RandomStream, one: Genome, other: Genome) -> tuple[int, int]:
    """Any pair of nodes that test one column, or any pair at all if there is none."""
    points, n_found = (below(stream, len(one)), below(stream, len(other))), 0
    for node in range(len(one)):
        for other_node in range(len(other) if one[node, COUNT] else 0):
            # An exchange of the roots would only give the parents again.
            if node + other_node and _share_a_column(one, node, other, other_node):
                n_found += 1
                if below(stream, n_found) == 0:
                    points = node, other_node
    return points


@inner
def _share_a_column(one: Genome, node: int, other: Genome, other_node: int) -> bool:
    for slot in range(one[node, COUNT]):
        for other_slot in range(other[other_node, COUNT]):
            if gene_at(one, node, slot)[0] == gene_at(other, other_node, other_slot)[0]:
                return True
    return False
