"""Kernels on sets of packed rows."""

from evofeat.classic.genetic_tree.encoding.genome import (
    COUNT,
    MISSING_PASSES,
    NEGATED,
    Gene,
    Genome,
    gene_at,
)
from evofeat.classic.genetic_tree.encoding.packing import (
    END_PLANE,
    FIRST_PLANE,
    IS_CATEGORICAL,
    MIXED,
    WORD,
    Bits,
    Packed,
)
from evofeat.jit.compiled import inner
from evofeat.jit.intrinsics import count_bits, lowest_bit


@inner
def copy_rows(target: Bits, source: Bits) -> None:
    for word in range(len(target)):
        target[word] = source[word]


@inner
def remove_rows(target: Bits, unwanted: Bits) -> None:
    for word in range(len(target)):
        target[word] &= ~unwanted[word]


@inner
def count_rows(rows: Bits) -> int:
    count = 0
    for word in range(len(rows)):
        count += count_bits(rows[word])
    return count


@inner
def weigh(data: Packed, rows: Bits, among: Bits, start: int, end: int) -> float:
    """The weight of the rows that are in both sets, in the words from `start` to `end`."""
    total = 0.0
    for word in range(start, end):
        bits = rows[word] & among[word]
        if data.word_weights[word] != MIXED:
            total += count_bits(bits) * data.word_weights[word]
            continue
        while bits:
            total += data.weights[word * WORD + lowest_bit(bits)]
            bits &= bits - 1
    return total


@inner
def keep_meeting(data: Packed, gene: Gene, rows: Bits, scratch: Bits) -> None:
    """Narrow `rows` to those that meet a condition."""
    column, value, flags = gene
    first, end = data.columns[column, FIRST_PLANE], data.columns[column, END_PLANE]
    is_categorical = data.columns[column, IS_CATEGORICAL]
    for word in range(len(rows)):
        scratch[word] = 0 if is_categorical else -1
    for digit in range(end - first - 1):
        plane, is_set = data.planes[first + 1 + digit], value >> digit & 1
        if not is_categorical:
            _compare_digit(scratch, plane, -is_set)
        elif is_set:
            for word in range(len(rows)):
                scratch[word] |= plane[word]
    missing = data.planes[first]
    passing, turn = -1 if flags & MISSING_PASSES else 0, -1 if flags & NEGATED else 0
    for word in range(len(rows)):
        rows[word] &= ((scratch[word] & ~missing[word]) | (missing[word] & passing)) ^ turn


@inner
def _compare_digit(not_above: Bits, plane: Bits, limit: int) -> None:
    """Extend `code <= value` by the next higher binary digit, which `limit` holds in every bit."""
    for word in range(len(plane)):
        zero = ~plane[word]
        not_above[word] = (not_above[word] & zero) | (limit & (not_above[word] | zero))


@inner
def divide(data: Packed, tree: Genome, node: int, rows: Bits, first: Bits, scratch: Bits) -> None:
    """Move the rows of a node's first child from `rows` to `first`."""
    copy_rows(first, rows)
    for slot in range(tree[node, COUNT]):
        keep_meeting(data, gene_at(tree, node, slot), first, scratch)
    remove_rows(rows, first)
