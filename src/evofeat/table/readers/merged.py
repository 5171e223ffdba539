"""Merged cells, of which a workbook fills only the first."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from evofeat.table.grid import Notes, Record

_TALLEST_HEADER = 3


class Merge(NamedTuple):
    lines: range
    columns: range


def unmerged(
    records: list[Record], merges: Sequence[Merge], header: int, skip: Collection[int], notes: Notes
) -> list[Record]:
    """The records with a header of several rows as one, and a tall cell in each of its rows.

    ``header`` is the line that holds the most names, or 0.
    """
    rows = dict(records)
    spans = [lines for lines, _ in merges if header in lines and len(lines) <= _TALLEST_HEADER]
    span = [line for line in max(spans, key=len, default=[header]) if line not in skip]
    if len(span) > 1:
        notes.add(f"Lines {span[0]} to {span[-1]} have merged cells, and are read as one header.")
        rows[header] = _joined({line: rows[line] for line in span}, merges)
    for lines, (column, *_) in merges:
        if len(lines) > 1 and lines[0] > span[-1] and (text := rows[lines[0]][column]):
            notes.add("A cell that is merged over several rows counts for each of them.")
            for line in lines:
                rows[line][column] = text
    return [(line, cells) for line, cells in rows.items() if line == header or line not in span]


def _joined(rows: dict[int, list[str]], merges: Sequence[Merge]) -> list[str]:
    """Each column's name after that of its group, as in "Week 4 weight"."""
    for lines, columns in merges:
        if cells := rows.get(lines[0]):
            for j in columns:
                cells[j] = cells[columns[0]]
    return [" ".join(" ".join(parts).split()) for parts in zip(*rows.values(), strict=True)]
