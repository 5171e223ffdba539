import numpy as np
import pytest
from scipy.stats import rankdata

from evofeat.classic.kaizen.ideas import (
    CONSTANT,
    MAX_DEPTH,
    OPERATORS,
    order_keys,
    random_team,
    trimmed,
    variation,
)
from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import apply, column
from evofeat.search.variation import Primitives

A, B, C = map(column, range(3))
PRIMITIVES = Primitives(OPERATORS, [A, B, C])


def keys(*columns):
    values = np.array(columns, dtype=float)
    return order_keys(values, values.argsort().astype(np.uint32), np.arange(len(values)))


def test_first_ideas_are_shallow_and_use_all_nineteen_operators():
    team = random_team(PRIMITIVES, 300, np.random.default_rng(0))
    assert {idea.depth for idea in team} == {1, 2}
    assert len({part.op for idea in team for part in idea.walk() if part.args}) == 19
    assert not any(part.is_constant for idea in team for part in idea.walk())


def test_variations_reach_the_depth_limit_and_never_pass_it():
    rng, idea, depths = np.random.default_rng(0), A, set()
    for _ in range(300):
        idea = max((variation([idea], PRIMITIVES, rng) for _ in range(3)), key=lambda f: f.depth)
        depths.add(idea.depth)
    assert max(depths) == MAX_DEPTH


def test_crossover_joins_parts_of_two_ideas():
    rng, only_c = np.random.default_rng(0), Primitives(OPERATORS, [C])
    team = [apply("mean3", *[apply("mean3", leaf, leaf, leaf)] * 3) for leaf in (A, B)]
    mixed = [{0, 1} <= set(variation(team, only_c, rng).columns()) for _ in range(2000)]
    # A fifth are crossed, half of those with the other idea; mutation removes a few grafts.
    assert 0.05 < np.mean(mixed) < 0.1


def test_keys_are_equal_exactly_where_ranks_are_equal_or_reversed():
    columns = np.random.default_rng(0).integers(0, 4, (400, 5))
    ranks = [min(tuple(rankdata(c, "dense")), tuple(rankdata(-c, "dense"))) for c in columns]
    pairs = set(zip(keys(*columns), ranks, strict=True))
    assert len(pairs) == len(set(ranks)) == len({key for key, _ in pairs}) < 400


def test_gaps_tell_columns_apart_but_rounding_noise_does_not():
    assert keys([7, 7, 7], [np.nan] * 3, [0.3, 0.1 + 0.2, 0.3]) == [CONSTANT] * 3
    assert len({CONSTANT, *keys([1, 1, np.nan], [1, 1, 2], [1, np.nan, 1])}) == 4


@pytest.mark.parametrize(
    ("idea", "expected"),
    [
        (apply("tanh", apply("cube", apply("sub", A, B))), apply("sub", A, B)),
        (apply("neg", apply("log", A)), A),
        (apply("mul", apply("max", C, A), B), apply("mul", B, C)),
        (apply("add", apply("log", A), B), apply("add", apply("log", A), B)),
    ],
)
def test_trimming_removes_only_what_no_tree_can_see(idea, expected):
    data = np.random.default_rng(0).uniform(1, 2, (50, 3)) + np.array([0, 0, 5])
    assert trimmed([idea], data) == [expected]


def test_trimming_heeds_one_odd_row_of_a_large_table():
    data = np.random.default_rng(0).uniform(1, 2, (9000, 1))
    data[1] = -1.5
    assert trimmed([apply("square", A)], data) == [apply("square", A)]


def test_trimmed_random_ideas_rank_the_rows_as_before():
    rng = np.random.default_rng(0)
    data = rng.integers(-2, 6, (60, 3)).astype(float)
    data[:3, 0] = np.nan
    ideas = [PRIMITIVES.ramped([2, 3, 4], rng) for _ in range(100)]
    short = trimmed(ideas, data)
    assert keys(*Evaluator(data).matrix(short).T) == keys(*Evaluator(data).matrix(ideas).T)
    assert sum(f.size for f in short) < 0.9 * sum(f.size for f in ideas)
