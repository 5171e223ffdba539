import gzip
import struct
import tracemalloc
from pathlib import Path

import pytest

from evofeat import limits
from tests.table.test_formats import workbook, zipped


def with_peak_memory(refusal, content):
    tracemalloc.start()
    try:
        return refusal(content), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_bomb_is_refused_in_little_memory(refusal):
    bomb = gzip.compress(b"0" * 2**22) * 200
    message, peak = with_peak_memory(refusal, bomb)
    assert "expands more than the limit" in message
    assert peak < 64 * 2**20


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: zipped({"t.csv": data})])
def test_size_counts_after_unpacking(pack, refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TABLE_BYTES", 1000)
    assert "more than the limit" in refusal(pack(b"a,b\n" + b"1,2\n" * 300))


def test_columns(refusal):
    assert "100,000 columns" in refusal("a," * limits.MAX_COLUMNS + "b\n")


@pytest.mark.parametrize("length", [limits.MAX_CELL_CHARACTERS + 1, 10**6])
@pytest.mark.parametrize("rows", [1, 1000])
def test_cell_length(length, rows, refusal):
    text = "a,b\n" + "1,x\n" * rows + "2," + "y" * length + "\n3,x\n"
    assert f"on line {rows + 2} is longer than the limit" in refusal(text)


def test_line_length(refusal):
    assert "Line 2 is longer" in refusal("a,b\n" + "1" * (limits.MAX_LINE_CHARACTERS + 10**5))


def test_a_far_cell_does_not_make_a_sheet_of_billions(refusal):
    rows = [["a", "b"], *([[]] * 20_000), {"XFD": 1}]
    assert "20,002 rows by 16,384 columns" in refusal(workbook(Data=rows))


def test_repeats_do_not_make_an_ods_sheet_of_billions(refusal):
    content = (
        '<t:table xmlns:t="urn:oasis:names:tc:opendocument:xmlns:table:1.0">'
        '<t:table-row t:number-rows-repeated="1000000">'
        '<t:table-cell t:number-columns-repeated="9000"><p>1</p></t:table-cell>'
        "</t:table-row></t:table>"
    )
    assert "50,000,000 cells" in refusal(zipped({"content.xml": content}))


def test_sparse_arff(refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 100)
    assert "100 cells" in refusal("@attribute a real\n@attribute b real\n@data\n" + "{}\n" * 51)


def test_sparse_arff_is_counted_before_it_is_read(refusal):
    columns = "".join(f"@attribute a{j} real\n" for j in range(10_000))
    text = columns + "@data\n" + "{0 x}\n" + "{}\n" * 100_000
    assert "1,000,000,000 cells" in refusal(text)


def test_a_stray_cell_is_refused_well_below_the_limit_of_a_full_sheet(refusal):
    rows = [["a", "b"], [1, 2], *([[]] * 3000), {"XFD": 1}]
    assert "If a stray cell" in refusal(workbook(Data=rows))


def xls_with_a_cell_at(row, column):
    content = bytearray(Path(__file__).with_name("trial.xls").read_bytes())
    text_cell = content.rindex(struct.pack("<HH", 0xFD, 10))
    struct.pack_into("<HH", content, text_cell + 4, row, column)
    return bytes(content)


def xlsb_with_a_cell_at(row, column):
    def record(kind, body=b""):
        return (
            bytes([kind] if kind < 128 else [kind % 128 + 128, kind // 128])
            + bytes([len(body)])
            + body
        )

    def text(letters):
        return struct.pack("<I", len(letters)) + letters.encode("utf-16-le")

    cells = b"".join(
        record(0, struct.pack("<I", i) + bytes(13)) + record(5, struct.pack("<IId", j, 0, 1.5))
        for i, j in [(0, 0), (row, column)]
    )
    sheets = record(156, bytes(8) + text("r1") + text("Data")) + record(144) + record(157)
    link = '<Relationship Id="r1" Target="worksheets/sheet1.bin"/>'
    parts = {
        "xl/workbook.bin": sheets,
        "xl/_rels/workbook.bin.rels": f"<Relationships>{link}</Relationships>",
        "xl/worksheets/sheet1.bin": record(148, bytes(16)) + record(145) + cells + record(146),
    }
    return zipped(parts)


@pytest.mark.parametrize(
    "content",
    [
        xls_with_a_cell_at(65_535, 255),
        xlsb_with_a_cell_at(9000, 255),
        xlsb_with_a_cell_at(10**6, 16_000),
    ],
    ids=["xls", "xlsb", "huge xlsb"],
)
def test_binary_workbooks_have_the_limit_too(content, refusal):
    assert "If a stray cell" in refusal(content)


def test_many_short_lines_under_a_wide_header_take_little_memory(refusal):
    header = ",".join(f"x{j}" for j in range(5000))
    text = f"{header}\n" + f"{','.join('1' * 5000)}\n" * 30 + "1\n" * 100_000
    message, peak = with_peak_memory(refusal, text)
    assert "Line 32 has 1 cell" in message
    assert peak < 128 * 2**20
