"""New subtrees, written to the draft: grown greedily on the rows `HERE`, or at random."""

from evofeat.arrays import Floats
from evofeat.classic.genetic_tree.cost import leaf_loss, tally
from evofeat.classic.genetic_tree.encoding.genome import (
    MAX_NODES,
    add_gene,
    most_conditions,
    set_leaf,
)
from evofeat.classic.genetic_tree.encoding.packing import EVERY_ROW, Bits, Packed
from evofeat.classic.genetic_tree.encoding.rowsets import copy_rows, count_rows, divide
from evofeat.classic.genetic_tree.variation.conditions import best_gene, random_gene
from evofeat.classic.genetic_tree.variation.randomness import RandomStream, below, coin, uniform
from evofeat.classic.genetic_tree.workspace import (
    DEPTH,
    END,
    HERE,
    SCRATCH,
    UNWANTED,
    WANTED,
    CostTerms,
    Workspace,
)
from evofeat.jit.compiled import entry, inner


@entry
def grow(
    data: Packed, prices: CostTerms, work: Workspace, depth: int, effort: float, blind: bool
) -> None:
    """Grow greedily to `depth`. If `blind`, the first test is random, which looks a step ahead."""
    stack, draft = work.stack, work.draft
    depths, ends = work.notes[:, DEPTH], work.notes[:, END]
    copy_rows(stack[0], work.sets[HERE])
    depths[0], ends[0], top, node = depth, MAX_NODES, 0, 0
    while top >= 0:
        set_leaf(draft, node)
        merit, gene = -1.0, (0, 0, 0)
        has_room = depths[top] > 0 and node + 3 <= ends[top]
        if has_room and _is_worth_splitting(data, prices, stack[top], work.tallies[0]):
            if blind and node == 0:
                merit, gene = 1.0, random_gene(data, work.stream, stack[top])
            else:
                _take_sides(data, work, stack[top], work.tallies[0])
                column = below(work.stream, len(data.columns))
                merit, gene = best_gene(data, work, effort, True, column)
        if merit >= 0:
            add_gene(draft, node, gene)
            divide(data, draft, node, stack[top], stack[top + 1], work.sets[SCRATCH])
            depths[top] = depths[top + 1] = depths[top] - 1
            # Each child gets room by its share of the rows, or the first could take it all.
            first, second = count_rows(stack[top + 1]), count_rows(stack[top])
            ends[top + 1] = node + 2 + (ends[top] - node - 3) * first // max(first + second, 1)
        top += 1 if merit >= 0 else -1
        node += 1


@entry
def grow_at_random(data: Packed, work: Workspace, depth: int) -> None:
    """A full tree of random tests, which takes no notice of the classes."""
    depths, draft = work.notes[:, DEPTH], work.draft
    depths[0], top, node = depth, 0, 0
    while top >= 0:
        set_leaf(draft, node)
        if depths[top]:
            for _ in range(1 + below(work.stream, most_conditions(draft))):
                add_gene(draft, node, random_gene(data, work.stream, data.planes[EVERY_ROW]))
            depths[top] = depths[top + 1] = depths[top] - 1
            top += 1
        else:
            top -= 1
        node += 1


@inner
def _is_worth_splitting(data: Packed, prices: CostTerms, rows: Bits, totals: Floats) -> bool:
    tally(data, rows, totals)
    return leaf_loss(prices, totals)[0] > prices.leaf


@inner
def _take_sides(data: Packed, work: Workspace, rows: Bits, totals: Floats) -> None:
    """Want one class and not another. The rest are unwanted too, or take sides at random."""
    wanted = _draw_class(work.stream, totals)
    totals[wanted] = 0.0
    unwanted = _draw_class(work.stream, totals)
    is_alone = coin(work.stream)
    for label in range(len(totals)):
        is_wanted = label == wanted or (label != unwanted and not is_alone and coin(work.stream))
        for word in range(data.class_starts[label], data.class_starts[label + 1]):
            work.sets[WANTED, word] = rows[word] if is_wanted else 0
            work.sets[UNWANTED, word] = 0 if is_wanted else rows[word]


@inner
def _draw_class(stream: RandomStream, totals: Floats) -> int:
    drawn, seen = 0, 0.0
    for label in range(len(totals)):
        seen += totals[label]
        if uniform(stream) * seen < totals[label]:
            drawn = label
    return drawn
