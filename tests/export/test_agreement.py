"""Exported Python and SQL give `predict`'s probabilities and classes."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from evofeat.formula.formula import apply, column, constant
from evofeat.model.scorers.bayes import Bayes, Frequencies, Normal
from evofeat.model.scorers.linear import Linear, Term
from evofeat.model.scorers.tree import Cut, Groups, Node, Tree
from evofeat.table.schema import Column, Schema
from tests.export.engines import Python, assert_agrees
from tests.export.models import (
    CATEGORICAL,
    NUMERIC,
    hard_rows,
    model_from,
    random_model,
    random_tree,
    stump,
)


@pytest.mark.parametrize("kind", ["tree", "spreading tree", "linear", "bayes"])
@pytest.mark.parametrize("seed", range(2))
def test_random_models_on_hard_rows(engine, kind, seed):
    assert_agrees(engine, random_model(kind, seed), hard_rows(np.random.default_rng(seed)))


@pytest.mark.parametrize("seed", range(2))
def test_nearest_neighbour_in_python(seed):
    assert_agrees(Python(), random_model("knn", seed), hard_rows(np.random.default_rng(seed)))


@pytest.mark.parametrize(("n_tests", "spread", "chain"), [(150, False, True), (40, True, True)])
def test_a_very_deep_tree(engine, n_tests, spread, chain):
    rng, features = np.random.default_rng(0), list(map(column, range(CATEGORICAL.stop)))
    tree = random_tree(rng, features, 2, n_tests, spread, chain)
    assert_agrees(engine, model_from(features, tree), hard_rows(rng, 40))


def test_a_tree_with_more_nodes_than_a_query_has_columns(engine):
    rng, features = np.random.default_rng(0), list(map(column, range(len(NUMERIC))))
    tree = random_tree(rng, features, 2, 1010, spread=True)
    assert_agrees(engine, model_from(features, tree), hard_rows(rng, 20))


def test_more_classes_and_terms_than_a_function_takes_arguments(engine):
    rng, count = np.random.default_rng(0), 130
    features = [apply("gt", column(0), constant(cut)) for cut in np.linspace(-2, 2, count)]
    weights = np.eye(count) * 3
    weights[:, 1] = rng.normal(size=count)
    terms = tuple(Term(f, tuple(row)) for f, row in enumerate(weights.tolist()))
    linear = Linear(tuple(rng.normal(size=count).tolist()), terms)
    model = model_from(features, linear, count, classes=np.arange(count))
    assert_agrees(engine, model, hard_rows(rng, 20))


@pytest.mark.parametrize(
    "classes",
    [[-1, 10], [False, True], [1.0, 2.0], ["a", "A"], ["x" * 70 + "1", "x" * 70 + "2"]],
    ids=["integers", "booleans", "floats", "case", "long"],
)
def test_labels_of_any_type(engine, classes):
    model = model_from([column(0)], stump(Cut(0, 0.0)), classes=np.array(classes))
    assert_agrees(engine, model, hard_rows(np.random.default_rng(0), 10))


@pytest.mark.parametrize("threshold", [None, 0.0, 0.5, 1.0])
def test_ties_and_thresholds_that_are_met_exactly(engine, threshold):
    frame = pd.DataFrame({NUMERIC[0]: [np.nan, 0.0, 1.0, -1.0]})
    linear = Linear((0.0, 0.0), (Term(0, (0.0, 1.0)),))
    for learner, fills in [(stump(Cut(0, 0.0), (0.5, 0.5)), {}), (linear, {0: 0.0})]:
        model = model_from([column(0)], learner, fills=fills).with_operating_point(None, threshold)
        assert_agrees(engine, model, frame)


@pytest.mark.parametrize(
    "learner",
    [Tree((Node((0.0, 1.0), (0.0, 1.0)),)), Linear((0.0, 0.4), ()), Bayes((0.3, 0.7), ())],
    ids=repr,
)
def test_a_model_that_reads_no_column(engine, learner):
    assert_agrees(engine, model_from([], learner), hard_rows(np.random.default_rng(0), 3))


def test_whole_numbers_are_not_divided_as_integers(engine):
    frame = pd.DataFrame(product([-7, 0, 5, 2**62], [-2, 0, 3, 2**62]), columns=NUMERIC[:2])
    features = [apply(op, column(0), column(1)) for op in ["div", "mod", "mul", "add"]]
    terms = tuple(Term(feature, (0.0, 0.1), -9.0, 9.0) for feature in range(4))
    assert_agrees(engine, model_from(features, Linear((0.0, 0.0), terms)), frame)


@pytest.mark.parametrize(
    ("levels", "values"),
    [
        (("false", "true"), [True, False]),
        (("1", "20"), [20, 1, 3]),
        (("1", "20"), [20.0, 1.5, None]),
    ],
    ids=["booleans", "integers", "floats"],
)
def test_levels_in_columns_that_are_not_text(engine, levels, values):
    schema = Schema((Column("x", levels),), ("x",))
    model = model_from([column(0)], stump(Groups(0, ((0,), (1,))), (0.3, 0.7)), schema=schema)
    assert_agrees(engine, model, pd.DataFrame({"x": values}))


def test_bayes_far_out_in_the_tails_and_on_halves(engine):
    bayes = Bayes((0.4, 0.6), (Normal(0.25, (0.0, 0.05), (1.0, 1.001)),))
    values = [*np.arange(-25, 25, 0.125), 1e300, -1e300, 5e-324]
    assert_agrees(engine, model_from([column(0)], bayes), pd.DataFrame({NUMERIC[0]: values}))


def test_tiny_weights_on_tiny_values_and_huge_on_huge(engine):
    terms = (Term(0, (0.0, 1e-300)), Term(1, (0.0, 1e300)))
    model = model_from([column(0), column(1)], Linear((0.0, 0.0), terms), fills={0: 0.0, 1: 0.0})
    values = [0.0, 1e-300, -5e-324, 1e300, -1.7e308]
    assert_agrees(engine, model, pd.DataFrame(product(values, values), columns=NUMERIC[:2]))


@pytest.mark.parametrize(
    ("levels", "cells"),
    [
        (("false", "true"), [0, 1]),
        (("False", "True"), [0.0, 1.0]),
        (("7", "012", "0"), [7, 12, 0]),
        (("7", "012", "0"), ["007", "12.0", "0.0", " 0012 ", "70", "0.7", ""]),
        (("<=50K", ">50K.", "two words"), ["<=50k.", ">50K", "Two  words ", "<=50K..", "twowords"]),
        (("false", "true", "maybe"), [0, 1]),
    ],
)
def test_other_spellings_of_a_level(engine, levels, cells):
    table = Frequencies(tuple((0.5, 1 / (3 + level)) for level in range(len(levels))))
    schema = Schema((Column("x", levels),), ("x",))
    model = model_from([column(0)], Bayes((0.5, 0.5), (table,)), schema=schema)
    assert_agrees(engine, model, pd.DataFrame({"x": cells}))
