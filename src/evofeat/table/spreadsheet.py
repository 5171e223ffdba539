"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from typing import IO, Any
from xml.etree import ElementTree

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from evofeat import limits
from evofeat.errors import EvofeatError, suggestion
from evofeat.table.decimals import settle_style
from evofeat.table.grid import CellBlock, Grid, Notes, Record, check_cells, listed, shown
from evofeat.table.layout import HEAD_ROWS, Purpose, RowFilter, filled_rows, find_layout
from evofeat.table.numbers import NumberStyle
from evofeat.table.options import ReadOptions
from evofeat.table.source import Source, check_size, size_of

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')
_ERROR_CELL = re.compile(rb' t="e"| calcext:value-type="error"')
_UNCOMPUTED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_TEXT_FORMULA = re.compile(rb' t="str"[^>]*><f[^>]*>[^<]*</f>')


def read_spreadsheet(source: Source, options: ReadOptions, purpose: Purpose) -> Grid:
    notes = Notes()
    with _damage_reported():
        findings = {} if source.format == "xls" else _survey(source.file)
        source.file.seek(0)
        sheet = _chosen_sheet(CalamineWorkbook.from_filelike(source.file), options.sheet, notes)
        rows = sheet.to_python()
        first_line = sheet.start[0] + 1 if sheet.start else 1
        part = _part_of(source.file, sheet.name) if source.format == "xlsx" else "content.xml"
    for finding in findings.get(part, ()):
        notes.add(finding)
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
    head = list(islice(filled_rows(records, options.skip), HEAD_ROWS))
    layout = find_layout(head, options, purpose, notes)
    body = RowFilter(layout, options.skip, purpose, notes).rows(records, is_last=True)
    blocks = [CellBlock(body)] if body else []
    return Grid(
        source.format,
        layout.names,
        lambda: iter(blocks),
        notes,
        style,
        has_header=layout.header is not None,
        header_line=layout.header[0] if layout.header else None,
        sheet=sheet.name,
    )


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
    if isinstance(cell, datetime):
        return cell.isoformat()
    return str(cell).replace("\0", "")


def _chosen_sheet(book: CalamineWorkbook, wanted: str | int | None, notes: Notes) -> CalamineSheet:
    names = book.sheet_names
    if wanted is not None:
        by_number = {str(number): name for number, name in enumerate(names, 1)}
        name = wanted if wanted in names else by_number.get(str(wanted))
        if not isinstance(name, str):
            hint = suggestion(str(wanted), names)
            raise EvofeatError(f"It has no sheet {wanted!r}, only {listed(names, 20)}.{hint}")
        return book.get_sheet_by_name(name)
    sheets = [
        book.get_sheet_by_name(sheet.name)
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


def _survey(file: IO[bytes]) -> dict[str, Sequence[str]]:
    """Check the limits before calamine allocates anything, and find what it reads as empty."""
    with zipfile.ZipFile(file) as archive:
        check_size(sum(part.file_size for part in archive.infolist()), size_of(file))
        return {
            name: _survey_sheet(archive, name)
            for name in archive.namelist()
            if re.fullmatch(r"xl/worksheets/[^/]*\.xml|content\.xml", name)
        }


def _survey_sheet(archive: zipfile.ZipFile, name: str) -> list[str]:
    height = width = errors = uncomputed = 0
    with archive.open(name) as stream:
        while xml := stream.read(2**22):
            xml += stream.readline(2**12)
            cells = _FILLED_CELL.findall(xml)
            height = max(height, *(int(row) for _, row in cells), 0)
            width = max(width, *map(_column_number, {letters for letters, _ in cells}), 0)
            check_cells(height * width, limits.MAX_SHEET_CELLS)
            errors += len(_ERROR_CELL.findall(xml))
            uncomputed += len(_UNCOMPUTED.findall(_TEXT_FORMULA.sub(b"", xml)))
    counts = {"Error cells, such as #N/A": errors, "Formulas saved without a result": uncomputed}
    return [f"{what}, read as gaps: {count:,}." for what, count in counts.items() if count]


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _part_of(file: IO[bytes], sheet: str) -> str:
    """Where in an xlsx archive a sheet's cells are kept."""
    with zipfile.ZipFile(file) as archive:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    entry = next(node for node in book.iterfind(".//{*}sheet") if node.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    target = next(node.get("Target", "") for node in links if node.get("Id") == link)
    return "xl/" + target.removeprefix("/xl/")
