import math

import pytest

from evofeat import EvofeatError
from evofeat.formula.parsing import parse, parse_functions
from evofeat.formula.printing import Vocabulary, to_text

VOCABULARY = Vocabulary(["a", "x", "site"], [None, None, ["north"]])
FUNCTIONS = parse_functions({"hill(x, k)": "x / (k + x)", "twice( a )": "hill(hill(a, 1), 2)"})


def test_a_call_is_written_out():
    assert parse("hill(a + 1, x)", VOCABULARY, FUNCTIONS) == parse(
        "(a + 1) / (x + (a + 1))", VOCABULARY
    )
    assert (
        to_text(parse("twice(x)", VOCABULARY, FUNCTIONS), VOCABULARY)
        == "x / (1 + x) / (2 + x / (1 + x))"
    )


def test_an_application_is_recognised():
    a, x = parse("a", VOCABULARY), parse("x", VOCABULARY)
    assert FUNCTIONS["hill"].arguments(parse("a / (x + a)", VOCABULARY)) == [a, x]
    assert FUNCTIONS["hill"].arguments(parse("a / (a + x)", VOCABULARY)) is None


@pytest.mark.parametrize(
    ("definitions", "message"),
    [
        (["f(x)"], "must be a dict"),
        ({"f": "x"}, "name with its arguments"),
        ({"sin(x)": "x"}, "already a function"),
        ({"f(x, x)": "x"}, "must differ"),
        ({"f(x, y)": "x"}, "each be used"),
        ({"f(x)": "y"}, "no column 'y'"),
        ({"f(x)": "f(x)"}, "no function 'f'"),
        ({"f(x)": "missing(x)"}, "missing"),
        (
            {
                "f(x)": "x * x",
                **{f"f{'f' * n}f(x)": f"f{'f' * n}(f{'f' * n}(x))" for n in range(9)},
            },
            "nodes",
        ),
    ],
)
def test_a_bad_definition_is_refused(definitions, message):
    with pytest.raises(EvofeatError, match=message):
        parse_functions(definitions)


@pytest.mark.parametrize(
    ("text", "message"), [("hill(a)", "must be 2"), ("twice(site)", "categorical")]
)
def test_a_bad_call_is_refused(text, message):
    with pytest.raises(EvofeatError, match=message):
        parse(text, VOCABULARY, FUNCTIONS)


def test_pi_is_the_number_unless_a_column_has_that_name():
    number, taken = parse("pi", VOCABULARY), Vocabulary(["pi"], [None])
    assert (number.value, to_text(number, VOCABULARY)) == (math.pi, "pi")
    assert parse("pi", taken).is_column
    assert parse(to_text(number, taken), taken) == number
