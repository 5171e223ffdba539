"""Plain text in columns and paragraphs."""

import re
import textwrap
from collections.abc import Sequence

from evofeat.escaping import printable

_WIDTH = 80
_WORD = re.compile(r"(?:`[^`]*`|[^ ])+")


def aligned(rows: Sequence[Sequence[str]], alignments: str, indent: int = 0) -> list[str]:
    """Lines of a table; `alignments` holds `<` or `>` for each column."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    cells = (zip(row, alignments, widths, strict=True) for row in rows)
    return [" " * indent + "  ".join(f"{c:{a}{w}}" for c, a, w in row).rstrip() for row in cells]


def wrapped(sentences: Sequence[str], width: int = _WIDTH) -> list[str]:
    """Lines that break between words, but never within a quoted name."""
    lines = []
    for sentence in sentences:
        first, *words = _WORD.findall(sentence)
        lines.append(first)
        for word in words:
            if len(lines[-1]) + len(word) < width:
                lines[-1] += f" {word}"
            else:
                lines.append(f"  {word}")
    return lines


def packed(cells: Sequence[str], room: int, gap: int) -> list[str]:
    """The cells side by side, on as many lines as they need.

    A cell that is too long for a line is broken between words, and has its lines to itself.
    """
    lines: list[str] = []
    is_open = False
    for cell in map(printable, cells):
        if is_open and len(lines[-1]) + gap + len(cell) <= room:
            lines[-1] += " " * gap + cell
        else:
            is_open = len(cell) <= room
            lines += [cell] if is_open else _broken(cell, room)
    return lines


def _broken(cell: str, room: int) -> list[str]:
    options: dict = {"break_long_words": False, "break_on_hyphens": False}
    return textwrap.wrap(cell, room, subsequent_indent="  ", **options) or [""]
