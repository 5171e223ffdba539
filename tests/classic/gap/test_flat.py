import numpy as np
import pytest

from evofeat.classic.gap.fitness.candidates import gather_candidates
from evofeat.classic.gap.genotypes.drawing import random_trees
from evofeat.classic.gap.genotypes.flat import flatten, formula_of, grafted, subtrees, thinned
from evofeat.classic.gap.genotypes.values import tree_values
from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import apply, column

A, B, C = map(column, range(3))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def formulas_of(flat, trees):
    return [formula_of(flat, tree) for tree in np.ravel(trees)]


def test_every_node_has_its_formulas_size_and_depth_and_a_key_of_its_own(rng):
    flat, _ = random_trees(range(3), 3000, rng, ramped=True)
    formulas = formulas_of(flat, range(len(flat.codes)))
    assert flat.sizes.tolist() == [formula.size for formula in formulas]
    assert flat.depths.tolist() == [formula.depth for formula in formulas]
    pairs = set(zip(formulas, flat.keys.tolist(), strict=True))
    assert len(pairs) == len(set(formulas)) == len(set(flat.keys.tolist()))
    assert (np.diff(flat.sizes[flat.keys.argsort()]) >= 0).all()


def test_formulas_come_back_from_flat_arrays_and_from_thinned_ones(rng):
    flat, trees = random_trees(range(5), 200, rng)
    formulas = formulas_of(flat, trees)
    assert formulas_of(*flatten(formulas)) == formulas
    assert formulas_of(*thinned(flat, trees[::-3])) == formulas[::-3]


def test_grafts_follow_one_another_and_one_too_deep_is_left_out():
    a_less_b, b_by_c = apply("sub", A, B), apply("div", B, C)
    flat, trees = flatten([a_less_b, b_by_c, A])
    hosts, shares, grafts = np.array([0, 0, 0]), np.array([0.5, 0.9, 0.5]), trees[[1, 2, 1]]
    wider, new = grafted(flat, trees, hosts, shares, grafts, 2)
    assert formulas_of(wider, new) == [apply("sub", b_by_c, A), b_by_c, A]
    assert formulas_of(wider, trees) == [a_less_b, b_by_c, A]
    assert formulas_of(flat, subtrees(flat, trees, np.full(3, 0.99))) == [B, C, A]


def test_a_candidate_has_its_active_trees_once_each_and_smallest_first():
    flat, trees = flatten([apply("add", B, A), C, apply("add", A, B), A, C])
    active = np.array([[1, 1, 1, 1, 1], [0, 0, 1, 1, 1], [0, 0, 0, 0, 0]], bool)
    found = gather_candidates(flat, np.tile(trees, (3, 1)), active, np.zeros(3, int))
    assert found.formulas(0) == (A, C, apply("add", A, B))
    first, second, third = found.identities()
    assert first == second != third == (0, b"")


def test_values_are_the_evaluators_to_the_bit(rng):
    awkward = [0.0, -0.0, np.nan, 0.1, -0.3, 3.0, 1e308, -1e308, 5e-324, 2.0**53]
    columns = np.array(
        [
            *rng.normal(size=(2, 700)).round(1),
            *rng.normal(size=(2, 700)) * 10.0 ** rng.integers(-12, 12, (2, 700)),
            *rng.choice(awkward, (2, 700)),
        ]
    )
    flat, trees = random_trees(range(6), 1500, rng, ramped=True)
    trees = np.append(trees, trees + 1)
    expected = Evaluator(columns.T).matrix(formulas_of(flat, trees)).T
    assert tree_values(flat, trees, columns).tobytes() == expected.tobytes()
