"""The rows under the header, accounting for every line."""

from collections.abc import Collection, Iterable, Sequence

from evofeat.errors import EvofeatError
from evofeat.table.grid import Notes, Record, check_cell_lengths, shown
from evofeat.table.layout.columns import Layout, Purpose, is_footer
from evofeat.table.layout.summaries import end_of_data, may_be_summary


class RowFilter:
    """One pass over the records under the header: each is a row, a note or an error."""

    def __init__(
        self, layout: Layout, skip: Collection[int], purpose: Purpose, notes: Notes
    ) -> None:
        self._layout, self._skip, self._purpose, self._notes = layout, skip, purpose, notes
        self._header = layout.header[1] if layout.header else []
        self._held: list[Record] = []
        self._passed = 0
        for line in sorted(skip):
            notes.skip(line, "as asked")

    def accepts_all(self, lines: range, doubtful: list[list[str]]) -> bool:
        """Whether lines of the right length are all rows, given the last and any in doubt."""
        width = len(self._layout.names)
        if self._held or width == 1 or self._layout.positions[-1] != width - 1:
            return False
        if may_be_summary(doubtful[-1]) or any(line in lines for line in self._skip):
            return False
        if any(not any(map(str.strip, cells)) or self._repeats_header(cells) for cells in doubtful):
            return False
        self._passed += len(lines)
        return True

    def rows(self, records: Iterable[Record], is_last: bool) -> list[Record]:
        rows: list[Record] = []
        for line, cells in records:
            if line < self._layout.first_line or line in self._skip:
                continue
            text = "".join(cells)
            if not text.strip() or (self._held and self._may_be_footnote(cells)):
                self._held.append((line, cells))
            elif is_footer(cells):
                self._notes.skip(line, "not part of the table")
            elif self._repeats_header(cells):
                self._notes.skip(line, "the header again")
            else:
                if self._held:
                    rows += self._released()
                check_cell_lengths(line, [text] if len(text) < 1000 else cells)
                rows.append((line, self._named_cells(line, cells)))
        if is_last:
            self._trim(rows)
        self._passed += len(rows)
        return rows

    def _may_be_footnote(self, cells: list[str]) -> bool:
        filled = [cell for cell in cells if cell.strip()]
        return len(filled) == 1 < len(self._layout.names) and len(filled[0].split()) > 1

    def _released(self) -> list[Record]:
        """The rows among the records held back, now that they prove to lie inside the table."""
        width = len(self._layout.names)
        rows = []
        for line, cells in self._held:
            if _count_filled(cells):
                check_cell_lengths(line, cells)
                rows.append((line, self._named_cells(line, cells)))
            elif self._purpose.keeps_empty_rows and (len(cells) > 1 or width == 1):
                rows.append((line, [""] * width))
            else:
                self._notes.skip(line, "blank")
        self._held.clear()
        return rows

    def _trim(self, rows: list[Record]) -> None:
        end = end_of_data([cells for _, cells in rows], is_whole_table=not self._passed)
        for below, reason in [(rows[end:], "totals or statistics"), (self._held, "footnotes")]:
            for line, cells in below:
                self._notes.skip(line, reason if _count_filled(cells) else "blank")
        del rows[end:]

    def _repeats_header(self, cells: list[str]) -> bool:
        if not len(cells) == len(self._header) > 1 or cells[1].strip() != self._header[1]:
            return False
        return all(cell.strip() == name for cell, name in zip(cells, self._header, strict=True))

    def _named_cells(self, line: int, cells: list[str]) -> list[str]:
        positions = self._layout.positions
        if len(cells) in self._layout.lengths:
            if len(cells) == len(positions):
                return cells
            named = [cells[j] for j in positions]
            if _count_filled(named) == _count_filled(cells):
                return named
            if len(cells) <= len(self._header) or not self._header:
                raise EvofeatError(
                    f"Line {line} has a cell in a column with no name that is empty above it. "
                    f"Name the column, or leave the line out with --skip {line}."
                )
        expected = f"the header has {len(self._header)}"
        if not self._header:
            expected = f"most have {max(self._layout.lengths)}"
        raise EvofeatError(
            f"Line {line} has {len(cells)} cell{'s' * (len(cells) != 1)} where {expected}; it "
            f"starts with {shown(cells[0])}. Mend it, leave it out with --skip {line}, or set "
            "--separator if that was guessed wrongly."
        )


def _count_filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
