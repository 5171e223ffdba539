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
    any_quantity,
    decimal_votes,
    digits_of,
    is_currency,
    is_missing,
    marker_values,
    parse_quantity,
    unit_key,
)
from evofeat.table.grid import Declared, Grid, Notes, listed, pasted, shown

_INVISIBLE = "\ufeff\u200b\u200e\u200f"
_LONGEST_PASTED = 500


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

    def __init__(self, is_exact: bool = False) -> None:
        self._trim = str if is_exact else trimmed_cell
        self._code_of: dict[str, int] = {}
        self._codes: list[Ints] = []

    def add(self, cells: Sequence[str]) -> "CellCollector":
        known = self._code_of
        codes = {
            cell: known.setdefault(self._trim(cell), len(known)) for cell in dict.fromkeys(cells)
        }
        self._codes.append(np.fromiter(map(codes.__getitem__, cells), np.int64, len(cells)))
        return self

    def cells(self, name: str, lines: Sequence[int] | Ints) -> Cells:
        return Cells(name, list(self._code_of), np.concatenate(self._codes), lines)


def collector_for(grid: Grid, position: int) -> CellCollector:
    return CellCollector(is_exact=bool(grid.declared.get(position, Declared("any")).levels))


def trimmed_cell(cell: str) -> str:
    if cell.isascii():
        return cell.strip()
    return unicodedata.normalize("NFC", cell.strip().strip(_INVISIBLE).strip())


@dataclass(frozen=True)
class ParsedCells:
    """Each distinct cell that is no gap, with its number or None, and how they are written."""

    numbers: dict[str, Number | None]
    style: NumberStyle


def parse_cells(cells: Cells, style: NumberStyle, missing: Collection[str]) -> ParsedCells:
    filled = [cell for cell in cells.distinct if not is_missing(cell) and cell not in missing]
    # Cells such as "R$ 12,50" have no say in the file's decimal mark, but do in their column's.
    dressed = [
        cell for cell in filled[:1000] if ("," in cell or "." in cell) and any_number(cell) is None
    ]
    marks = decimal_votes(digits_of(cell) for cell in dressed)
    if len(marks) == 1 and decimal_votes(filled).keys() <= marks.keys():
        style = NumberStyle(next(iter(marks)))
    return ParsedCells({cell: parse_quantity(cell, style.decimal) for cell in filled}, style)


def as_numbers(cells: Cells, parsed: ParsedCells, grid: Grid, remedy: str = "") -> Floats:
    """Shape (rows,). Any cell that is not surely one finite number or a gap is an error."""
    numbers, style = {}, parsed.style
    for cell, number in parsed.numbers.items():
        if number is None:
            others = [other for other, found in parsed.numbers.items() if found is None][1:]
            also = f" The column also holds {listed(others)}." if others else ""
            raise cells.error(cell, f"{_why_no_number(cell, cells, style, grid)}{remedy}.{also}")
        if style.doubtful and style.is_ambiguous(digits_of(cell)):
            raise cells.error(
                cell,
                "could have a decimal mark or a thousands mark. "
                "Say which mark is for decimals with --decimal point or --decimal comma.",
            )
        if abs(number.value) == np.inf:
            raise cells.error(cell, f"is infinite. Mend it, or pass --missing {pasted(cell)}.")
        numbers[cell] = number
    _check_one_unit(cells, numbers, grid, remedy)
    _note_forms(cells, numbers, grid.notes)
    if style.decimal == ",":
        _note_thousands(cells, grid.notes)
    note_missing(cells.name, [cell for cell in cells.distinct if cell not in numbers], grid.notes)
    values = [numbers[cell].value if cell in numbers else np.nan for cell in cells.distinct]
    return np.array(values)[cells.codes]


def _why_no_number(cell: str, cells: Cells, style: NumberStyle, grid: Grid) -> str:
    if any_quantity(cell) is not None:
        return f"is no number where the decimal mark is {style.decimal!r}. Mend it or set --decimal"
    advice = "is not a number. Mend it"
    if len(cell) <= _LONGEST_PASTED and cell.isprintable():
        advice += f", pass --missing {pasted(cell)} if it is a gap"
    if grid.has_lines:
        advice += f", or --skip {cells.first_line(cell)} if the line is no row of data"
    return advice


def _note_thousands(cells: Cells, notes: Notes) -> None:
    """Another column's 1,2 may be a list of codes, and this one's 1.025 a density after all."""
    grouped = next((cell for cell in cells.distinct if ambiguous_mark(cell) == "."), None)
    if grouped and not decimal_votes(cells.distinct):
        notes.add(
            f"Column {shown(cells.name)}: the point in {shown(grouped)} is read as a thousands "
            "mark; if it is for decimals, pass --decimal point."
        )


def _check_one_unit(cells: Cells, numbers: dict[str, Number], grid: Grid, remedy: str) -> None:
    """Zero and a bound need no unit, and amounts of money often leave out their sign."""
    example_of = {
        unit_key(n.symbol): cell
        for cell, n in reversed(numbers.items())
        if n.symbol or (n.value and not n.is_bound)
    }
    if any(is_currency(numbers[cell].symbol) for cell in example_of.values()):
        example_of.pop("", None)
    if len(example_of) > 1:
        first, second = sorted(example_of.values(), key=cells.distinct.index)[:2]
        fault = f"is not in the unit of {shown(first)}. Write them alike{remedy}."
        raise cells.error(second, fault)
    for unit, cell in example_of.items():
        if unit:
            grid.units[cells.name] = numbers[cell].symbol


def _note_forms(cells: Cells, numbers: dict[str, Number], notes: Notes) -> None:
    column = f"Column {shown(cells.name)}"
    unit = next((number.symbol for number in numbers.values() if number.symbol), "")
    if unit == "%":
        notes.add(f"{column}: percentages are read as fractions, so 50% is 0.5.")
    elif unit and not is_currency(unit):
        notes.add(f"{column} is read as numbers, in {unit}.")
    if any(number.accounting for number in numbers.values()):
        notes.add(f"{column}: numbers written as (5) or 5- are read as negative.")
    is_bound = [cell in numbers and numbers[cell].is_bound for cell in cells.distinct]
    if any(is_bound):
        sentence = f"{column}: bounds are read as their number (<0.5 as 0.5)"
        notes.count(sentence, np.asarray(cells.lines)[np.array(is_bound)[cells.codes]].tolist())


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
    numbers = marker_values(missing, decimal)
    return np.where(np.isin(values, numbers), np.nan, values) if numbers else values
