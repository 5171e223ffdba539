"""Numbers with bounds, units and currencies, in training and in later files."""

import re
import shlex

import pandas as pd
import pytest

from evofeat import EvofeatError, load
from tests.cli.program import fit, run


def file_of(cells):
    return "x,y\n" + "".join(f'"{cell}",{"ab"[i % 2]}\n' for i, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["<0.5", "1.2", ">90", "≤ 0.3", "7.5"], [0.5, 1.2, 90, 0.3, 7.5]),
        (["12 mg", "2.5 mg", "7mg", "<1 mg", "0"], [12, 2.5, 7, 1, 0]),
        (["4.1 µg/dL", "5.5 ug/dl", "6.0 µg/dL"], [4.1, 5.5, 6]),
        ([" $ 12.50 ", " $ -   ", " $ (3.00)", " $ 1,200.00 "], [12.5, 0, -3, 1200]),
        (["$56.7M", "$900K", "$1.2B", "$40"], [56_700_000, 900_000, 1_200_000_000, 40]),
        (["R$ 12,50", "R$ 1.300,25", "R$ 7,00"], [12.5, 1300.25, 7]),
        (["6,718", "12,040", "950", "1,002"], [6718, 12040, 950, 1002]),
    ],
)
def test_quantities_are_numbers(cells, values, columns):
    assert columns(file_of(cells))["x"] == values


@pytest.mark.parametrize(
    ("cells", "note"),
    [
        (["<0.5", "1.2", ">90", "<0.5", "7.5"], "(<0.5 as 0.5), in 3 rows"),
        (["12 mg", "2.5 mg", "7 mg"], "in mg"),
        (["6,718", "12,040", "1,002"], "thousands mark"),
    ],
)
def test_what_was_assumed_is_noted(cells, note, read):
    assert note in read(file_of(cells))[1]


def test_numbers_among_codes_with_letters_are_ids():
    tickets = [f"PC {1700 + i}" if i % 4 == 0 else 31000 + 17 * i for i in range(40)]
    text = "age," + file_of(tickets).replace('\n"', '\n30,"')
    assert "'x' is left out" in run("inspect", "-", stdin=text).out


def test_a_dash_in_the_target_is_noted():
    ending = run("inspect", "-", stdin="x,y\n" + "1,a\n2,b\n3,-\n" * 5)
    assert "--missing 'y=-'" in ending.out


@pytest.mark.parametrize("cell", ["left the ward before the round " * 4 + "began", "it's $x", "-x"])
def test_advice_works_when_pasted(cell):
    text = file_of([cell, *(i + 0.5 for i in range(30))][::-1])
    advice = re.search("pass (--missing .*) if it is a gap", run("inspect", "-", stdin=text).error)
    assert run("inspect", "-", "--json", *shlex.split(advice[1]), stdin=text).json["rows"] == 31


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    rows = "".join(f"{i + 0.5} mg,{'high' if i > 9 else 'low'}\n" for i in range(20))
    return fit(tmp_path_factory.mktemp("doses"), "dose,y\n" + rows)


def test_a_later_file_may_have_the_unit_or_none(model):
    for cells in ("15 mg\n<1 mg\n", "15\n1\n"):
        ending = run("predict", model, "-", stdin="dose\n" + cells)
        assert ending.columns["prediction"] == ["high", "low"]
    assert "taken to be in mg" in ending.err
    assert load(model).predict(pd.DataFrame({"dose": ["15 mg", "<1"]})).tolist() == ["high", "low"]


def test_another_unit_is_refused_by_the_command_and_the_library(model, read):
    assert "is in g, but" in run("predict", model, "-", stdin="dose\n0.015 g\n").error
    with pytest.raises(EvofeatError, match="in mg"):
        load(model).predict(pd.DataFrame({"dose": ["0.015 g"]}))
    with pytest.raises(EvofeatError, match="in mg"):
        load(model).predict(read("dose\n0.015 g\n0.5 g\n")[0])
