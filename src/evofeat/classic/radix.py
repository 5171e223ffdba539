"""Putting rows in the order of their values, several times as fast as `argsort`."""

import numpy as np
from numpy.typing import NDArray

from evofeat.arrays import Bools, Floats, Ints
from evofeat.jit.compiled import entry, inlined

_ONE, _SIGN = np.uint64(1), np.uint64(1 << 63)
_ROW_BITS = np.uint64(2**32 - 1)
_MOST_MOVES_A_ROW = 8

Keys = NDArray[np.uint64]
Order = NDArray[np.uint32]


def sort_slots(values: Floats, order: Order, slots: Ints) -> None:
    """Set `order[slot]` to the rows by ascending `values[slot]`, missing last."""
    n_rows = values.shape[1]
    digit_bits = 8 if n_rows < 2048 else 11
    keys, counts = np.empty((2, n_rows), np.uint64), np.empty(1 << digit_bits, np.uint32)
    is_sorted = np.empty(len(slots), np.bool_)
    _sort_each(values, order, slots, keys, counts, digit_bits, is_sorted)
    for slot in slots[~is_sorted]:
        order[slot] = values[slot].argsort()


@entry
def _sort_each(
    values: Floats,
    order: Order,
    slots: Ints,
    keys: Keys,
    counts: Order,
    digit_bits: int,
    is_sorted: Bools,
) -> None:
    """A radix sort on the first half of each value's bits, and an insertion sort on the rest."""
    for position, slot in enumerate(slots):
        _make_keys(values[slot], keys[0])
        latest = 0
        for shift in range(32, 64, digit_bits):
            _deal(keys[latest], keys[1 - latest], counts, np.uint64(shift))
            latest = 1 - latest
        is_sorted[position] = _insert(values[slot], keys[latest], order[slot])


@inlined
def _make_keys(values: Floats, keys: Keys) -> None:
    """Integers in the order of the values, with each row's number as their second half."""
    for row in range(len(values)):
        bits = np.float64(values[row]).view(np.uint64)
        key = ~bits if bits & _SIGN else bits | _SIGN
        keys[row] = (~np.uint64(0) if np.isnan(values[row]) else key) & ~_ROW_BITS | np.uint64(row)


@inlined
def _deal(keys: Keys, dealt: Keys, counts: Order, shift: np.uint64) -> None:
    """A stable sort by the digit at `shift`."""
    mask = np.uint64(len(counts) - 1)
    for digit in range(len(counts)):
        counts[digit] = 0
    for position in range(len(keys)):
        counts[keys[position] >> shift & mask] += 1
    start = 0
    for digit in range(len(counts)):
        counts[digit], start = start, start + counts[digit]
    for position in range(len(keys)):
        key = keys[position]
        place = counts[key >> shift & mask]
        dealt[place], counts[key >> shift & mask] = key, place + 1


@inlined
def _insert(values: Floats, keys: Keys, order: Order) -> bool:
    """False if too many values differ only in their last bits, and `order` is not sorted."""
    moves_left = _MOST_MOVES_A_ROW * len(order)
    for rank in range(len(order)):
        row, place = keys[rank] & _ROW_BITS, np.uint64(rank)
        while place and values[order[place - _ONE]] > values[row] and moves_left:
            order[place] = order[place - _ONE]
            place, moves_left = place - _ONE, moves_left - 1
        order[place] = row
    return moves_left > 0
