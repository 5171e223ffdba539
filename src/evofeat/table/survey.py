"""A look inside a zipped workbook before calamine reads it.

calamine allocates a sheet's whole rectangle, aborting if it cannot, and reads error cells as empty.
"""

import re
import zipfile
from dataclasses import dataclass
from typing import IO
from xml.etree import ElementTree

from evofeat import limits
from evofeat.table.grid import check_cells
from evofeat.table.source import Source, check_size, size_of

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>')
_UNCOMPUTED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_TEXT_FORMULA = re.compile(rb' t="str"[^<>]*><f[^<>]*>[^<]*</f>')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


@dataclass
class Survey:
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


def survey_sheets(source: Source) -> dict[str, Survey]:
    """Check the limits, and survey each sheet, by name, of an xlsx or ODS file."""
    if source.format == "xls":
        return {}
    with zipfile.ZipFile(source.file) as archive:
        check_size(sum(part.file_size for part in archive.infolist()), size_of(source.file))
        if source.format == "ods":
            return _survey_ods(archive.open("content.xml"))
        parts = _xlsx_parts(archive) if source.format == "xlsx" else {}
        return {name: _survey_xlsx(archive.open(part)) for name, part in parts.items()}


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


def _survey_xlsx(stream: IO[bytes]) -> Survey:
    survey = Survey()
    with stream:
        unfinished = b""
        while piece := stream.read(2**22):
            xml, end, unfinished = (unfinished[-(2**16) :] + piece).rpartition(b"c>")
            xml += end
            if cells := _FILLED_CELL.findall(xml):
                columns = map(_column_number, {letters for letters, _ in cells})
                survey.reach(max(int(row) for _, row in cells), max(columns))
            survey.errors += xml.count(b' t="e"')
            survey.uncomputed += len(_UNCOMPUTED.findall(_TEXT_FORMULA.sub(b"", xml)))
    return survey


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _survey_ods(stream: IO[bytes]) -> dict[str, Survey]:
    surveys, survey = {}, Survey()
    row = column = last_filled = 0
    with stream:
        for _, node in ElementTree.iterparse(stream):
            if node.tag in (f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell"):
                column += int(node.get(f"{_TABLE}number-columns-repeated", 1))
                types = [value for key, value in node.items() if key.endswith("}value-type")]
                last_filled = column if types or len(node) else last_filled
                survey.errors += "error" in types
            elif node.tag == f"{_TABLE}table-row":
                row += int(node.get(f"{_TABLE}number-rows-repeated", 1))
                survey.reach(row if last_filled else 0, last_filled)
                column = last_filled = 0
                node.clear()
            elif node.tag == f"{_TABLE}table":
                surveys[node.get(f"{_TABLE}name", "")] = survey
                survey, row = Survey(), 0
    return surveys
