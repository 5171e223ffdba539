"""Many arithmetic formulas in a few flat arrays, where kernels can vary and evaluate them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.formula.formula import Formula, apply_ordered, column
from evofeat.jit.compiled import entry, inlined

OPERATORS = ("add", "sub", "mul", "div", "mod")
ADD, SUB, MUL, DIV, MOD = range(-len(OPERATORS), 0)

_HASH_BITS = 56
_LARGEST_SIZE_IN_A_KEY = 127
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class FlatFormulas(NamedTuple):
    """Nodes in prefix order. A tree is the position of its root, and so is any subtree.

    Each array has shape (nodes,), and describes the subtree at that position.

    codes: a column's index, or one of `ADD` to `MOD`, which are negative.
    sizes, depths: as `Formula` counts them.
    keys: equal for equal formulas, and for `a + b` and `b + a`. Smaller formulas sort first.
    """

    codes: np.ndarray
    sizes: np.ndarray
    depths: np.ndarray
    keys: np.ndarray


def flat_of_codes(codes: Ints) -> FlatFormulas:
    flat = FlatFormulas(codes, *np.empty((3, len(codes)), np.int64))
    _measure(flat, 0, len(codes))
    return flat


def flatten(formulas: Sequence[Formula]) -> tuple[FlatFormulas, Ints]:
    """The formulas' nodes, and the position of each root."""
    parts = (part for formula in formulas for part in formula.walk())
    codes = [ADD + OPERATORS.index(part.op) if part.args else part.index for part in parts]
    sizes = np.array([formula.size for formula in formulas], np.int64)
    return flat_of_codes(np.array(codes, np.int64)), sizes.cumsum() - sizes


def formula_of(flat: FlatFormulas, tree: int) -> Formula:
    code, left = int(flat.codes[tree]), tree + 1
    if code >= 0:
        return column(code)
    operands = formula_of(flat, left), formula_of(flat, left + flat.sizes[left])
    return apply_ordered(OPERATORS[code], *operands)


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges of those starts and lengths, one after another."""
    shifts = (starts - lengths.cumsum() + lengths).repeat(lengths)
    return shifts + np.arange(len(shifts))


def merged(flats: Sequence[FlatFormulas]) -> FlatFormulas:
    """End to end, so that each part's trees move up by the nodes of the parts before it."""
    return FlatFormulas(*map(np.concatenate, zip(*flats, strict=True)))


def thinned(flat: FlatFormulas, trees: Ints) -> tuple[FlatFormulas, Ints]:
    """The nodes of only these trees, and where the trees now are."""
    is_kept = np.zeros(len(flat.codes), np.bool_)
    is_kept[trees] = True
    (kept,) = is_kept.nonzero()
    sizes, moved = flat.sizes[kept], np.empty_like(flat.codes)
    moved[kept] = sizes.cumsum() - sizes
    nodes = spans(kept, sizes)
    return FlatFormulas(*(array[nodes] for array in flat)), moved[trees]


def subtrees(flat: FlatFormulas, trees: Ints, shares: Floats) -> Ints:
    """The subtree that lies a share, from 0 to below 1, of the way through each tree's nodes."""
    return trees + (shares * flat.sizes[trees]).astype(np.int64)


def grafted(
    flat: FlatFormulas, trees: Ints, hosts: Ints, shares: Floats, grafts: Ints, max_depth: int
) -> tuple[FlatFormulas, Ints]:
    """In turn, each graft replaces the subtree at its share of `trees.flat[host]`.

    A graft that would make its host deeper than `max_depth` is left out. Returns nodes among
    which the old trees keep their places, and the new `trees`.
    """
    trees, growth = trees.copy(), np.bincount(hosts, flat.sizes[grafts])
    room = int((flat.sizes[trees.ravel()[hosts]] + growth[hosts]).sum())
    wider = merged([flat, FlatFormulas(*np.empty((4, room), np.int64))])
    end = _graft(wider, len(flat.codes), trees.ravel(), hosts, shares, grafts, max_depth)
    return FlatFormulas(*(array[:end] for array in wider)), trees


@entry
def _graft(
    flat: FlatFormulas,
    end: int,
    trees: Ints,
    hosts: Ints,
    shares: Floats,
    grafts: Ints,
    max_depth: int,
) -> int:
    codes, sizes = flat.codes, flat.sizes
    for turn in range(len(hosts)):
        old, graft, new = trees[hosts[turn]], grafts[turn], end
        cut = old + int(shares[turn] * sizes[old])
        end = _copy(codes, old, cut, end)
        end = _copy(codes, graft, graft + sizes[graft], end)
        end = _copy(codes, cut + sizes[cut], old + sizes[old], end)
        _measure(flat, new, end)
        if flat.depths[new] <= max_depth:
            trees[hosts[turn]] = new
    return end


@inlined
def _copy(codes: Ints, start: int, stop: int, end: int) -> int:
    while start < stop:
        codes[end] = codes[start]
        start, end = start + 1, end + 1
    return end


@entry
def _measure(flat: FlatFormulas, start: int, stop: int) -> None:
    """Fill in all but the codes, operands before their operator."""
    codes, sizes, depths, keys = flat
    for node in range(stop - 1, start - 1, -1):
        size, depth, digest = 1, 0, codes[node]
        if codes[node] < 0:
            left = node + 1
            right = left + sizes[left]
            size, depth = 1 + sizes[left] + sizes[right], 1 + max(depths[left], depths[right])
            digest = _digest(codes[node], keys[left], keys[right])
        sizes[node], depths[node] = size, depth
        keys[node] = min(size, _LARGEST_SIZE_IN_A_KEY) << _HASH_BITS | digest


@inlined
def _digest(code: int, left: int, right: int) -> int:
    if code in (ADD, MUL) and right < left:
        left, right = right, left
    bits = np.uint64(0)
    for part in (code, left, right, code):
        bits = (bits ^ np.uint64(part)) * _MIXER
        bits ^= bits >> np.uint64(32)
    return int(np.int64(bits >> np.uint64(64 - _HASH_BITS)))
