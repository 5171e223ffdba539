"""A column of cells held as text, and its conversion to numbers."""

import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.errors import EvofeatError
from evofeat.table.cells.numbers import (
    ALWAYS_MISSING,
    SHEET_ERRORS,
    USUAL_MISSING,
    Number,
    NumberStyle,
    ambiguous_mark,
    any_number,
    decimal_votes,
    is_bound,
    is_missing,
    parse_number,
    unit_of,
)
from evofeat.table.grid import Notes, listed, shown

_INVISIBLE = "\ufeff\u200b\u200e\u200f"


@dataclass(frozen=True)
class Cells:
    """A column as its distinct trimmed cells, and each row's position among them and line."""

    name: str
    distinct: list[str]
    codes: Ints
    lines: Sequence[int] | Ints

    @property
    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.distinct))

    def first_line(self, cell: str) -> int:
        return int(self.lines[int(np.argmax(self.codes == self.distinct.index(cell)))])

    def error(self, cell: str, fault: str) -> EvofeatError:
        place = f"Line {self.first_line(cell)}, column {shown(self.name)}"
        return EvofeatError(f"{place}: {shown(cell)} {fault}")


class CellCollector:
    """Gathers a column block by block, holding each distinct text once."""

    def __init__(self) -> None:
        self._code_of: dict[str, int] = {}
        self._codes: list[Ints] = []

    def add(self, cells: Sequence[str]) -> "CellCollector":
        known = self._code_of
        codes = {
            cell: known.setdefault(trimmed_cell(cell), len(known)) for cell in dict.fromkeys(cells)
        }
        self._codes.append(np.fromiter(map(codes.__getitem__, cells), np.int64, len(cells)))
        return self

    def cells(self, name: str, lines: Sequence[int] | Ints) -> Cells:
        return Cells(name, list(self._code_of), np.concatenate(self._codes), lines)


def trimmed_cell(cell: str) -> str:
    if cell.isascii():
        return cell.strip()
    return unicodedata.normalize("NFC", cell.strip().strip(_INVISIBLE).strip())


def parse_cells(cells: Cells, decimal: str, missing: Collection[str]) -> dict[str, Number | None]:
    """Each distinct cell that is no gap, with its number or None."""
    return {
        cell: parse_number(cell, decimal)
        for cell in cells.distinct
        if not is_missing(cell) and cell not in missing
    }


def as_numbers(
    cells: Cells, parsed: dict[str, Number | None], style: NumberStyle, notes: Notes, remedy: str
) -> Floats:
    """Shape (rows,). Any cell that is not surely one finite number or a gap is an error."""
    numbers = {}
    for cell, number in parsed.items():
        if number is None:
            others = [other for other, found in parsed.items() if found is None][1:]
            also = f" The column also holds {listed(others)}." if others else ""
            fault = _why_no_number(cell, cells.first_line(cell), style)
            raise cells.error(cell, f"{fault}{remedy}.{also}")
        if style.is_ambiguous(cell):
            raise cells.error(
                cell,
                "could have a decimal mark or a thousands mark. "
                "Say which mark is for decimals with --decimal point or --decimal comma.",
            )
        if abs(number.value) == np.inf:
            raise cells.error(cell, f"is infinite. Mend it, or pass --missing {shown(cell)}.")
        numbers[cell] = number
    _account_for_signs(cells, numbers, notes)
    if style.decimal == ",":
        _note_thousands(cells, notes)
    note_missing(cells.name, [cell for cell in cells.distinct if cell not in numbers], notes)
    values = [numbers[cell].value if cell in numbers else np.nan for cell in cells.distinct]
    return np.array(values)[cells.codes]


def _why_no_number(cell: str, line: int, style: NumberStyle) -> str:
    if any_number(cell) is not None:
        return f"is no number where the decimal mark is {style.decimal!r}. Mend it or set --decimal"
    if is_bound(cell):
        return (
            "is a bound, not a number. Put a number in its place, such as the limit itself "
            f"(--missing {shown(cell)} would hide that the value is extreme)"
        )
    if unit_of(cell):
        return "has a unit or a word after its number. Keep units in the header only"
    return (
        f"is not a number. Mend it, pass --missing {shown(cell)} if it is a gap, or --skip {line} "
        "if the line is no row of data"
    )


def _note_thousands(cells: Cells, notes: Notes) -> None:
    """Another column's 1,2 may be a list of codes, and this one's 1.025 a density after all."""
    grouped = next((cell for cell in cells.distinct if ambiguous_mark(cell) == "."), None)
    if grouped and not decimal_votes(cells.distinct):
        notes.add(
            f"Column {shown(cells.name)}: the point in {shown(grouped)} is read as a thousands "
            "mark; if it is for decimals, pass --decimal point."
        )


def _account_for_signs(cells: Cells, numbers: dict[str, Number], notes: Notes) -> None:
    example_of = {number.symbol: cell for cell, number in numbers.items() if number.value}
    if len(example_of.keys() - {""}) > 1 or {"", "%"} <= example_of.keys():
        first, second = list(example_of.values())[:2]
        raise cells.error(second, f"is not in the unit of {shown(first)}. Write them alike.")
    column = f"Column {shown(cells.name)}"
    if "%" in example_of:
        notes.add(f"{column}: percentages are read as fractions, so 50% is 0.5.")
    if any(number.accounting for number in numbers.values()):
        notes.add(f"{column}: numbers written as (5) or 5- are read as negative.")


def note_missing(name: str, gaps: Sequence[str], notes: Notes) -> None:
    """Mention the markers that a reader of the file might not expect to be gaps."""
    odd = [
        cell
        for cell in gaps
        if cell in SHEET_ERRORS
        or (is_missing(cell) and cell not in {*USUAL_MISSING, *ALWAYS_MISSING})
    ]
    if odd:
        notes.add(f"Column {shown(name)}: read as gaps: {listed(odd)}.")


def without_markers(values: Floats, missing: Collection[str], decimal: str) -> Floats:
    """The values with NaN for a numeric marker of a gap, so that -999 covers -999.0 too."""
    markers = [parse_number(cell, decimal) or parse_number(cell, ".") for cell in missing]
    if not any(markers):
        return values
    return np.where(np.isin(values, [marker.value for marker in markers if marker]), np.nan, values)
