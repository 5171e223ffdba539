import numpy as np
import pytest
from msgspec.structs import replace

from evofeat.classic.gap.genotypes import breeding
from evofeat.classic.gap.genotypes.breeding import breed, tournament_winners
from evofeat.classic.gap.genotypes.drawing import random_trees
from evofeat.classic.gap.genotypes.flat import flat_of_codes, formula_of
from evofeat.classic.gap.genotypes.population import (
    Population,
    bit_strings,
    first_trees,
    random_flags,
)
from evofeat.formula.formula import column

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
    flat, learners = flat_of_codes(numbers.ravel()), np.zeros(size, np.int64)
    return Population(flat, numbers, numbers % 3 == 0, learners, tuple(range(12)))


def numbers_of(population):
    return population.flat.codes[population.trees]


def formulas_of(flat, trees):
    return [formula_of(flat, tree) for tree in trees.flat]


def selections(population):
    return population.candidates().identities()


@pytest.mark.parametrize("init", ["p-leaf", "ramped"])
@pytest.mark.parametrize(("n_columns", "width"), [(2, 7), (12, 12)])
def test_first_trees_are_distinct_and_not_pointless(rng, init, n_columns, width):
    first = first_trees(COLUMNS[:n_columns], (), np.zeros(30, np.int64), init, rng)
    trees = formulas_of(first.flat, first.trees)
    assert [len(set(trees[i : i + width])) for i in range(0, len(trees), width)] == [width] * 30
    parts = [part for tree in trees for part in tree.walk() if part.op in ("sub", "div", "mod")]
    assert all(part.args[0] != part.args[1] for part in parts)
    assert {tree.depth for tree in trees} == {1, 2, 3} or init == "p-leaf"


def test_a_root_is_a_leaf_half_the_time_and_its_operands_two_thirds(rng):
    trees = formulas_of(*random_trees(range(1000), 6000, rng))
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
    assert (children.size, selections(children)[0]) == (10, selections(parents)[4])
    assert selections(parents) == selections(numbered(10, 7))


def test_crossover_keeps_each_tree_in_its_place_with_its_flag(rng, only, monkeypatch):
    only(crossover=1)
    monkeypatch.setattr(breeding, "grafted", lambda flat, trees, *_: (flat, trees))
    children = breed(numbered(40, 7), np.arange(40), True, rng)
    numbers = numbers_of(children)
    assert (numbers % 7 == np.arange(7)).all()
    assert (children.active == (numbers % 3 == 0)).all()
    assert {len(set(row // 7)) for row in numbers} == {1, 2}


def test_a_pair_swaps_subtrees_at_one_place_and_loses_no_node(rng, only, monkeypatch):
    only(crossover=1)
    monkeypatch.setattr(breeding, "tournament_winners", lambda ranking, *_: ranking[1:])
    parents = first_trees(COLUMNS, (), np.zeros(41, np.int64), "ramped", rng)
    children = breed(parents, np.arange(41), True, rng)
    before, after = (formulas_of(p.flat, p.trees[1:]) for p in (parents, children))
    n_changed = np.zeros(20, int)
    for pair, place in np.ndindex(20, 12):
        old, new = (trees[24 * pair + place :: 12][:2] for trees in (before, after))
        old_nodes, new_nodes = (
            sorted((n.op, n.value) for tree in two for n in tree.walk()) for two in (old, new)
        )
        assert old_nodes == new_nodes
        n_changed[pair] += set(old) != set(new)
    assert n_changed.max() == 1


def test_a_generation_keeps_no_tree_that_no_member_has(rng):
    parents = first_trees(COLUMNS, (), np.zeros(30, np.int64), "ramped", rng)
    children = breed(parents, np.arange(30), True, rng)
    assert len(children.flat.codes) == children.flat.sizes[np.unique(children.trees)].sum()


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
    assert set(selections(children)) <= set(selections(parents))
    assert (children.loci != parents.loci).any()
    assert (np.sort(children.loci) == parents.loci).all()


def test_mutation_strikes_nodes_and_flags_at_the_papers_rates(rng, only):
    only(node_mutation=0.008, bit_mutation=0.005)
    parents = numbered(2, 100).take(np.ones(1000, np.int64))
    children = breed(parents, np.arange(1000), True, rng)
    assert (numbers_of(parents) != numbers_of(children)).sum() == pytest.approx(800, rel=0.15)
    assert (parents.active != children.active).sum() == pytest.approx(500, rel=0.15)
    assert (breed(parents, np.arange(1000), False, rng).active == parents.active).all()


def test_trees_stop_growing_at_the_depth_limit(rng, only, monkeypatch):
    only(crossover=1, node_mutation=0.3)
    monkeypatch.setattr(breeding, "MAX_DEPTH", 3)
    population = numbered(10, 7)
    for _ in range(10):
        population = breed(population, np.arange(10), True, rng)
    assert max(tree.depth for tree in formulas_of(population.flat, population.trees)) == 3


def test_a_member_without_active_trees_has_no_features():
    population = replace(numbered(3, 1), always=(99,))
    assert np.diff(population.candidates().bounds).tolist() == [2, 0, 0]
