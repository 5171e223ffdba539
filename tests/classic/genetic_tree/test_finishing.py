from dataclasses import replace

import numpy as np
import pytest

from evofeat.classic.genetic_tree.encoding.genome import pool_of
from evofeat.classic.genetic_tree.final.finishing import finish
from evofeat.classic.genetic_tree.final.linked import parse
from evofeat.model.scorers.tree import Cut, Rule
from tests.classic.genetic_tree.cases import case
from tests.naive import genetic_tree as naive

MIXES = [(0, 0, 0, 1, 2, 5, 70), (0, 0), (2, 7, 1, 1)]


def evolved(given, seed):
    if seed % 2:
        return given.breeder().random_tree(6, seed)[0]
    breeder = given.breeder(entropy=1.0, leaf=0.01, prunes=True)
    tree, _ = breeder.greedy_tree(seed)
    return breeder.descendant(tree, pool_of([tree]), 300, seed)[0]


@pytest.mark.parametrize("n_levels", MIXES)
@pytest.mark.parametrize("seed", range(16))
def test_every_row_keeps_its_class_and_every_test_decides_something(seed, n_levels):
    given = case(seed, n_levels=n_levels)
    problem, genome = given.problem, evolved(given, seed)
    tree = finish(parse(genome, given.rows.grid), problem, 50, merge_alike=seed % 4 < 2)
    tree.check(problem.n_levels, problem.n_classes)
    expected = [naive.classify(naive.nested(genome), row, given.kinds) for row in given.codes]
    assert tree.predict_proba(problem.data).argmax(axis=1).tolist() == expected
    reached = {index: rows for index, rows, _ in tree.route(problem.data)}
    assert len(reached) == len(tree.nodes)
    for index, node in enumerate(tree.nodes):
        assert sum(node.counts) == pytest.approx(problem.weights[reached[index]].sum())
        if isinstance(node.test, Rule) and len(node.test.conditions) > 1:
            assert_no_condition_to_spare(node.test, problem.data, reached[index])


def assert_no_condition_to_spare(rule, values, rows):
    for spared in rule.conditions:
        shorter = Rule(tuple(c for c in rule.conditions if c is not spared), rule.needs_all)
        assert (shorter.branches(values, rows) != rule.branches(values, rows)).any()


def test_repeated_and_impossible_tests_go():
    given = case(0, n_levels=(0, 0))
    problem = replace(given.problem, data=np.nan_to_num(given.problem.data))
    at_most_2, at_most_4, leaf = [1, 1, 2, 0], [1, 1, 4, 0], [0, 0, 0, 0]
    genome = np.array([at_most_2, at_most_4, leaf, leaf, at_most_2, leaf, leaf])
    tree = finish(parse(genome, given.rows.grid), problem, 50)
    assert [node.test for node in tree.nodes] == [Cut(1, 2.5), None, None]
