"""Encodings, archives, ARFF, workbooks and Parquet."""

import bz2
import datetime
import gzip
import io
import lzma
import sys
import zipfile
from pathlib import Path

import duckdb
import openpyxl
import pandas as pd
import pytest

from evofeat import EvofeatError, read_table

TEXT = "größe,city\n1.5,Zürich\n2,São Paulo\n"
TABLE = {"größe": [1.5, 2], "city": ["Zürich", "São Paulo"]}
ARFF = r"""% a comment
@RELATION 'a test'
@attribute 'blood, sugar' NUMERIC % per litre
@attribute colour {red, 'light blue', "it\'s", unused}
@attribute note string
@attribute seen date "dd/MM/yyyy"
@data
1.5, 'light blue', 'a % b', 02/01/2024
% another
?,red,007,?
{1 'it\'s', 2 x}
{0 3}
"""


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(merged=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_usual_encodings_are_recognised(encoding, columns):
    assert columns(TEXT.encode(encoding)) == TABLE


@pytest.mark.parametrize(
    ("word", "encoding"),
    [("мужской", "cp1251"), ("诊断结果 北京 年龄 性别", "gb18030"), ("いいえ", "cp932")],
)
def test_other_code_pages_are_guessed_with_a_note(word, encoding, read):
    table, notes = read(f"n,sex\n1,{word}\n2,{word}\n".encode(encoding))
    assert table["sex"][0] == word
    assert encoding in notes


def test_the_encoding_is_judged_from_the_whole_file(columns):
    assert columns(("n,t\n" + "1,a\n" * 80_000 + "2,café\n").encode("cp1252"))["t"][-1] == "café"


def test_a_stray_byte_in_utf8_shows_in_the_note(read):
    assert "'grÃ¶ÃŸe'" in read(TEXT.encode() + b"3,K\xf6ln\n")[1]


@pytest.mark.parametrize("word", ["José", "£5", "Größe (µm)", "ação"])
def test_one_western_word_is_enough(word, columns):
    assert columns(f"n,{word}\n1,a\n2,b\n".encode("cp1252"))[word] == ["a", "b"]


def test_the_encoding_can_be_stated(columns):
    assert columns(TEXT.encode("mac_roman"), encoding="mac_roman") == TABLE


def test_an_open_text_file_is_not_decoded_twice():
    assert list(read_table(io.StringIO(TEXT), encoding="cp1252")) == list(TABLE)


def with_extras(data):
    return zipped({"d/t.csv": data, "d/README.txt": "x", "__MACOSX/d/._t.csv": "x"})


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, with_extras])
def test_archives_are_unpacked_and_cut_ones_refused(pack, columns, refusal):
    packed = pack(TEXT.encode())
    assert columns(packed) == TABLE
    assert "cannot be unpacked" in refusal(packed[:-12])


def test_an_archive_of_two_tables_names_them(refusal):
    assert "'a.csv', 'b.csv'" in refusal(zipped({"a.csv": TEXT, "b.csv": TEXT}))


@pytest.mark.parametrize(
    ("content", "kind"),
    [(b'[{"a": 1}]', "JSON"), (b"<html><table>", "HTML"), (bytes(range(256)) * 9, "binary")],
)
def test_other_content_is_called_by_name(content, kind, refusal):
    assert kind in refusal(content)


def test_a_wrong_path_gets_a_suggestion(tmp_path):
    (tmp_path / "patients.csv").write_text("a,b\n1,2\n")
    with pytest.raises(EvofeatError, match=r"Did you mean 'patients\.csv'"):
        read_table(tmp_path / "patient.csv")
    with pytest.raises(EvofeatError, match="cannot be read"):
        read_table(tmp_path)


def test_the_examples_need_no_file():
    assert read_table("example:wine").shape == (178, 14)
    assert set(read_table("example:breast_cancer")["class"]) == {"benign", "malignant"}
    with pytest.raises(EvofeatError, match="Did you mean 'wine'"):
        read_table("example:vine")


def test_arff_with_comments_quotes_sparse_rows_dates_and_strings(columns, read):
    assert columns(ARFF) == {
        "blood, sugar": [1.5, None, 0, 3],
        "colour": ["light blue", "red", "it's", "red"],
        "note": ["a % b", "007", "x", None],
        "seen": [pd.Timestamp("2024-01-02"), None, pd.Timestamp(0), pd.Timestamp(0)],
    }
    assert list(read(ARFF)[0]["colour"].cat.categories) == ["red", "light blue", "it's", "unused"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,green,a,?", "not among the declared"),
        ("x,red,a,?", "not a number"),
        ("1,red,a", "3 cells"),
        ("1,red,'a,?", "not closed"),
        ("{9 1}", "indices"),
        ("1,red,a,?,{2}", "weight"),
    ],
)
def test_a_faulty_arff_row_is_named(row, cause, refusal):
    message = refusal(ARFF + row)
    assert cause in message
    assert "ine 13" in message


@pytest.mark.parametrize(
    ("name", "rows", "numeric", "nominal", "rows_with_gaps"),
    [
        ("weather.numeric", 14, 2, 3, 0),
        ("labor", 57, 8, 9, 56),
        ("vote", 435, 0, 17, 203),
        ("soybean", 683, 0, 36, 121),
        ("credit-g", 1000, 7, 14, 0),
        ("hypothyroid", 3772, 7, 23, 3772),
        ("breast-cancer", 286, 0, 10, 9),
        ("airline", 144, 1, 0, 0),
        ("FilterTest", 21, 2, 4, 5),
        ("sparseDataSet-train", 154, 0, 505, 0),
    ],
)
def test_published_arff_files(name, rows, numeric, nominal, rows_with_gaps, data_dir):
    table = read_table(data_dir / "arff" / f"{name}.arff")
    counts = [table.select_dtypes(kind).shape[1] for kind in ("number", "category")]
    assert (len(table), *counts) == (rows, numeric, nominal)
    assert table.isna().any(axis=1).sum() == rows_with_gaps


def test_a_sheet_with_a_title_text_numbers_and_errors(columns, read):
    day = datetime.date(2024, 1, 5)
    rows = [[], [None, "Trial"], [None, "x", "ok", "day"]]
    rows += [[None, x, True, day] for x in (1.234, "2,5", "#DIV/0!", " 4 ", "=1+1")]
    table = columns(workbook(Data=rows))
    assert table["x"] == [1.234, 2.5, None, 4, None]
    assert (table["ok"][0], table["day"][0]) == (True, pd.Timestamp(day))
    notes = read(workbook(Data=rows))[1]
    assert "Error cells, such as #N/A, read as gaps: 1" in notes
    assert "without a result, read as gaps: 1" in notes
    assert "line 2: above" in notes


def test_a_cell_merged_over_rows_counts_for_each(columns):
    arms = ["drug", None, "placebo", None, None]
    rows = [[], [None, "Trial"], [None, "arm", "x"], *([None, a, n] for n, a in enumerate(arms))]
    table = columns(workbook(["A1:A2", "B2:C2", "B4:B5", "B6:B99", "F1:F9"], Data=rows))
    assert table == {"arm": ["drug"] * 2 + ["placebo"] * 3, "x": [0, 1, 2, 3, 4]}


@pytest.mark.parametrize("parts", [["sbp", "dbp"], [0, 30]])
def test_a_header_of_merged_rows_is_joined(parts, columns):
    rows = [["Id", "Before", None, "After", None, "Outcome"], [None, *parts, *parts]]
    rows += [[n, 120, 80, 110, 70, "ill"] for n in range(4)]
    table = columns(workbook(["A1:A2", "B1:C1", "D1:E1", "F1:F2"], Data=rows))
    names = [f"{group} {part}" for group in ("Before", "After") for part in parts]
    assert (list(table), table["Id"]) == (["Id", *names, "Outcome"], [0, 1, 2, 3])


def test_a_faulty_cell_is_named_by_its_row_in_the_sheet(refusal):
    rows = [[], [], ["x", "y"], [1, 2], [3, 4], ["oops", 5]]
    assert "Line 6, column 'x'" in refusal(workbook(Data=rows))


def test_several_tables_ask_for_the_sheet(columns, refusal, read):
    first, second = [["a", "b"], [1, 2]], [["c", "d"], [3, 4]]
    book = workbook(First=[*first, ["#N/A", 1]], Second=second)
    assert "'First', 'Second'. Choose one with --sheet" in refusal(book)
    assert columns(book, sheet="Second") == columns(book, sheet=2) == {"c": [3], "d": [4]}
    assert not read(book, sheet="Second")[1]
    assert "Did you mean 'Second'?" in refusal(book, sheet="secnd")
    assert columns(workbook(About=[["Read me"]], Data=first)) == {"a": [1], "b": [2]}


def test_an_excel_97_workbook(columns, read):
    book = (Path(__file__).parent / "trial.xls").read_bytes()
    days = [pd.Timestamp(2024, 1, 5), pd.Timestamp(2024, 1, 6)]
    assert columns(book) == {**TABLE, "ok": [True, False], "day": days, "dose": [None, 3]}
    assert "line 1: above" in read(book)[1]


def test_a_cut_off_excel_97_workbook(refusal):
    assert "damaged" in refusal((Path(__file__).parent / "trial.xls").read_bytes()[:1000])


def test_ods(tmp_path, columns):
    pd.DataFrame(TABLE).to_excel(tmp_path / "t.ods", index=False)
    assert columns((tmp_path / "t.ods").read_bytes()) == TABLE


def test_parquet_keeps_its_types(read):
    table = pd.DataFrame(
        {
            "n": [1, 2, 3],
            "x": [0.1, None, 1.234],
            "grade": pd.Categorical(["low", "high", None], ["low", "mid", "high"]),
            "ok": [True, False, True],
            "day": pd.to_datetime(["2024-01-05", None, "2024-01-07"]).as_unit("us"),
        },
        index=[7, 3, 9],
    )
    found = read(table.assign(lists=[[1], [], [2]]).to_parquet())[0]
    found["day"] = found["day"].dt.as_unit("us")
    pd.testing.assert_frame_equal(found, table.reset_index(drop=True))


def test_parquet_without_the_extra_says_how_to_install_it(refusal, monkeypatch):
    content = pd.DataFrame(TABLE).to_parquet()
    monkeypatch.delitem(sys.modules, "evofeat.table.readers.parquet", raising=False)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "pip install 'evofeat[parquet]'" in refusal(content)


def test_a_named_index_in_parquet_comes_first_and_is_not_the_target(columns):
    table = pd.DataFrame(TABLE, pd.Index([7, 3], name="patient"))
    assert list(columns(table.to_parquet())) == ["patient", "größe", "city"]


def test_the_types_of_pandas_in_parquet(columns):
    table = pd.DataFrame(
        {
            "ward": pd.Categorical([10, 2]),
            "month": pd.period_range("2024-01", periods=2, freq="M"),
            "band": pd.arrays.IntervalArray.from_breaks([0, 5, 9]),
        }
    )
    assert columns(table.to_parquet()) == {
        "ward": ["10", "2"],
        "month": [pd.Timestamp("2024-01-01"), pd.Timestamp("2024-02-01")],
        "band": ["(0, 5]", "(5, 9]"],
    }


def test_an_infinite_date_in_parquet_is_a_gap(tmp_path, read):
    rows = "SELECT * FROM (VALUES (1, DATE '2024-01-05'), (2, DATE 'infinity')) AS t(n, until)"
    duckdb.sql(rows).write_parquet(str(tmp_path / "t.parquet"))
    table, notes = read((tmp_path / "t.parquet").read_bytes())
    assert table["until"].tolist() == [pd.Timestamp("2024-01-05"), pd.NaT]
    assert "infinite dates" in notes


def test_durations_of_a_day_or_more_in_a_sheet_are_no_levels(columns, read):
    rows = [[datetime.timedelta(hours=hours), "a"] for hours in [26, 50, 3] * 5]
    content = workbook(Stays=[["stay", "y"], *rows])
    assert read(content)[0]["stay"].dtype != "category"
    assert columns(content)["stay"][:3] == ["26:00:00", "50:00:00", "3:00:00"]


def test_the_levels_of_arff_are_exact(columns):
    text = "@relation r\n@attribute x {'', 'a ', a}\n@data\n''\n'a '\na\n?\n"
    assert columns(text)["x"] == ["", "a ", "a", None]
