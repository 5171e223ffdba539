import numpy as np
import pytest

from evofeat.classic.genetic_tree.cost import weigh_errors
from evofeat.classic.genetic_tree.encoding.genome import MAX_NODES, pool_of
from evofeat.classic.genetic_tree.encoding.packing import EVERY_ROW
from evofeat.classic.genetic_tree.variation.growing import grow
from evofeat.classic.genetic_tree.workspace import HERE, workspace
from evofeat.search.run import Run
from tests.classic.genetic_tree.cases import case
from tests.naive import genetic_tree as naive

PRUNING = {"entropy": 1.0, "leaf": 0.3, "condition": 0.2, "prunes": True}


def naive_errors(given, genome):
    tree = naive.nested(genome)
    predicted = [naive.classify(tree, row, given.kinds) for row in given.codes]
    return given.problem.weights @ (predicted != given.problem.labels)


@pytest.mark.parametrize("seed", range(12))
def test_cost_is_the_weight_of_the_errors(seed):
    given = case(seed)
    tree, cost = given.breeder().random_tree(5, seed)
    assert cost == pytest.approx(naive_errors(given, tree))


@pytest.mark.parametrize("seed", range(6))
def test_errors_are_weighed_with_the_labels_as_they_are(seed):
    given = case(seed)
    tree, least = given.breeder().random_tree(4, seed)
    tree[tree[:, 0] == 0, 1] = np.random.default_rng(seed).integers(3, size=len(tree) // 2 + 1)
    errors = weigh_errors(given.rows.confirming, workspace(given.rows.confirming, 3), tree)
    assert errors == pytest.approx(naive_errors(given, tree))
    assert errors > least


@pytest.mark.parametrize("seed", range(12))
def test_pruning_finds_the_cheapest_way_to_cut_back(seed):
    given = case(seed)
    whole, _ = given.breeder().random_tree(5, seed)
    [(pruned, cost)] = given.breeder(**PRUNING).scored([whole], Run())
    facts = given.codes, given.problem.labels, given.problem.weights, given.kinds, 0.3, 0.2
    assert cost == pytest.approx(naive.least_cost(naive.nested(whole), *facts))
    assert cost == pytest.approx(naive.least_cost(naive.nested(pruned), *facts))
    assert len(pruned) < len(whole)


@pytest.mark.parametrize("seed", range(12))
def test_greedy_cut_is_the_best_of_all(seed):
    given = case(seed, n_classes=2, n_levels=(0, 0, 0), n_rows=80)
    given.problem.labels[:] = np.random.default_rng(seed).permutation(given.problem.labels)
    data = given.repacked()
    work = workspace(data, 1, seed)
    work.sets[HERE] = data.planes[EVERY_ROW]
    grow(data, given.breeder().prices, work, 1, 3.0, False)
    facts = given.codes, given.problem.labels, given.problem.weights, given.kinds
    found = naive.gini_after(tuple(work.draft[0, 1:]), *facts)
    assert found == pytest.approx(naive.least_gini_of_a_cut(*facts))


@pytest.mark.parametrize("seed", range(9))
def test_a_descendant_is_fitter_and_its_cost_is_true(seed):
    breeder = case(seed).breeder(max_depth=4, **PRUNING)
    trees = [breeder.random_tree(4, seed + offset) for offset in range(4)]
    donors = pool_of([tree for tree, _ in trees])
    costs = [breeder.descendant(trees[0][0], donors, n, seed)[1] for n in range(40)]
    assert costs[0] == pytest.approx(trees[0][1])
    assert np.diff(costs).max() < 1e-9
    child, cost = breeder.descendant(trees[0][0], donors, 400, seed)
    assert cost < costs[0]
    assert cost == pytest.approx(breeder.scored([child], Run())[0][1])


def test_trees_stay_within_their_memory():
    given = case(0, n_classes=2, n_levels=(0,) * 6, n_rows=20_000)
    breeder = given.breeder(entropy=1.0, prunes=True)
    tree, _ = breeder.greedy_tree(1)
    child, _ = breeder.descendant(tree, pool_of([tree]), 500, 0)
    assert MAX_NODES - 200 < len(child) <= MAX_NODES
