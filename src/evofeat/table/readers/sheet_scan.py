"""A look inside a workbook before calamine reads it.

calamine allocates a sheet's whole rectangle, aborting if it cannot, and reads error cells as empty.
"""

import json
import os
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from typing import IO
from xml.etree import ElementTree

from evofeat import limits
from evofeat.errors import EvofeatError
from evofeat.table.readers.source import Source, check_size, size_of

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


# Run by a process of its own, with its memory capped where the system can do that.
_MEASURE = """
import io, json, sys, python_calamine
content = io.BytesIO(sys.stdin.buffer.read())
try:
    import resource
    resource.setrlimit(resource.RLIMIT_AS, (int(sys.argv[1]),) * 2)
except (ImportError, OSError, ValueError):
    pass
book = python_calamine.load_workbook(content)
sheets = [s.name for s in book.sheets_metadata if s.typ == python_calamine.SheetTypeEnum.WorkSheet]
print(json.dumps({s.name: [s.height, s.width] for s in map(book.get_sheet_by_name, sheets)}))
"""
_BYTES_OF_A_CELL = 32  # in calamine's memory
_BYTES_OF_PYTHON = 2**26


@dataclass
class SheetScan:
    """How far a sheet's filled cells reach, how many there are, and how many have no value."""

    height: int = 0
    width: int = 0
    filled: int = 0
    errors: int = 0
    uncomputed: int = 0

    def reach(self, row: int, column: int) -> None:
        self.height, self.width = max(self.height, row), max(self.width, column)

    def check(self) -> None:
        if self.height * self.width > _most_cells(self.filled):
            raise _too_large(self.filled, f"{self.height:,} rows by {self.width:,} columns, ")

    def notes(self) -> list[str]:
        counts = {
            "Error cells, such as #N/A": self.errors,
            "Formulas saved without a result": self.uncomputed,
        }
        return [f"{what}, read as gaps: {count:,}." for what, count in counts.items() if count]


def _most_cells(filled: int) -> int:
    return min(limits.MAX_SHEET_CELLS, max(limits.FREE_SHEET_CELLS, limits.MAX_SPARSENESS * filled))


def _too_large(filled: int, extent: str = "") -> EvofeatError:
    return EvofeatError(
        f"A sheet spans {extent}more than the limit of {_most_cells(filled):,} cells. If a stray "
        "cell lies far from the table, delete it (Ctrl+End goes there); or save the table as CSV."
    )


def scan_sheets(source: Source) -> dict[str, SheetScan]:
    """Each sheet by name. calamine reads all sheets of an xls or ODS file at once."""
    if source.format == "xls":
        return _measured(source, size_of(source.file))
    with zipfile.ZipFile(source.file) as archive:
        size = sum(part.file_size for part in archive.infolist())
        check_size(size, size_of(source.file))
        if source.format == "xlsb":
            return _measured(source, size)
        if source.format == "ods":
            return _scan_ods(archive.open("content.xml"))
        parts = _xlsx_parts(archive)
        return {name: _scan_xlsx(archive.open(part)) for name, part in parts.items()}


def _measured(source: Source, size: int) -> dict[str, SheetScan]:
    """Only calamine can read the binary formats, so it tries them where an abort does no harm."""
    filled = size // 10  # a cell takes about as many bytes, or more
    memory = _BYTES_OF_PYTHON + 20 * size + 2 * _BYTES_OF_A_CELL * _most_cells(filled)
    source.file.seek(0)
    done = subprocess.run(
        [sys.executable, "-P", "-c", _MEASURE, str(memory)],
        input=source.file.read(),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    )
    if b"memory allocation" in done.stderr or b"Cell limit" in done.stderr:
        raise _too_large(filled)
    if done.returncode:
        raise ValueError(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    shapes = json.loads(done.stdout).items()
    return {name: SheetScan(height, width, filled) for name, (height, width) in shapes}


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
                scan.filled += len(filled)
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
    row = column = last_filled = filled = 0
    with stream:
        for _, node in ElementTree.iterparse(stream):
            if node.tag in (f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell"):
                column += (repeats := int(node.get(f"{_TABLE}number-columns-repeated", 1)))
                types = [value for key, value in node.items() if key.endswith("}value-type")]
                if types or len(node):
                    last_filled, filled = column, filled + repeats
                scan.errors += "error" in types
            elif node.tag == f"{_TABLE}table-row":
                row += (repeats := int(node.get(f"{_TABLE}number-rows-repeated", 1)))
                scan.reach(row if filled else 0, last_filled)
                scan.filled += filled * repeats
                column = last_filled = filled = 0
                node.clear()
            elif node.tag == f"{_TABLE}table":
                scan.check()
                scans[node.get(f"{_TABLE}name", "")] = scan
                scan, row = SheetScan(), 0
    return scans
