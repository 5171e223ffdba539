"""A tree as the kernels see it: an integer array of shape (nodes, width), in prefix order.

A subtree is thus a slice. A node's first field is its number of conditions. A leaf has none,
and its class comes next. In a test, each condition takes three fields: a column of the grid; a
value, which is the highest code that passes or, for a categorical column, a bit for each code
that passes; and flags. Rows that meet all the conditions go to the first child.

That is enough for the other kinds of node. An OR is an AND of the opposite conditions with the
children exchanged. A test that divides its parent's categorical column further is *fused* with
it: the two become one node with more branches.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Ints
from evofeat.jit.compiled import entry, inner

MAX_NODES = 1023

COUNT, LABEL = 0, 1
COLUMN, VALUE, FLAGS = 1, 2, 3
FIELDS = 3

MISSING_PASSES = 1
NEGATED = 2
"""Turns the condition round, for missing values too."""

Genome = Ints
Gene = tuple[int, int, int]
"""The column, value and flags of one condition."""


class Pool(NamedTuple):
    """Trees end to end: tree i is `nodes[starts[i] : starts[i + 1]]`."""

    nodes: Ints
    starts: Ints


def pool_of(trees: Sequence[Genome]) -> Pool:
    return Pool(np.concatenate(trees), np.cumsum([0, *map(len, trees)]))


@inner
def most_conditions(tree: Genome) -> int:
    return tree.shape[1] // FIELDS


@inner
def gene_at(tree: Genome, node: int, slot: int) -> Gene:
    at = FIELDS * slot
    return tree[node, at + COLUMN], tree[node, at + VALUE], tree[node, at + FLAGS]


@inner
def set_gene(tree: Genome, node: int, slot: int, gene: Gene) -> None:
    at = FIELDS * slot
    tree[node, at + COLUMN], tree[node, at + VALUE], tree[node, at + FLAGS] = gene


@inner
def set_leaf(tree: Genome, node: int) -> None:
    for field in range(tree.shape[1]):
        tree[node, field] = 0


@inner
def add_gene(tree: Genome, node: int, gene: Gene) -> None:
    set_gene(tree, node, tree[node, COUNT], gene)
    tree[node, COUNT] += 1


@inner
def drop_gene(tree: Genome, node: int, slot: int) -> None:
    tree[node, COUNT] -= 1
    set_gene(tree, node, slot, gene_at(tree, node, tree[node, COUNT]))


@inner
def subtree_end(tree: Genome, node: int) -> int:
    unfilled = 1
    while unfilled:
        unfilled += 1 if tree[node, COUNT] else -1
        node += 1
    return node


@inner
def append(target: Genome, size: int, source: Genome, start: int, end: int) -> int:
    """Copy `source[start:end]` to `target[size:]`, and return the new size."""
    for node in range(end - start):
        for field in range(source.shape[1]):
            target[size + node, field] = source[start + node, field]
    return size + end - start


@entry
def splice(target: Genome, tree: Genome, node: int, graft: Genome, root: int) -> int:
    """Write `tree` with the subtree of `graft` at `root` in place of that at `node`.

    Returns the size, or 0 if that would be too large.
    """
    end, size = subtree_end(tree, node), subtree_end(tree, 0)
    graft_end = subtree_end(graft, root)
    if size - (end - node) + graft_end - root > MAX_NODES:
        return 0
    written = append(target, 0, tree, 0, node)
    written = append(target, written, graft, root, graft_end)
    return append(target, written, tree, end, size)
