"""One tree's line of descent: in each generation a child competes with its own parent."""

from evofeat.arrays import Floats
from evofeat.classic.genetic_tree.cost import Place, place_below, root_place, score_at
from evofeat.classic.genetic_tree.encoding.genome import (
    COUNT,
    Genome,
    Pool,
    append,
    splice,
    subtree_end,
)
from evofeat.classic.genetic_tree.encoding.packing import EVERY_ROW, Packed
from evofeat.classic.genetic_tree.encoding.rowsets import copy_rows, divide
from evofeat.classic.genetic_tree.variation.moves import vary
from evofeat.classic.genetic_tree.variation.randomness import below
from evofeat.classic.genetic_tree.workspace import HERE, SCRATCH, CostTerms, Workspace
from evofeat.jit.compiled import entry, inner


@entry
def descend(
    data: Packed,
    prices: CostTerms,
    work: Workspace,
    parent: Genome,
    child: Genome,
    costs: Floats,
    donors: Pool,
    generations: int,
) -> int:
    """Evolve `parent` in place, and return its size. `costs` gets the cost of each subtree.

    `child` is scratch memory, and `donors` lend subtrees.
    """
    size, is_new = 0, True
    for generation in range(generations + 1):
        if is_new:
            size = score_at(data, prices, work, parent, data.planes[EVERY_ROW], root_place())[1]
            for node in range(size):
                costs[node] = work.costs[node]
        if generation == generations:
            break
        node = below(work.stream, size)
        if not parent[node, COUNT]:
            node = below(work.stream, size)
        place = _walk_to(data, work, parent, node)
        vary(data, prices, work, parent, node, donors)
        # A tree's cost is a sum over its nodes, so only the new subtree needs scoring.
        cost = score_at(data, prices, work, work.draft, work.sets[HERE], place)[0]
        is_new = False
        if cost <= costs[node] and work.draft[0, COUNT] + parent[node, COUNT]:
            n_nodes = splice(child, parent, node, work.draft, 0)
            is_new = append(parent, 0, child, 0, n_nodes) > 0
    return size


@inner
def _walk_to(data: Packed, work: Workspace, tree: Genome, target: int) -> Place:
    """Leave the rows that reach a node `HERE`, and return its place."""
    here, first = work.sets[HERE], work.stack[0]
    copy_rows(here, data.planes[EVERY_ROW])
    node, place = 0, root_place()
    while node != target:
        divide(data, tree, node, here, first, work.sets[SCRATCH])
        place = place_below(data, tree, node, place)
        second = subtree_end(tree, node + 1)
        if target < second:
            copy_rows(here, first)
        node = node + 1 if target < second else second
    return place
