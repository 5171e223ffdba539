"""The variations of the steady schedule.

Each writes a new subtree for one node to the draft. The rows that reach the node are `HERE`.
"""

import math

import numpy as np

from evofeat.classic.genetic_tree.cost import mark_correct
from evofeat.classic.genetic_tree.encoding.genome import (
    COUNT,
    FLAGS,
    MAX_NODES,
    MISSING_PASSES,
    NEGATED,
    Gene,
    Genome,
    Pool,
    add_gene,
    append,
    drop_gene,
    gene_at,
    most_conditions,
    set_gene,
    set_leaf,
    subtree_end,
)
from evofeat.classic.genetic_tree.encoding.packing import (
    HAS_MISSING,
    IS_CATEGORICAL,
    N_CODES,
    Packed,
)
from evofeat.classic.genetic_tree.encoding.rowsets import keep_meeting
from evofeat.classic.genetic_tree.variation.conditions import best_gene, random_gene
from evofeat.classic.genetic_tree.variation.growing import grow
from evofeat.classic.genetic_tree.variation.randomness import RandomStream, below, coin, uniform
from evofeat.classic.genetic_tree.workspace import (
    HERE,
    SCRATCH,
    UNWANTED,
    WANTED,
    CostTerms,
    Workspace,
)
from evofeat.jit.compiled import inner

# Where each move's share of the unit interval ends. The rest is for refitting a condition.
_REGROW, _CROSS, _HOIST, _LIFT, _ABSORB, _NUDGE, _DROP, _BORROW, _REDRAW = np.cumsum(
    [0.12, 0.12, 0.04, 0.12, 0.06, 0.14, 0.04, 0.06, 0.03]
).tolist()

_ROOT = 0


@inner
def vary(
    data: Packed, prices: CostTerms, work: Workspace, tree: Genome, node: int, donors: Pool
) -> None:
    roll, stream = uniform(work.stream), work.stream
    effort = 1 + math.sqrt(len(data.columns))
    if not tree[node, COUNT]:
        roll *= _CROSS
    if roll < _REGROW:
        depth = 1 + int(3 * uniform(stream)) + (tree[node, COUNT] > 0)
        grow(data, prices, work, depth, effort, depth > 1 and coin(stream))
    elif roll < _CROSS:
        _cross(work, donors)
    elif roll < _HOIST:
        child = node + 1 if coin(stream) else subtree_end(tree, node + 1)
        append(work.draft, _ROOT, tree, child, subtree_end(tree, child))
    elif roll < _LIFT:
        _lift(data, work, tree, node)
    elif roll < _ABSORB:
        _copy_either_way_round(work, tree, node)
        _absorb_child(work)
    else:
        _copy_either_way_round(work, tree, node)
        _edit_test(data, work, roll, effort)


@inner
def _cross(work: Workspace, donors: Pool) -> None:
    """Take a subtree of another tree."""
    root = below(work.stream, len(donors.nodes))
    while root > 0 and not donors.nodes[root, COUNT]:
        root -= 1
    append(work.draft, _ROOT, donors.nodes, root, subtree_end(donors.nodes, root))


@inner
def _lift(data: Packed, work: Workspace, tree: Genome, node: int) -> None:
    """Put a test above two copies of the subtree. Pruning then fits each copy to its side."""
    draft, end = work.draft, subtree_end(tree, node)
    set_leaf(draft, _ROOT)
    if 2 * (end - node) < MAX_NODES:
        is_new = uniform(work.stream) < 0.25
        new = random_gene(data, work.stream, work.sets[HERE])
        add_gene(draft, _ROOT, new if is_new else _borrowed_gene(work.stream, tree, node))
        append(draft, append(draft, _ROOT + 1, tree, node, end), tree, node, end)


@inner
def _borrowed_gene(stream: RandomStream, tree: Genome, root: int) -> Gene:
    """A condition from the subtree of a test, either way round."""
    node = root + below(stream, subtree_end(tree, root) - root)
    while not tree[node, COUNT]:
        node -= 1
    column, value, flags = gene_at(tree, node, below(stream, tree[node, COUNT]))
    return column, value, flags ^ (NEGATED if coin(stream) else 0)


@inner
def _copy_either_way_round(work: Workspace, tree: Genome, node: int) -> None:
    """A single condition is turned round half the time, so that adding one gives AND or OR."""
    draft, middle, end = work.draft, subtree_end(tree, node + 1), subtree_end(tree, node)
    size = append(draft, _ROOT, tree, node, node + 1)
    if tree[node, COUNT] == 1 and coin(work.stream):
        draft[0, FLAGS] ^= NEGATED
        append(draft, append(draft, size, tree, middle, end), tree, node + 1, middle)
    else:
        append(draft, size, tree, node + 1, end)


@inner
def _absorb_child(work: Workspace) -> None:
    """Add the first child's conditions to the test's own, which leaves that child nothing to do."""
    draft, child = work.draft, _ROOT + 1
    turn = NEGATED if draft[child, COUNT] == 1 and coin(work.stream) else 0
    for slot in range(min(draft[child, COUNT], most_conditions(draft) - draft[0, COUNT])):
        column, value, flags = gene_at(draft, child, slot)
        add_gene(draft, _ROOT, (column, value, flags ^ turn))


@inner
def _edit_test(data: Packed, work: Workspace, roll: float, effort: float) -> None:
    """Nudge or drop a condition, or bring in a new one: beside the others, or in place of one."""
    draft, stream = work.draft, work.stream
    count = draft[0, COUNT]
    slot = below(stream, count)
    gene = gene_at(draft, _ROOT, slot)
    if roll < _NUDGE or (roll < _DROP and count == 1):
        set_gene(draft, _ROOT, slot, _nudged(data, stream, gene))
        return
    borrowed = _borrowed_gene(stream, draft, _ROOT)
    replaces = roll < _DROP or count == most_conditions(draft) or coin(stream)
    if replaces:
        drop_gene(draft, _ROOT, slot)
    if roll < _DROP:
        return
    if roll < _BORROW:
        gene = borrowed
    elif roll < _REDRAW:
        gene = random_gene(data, stream, work.sets[HERE])
    else:
        column = gene[0] if replaces and coin(stream) else below(stream, len(data.columns))
        _mark_rows_that_care(data, work)
        merit, refitted = best_gene(data, work, effort, False, column)
        gene = refitted if merit >= 0 else gene
    add_gene(draft, _ROOT, gene)


@inner
def _nudged(data: Packed, stream: RandomStream, gene: Gene) -> Gene:
    column, value, flags = gene
    n_codes = data.columns[column, N_CODES]
    if data.columns[column, HAS_MISSING] and uniform(stream) < 0.25:
        return column, value, flags ^ MISSING_PASSES
    if data.columns[column, IS_CATEGORICAL]:
        return column, value ^ (1 << below(stream, n_codes)), flags
    step = int((1 + n_codes / 4) ** uniform(stream))
    return column, max(0, min(value + (step if coin(stream) else -step), n_codes - 1)), flags


@inner
def _mark_rows_that_care(data: Packed, work: Workspace) -> None:
    """Want the rows that only the first child gets right, and not those that only the second does.

    Rows that fail one of the test's other conditions go to the second child in any case.
    """
    draft, first, second = work.draft, work.sets[WANTED], work.sets[UNWANTED]
    mark_correct(data, work, draft, _ROOT + 1, first)
    mark_correct(data, work, draft, subtree_end(draft, _ROOT + 1), second)
    for word in range(len(first)):
        first[word], second[word] = first[word] & ~second[word], second[word] & ~first[word]
    for slot in range(draft[0, COUNT]):
        keep_meeting(data, gene_at(draft, _ROOT, slot), first, work.sets[SCRATCH])
        keep_meeting(data, gene_at(draft, _ROOT, slot), second, work.sets[SCRATCH])
