"""A look inside a zipped workbook before calamine reads it.

calamine allocates a sheet's whole rectangle, aborting if it cannot, and reads error cells as empty.
"""

import zipfile
from dataclasses import dataclass
from typing import IO
from xml.etree import ElementTree

from evofeat import limits
from evofeat.table.grid import check_cells
from evofeat.table.readers.source import Source, check_size, size_of

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


@dataclass
class SheetScan:
    """How far a sheet's filled cells reach, and how many of them have no value."""

    height: int = 0
    width: int = 0
    errors: int = 0
    uncomputed: int = 0

    def reach(self, row: int, column: int) -> None:
        self.height, self.width = max(self.height, row), max(self.width, column)
        check_cells(self.height * self.width, limits.MAX_SHEET_CELLS)

    def notes(self) -> list[str]:
        counts = {
            "Error cells, such as #N/A": self.errors,
            "Formulas saved without a result": self.uncomputed,
        }
        return [f"{what}, read as gaps: {count:,}." for what, count in counts.items() if count]


def scan_sheets(source: Source) -> dict[str, SheetScan]:
    """Check the limits, and scan each sheet, by name, of an xlsx or ODS file."""
    if source.format == "xls":
        return {}
    with zipfile.ZipFile(source.file) as archive:
        check_size(sum(part.file_size for part in archive.infolist()), size_of(source.file))
        if source.format == "ods":
            return _scan_ods(archive.open("content.xml"))
        parts = _xlsx_parts(archive) if source.format == "xlsx" else {}
        return {name: _scan_xlsx(archive.open(part)) for name, part in parts.items()}


def _xlsx_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """Where in the archive each sheet's cells are kept."""
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "").removeprefix("/") for link in links}
    parts = {part.lower(): part for part in archive.namelist()}
    wanted = {
        sheet.get("name", ""): "xl/" + targets.get(link, "").lower().removeprefix("xl/")
        for sheet in book.iterfind(".//{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id")
    }
    return {name: parts[part] for name, part in wanted.items() if part in parts}


def _scan_xlsx(stream: IO[bytes]) -> SheetScan:
    scan = SheetScan()
    with stream:
        for _, row in ElementTree.iterparse(stream):
            if row.tag.endswith("}row"):
                filled = [cell for cell in row if len(cell)]
                if filled:
                    letters = filled[-1].get("r", "").rstrip("0123456789")
                    scan.reach(int(row.get("r", scan.height + 1)), _column_number(letters))
                scan.errors += sum(cell.get("t") == "e" for cell in filled)
                scan.uncomputed += sum(map(_is_uncomputed, filled))
                row.clear()
    return scan


def _is_uncomputed(cell: ElementTree.Element) -> bool:
    return cell[0].tag.endswith("}f") and cell.get("t") != "str" and not cell.findtext("{*}v")


def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _scan_ods(stream: IO[bytes]) -> dict[str, SheetScan]:
    scans, scan = {}, SheetScan()
    row = column = last_filled = 0
    with stream:
        for _, node in ElementTree.iterparse(stream):
            if node.tag in (f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell"):
                column += int(node.get(f"{_TABLE}number-columns-repeated", 1))
                types = [value for key, value in node.items() if key.endswith("}value-type")]
                last_filled = column if types or len(node) else last_filled
                scan.errors += "error" in types
            elif node.tag == f"{_TABLE}table-row":
                row += int(node.get(f"{_TABLE}number-rows-repeated", 1))
                scan.reach(row if last_filled else 0, last_filled)
                column = last_filled = 0
                node.clear()
            elif node.tag == f"{_TABLE}table":
                scans[node.get(f"{_TABLE}name", "")] = scan
                scan, row = SheetScan(), 0
    return scans
