"""Plain text in columns and paragraphs."""

import re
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


def wrapped(sentences: Sequence[str]) -> list[str]:
    """Lines that break between words, but never within a quoted name."""
    lines = []
    for sentence in sentences:
        first, *words = _WORD.findall(sentence)
        lines.append(first)
        for word in words:
            if len(lines[-1]) + len(word) < _WIDTH:
                lines[-1] += f" {word}"
            else:
                lines.append(f"  {word}")
    return lines
