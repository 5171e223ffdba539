"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from evofeat.errors import EvofeatError, suggestion
from evofeat.table.cells.dates import duration_text
from evofeat.table.cells.decimals import settle_style
from evofeat.table.cells.numbers import NumberStyle
from evofeat.table.grid import CellBlock, Grid, Notes, Record, listed, shown
from evofeat.table.layout.columns import HEAD_ROWS, Layout, Purpose, filled_rows, find_layout
from evofeat.table.layout.rows import RowFilter
from evofeat.table.options import ReadOptions
from evofeat.table.readers.merged import Merge, unmerged
from evofeat.table.readers.sheet_scan import SheetScan, scan_sheets
from evofeat.table.readers.source import Source


def read_spreadsheet(source: Source, options: ReadOptions, purpose: Purpose) -> Grid:
    notes = Notes()
    with _damage_reported():
        scans = scan_sheets(source)
        source.file.seek(0)
        book = CalamineWorkbook.from_filelike(source.file)
        sheet = _chosen_sheet(book, scans, options.sheet, notes)
        rows, merges = sheet.to_python(), _merges(sheet)
        first_line = sheet.start[0] + 1 if sheet.start else 1
    for note in scans.get(sheet.name, SheetScan()).notes():
        notes.add(note)
    if options.decimal:
        style = NumberStyle(options.decimal)
    else:
        columns = (
            [cell for cell in cells if type(cell) is str] for cells in zip(*rows, strict=True)
        )
        style = settle_style([columns], None, notes)
    records: list[Record] = [
        (line, [_text(cell, style.decimal) for cell in cells])
        for line, cells in enumerate(rows, first_line)
    ]
    if merges:
        header = _layout(records, options, purpose, Notes()).header
        line = header[0] if header and (options.header_rows or 0) < 2 else 0
        records = unmerged(records, merges, line, options.skip, notes)
    layout = _layout(records, options, purpose, notes)
    body = RowFilter(layout, options.skip, purpose, notes).rows(records, is_last=True)
    blocks = [CellBlock.of(body)] if body else []
    grid = layout.grid(source.format, lambda: iter(blocks), notes, style)
    grid.sheet = sheet.name
    return grid


def _layout(records: list[Record], options: ReadOptions, purpose: Purpose, notes: Notes) -> Layout:
    head = list(islice(filled_rows(records, options.skip), HEAD_ROWS))
    return find_layout(head, options, purpose, notes)


def _merges(sheet: CalamineSheet) -> list[Merge]:
    """The merged ranges that start among the sheet's filled cells, cut off at their edge."""
    top, left = sheet.start or (0, 0)
    lines, columns = range(top + 1, top + 1 + sheet.height), range(sheet.width)
    merges = [
        Merge(lines[row - top : last_row - top + 1], columns[column - left : last - left + 1])
        for (row, column), (last_row, last) in sheet.merged_cell_ranges or ()
        if row >= top and column >= left
    ]
    return [merge for merge in merges if merge.lines and merge.columns]


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except (EvofeatError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in calamine is no Exception
        raise EvofeatError(
            f"The workbook is damaged or has a password ({shown(str(error))}). "
            "Open it, and save it again or as CSV."
        ) from None


def _text(cell: Any, decimal: str) -> str:
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    if isinstance(cell, timedelta):
        return duration_text(cell)
    if isinstance(cell, datetime):
        return cell.isoformat()
    return str(cell).replace("\0", "")


def _chosen_sheet(
    book: CalamineWorkbook, scans: dict[str, SheetScan], wanted: str | int | None, notes: Notes
) -> CalamineSheet:
    def load(name: str) -> CalamineSheet:
        scans.get(name, SheetScan()).check()
        return book.get_sheet_by_name(name)

    names = book.sheet_names
    if wanted is not None:
        by_number = {str(number): name for number, name in enumerate(names, 1)}
        name = wanted if wanted in names else by_number.get(str(wanted))
        if not isinstance(name, str):
            hint = suggestion(str(wanted), names)
            raise EvofeatError(f"It has no sheet {wanted!r}, only {listed(names, 20)}.{hint}")
        return load(name)
    sheets = [
        load(sheet.name)
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    filled = [sheet for sheet in sheets if sheet.height]
    tables = [sheet for sheet in filled if min(sheet.height, sheet.width) > 1] or filled
    if not tables:
        raise EvofeatError("It is empty.")
    if len(tables) > 1:
        choices = listed([sheet.name for sheet in tables], 20)
        raise EvofeatError(f"It has tables on the sheets {choices}. Choose one with --sheet.")
    if len(filled) > 1:
        notes.add(f"Read the sheet {shown(tables[0].name)}, the only one with a table.")
    return tables[0]
