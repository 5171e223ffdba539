"""Random tables through every dialect, and damaged tables."""

import csv
import gzip
import io
from contextlib import suppress
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evofeat import EvofeatError
from evofeat.table.datasets.training import Roles, read_training_table
from evofeat.table.options import ReadOptions
from tests.table.test_formats import ARFF, workbook, zipped

NAMES = ["dose (mg)", "dose-mg", "N", "fat %", "größe", 'a"b', "</script>", "=1+1", "a,b", "c;d"]
LEVELS = ["red", "None", "é ü", 'say "hi"', "a,b", "c;d", "e|f", "two\nlines", "x\ty", "#tag"]
NUMBERS = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-(10**7), 10**7)


@st.composite
def tables(draw):
    rows = draw(st.integers(1, 12))
    names = draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=5, unique=True))
    table = {"first": [0.5 + row for row in range(rows + 1)]}
    for name in names:
        is_text = draw(st.booleans())
        cells = st.none() | (st.sampled_from(LEVELS) if is_text else NUMBERS)
        table[name] = [
            "red" if is_text else 7,
            *draw(st.lists(cells, min_size=rows, max_size=rows)),
        ]
    return table


@st.composite
def written(draw, table):
    separator, decimal = draw(st.sampled_from(",;\t|")), draw(st.sampled_from(".,"))
    gap, grouping = draw(st.sampled_from(["", "?", "#N/A"])), draw(st.sampled_from(["", ","]))
    marks = str.maketrans(".,", ",.") if decimal == "," else {}

    def cell(value):
        if value is None or isinstance(value, str):
            return value or gap
        return format(value, grouping).translate(marks)

    text = io.StringIO(newline="")
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator="\n")
    writer.writerows(draw(st.sampled_from([[], [["A title"], []]])))
    trailing = draw(st.sampled_from([[], [""]]))
    for row in [table, *zip(*table.values(), strict=True)]:
        writer.writerow([*map(cell, row), *trailing])
    content = text.getvalue().replace("\n", draw(st.sampled_from(["\n", "\r\n", "\r"])))
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return draw(st.sampled_from([bytes, gzip.compress]))(content.encode(encoding))


@settings(max_examples=150)
@given(data=st.data(), table=tables())
def test_a_table_survives_every_dialect(data, table, columns):
    assert columns(data.draw(written(table))) == table


def samples():
    rows = [["id", "x", "day", "class"]]
    rows += [[n, n * 1.5, f"2024-01-{n:02}", "ab"[n % 2]] for n in range(1, 13)]
    frame = pd.DataFrame(rows[1:], columns=rows[0])
    text = frame.to_csv(index=False)
    return {
        "csv": text.encode(),
        "quoted": frame.to_csv(sep=";", decimal=",", quoting=csv.QUOTE_ALL).encode(),
        "utf-16": text.encode("utf-16"),
        "gzip": gzip.compress(text.encode(), mtime=0),
        "zip": zipped({"t.csv": text}),
        "arff": ARFF.encode(),
        "xlsx": workbook(Data=rows),
        "parquet": frame.astype({"class": "category"}).to_parquet(),
    }


SPLINTERS = [
    *(bytes([byte]) for byte in b"\"',;\t|\n\r\0\xff{}%-.e9 \\@?"),
    b"1e999",
    b"Total",
    b"",
]


def damaged(content, rng):
    content = bytearray(content)
    for _ in range(rng.integers(1, 5)):
        start = rng.integers(len(content) + 1)
        length = rng.choice([0, 0, 1, 1, 1, 1, 5, 30, len(content)])
        splinter = SPLINTERS[rng.integers(len(SPLINTERS))] if rng.random() < 0.8 else rng.bytes(1)
        content[start : start + length] = splinter
    return bytes(content)


@pytest.mark.parametrize(
    "kind", ["csv", "quoted", "utf-16", "gzip", "zip", "arff", "xlsx", "parquet"]
)
def test_a_damaged_table_raises_only_the_packages_error(kind):
    rng, content, refused = np.random.default_rng(0), samples()[kind], 0
    for _ in range(120):
        try:
            read_training_table(io.BytesIO(damaged(content, rng)), ReadOptions(), Roles())
        except EvofeatError:
            refused += 1
    assert refused > 10


@settings(max_examples=300)
@given(text=st.text('01a.,;\t"\n -#?', max_size=30))
def test_any_text_is_read_or_refused(text, read):
    with suppress(EvofeatError):
        assert 0 < len(read(text)[0]) <= text.count("\n") + 1


ODD_CELLS = [
    "",
    " ",
    "1",
    "-2",
    " 3 ",
    "+4",
    "1.5",
    "1,5",
    "1.234",
    ".5",
    "5.",
    "1e3",
    "1e",
    "1e999",
]
ODD_CELLS += ["NA", " NA", "nan", "NAN", "inf", "True", "0x1F", "1_0", "1d2", "007", "a", "x", "y"]
ODD_CELLS += ['"7"', '""', '"a""b"', 'a"b"', ' "8" ', "\xa0", "9" * 20, "9" * 400, "Total", "-"]


@settings(max_examples=150, deadline=None)
@given(st.lists(st.tuples(*[st.sampled_from(ODD_CELLS)] * 2), min_size=1, max_size=3), st.data())
def test_regular_lines_read_as_they_do_one_by_one(read, rows, data):
    separator, end = data.draw(st.sampled_from(",;\t")), data.draw(st.sampled_from([[], [""]]))
    lines = [("x", "y"), *[("1", "2")] * 3, *rows]
    text = "".join(separator.join([*cells, *end]) + "\n" for cells in lines)

    def outcome():
        try:
            table, notes = read(text)
        except EvofeatError as error:
            return str(error)
        return table.to_csv(), table.dtypes.tolist(), notes

    with patch("evofeat.table.readers.delimited.is_rectangular", return_value=False):
        one_by_one = outcome()
    assert outcome() == one_by_one
