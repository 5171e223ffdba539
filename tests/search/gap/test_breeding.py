from collections import Counter

import numpy as np
import pytest
from msgspec.structs import replace

from evofeat.formula.formula import column
from evofeat.search.gap import breeding
from evofeat.search.gap.breeding import breed, tournament_winners
from evofeat.search.gap.population import Population, bit_strings, random_flags, random_trees

COLUMNS = tuple(map(column, range(12)))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def only(monkeypatch):
    """Sets the named rates, and the others to 0."""

    def set_rates(**rates):
        for name in ("CROSSOVER", "NODE_MUTATION", "BIT_MUTATION", "INVERSION"):
            monkeypatch.setattr(breeding, f"{name}_RATE", rates.get(name.lower(), 0))

    return set_rates


def numbered(size, width):
    """Every tree is a column of its own, and is active if its number is a multiple of 3."""
    numbers = np.arange(size * width).reshape(size, width)
    trees = list(map(column, numbers.ravel()))
    return Population(trees, numbers % 3 == 0, np.zeros(size, np.int64), COLUMNS)


def numbers_of(population):
    return np.reshape([tree.index for tree in population.trees], population.active.shape)


@pytest.mark.parametrize("ramped", [False, True])
@pytest.mark.parametrize(("n_columns", "width"), [(2, 7), (12, 12)])
def test_first_trees_are_distinct_and_not_pointless(rng, ramped, n_columns, width):
    trees = random_trees(COLUMNS[:n_columns], 30, ramped, rng, lambda: None)
    assert [len(set(trees[i : i + width])) for i in range(0, len(trees), width)] == [width] * 30
    parts = [part for tree in trees for part in tree.walk() if part.op in ("sub", "div", "mod")]
    assert all(part.args[0] != part.args[1] for part in parts)
    assert {tree.depth for tree in trees} == {1, 2, 3} or not ramped


def test_a_root_is_a_leaf_half_the_time_and_its_operands_two_thirds(rng):
    primitives = breeding.Primitives(breeding.OPERATORS, list(map(column, range(1000))))
    trees = [breeding.random_tree(primitives, rng) for _ in range(6000)]
    assert np.mean([tree.is_column for tree in trees]) == pytest.approx(1 / 2, abs=0.02)
    assert np.mean([a.is_column for t in trees for a in t.args]) == pytest.approx(2 / 3, abs=0.02)


def test_every_first_member_has_an_active_tree(rng):
    assert random_flags(200, 2, rng).any(axis=1).all()


def test_the_best_member_wins_tournaments_at_the_papers_rate(rng):
    winners = tournament_winners(np.arange(101)[::-1], 200_000, rng)
    expected = 0.3 * (1 - (100 / 101) ** 8) + 0.7 / 101
    assert np.mean(winners == 100) == pytest.approx(expected, rel=0.05)


def test_the_best_member_stays_and_the_parents_are_untouched(rng, only):
    only(crossover=1, node_mutation=0.5, bit_mutation=0.5, inversion=1)
    parents = numbered(10, 7)
    children = breed(parents, np.roll(np.arange(10), -4), True, rng)
    assert (children.size, children.candidates()[0]) == (10, parents.candidates()[4])
    assert parents.candidates() == numbered(10, 7).candidates()


def test_crossover_keeps_each_tree_in_its_place_with_its_flag(rng, only, monkeypatch):
    only(crossover=1)
    monkeypatch.setattr(breeding, "swap_subtrees", lambda first, second, _: (first, second))
    children = breed(numbered(40, 7), np.arange(40), True, rng)
    numbers = numbers_of(children)
    assert (numbers % 7 == np.arange(7)).all()
    assert (children.active == (numbers % 3 == 0)).all()
    assert {len(set(row // 7)) for row in numbers} == {1, 2}


def test_inversion_reorders_trees_with_their_flags(rng, only):
    only(inversion=1)
    children = breed(numbered(40, 7), np.arange(40), True, rng)
    numbers = numbers_of(children)
    assert (np.diff(np.sort(numbers)) == 1).all()
    assert (np.diff(numbers) == -1).any()
    assert (children.active == (numbers % 3 == 0)).all()


def test_inversion_of_bits_changes_no_selection(rng, only):
    only(inversion=1)
    parents = bit_strings(COLUMNS, np.zeros(20, np.int64), rng)
    children = breed(parents, np.arange(20), True, rng)
    assert set(children.candidates()) <= set(parents.candidates())
    assert (children.loci != parents.loci).any()
    assert (np.sort(children.loci) == parents.loci).all()


def test_mutation_strikes_nodes_and_flags_at_the_papers_rates(rng, only):
    only(node_mutation=0.008, bit_mutation=0.005)
    parents = numbered(2, 100).take(np.ones(1000, np.int64))
    children = breed(parents, np.arange(1000), True, rng)
    changed = Counter(a != b for a, b in zip(parents.trees, children.trees, strict=True))
    assert changed[True] == pytest.approx(800, rel=0.15)
    assert (parents.active != children.active).sum() == pytest.approx(500, rel=0.15)
    assert (breed(parents, np.arange(1000), False, rng).active == parents.active).all()


def test_trees_stop_growing_at_the_depth_limit(rng, only, monkeypatch):
    only(crossover=1, node_mutation=0.3)
    monkeypatch.setattr(breeding, "MAX_DEPTH", 3)
    population = numbered(10, 7)
    for _ in range(10):
        population = breed(population, np.arange(10), True, rng)
    assert max(tree.depth for tree in population.trees) == 3


def test_a_member_without_active_trees_has_no_features():
    population = replace(numbered(3, 1), always=(column(99),))
    assert [len(features) for _, features in population.candidates()] == [2, 0, 0]
