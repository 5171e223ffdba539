"""A header of several rows: how far it reaches, and one name for each column."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise

from evofeat.table.grid import Record
from evofeat.table.layout.header import MOST_HEADER_ROWS, Body, adjoins, is_remark, is_value


def header_span(rows: Sequence[Record], position: int, body: Body, known: Collection[str]) -> range:
    """The positions of the header's rows, given one of them. ``known`` are a model's names."""
    start, stop = position, position + 1
    while (
        stop < min(position + MOST_HEADER_ROWS, len(rows) - 1)
        and adjoins(rows[stop - 1], rows[stop])
        and body.is_more_header(rows[stop][1], rows[position][1])
    ):
        stop += 1

    def names(first: int) -> list[str]:
        return joined_names([cells for _, cells in rows[first:stop]])[0]

    # Rows above count only while names are blank or repeated, and only if they mend that.
    while start > max(0, stop - MOST_HEADER_ROWS) and _may_name_groups(
        *rows[start - 1 : start + 1]
    ):
        own, joined = ({*names(first)} - {""} for first in (start, start - 1))
        if len(joined) <= len(own) or len(joined & {*known}) < len(own & {*known}):
            break
        start -= 1
    return range(start, stop)


def _may_name_groups(upper: Record, lower: Record) -> bool:
    cells = upper[1]
    filled = [cell for cell in cells if cell]
    is_detail = (
        is_remark(cells) or cells[0].endswith(":") or 2 * sum(map(is_value, filled)) >= len(filled)
    )
    return (
        len(cells) == len(lower[1]) and len(filled) > 1 and adjoins(upper, lower) and not is_detail
    )


def joined_names(rows: Sequence[Sequence[str]]) -> tuple[list[str], list[str]]:
    """Each column's name, and the header's further words on it.

    A name is the column's top cell, followed by as many lower ones as tell it from the others. A
    blank cell with something under it lies under the cell to its left, as if they were merged.
    """
    if len(rows) == 1:
        return list(rows[0]), [""] * len(rows[0])
    width = max(map(len, rows))
    columns = [[row[j] if j < len(row) else "" for row in rows] for j in range(width)]
    last = Counter(cells[-1] for cells in columns if any(cells))
    for left, cells in pairwise(columns):
        # Under a full row of names, a group of repeated ones ends at one that stands by itself.
        if "" not in last and last[left[-1]] > last[cells[-1]] == 1:
            continue
        for depth in range(len(rows)):
            if cells[depth] and cells[depth] != left[depth]:
                break
            if any(cells[depth:]):
                cells[depth] = left[depth]
    parts = [[" ".join(cell.split()) for cell in dict.fromkeys(cells) if cell] for cells in columns]
    counts = Counter(tuple(own[:n]) for own in parts for n in range(1, len(own) + 1))
    names, further = [], []
    for own in parts:
        n = 1
        while n < len(own) and (counts[tuple(own[:n])] > 1 or (n == 1 and is_value(own[0]))):
            n += 1
        names.append(" ".join(own[:n]))
        further.append("".join(own[n : n + 1]))
    return names, further
