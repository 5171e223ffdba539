"""Headers of several rows, as survey tools and instruments write them."""

import pytest

from tests.cli.program import fit, run
from tests.table.test_formats import workbook

ROWS = 30
SCORES = [i % 5 + 1 for i in range(ROWS)]
ANSWERS = ["yes" if i % 3 else "no" for i in range(ROWS)]
BODY = "".join(f"{100 + 7 * i},{SCORES[i]},{ANSWERS[i]}\n" for i in range(ROWS))
NAMES = "Seconds,Q1,Q2\n"
QUESTIONS = "Seconds,How was the trip?,Would you go again?\n"
BROKEN_QUESTIONS = 'Seconds,"How was the trip?\n1 is worst","Would you\ngo again?"\n'
IDS = '"{""Id"":""time""}","{""Id"":""QID1""}","{""Id"":""QID2""}"\n'


def assert_is_the_survey(found):
    assert list(found) == ["Seconds", "Q1", "Q2"]
    assert (found["Q1"], found["Q2"]) == (SCORES, ANSWERS)


@pytest.mark.parametrize("further", [QUESTIONS, QUESTIONS + IDS, BROKEN_QUESTIONS + IDS])
def test_the_first_of_several_rows_names_the_columns(further, columns, read):
    assert_is_the_survey(columns(NAMES + further + BODY))
    assert "--header-rows" in read(NAMES + further + BODY)[1]


def test_a_sheet_has_such_a_header_too(columns):
    rows = [line.split(",") for line in (NAMES + QUESTIONS + BODY).splitlines()]
    assert_is_the_survey(columns(workbook(Answers=rows)))


def test_a_second_row_above_text_alone_is_no_row_and_no_class(columns):
    body = "".join(f"{i},{ANSWERS[i - 1]},{ANSWERS[i]}\n" for i in range(ROWS))
    found = columns("Person,Do you walk?,Do you drive?\n,Response,Response\n" + body)
    assert found["Do you drive?"] == ANSWERS


def test_a_question_over_several_columns_is_joined_to_each_option(columns):
    header = "Person,Which do you read?,,Rank these,,Content?\n,News,Novels,Tea,Coffee,Response\n"
    body = "".join(
        f"{i},{'News' * (i % 2)},{'Novels' * (i % 4 < 1)},{i % 2 + 1},{2 - i % 2},{ANSWERS[i]}\n"
        for i in range(ROWS)
    )
    found = columns(header + body)
    assert list(found)[1:] == [
        "Which do you read? News",
        "Which do you read? Novels",
        "Rank these Tea",
        "Rank these Coffee",
        "Content?",
    ]
    assert found["Content?"] == ANSWERS


def test_numbers_above_the_names_are_skipped(columns):
    body = "".join(f"{i},{i % 7},{i % 4}.5,{i % 3},{i % 2}\n" for i in range(ROWS))
    found = columns(",1,2,3,4\nstart,pulse,moves,width,state\n" + body)
    assert list(found) == ["start", "pulse", "moves", "width", "state"]
    assert found["start"] == list(range(ROWS))


def test_the_option_counts_rows_and_not_lines(columns):
    text = NAMES + BROKEN_QUESTIONS + IDS + BODY
    assert_is_the_survey(columns(text, header_rows=3))
    assert columns(text, header_rows=4)["Q1"] == SCORES[1:]


def test_skipping_a_line_skips_the_whole_row_that_starts_on_it(columns):
    assert_is_the_survey(columns(NAMES + BROKEN_QUESTIONS + BODY, skip=[2]))


def test_the_option_can_say_that_a_second_row_is_data(columns):
    text = "Q1,Q2\nWhat else?,Response\n" + "a,b\nb,a\n" * 15
    assert len(columns(text)["Q1"]) == 30
    assert len(columns(text, header_rows=1)["Q1"]) == 31


@pytest.mark.parametrize("header", [NAMES, NAMES + BROKEN_QUESTIONS + IDS])
def test_a_file_to_predict_gives_an_answer_for_each_row_of_data(header, tmp_path):
    model = fit(tmp_path, NAMES + QUESTIONS + BODY, "--target", "Q1")
    assert len(run("predict", model, "-", stdin=header + BODY).columns["prediction"]) == ROWS


def test_a_stray_cell_after_the_table_is_not_the_target(tmp_path):
    text = (NAMES + BODY).replace("\n", ",\n").replace("no,\n", "no,ask again\n", 1)
    assert run("inspect", "-", "--json", stdin=text).json["target"] == "Q2"


def test_a_first_row_with_rare_levels_of_the_usual_length_is_data(columns):
    rows = [f"{'abcdefgh'[i % 8]},kept in ward number {i % 7}\n" for i in range(ROWS)]
    rare = ["x,kept in ward number 8\n", "y,kept in ward number 9\n"]
    assert len(columns("".join(["code,place\n", rare[0], *rows, rare[1]]))["code"]) == ROWS + 2
