"""New conditions: drawn at random, or the best at parting two sets of rows.

Unlike the scans of C4.5 and CART, these sort nothing: they read a histogram of a column's codes.
"""

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.classic.genetic_tree.encoding.genome import MISSING_PASSES, NEGATED, Gene
from evofeat.classic.genetic_tree.encoding.packing import (
    END_PLANE,
    FIRST_PLANE,
    HAS_MISSING,
    IS_CATEGORICAL,
    N_CODES,
    WORD,
    Bits,
    Packed,
)
from evofeat.classic.genetic_tree.encoding.rowsets import weigh
from evofeat.classic.genetic_tree.variation.randomness import RandomStream, below, coin, uniform
from evofeat.classic.genetic_tree.workspace import UNWANTED, WANTED, Workspace
from evofeat.jit.compiled import inner
from evofeat.jit.intrinsics import lowest_bit

Pair = tuple[float, float]
"""The weights of some wanted rows, and of some unwanted ones."""

# A column of two codes is counted a word at a time, at about this share of another's cost.
_TWO_CODE_EFFORT = 0.125


@inner
def random_gene(data: Packed, stream: RandomStream, rows: Bits) -> Gene:
    """A condition on any column, at the value of one of `rows`."""
    column = below(stream, len(data.columns))
    n_codes = data.columns[column, N_CODES]
    code = int(np.int64(data.codes[column, random_place(stream, rows)]))
    flags = (MISSING_PASSES if coin(stream) else 0) | (NEGATED if coin(stream) else 0)
    if not data.columns[column, IS_CATEGORICAL]:
        return column, max(0, min(code, n_codes - 2)), flags
    levels = 1 << min(code, n_codes - 1)
    share = uniform(stream) - 0.5
    for level in range(n_codes):
        if uniform(stream) < share:
            levels |= 1 << level
    return column, levels, flags


@inner
def random_place(stream: RandomStream, rows: Bits) -> int:
    """The place of one of `rows`, or 0 if there is none. Rows in sparse words are likelier."""
    start = below(stream, len(rows))
    for step in range(len(rows)):
        word = (start + step) % len(rows)
        if rows[word]:
            later = rows[word] & (-1 << int(uniform(stream) * WORD))
            return word * WORD + lowest_bit(later if later else rows[word])
    return 0


@inner
def best_gene(
    data: Packed, work: Workspace, effort: float, by_purity: bool, first_column: int
) -> tuple[float, Gene]:
    """The condition that best parts the `WANTED` rows from the `UNWANTED`, and its merit.

    About `effort` columns are tried, from `first_column` on. The merit is the gain in purity
    (Gini), or else the weight of wanted rows that pass less that of unwanted ones. It is
    negative if there is no such condition.
    """
    wanted, unwanted = work.sets[WANTED], work.sets[UNWANTED]
    n_wanted = _list_places(wanted, work.listed, 0)
    n_listed = _list_places(unwanted, work.listed, n_wanted)
    totals = (
        weigh(data, wanted, wanted, 0, len(wanted)),
        weigh(data, unwanted, unwanted, 0, len(wanted)),
    )
    best, column = (-1.0, (0, 0, 0)), first_column
    stride = _coprime(work.stream, len(data.columns))
    for _ in range(len(data.columns) if n_listed else 0):
        has_two_codes = data.columns[column, N_CODES] == 2
        if has_two_codes and n_listed > 2 * len(wanted):
            _count_by_words(data, work, column, totals)
        else:
            _count_by_rows(data, work, column, n_wanted, n_listed)
        counts = work.histogram[: data.columns[column, N_CODES] + 1]
        if data.columns[column, IS_CATEGORICAL]:
            merit, value, flags = _best_levels(counts, totals, by_purity, coin(work.stream))
        else:
            merit, value, flags = _best_cut(counts, totals, by_purity)
        if merit > best[0]:
            best = merit, (column, value, flags)
        effort -= _TWO_CODE_EFFORT if has_two_codes else 1.0
        if effort <= 0:
            break
        column = (column + stride) % len(data.columns)
    return best


@inner
def _coprime(stream: RandomStream, count: int) -> int:
    """A stride that visits each of `count` places once."""
    while True:
        stride = 1 + below(stream, count)
        divisor, rest = count, stride
        while rest:
            divisor, rest = rest, divisor % rest
        if divisor == 1:
            return stride


@inner
def _list_places(rows: Bits, listed: Ints, size: int) -> int:
    for word in range(len(rows)):
        bits = rows[word]
        while bits:
            listed[size] = word * WORD + lowest_bit(bits)
            size += 1
            bits &= bits - 1
    return size


@inner
def _count_by_rows(data: Packed, work: Workspace, column: int, n_wanted: int, n_rows: int) -> None:
    counts, codes = work.histogram, data.codes[column]
    for code in range(data.columns[column, N_CODES] + 1):
        counts[code, 0] = counts[code, 1] = 0.0
    for position in range(n_rows):
        place = np.uint64(work.listed[position])
        counts[codes[place], np.uint8(position >= n_wanted)] += data.weights[place]


@inner
def _count_by_words(data: Packed, work: Workspace, column: int, totals: Pair) -> None:
    missing = data.planes[data.columns[column, FIRST_PLANE]]
    ones = data.planes[data.columns[column, END_PLANE] - 1]
    counts = work.histogram
    missing_end = len(missing) if data.columns[column, HAS_MISSING] else 0
    for side in range(2):
        rows = work.sets[WANTED + side]
        counts[2, side] = weigh(data, rows, missing, 0, missing_end)
        counts[1, side] = weigh(data, rows, ones, 0, len(rows))
        counts[0, side] = totals[side] - counts[1, side] - counts[2, side]


@inner
def _merit(passing: Pair, totals: Pair, by_purity: bool) -> tuple[float, int]:
    """The merit of a condition or of its opposite, and the flag that says which."""
    wanted, unwanted = passing
    if by_purity:
        total = totals[0] + totals[1]
        share = (wanted + unwanted) / total
        if not 1e-9 < share < 1 - 1e-9:
            return -1.0, 0
        return (wanted - share * totals[0]) ** 2 / (share * (1 - share)), 0
    kept, turned = wanted - unwanted, totals[0] - wanted - (totals[1] - unwanted)
    return (kept, 0) if kept >= turned else (turned, NEGATED)


@inner
def _best_cut(counts: Floats, totals: Pair, by_purity: bool) -> tuple[float, int, int]:
    missing = len(counts) - 1
    best = -1.0, 0, 0
    for missing_passes in range(2 if counts[missing, 0] + counts[missing, 1] else 1):
        wanted, unwanted = missing_passes * counts[missing, 0], missing_passes * counts[missing, 1]
        for code in range(missing):
            if counts[code, 0] + counts[code, 1] == 0:
                continue
            wanted += counts[code, 0]
            unwanted += counts[code, 1]
            merit, flags = _merit((wanted, unwanted), totals, by_purity)
            if merit > best[0]:
                best = merit, code, flags | missing_passes * MISSING_PASSES
    return best


@inner
def _best_levels(
    counts: Floats, totals: Pair, by_purity: bool, one_level: bool
) -> tuple[float, int, int]:
    """The best single level, or else all the levels that lean to the wanted rows."""
    missing = len(counts) - 1
    odds = totals if by_purity else (1.0, 1.0)
    best = -1.0, 0, 0
    levels, wanted, unwanted = 0, 0.0, 0.0
    for code in range(missing + 1):
        if one_level:
            levels, wanted, unwanted = 0, 0.0, 0.0
        if one_level or counts[code, 0] * odds[1] > counts[code, 1] * odds[0]:
            levels |= 1 << code
            wanted += counts[code, 0]
            unwanted += counts[code, 1]
            merit, flags = _merit((wanted, unwanted), totals, by_purity)
            if merit > best[0]:
                best = merit, levels & ~(1 << missing), flags | (levels >> missing) * MISSING_PASSES
    return best
