"""Separators, headers, and the lines round a table."""

import pytest

CLEAN = "age,dose,class\n31,1.5,ill\n45,0.25,well\n52,3.0,ill\n28,2.5,well\n"
TABLE = {"age": [31, 45, 52, 28], "dose": [1.5, 0.25, 3.0, 2.5], "class": ["ill", "well"] * 2}
HEADER, _, BODY = CLEAN.partition("\n")


def quoted(text):
    return "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines())


FORMS = {
    "semicolons": (CLEAN.replace(",", ";"), ""),
    "tabs": (CLEAN.replace(",", "\t"), ""),
    "pipes": (CLEAN.replace(",", "|"), ""),
    "decimal commas": (CLEAN.replace(",", ";").replace(".", ","), ""),
    "quoted decimal commas": (quoted(CLEAN).replace(".", ","), "read as decimal marks"),
    "CRLF": (CLEAN.replace("\n", "\r\n"), ""),
    "CR": (CLEAN.replace("\n", "\r"), ""),
    "CR CR LF": (CLEAN.replace("\n", "\r\r\n"), "blank"),
    "no last line end": (CLEAN.strip(), ""),
    "Ctrl-Z": (CLEAN + "\x1a", "blank"),
    "quotes": (quoted(CLEAN), ""),
    "spaces": (CLEAN.replace(",", " , "), ""),
    "spaces round quotes": (quoted(CLEAN).replace(",", " , "), ""),
    "trailing separator": (CLEAN.replace("\n", ",\n"), ""),
    "trailing separators": (CLEAN.replace("\n", ",,,\n"), ""),
    "trailing separator on rows": (HEADER + "\n" + BODY.replace("\n", ",\n"), ""),
    "trailing separator on header": (HEADER + ",\n" + BODY, ""),
    "empty first column": ("," + CLEAN.strip().replace("\n", "\n,"), ""),
    "title": ("Trial 7\n\n" + CLEAN, "line 1: above"),
    "padded title": ("Trial 7,,\n,,\n" + CLEAN, "line 1: above"),
    "title with a comma": ("Trial 7, second arm\n" + CLEAN, "line 1: above"),
    "details": ("Exported,2024-01-05\nRows,4\n\n" + CLEAN, "lines 1, 2: above"),
    "comments": ("# by: a, b, c, d\n# time: 10:30\n" + CLEAN, "lines 1, 2: above"),
    "group names": ("Patient,Patient,Result\n" + CLEAN, "line 1: above"),
    "units": (f"{HEADER}\nyears,mg,\n{BODY}", "line 2: units"),
    "dashes for units": (f"{HEADER}\n-,-,\n{BODY}", "line 2: units"),
    "footnotes": (CLEAN + "\n* measured twice\nSource: registry\n", "lines 7, 8: footnotes"),
    "padded footnote": (CLEAN + ",,\n,in mg a day,\n", "line 7: footnotes"),
    "Excel's hint": ("sep=;\n" + CLEAN.replace(",", ";"), "line 1: it names"),
    "blank rows": (CLEAN.replace("45", "\n  \n,,\n45") + ",,\n", "lines 3, 4, 5, 9: blank"),
    "quoted blank row": (quoted(CLEAN + ",,\n"), "line 6: blank"),
    "joined files": (CLEAN.replace("52", f"\ufeff{HEADER}\n52"), "line 4: the header again"),
    "joined quoted files": (quoted(CLEAN.replace("52", f"{HEADER}\n52")), "the header again"),
    "code fence": (f"```csv\n{CLEAN}```\n", "line 7"),
    "row count": (CLEAN + "(4 rows)\n", "line 6"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_the_clean_table_and_says_what_was_skipped(form, columns, read):
    text, note = FORMS[form]
    assert columns(text) == TABLE
    notes = read(text)[1]
    assert note in notes if note else not notes


@pytest.mark.parametrize("form", FORMS)
def test_a_form_reads_the_same_wherever_blocks_end(form, columns, monkeypatch):
    for size in (1, 17):
        monkeypatch.setattr("evofeat.table.readers.delimited.BLOCK_CHARACTERS", size)
        assert columns(FORMS[form][0]) == TABLE


@pytest.mark.parametrize(
    "text",
    [
        "time,ratio\n10:30:a,1*2\n11:45:b,3*4\n",
        "tags,class\na;b,x\nc;d,y\ne;f,x\n",
        "tags,class\na|b|c,x\nc|d|e,y\n",
        "name;class\nSmith, J;x\nJones, K;y\nLee, A;x\n",
        'note,class\n"a;b;c",x\n"d;e;f",y\n',
    ],
)
def test_marks_inside_cells_are_not_taken_for_the_separator(text, read):
    assert read(text)[0].shape == (text.count("\n") - 1, 2)


def test_a_uci_file_with_a_remark_above_it(columns):
    table = columns(
        "|1x3 Cross validator\n25, Private, <=50K.\n38, ?, >50K.\n28, Private, >50K.\n\n"
    )
    assert (table["column1"], table["column2"]) == ([25, 38, 28], ["Private", None, "Private"])


def test_spaces_part_cells_only_when_asked(columns, read):
    assert "--separator space" in read(CLEAN.replace(",", " "))[1]
    text = CLEAN.replace(",", " \t ")
    assert columns(text.replace("\t", " "), separator="space") == TABLE
    assert columns(CLEAN.replace(",", ":"), separator=":") == TABLE


@pytest.mark.parametrize(
    "text",
    [
        BODY,
        "1,14.23,1.71,127\n1,13.2,1.78,100\n2,12.37,.94,88\n",
        "P1,yes\nP2,no\nP3,yes\nP4,no\n",
        "p,x,s\ne,x,s\ne,b,y\np,x,y\n",
        "1,5;2,5;a\n3,5;4,5;b\n0,5;1,5;a\n",
        "?,?,a\n1,2,b\n3,4,a\n5,1,b\n",
        "7,,,,\n1,2,3,4,a\n4,2,6,4,b\n4,1,6,3,a\n",
        "5,1,rare\n1,2,a\n3,4,a\n5,1,a\n",
    ],
)
def test_without_a_header_no_row_is_lost(text, read):
    table, notes = read(text)
    assert len(table) == text.count("\n")
    assert table.columns[0] == "column1"
    assert "Line 1 is read as data" in notes


@pytest.mark.parametrize(
    "header", ["0,1,2,3,4", "400,402,404,406,class", "id,2019,2020,2021,class", "a,b,c,1,class"]
)
def test_names_may_be_numbers(header, columns):
    assert list(columns(header + "\n" + "7,3,9,4,1\n8,1,5,2,0\n" * 3)) == header.split(",")


def test_a_first_line_that_could_be_either_asks_for_the_option(refusal, columns):
    text = "400,410,class\n" + "7,3,a\n8,1,b\n" * 3
    assert "--header or --no-header" in refusal(text)
    assert list(columns(text, header=True)) == ["400", "410", "class"]
    assert columns(text, header=False)["column1"][0] == 400


def test_a_header_above_text_alone_is_found(columns):
    assert list(columns("cap,y,class\nx,y,p\nb,n,e\nx,y,e\n")) == ["cap", "y", "class"]


def test_unnamed_and_repeated_names_become_distinct(read):
    table, notes = read(",a,a,a_3\n0,1,2,3\n1,5,4,3\n")
    assert list(table) == ["column1", "a", "a_3_", "a_3"]
    assert "repeats the name 'a'" in notes


def test_row_numbers_written_by_r_get_a_column(columns):
    table = columns('"a","b"\n"1",5,"x"\n"2",7,"y"\n"3",6,"x"\n')
    assert table == {"column1": [1, 2, 3], "a": [5, 7, 6], "b": ["x", "y", "x"]}


@pytest.mark.parametrize("row", ["1,2", "1", "1,2,ill,4", "1,2,ill,", "Source: registry"])
@pytest.mark.parametrize("line", [2, 3, 402])
def test_a_row_of_another_length_is_an_error_with_its_line(row, line, refusal, read):
    lines = (CLEAN + BODY * 99).splitlines()
    lines.insert(line - 1, row)
    text = "\n".join(lines)
    assert f"Line {line} has" in refusal(text)
    assert len(read(text, skip=[line])[0]) == 400


def test_a_short_and_a_long_row_do_not_cancel_out(refusal):
    assert "Line 6 has 2 cells" in refusal(CLEAN + "1,2\n1,2,ill,4\n" + BODY)


def test_a_short_first_row_is_not_taken_for_a_title(refusal):
    assert "Line 1 has 2 cells" in refusal("1,2\n" + "1,2,3,4,a\n4,3,2,1,b\n" * 3)


def test_a_header_that_lacks_a_name_is_an_error(refusal):
    assert "Line 2 has 3 cells where the header has 2" in refusal("age,class\n" + BODY)


def test_a_late_cell_under_no_name_is_not_dropped(refusal):
    text = (CLEAN + BODY * 60).replace("\n", ",\n") + "1,2,ill,stray\n"
    assert "Line 246 has a cell in a column with no name" in refusal(text)


@pytest.mark.parametrize("rest", ["3,c\n4,d\n", '3,c\n4,"d"\n5,e\n'])
def test_an_open_quote_does_not_swallow_rows(rest, refusal, columns):
    text = 'n,note\n1,a\n2,"b\n' + rest
    assert "on line 3 is not closed" in refusal(text)
    assert columns(text, skip=[3])["n"][:3] == [1, 3, 4]


def test_lines_are_counted_through_quoted_line_breaks(refusal, columns, small_blocks):
    text = '"my\nnote",n\n' + '"a\n\nb",1\n' * 50
    assert columns(text) == {"my note": ["a\n\nb"] * 50, "n": [1] * 50}
    assert "Line 153, column 'n'" in refusal(text + "c,oops\n")


def test_a_row_of_totals_is_skipped_but_a_level_called_total_is_not(read):
    text = "hip,cost,class\npartial,10,1\nnone,20,0\npartial,5,1\n"
    table, notes = read(text + "Total,35,2\n")
    assert (len(table), "line 5: totals" in notes) == (3, True)
    assert len(read(text + "total,17,1\n")[0]) == 4


def test_statistics_below_the_table_are_skipped_if_one_adds_up(columns, read):
    text = "name,dose,class\nBella,1.5,1\nMax,2,0\nRex,4.5,1\n"
    statistics = ",,\nMean,2.67,0.67\nSD,1.61,#DIV/0!\nn,3,3\n"
    assert columns(text + statistics) == columns(text)
    assert "lines 6, 7, 8: totals or statistics" in read(text + statistics)[1]
    assert columns(text + "Mean,9,1\nMin,3,0\n")["name"][3:] == ["Mean", "Min"]


def test_a_level_that_could_name_a_statistic_stays_above_a_total(columns):
    assert columns("smokes,dose\nY,1\nN,2\nN,4\nTotal,7\n")["dose"] == [1, 2, 4]


def test_a_total_is_skipped_in_a_file_of_several_blocks(read, small_blocks):
    text = "id,dose\n" + "".join(f"P{n},2\n" for n in range(50))
    assert len(read(text + "Total,100\n")[0]) == 50


def test_words_after_a_blank_row_are_no_footnote_if_the_table_goes_on(columns, refusal):
    assert "Line 7 has 1 cell" in refusal(CLEAN + "\nsecond arm\n" + BODY)
    assert columns(CLEAN + "\n,,not seen\n" + BODY)["class"][4] == "not seen"


@pytest.mark.parametrize("cells", ["ND,ND", "<0.5,<0.1"])
def test_markers_and_bounds_in_the_first_row_are_no_units(cells, columns):
    text = f"a,b\n{cells}\n1.5,2\n2.5,3\n3.5,4\n"
    assert columns(text, missing=cells.split(","))["b"] == [None, 2, 3, 4]
    if "<" in cells:
        assert columns(text)["a"] == [0.5, 1.5, 2.5, 3.5]


@pytest.mark.parametrize("header", ["id,crp,hb,class\n\n", "id,crp,crp,class\n"])
def test_a_first_row_of_words_for_numbers_is_no_header(header, refusal):
    rows = "".join(f"P{n},{n}.5,{n},ill\n" for n in range(1, 6))
    assert "column 'crp': 'ND'" in refusal(f"{header}P0,ND,QNS,ill\n{rows}")


def test_a_second_row_of_names_is_no_data(columns):
    text = f"{HEADER}\nAge in years,Daily dose,Outcome\n{BODY}"
    assert columns(text) == columns(text, skip=[2]) == TABLE


def test_a_faulty_first_row_is_not_taken_for_units(refusal):
    assert "Line 2, column 'age'" in refusal(f"{HEADER}\nold,high,ill\n{BODY}")


@pytest.mark.parametrize(
    ("text", "cause"), [("", "empty"), ("\n,,\n", "empty"), (HEADER, "no rows")]
)
def test_no_rows_is_an_error(text, cause, refusal):
    assert cause in refusal(text)


@pytest.mark.parametrize(
    "options", [{"separator": "ab"}, {"decimal": ";"}, {"encoding": "nope"}, {"header": 0}]
)
def test_a_bad_option_is_named(options, refusal):
    assert next(iter(options)) in refusal(CLEAN, **options)


@pytest.mark.parametrize("line", [0, "2", 1.5])
def test_a_line_to_skip_must_be_a_line(line, refusal):
    assert "numbers of lines, from 1" in refusal("a,b\n1,2\n3,4\n", skip=[line])


def test_none_leaves_an_option_out(columns):
    assert columns("a,b\n1,2\n", skip=None, missing=None, categorical=None) == {"a": [1], "b": [2]}
