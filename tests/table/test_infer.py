"""Numbers, gaps, levels and dates in a file's columns."""

import numpy as np
import pytest

from evofeat import EvofeatWarning
from evofeat.table.schema import infer_schema


def file_of(cells, separator=";"):
    return f"x{separator}class\n" + "".join(f"{cell}{separator}a\n" for cell in cells)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "2,000", "3"], [1234.5, 2000, 3]),
        (["1.234,5", "2.000", "3"], [1234.5, 2000, 3]),
        (["1\u00a0234,5", "2 000", "1\u202f000"], [1234.5, 2000, 1000]),
        (["1'234.5", "12,34,567", "1,234,567"], [1234.5, 1234567, 1234567]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["1,5E+03", "-,5", "+2,"], [1500, -0.5, 2]),
        (["−1.5", "(2.5)", "3.5-", "１２"], [-1.5, -2.5, -3.5, 12]),
        (["$1,200.50", "-$3", "($4)", "5"], [1200.5, -3, -4, 5]),
        (["12.3%", "7 %", "0"], [0.123, 0.07, 0]),
        (["1e300", "1e-300", "0.1"], [1e300, 1e-300, 0.1]),
    ],
)
def test_numbers_as_people_write_them(cells, values, columns):
    assert columns(file_of(cells))["x"] == values


@pytest.mark.parametrize("gap", ["?", "NA", "N/A", "n/a", "null", "#N/A", "", " ", "NaN", "-"])
def test_markers_among_numbers_are_gaps(gap, columns):
    assert columns(file_of([1.5, gap, 2]))["x"] == [1.5, None, 2]


def test_none_and_na_among_text_are_levels(columns, read):
    text = file_of(["None", "mild", "NA", "?", ""])
    assert columns(text)["x"] == ["None", "mild", "NA", None, None]
    assert "'NA' is a level" in read(text)[1]
    assert columns(text, missing="NA")["x"] == ["None", "mild", None, None, None]


def test_a_marker_is_a_level_in_every_block(columns, small_blocks):
    table = columns("n,t\n" + "1,mild\nNA,NA\n2,\n" * 60)
    assert table == {"n": [1, None, 2] * 60, "t": ["mild", "NA", None] * 60}


def test_a_numeric_marker_covers_every_way_of_writing_it(columns):
    assert columns(file_of([-999, "-999.0", 1.5]), missing=[-999])["x"] == [None, None, 1.5]


def test_spellings_of_a_level_become_the_commonest(columns, read):
    text = file_of(["Yes", "yes", "yes ", "no", "yes.", "e\u0301", "é"])
    assert columns(text)["x"] == ["yes", "yes", "yes", "no", "yes", "é", "é"]
    assert "'Yes' as 'yes'" in read(text)[1]
    assert columns(text, categorical="x")["x"][:2] == ["Yes", "yes"]


def test_genotypes_stay_apart(columns):
    assert columns(file_of(["AA", "Aa", "aa"]))["x"] == ["AA", "Aa", "aa"]


@pytest.mark.parametrize("cell", ["high", "12 mg", "1_000", "0x10", "1 2", "inf", "1e999"])
def test_one_bad_cell_far_down_is_named(cell, refusal, monkeypatch):
    monkeypatch.setattr("evofeat.table.readers.delimited.BLOCK_CHARACTERS", 8000)
    assert f"Line 5002, column 'x': {cell!r}" in refusal(file_of([0, 1] * 2500 + [cell, 1]))


def test_much_text_among_measurements_is_still_an_error(refusal):
    assert "'low' is not a number" in refusal(file_of(["low"] * 20 + [0.7, 1.2, 3.4]))


def test_a_few_codes_with_a_word_are_levels_with_a_note(read, small_blocks):
    table, notes = read(file_of(["02"] * 50 + ["4"] * 50 + ["more"] * 50))
    assert table["x"].value_counts().to_dict() == {"02": 50, "4": 50, "more": 50}
    assert "read as categories, since it holds 'more'" in notes


@pytest.mark.parametrize(
    ("text", "point", "comma"),
    [
        (file_of(['"1,234"', 5], ","), 1234, 1.234),
        (file_of(["1,234", 5], "\t"), 1234, 1.234),
        (file_of(["1,234", 5]), 1234, 1.234),
        (file_of(["1.234", 5]), 1.234, 1234),
    ],
)
def test_a_mark_that_nothing_settles_asks_for_the_option(text, point, comma, refusal, columns):
    assert "Line 2, column 'x'" in refusal(text)
    assert "--decimal" in refusal(text)
    assert columns(text, decimal=".")["x"][0] == point
    assert columns(text, decimal="comma")["x"][0] == comma


def test_another_column_far_down_settles_the_mark(columns, small_blocks):
    assert columns("x;y\n" + "1.234;1\n" * 300 + "2.000;0,5\n")["x"][0] == 1234


def test_two_decimal_marks_in_a_file_are_an_error(refusal):
    assert "Line 4, column 'x': '2.5'" in refusal(file_of(["1,5", "0,5", "2.5"]))


@pytest.mark.parametrize("cells", [["$5", "€6"], ["5%", "6"]])
def test_mixed_units_are_an_error(cells, refusal):
    assert "not in the unit of" in refusal(file_of(cells))


@pytest.mark.parametrize("quote", ["", '"'])
def test_floats_are_read_to_the_last_bit(quote, read):
    values = np.random.default_rng(0).normal(size=500) * 10.0 ** np.arange(-250, 250)
    text = "x,note\n" + "".join(
        f"{value!r},{quote}a{quote and ','}{quote}\n" for value in values.tolist()
    )
    assert read(text)[0]["x"].tolist() == values.tolist()


def test_categorical_keeps_codes_as_written_and_suggests_a_name(columns, refusal):
    assert columns("zip,n\n007,1\n1.10,2\n", categorical=["zip"])["zip"] == ["007", "1.10"]
    assert "Did you mean 'class'?" in refusal(file_of([1, 2]), categorical=["clas"])


def test_long_ids_do_not_lose_digits_unremarked(read):
    assert "only 15 digits" in read(file_of([10**17 + 1, 10**17 + 2]))[1]


def test_columns_have_their_natural_types(read):
    table = read("i,f,b,g,t,d,e\n1,1.5,TRUE,true,a,2024-01-05,\n2,,False,,b,2024-02-01 10:00,\n")[0]
    assert [dtype.kind for dtype in table.dtypes] == ["i", "f", "b", "b", "O", "M", "f"]


@pytest.mark.parametrize(
    "form",
    [
        "2024-01-{:02}",
        "{}/1/2024",
        "1/{}/24 3:05 PM",
        "{:02}.01.2024",
        "{} Jan 2024",
        "{:02}-MAR-24",
        "March {}, 2024",
        "{:02}JAN2024:10:00:00",
        "2024-01-{:02}T10:00:00+02:00",
        "10:{:02}:00",
    ],
)
def test_dates_are_left_out_with_a_note_even_if_few(form, read):
    table = read(file_of([*(form.format(day) for day in [1, 2, 3] * 9), "unknown"]))[0]
    with pytest.warns(EvofeatWarning, match="'x' is left out: it holds dates"):
        assert infer_schema(table).names == ("class",)


@pytest.mark.parametrize("cells", [["10-14", "5-9"], ["may", "jun"], ["1:40", "1:20"]])
def test_ranges_months_and_titres_are_levels(cells, read):
    assert read(file_of(cells * 3))[0]["x"].dtype == "category"


def test_all_the_text_among_numbers_is_named_at_once(refusal):
    assert "also holds 'QNS', 'high'" in refusal(file_of([0.5, 1.5] * 50 + ["ND", "QNS", "high"]))


def test_numbers_among_many_bounds_are_not_made_levels_unremarked(read):
    assert "categories, since it holds '<5'" in read(file_of(["<5"] * 20 + [6, 8, 12]))[1]


def test_leading_zeros_are_not_lost_unremarked(read):
    text = file_of([12, "007", 0])
    assert "'007' is read as a number; --categorical" in read(text)[1]
    assert not read(text, categorical="x")[1]
    assert not read(file_of([0, 0.5, 10]))[1]


def test_a_point_read_as_thousands_for_another_columns_sake_is_noted(read):
    notes = read("density\tdrugs\n1.025\t1,2\n1.010\t3\n")[1]
    assert "Commas inside numbers are read as decimal marks" in notes
    assert "'density': the point in '1.025' is read as a thousands mark" in notes
    assert not read(file_of(["1.025", "2.000,5"]))[1]


def test_a_categorical_column_has_no_say_in_the_decimal_mark(columns):
    text = "density\tdrugs\n1.025\t1,2\n1.010\t3\n"
    assert columns(text, categorical="Drugs")["density"] == [1.025, 1.01]


def test_na_among_stated_levels_is_noted(read):
    assert "'NA' is a level" in read(file_of([1, 2, "NA"]), categorical="x")[1]


def test_a_short_form_beside_its_word_is_noted(read):
    assert "'Y' and 'yes' are two levels" in read(file_of(["Y", "yes", "no"]))[1]
    assert not read(file_of(["A", "AB", "B"] * 2))[1]


def test_a_marker_may_be_for_one_column(columns):
    found = columns("age,kids\n99,99\n40,2\n", missing=["kids=99"])
    assert found == {"age": [99, 40], "kids": [None, 2]}


@pytest.mark.parametrize("marker", ["77", "kids=40", "kid=2"])
def test_a_marker_that_matches_nothing_is_noted(marker, read):
    assert f"'{marker}' matches no cell" in read("age,kids\n99,99\n40,2\n", missing=[marker])[1]


@pytest.mark.parametrize("lists", [["1", "1,2", "2,3", "1,2,4"], ["1", "1,2", "2,3", "1,3"]])
def test_lists_of_ticked_boxes_are_levels_and_set_no_decimal_mark(lists, columns):
    found = columns("boxes,score\n" + "".join(f'"{cell}",2.5\n' for cell in lists))
    assert found == {"boxes": lists, "score": [2.5] * 4}


def test_a_few_decimal_commas_are_no_lists(columns):
    assert columns("dose;y\n1,5;a\n2,5;b\n3;a\n")["dose"] == [1.5, 2.5, 3]


def test_network_addresses_are_ids_and_set_no_decimal_mark(columns):
    addresses = [f"192.168.{90 + i}.{200 + i}" for i in range(40)]
    found = columns("from,score\n" + "".join(f"{cell},1.125\n" for cell in addresses))
    assert found == {"from": addresses, "score": [1.125] * 40}
