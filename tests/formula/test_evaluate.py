from itertools import product

import numpy as np
import pytest

from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import apply, column, constant
from evofeat.formula.operators import OPERATORS
from evofeat.formula.parsing import parse
from evofeat.formula.printing import Vocabulary, to_text
from evofeat.formula.simplify import simplify
from evofeat.search.variation import Primitives, replace_subtree, subtree
from tests.naive.formula import MEANINGS, operate

AWKWARD = [0.0, 1.0, -1.0, 2.5, -7.0, 1e-12, -1e-12, 1e-300, 1e300, -1e300, np.nan]
GRID = np.asfortranarray(list(product(AWKWARD, repeat=3)))
ABC = Vocabulary(["a", "b", "c"], [None] * 3)


def random_formulas(count, operators=tuple(MEANINGS)):
    leaves = [column(0), column(0), column(1), constant(0), constant(1), constant(-2)]
    primitives, rng = Primitives(operators, leaves), np.random.default_rng(0)
    return [primitives.ramped([1, 2, 3, 4], rng) for _ in range(count)]


@pytest.mark.parametrize("op", sorted(OPERATORS.keys() - {"missing"}))
def test_each_operator_follows_the_rules(op):
    arity = OPERATORS[op].arity
    values = Evaluator(GRID).values(apply(op, *map(column, range(arity))))
    expected = [operate(op, row[:arity]) for row in GRID.tolist()]
    np.testing.assert_allclose(values, expected, rtol=1e-12)


def test_only_a_plain_column_keeps_its_gaps():
    data = np.array([[np.nan], [3.0]])
    formulas = [parse(text, ABC) for text in ("a", "a + 0", "missing(a)")]
    np.testing.assert_array_equal(Evaluator(data).matrix(formulas), [[np.nan, 0, 1], [3, 3, 0]])
    np.testing.assert_array_equal(Evaluator(data, {0: 5}).matrix(formulas), [[5, 5, 1], [3, 3, 0]])


def test_rows_that_fell_back_are_found_at_any_depth():
    data = np.array([[1.0, 0.0], [0.0, 1.0], [np.nan, 1.0]])
    assert Evaluator(data).fell_back(parse("a / b + 1", ABC)).tolist() == [True, False, True]


def test_the_cache_changes_nothing():
    formulas = random_formulas(100)
    results = [Evaluator(GRID, cache_bytes=size).matrix(formulas) for size in (0, 50_000, 2**26)]
    np.testing.assert_array_equal(results[0], results[1])
    np.testing.assert_array_equal(results[0], results[2])


@pytest.mark.parametrize("operators", [tuple(MEANINGS), ("add", "sub", "mul", "mod", "neg", "abs")])
def test_simplifying_keeps_every_value(operators):
    formulas = random_formulas(1500, operators)
    shorter = list(map(simplify, formulas))
    np.testing.assert_array_equal(*map(Evaluator(GRID[::11]).matrix, (formulas, shorter)))
    assert all(short.size <= long.size for short, long in zip(shorter, formulas, strict=True))
    assert sum(formula.size for formula in shorter) < 0.8 * sum(f.size for f in formulas)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("b + a", "a + b"),
        ("c * (a * b)", "a * b * c"),
        ("a * b + (c - c)", "a * b"),
        ("a * a", "a^2"),
        ("a - -3", "a + 3"),
        ("a / a", "a / a"),
        ("a * 1", "a * 1"),
    ],
)
def test_simplified_text(text, expected):
    assert to_text(simplify(parse(text, ABC)), ABC) == expected


def test_a_constant_belongs_to_its_operator():
    formula = parse("max(a, 3) / b^2", ABC)
    assert (formula.size, formula.count_numbers(), formula.depth) == (5, 1, 2)


def test_positions_name_each_subformula_once():
    formula = parse("max(a, 3) / (b - c)", ABC)
    parts = [to_text(subtree(formula, position), ABC) for position in range(formula.size)]
    assert parts == ["max(a, 3) / (b - c)", "max(a, 3)", "a", "b - c", "b", "c"]
    assert to_text(replace_subtree(formula, 3, column(0)), ABC) == "max(a, 3) / a"
