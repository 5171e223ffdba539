"""The user's markers of a gap: ``TEXT`` in every column, and ``COL=TEXT`` in one."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from evofeat.arrays import Floats
from evofeat.errors import suggestion
from evofeat.table.cells.numbers import is_missing, marker_values
from evofeat.table.grid import Grid, pasted
from evofeat.table.levels import name_key


class Markers:
    """Text before an = names a column only if there is one, since <=5 may be a marker too."""

    def __init__(self, given: Collection[str], names: Sequence[str]) -> None:
        by_key = {name_key(name): name for name in names} if given else {}
        self.everywhere: list[str] = []
        self.by_column: defaultdict[str, list[str]] = defaultdict(list)
        self._unmatched: dict[tuple[str | None, str], str] = {}
        for text in given:
            column, marker = None, text
            for at in (at for at, letter in enumerate(text) if letter == "="):
                name = text[:at] if text[:at] in names else by_key.get(name_key(text[:at]))
                if name is not None:
                    column, marker = name, text[at + 1 :].strip()
            (self.everywhere if column is None else self.by_column[column]).append(marker)
            self._unmatched[column, marker] = text

    def of(self, name: str) -> set[str]:
        return {*self.everywhere, *self.by_column.get(name, ())}

    def look_in(self, name: str, cells: Collection[str] | Floats, decimal: str) -> None:
        """Tick off the markers that a column's cells or numbers hold."""
        for column, marker in [key for key in self._unmatched if key[0] in (None, name)]:
            numbers = marker_values([marker], decimal)
            if isinstance(cells, np.ndarray):
                is_there = bool(np.isin(cells, numbers).any())
            else:
                is_there = marker in cells or any(
                    n in marker_values(cells, decimal) for n in numbers
                )
            if is_there:
                del self._unmatched[column, marker]

    def note_unmatched(self, grid: Grid) -> None:
        for (column, marker), text in self._unmatched.items():
            name = text.partition("=")[0] if column is None and "=" in text else ""
            if not is_missing(marker):
                hint = suggestion(name, grid.names) if name else ""
                grid.notes.add(f"--missing {pasted(text)} matches no cell.{hint}")
