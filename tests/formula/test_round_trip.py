"""Random formulas through print and parse, and random text through parse."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evofeat import EvofeatError, limits
from evofeat.formula.formula import apply, column, constant
from evofeat.formula.operators import OPERATORS
from evofeat.formula.parsing import parse
from evofeat.formula.printing import Vocabulary, to_text

ODD_NAMES = ["log", "e5", "N", "dose (mg)", "dose-mg", "größe", 'a"b', "`", "=1+1", "1", "m²", " "]
LEVELS = ["a", 'say "no"', "\\", "two\nlines", "`", "3"]
NAMES = st.lists(
    st.sampled_from(ODD_NAMES) | st.text(min_size=1), min_size=4, max_size=4, unique=True
)

NUMERIC = st.integers(0, 2).map(column)
CONSTANTS = (st.floats(allow_nan=False, allow_infinity=False) | st.integers(-3, 3)).map(constant)
LEVEL_TESTS = st.integers(0, len(LEVELS) - 1).map(lambda n: apply("eq", column(3), constant(n)))
LEAVES = NUMERIC | LEVEL_TESTS | NUMERIC.map(lambda leaf: apply("missing", leaf))


@st.composite
def operations(draw, smaller):
    operator = OPERATORS[draw(st.sampled_from(sorted(OPERATORS.keys() - {"missing"})))]
    operands = [draw(smaller), *(draw(smaller | CONSTANTS) for _ in range(operator.arity - 1))]
    return apply(operator.name, *draw(st.permutations(operands)))


def vocabulary_of(names):
    return Vocabulary(names, [None, None, None, LEVELS])


@settings(max_examples=300)
@given(formula=st.recursive(LEAVES, operations, max_leaves=12), names=NAMES)
def test_a_printed_formula_parses_to_itself(formula, names):
    vocabulary = vocabulary_of(names)
    assert parse(to_text(formula, vocabulary), vocabulary) == formula


TOKENS = [*'abd+-*/%^(),<>`"\\ 2.', "==", "log(", "mean(", "missing(", "1e999", '"a"']


@settings(max_examples=300)
@given(text=st.lists(st.sampled_from(TOKENS), max_size=9).map("".join))
def test_any_text_is_a_formula_or_is_refused(text):
    vocabulary = vocabulary_of("abcd")
    with suppress(EvofeatError):
        formula = parse(text, vocabulary)
        assert formula == parse(to_text(formula, vocabulary), vocabulary)


@pytest.mark.parametrize(
    "text",
    [
        "(" * 10**5 + "a",
        "-" * 10**5 + "a",
        "a^" * 10**5 + "a",
        "a+" * limits.MAX_FORMULA_NODES + "a",
    ],
    ids=["brackets", "signs", "powers", "sum"],
)
def test_a_formula_past_the_limits_is_refused(text):
    with pytest.raises(EvofeatError) as caught:
        parse(text, vocabulary_of("abcd"))
    assert len(str(caught.value)) < 1000


@pytest.mark.parametrize("text", ["18 < a < 25", "a > b == c", 'd == "a" * b'])
def test_a_comparison_is_never_an_operand_without_brackets(text):
    with pytest.raises(EvofeatError, match="needs brackets"):
        parse(text, vocabulary_of("abcd"))
