import gzip
import tracemalloc

import pytest

from evofeat import limits
from tests.table.test_formats import workbook, zipped


def test_a_bomb_is_refused_in_little_memory(refusal):
    bomb = gzip.compress(b"0" * 2**22) * 200
    tracemalloc.start()
    message = refusal(bomb)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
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
