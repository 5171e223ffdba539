"""The cost of a tree on packed rows. Scoring also labels the leaves, and prunes."""

import math

from evofeat.arrays import Floats
from evofeat.classic.genetic_tree.encoding.genome import (
    COLUMN,
    COUNT,
    LABEL,
    NEGATED,
    Genome,
    append,
    drop_gene,
    gene_at,
    set_leaf,
    subtree_end,
)
from evofeat.classic.genetic_tree.encoding.packing import (
    EVERY_ROW,
    IS_CATEGORICAL,
    N_CODES,
    Bits,
    Packed,
)
from evofeat.classic.genetic_tree.encoding.rowsets import (
    copy_rows,
    count_rows,
    divide,
    remove_rows,
    weigh,
)
from evofeat.classic.genetic_tree.workspace import (
    ABOVE,
    ACTION,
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
from evofeat.jit.intrinsics import count_bits

Place = tuple[int, int]
"""A node's depth, and the column that it would be fused on (`NO_COLUMN` if there is none)."""

NO_COLUMN = -1

_KEEP, _TO_LEAF, _TO_FIRST, _TO_SECOND, _DROP = range(5)


@entry
def score(data: Packed, prices: CostTerms, work: Workspace, tree: Genome) -> tuple[float, int]:
    """The cost and the new size of a whole tree, which is labelled and cut back in place."""
    return score_at(data, prices, work, tree, data.planes[EVERY_ROW], root_place())


@entry
def weigh_errors(data: Packed, work: Workspace, tree: Genome) -> float:
    """The weight of the rows that a tree gets wrong, with its labels as they are."""
    wrong, right = work.sets[UNWANTED], work.sets[WANTED]
    copy_rows(work.sets[HERE], data.planes[EVERY_ROW])
    mark_correct(data, work, tree, 0, right)
    copy_rows(wrong, work.sets[HERE])
    remove_rows(wrong, right)
    return weigh(data, wrong, wrong, 0, len(wrong))


@inner
def mark_correct(data: Packed, work: Workspace, tree: Genome, root: int, correct: Bits) -> None:
    """Set `correct` to the rows `HERE` that the subtree at `root` classifies correctly."""
    stack, top = work.stack, 0
    copy_rows(stack[0], work.sets[HERE])
    remove_rows(correct, correct)
    for node in range(root, subtree_end(tree, root)):
        if tree[node, COUNT]:
            divide(data, tree, node, stack[top], stack[top + 1], work.sets[SCRATCH])
            top += 1
            continue
        label = tree[node, LABEL]
        for word in range(data.class_starts[label], data.class_starts[label + 1]):
            correct[word] |= stack[top, word]
        top -= 1


@inner
def score_at(
    data: Packed, prices: CostTerms, work: Workspace, tree: Genome, rows: Bits, place: Place
) -> tuple[float, int]:
    """`score` for a subtree. It leaves each remaining node's cost in `work.costs`."""
    size = subtree_end(tree, 0)
    for node in range(size - 1, -1, -1):
        is_test = tree[node, COUNT] > 0
        work.notes[node, END] = work.notes[work.notes[node + 1, END], END] if is_test else node + 1
    work.notes[0, DEPTH], work.notes[0, ABOVE] = place
    copy_rows(work.stack[0], rows)
    _send_rows_down(data, prices, work, tree, size)
    for node in range(size - 1, -1, -1):
        _price_node(data, prices, work, tree, node)
    return work.costs[0], _compact(work, tree, size)


@inner
def root_place() -> Place:
    return 0, NO_COLUMN


@inner
def place_below(data: Packed, tree: Genome, node: int, place: Place) -> Place:
    """The place of a test's children."""
    depth, above = place
    column = tree[node, COLUMN]
    if tree[node, COUNT] == 1 and data.columns[column, IS_CATEGORICAL]:
        return depth + (column != above), column
    return depth + 1, NO_COLUMN


@inner
def tally(data: Packed, rows: Bits, totals: Floats) -> None:
    for label in range(len(totals)):
        start, end = data.class_starts[label], data.class_starts[label + 1]
        totals[label] = weigh(data, rows, rows, start, end)


@inner
def leaf_loss(prices: CostTerms, totals: Floats) -> tuple[float, int]:
    """What a leaf with these class totals pays for its rows, and its class."""
    total, spread, label = 0.0, 0.0, 0
    for other in range(len(totals)):
        total += totals[other]
        if totals[other] > totals[label]:
            label = other
    if prices.entropy:
        for weight in totals:
            if 0 < weight < total:
                spread -= weight * math.log(weight / total)
    return prices.error * (total - totals[label]) + prices.entropy * spread, label


@inner
def _send_rows_down(
    data: Packed, prices: CostTerms, work: Workspace, tree: Genome, size: int
) -> None:
    """Tally the leaves, give each node its place, and note the tests that divide nothing."""
    stack, notes, top = work.stack, work.notes, 0
    for node in range(size):
        notes[node, ACTION] = _KEEP
        if not tree[node, COUNT]:
            tally(data, stack[top], work.tallies[node])
            top -= 1
            continue
        _drop_what_cannot_be_phrased(data, tree, node)
        divide(data, tree, node, stack[top], stack[top + 1], work.sets[SCRATCH])
        top += 1
        place = notes[node, DEPTH], notes[node, ABOVE]
        if prices.prunes and not count_rows(stack[top]):
            notes[node, ACTION] = _TO_SECOND
        elif prices.prunes and not count_rows(stack[top - 1]):
            notes[node, ACTION] = _TO_FIRST
        else:
            place = place_below(data, tree, node, place)
        for child in (node + 1, notes[node + 1, END]):
            notes[child, DEPTH], notes[child, ABOVE] = place


@inner
def _price_node(data: Packed, prices: CostTerms, work: Workspace, tree: Genome, node: int) -> None:
    """Find a node's cost and action from those of its children."""
    notes, costs, totals = work.notes, work.costs, work.tallies
    if tree[node, COUNT]:
        first, second = node + 1, notes[node + 1, END]
        for label in range(totals.shape[1]):
            totals[node, label] = totals[first, label] + totals[second, label]
        if notes[node, ACTION] != _KEEP:
            costs[node] = costs[first if notes[node, ACTION] == _TO_FIRST else second]
            return
        costs[node] = costs[first] + costs[second] + _test_price(data, prices, tree, node)
    cost, label = leaf_loss(prices, totals[node])
    cost += prices.leaf
    is_leaf = not tree[node, COUNT] or notes[node + 1, DEPTH] > prices.max_depth
    if is_leaf or (prices.prunes and cost <= costs[node]):
        costs[node], notes[node, ACTION] = cost, _TO_LEAF
        set_leaf(tree, node)
        tree[node, LABEL] = label


@inner
def _drop_what_cannot_be_phrased(data: Packed, tree: Genome, node: int) -> None:
    """A fitted AND has no way to say that a categorical column has none of its levels."""
    for slot in range(tree[node, COUNT] - 1, -1, -1):
        column, value, flags = gene_at(tree, node, slot)
        if tree[node, COUNT] > 1 and data.columns[column, IS_CATEGORICAL]:
            every_level = (1 << data.columns[column, N_CODES]) - 1
            if value == (every_level if flags & NEGATED else 0):
                drop_gene(tree, node, slot)


@inner
def _test_price(data: Packed, prices: CostTerms, tree: Genome, node: int) -> float:
    price = 0.0
    for slot in range(tree[node, COUNT]):
        column, value, _ = gene_at(tree, node, slot)
        n_codes = data.columns[column, N_CODES]
        nats = math.log(max(n_codes - 1, 1))
        if data.columns[column, IS_CATEGORICAL]:
            n_named = max(1, min(count_bits(value), n_codes - count_bits(value)))
            nats = min(n_named * nats, (n_codes - 1) * math.log(2))
        price += prices.columns[column] + prices.choice * nats
    return price


@inner
def _compact(work: Workspace, tree: Genome, size: int) -> int:
    notes, kept, node = work.notes, 0, 0
    while node < size:
        action = notes[node, ACTION]
        if action == _TO_FIRST:
            notes[notes[node + 1, END], ACTION] = _DROP
        elif action == _TO_SECOND:
            notes[node + 1, ACTION] = _DROP
        elif action != _DROP:
            work.costs[kept] = work.costs[node]
            kept = append(tree, kept, tree, node, node + 1)
        node = notes[node, END] if action in (_TO_LEAF, _DROP) else node + 1
    return kept
