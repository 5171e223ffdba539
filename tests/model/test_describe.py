import numpy as np
import pandas as pd
import pytest

from evofeat.export.documents.html import model_html
from evofeat.export.documents.text import describe
from evofeat.export.targets import export
from evofeat.formula.formula import apply, column
from evofeat.model.explain import explain
from evofeat.model.model import Model, Solution
from evofeat.model.scorers.tree import Condition, Cut, Groups, Node, Rule, Tree
from evofeat.table.schema import Column, Schema
from tests.export.models import clinic_model, stump

COLUMNS = (Column("dose (mg)"), Column("age"), Column("site", ("north", "south", "\x1b[2J")))
SCHEMA = Schema(COLUMNS, tuple(each.name for each in COLUMNS))
FEATURES = (
    apply("div", column(0), column(1)),
    column(1),
    column(2),
    apply("mul", column(1), column(0)),
)


def leaf(ill, well):
    return Node((ill, well), (ill / (ill + well), well / (ill + well)))


def model_of(*nodes):
    return Model("gap", SCHEMA, np.array(["ill", "well"]), Solution(FEATURES, Tree(nodes)), {})


def test_a_tree_reads_as_it_predicts():
    model = model_of(
        Node((12, 18), (), Cut(0, 0.25), (1, 2), (0, 1)),
        leaf(9, 1),
        Node((3, 17), (), Groups(2, ((0,), (1, 2))), (3, 4), (1, 0)),
        leaf(0, 15),
        leaf(3, 2),
    )
    assert describe(model).splitlines()[:8] == [
        "Formulas",
        "  `dose (mg)` / age",
        "",
        "Tree (at each leaf: the class, and how many of the leaf's training rows have it)",
        "  `dose (mg)` / age <= 0.25: ill (9 of 10)",
        "  `dose (mg)` / age > 0.25",
        '  |   site == "north" *: well (15 of 15)',
        '  |   site in ("south", "\\u001b[2J"): ill (3 of 5)',
    ]
    assert (model.solution.size, model.count_numbers()) == (3 + 5, 1)


def test_a_split_on_gaps_says_so():
    known = Rule(tuple(Condition(Cut(1, 0), side, False) for side in (0, 1)), needs_all=False)
    model = model_of(Node((5, 5), (), known, (1, 2), (0, 1)), leaf(5, 0), leaf(0, 5))
    assert "  age is not missing: ill (5 of 5)\n  otherwise: well" in describe(model)
    assert (model.solution.size, model.count_numbers()) == (3, 0)
    for view in (model_html(model), export(model, "dot"), export(model, "latex")):
        assert "is not missing" in view
    paths = explain(model, pd.DataFrame({"age": [3, None]})).path
    assert paths.tolist() == ["age is not missing", "age is missing"]


@pytest.mark.parametrize(("feature", "has_note"), [(1, True), (3, False)])
def test_the_star_is_explained_only_where_it_marks_a_gap_and_not_a_product(feature, has_note):
    model = model_of(Node((5, 5), (), Cut(feature, 1), (1, 2), (0, 1)), leaf(5, 0), leaf(0, 5))
    assert ("* also takes" in describe(model)) == has_note


def test_a_rule_that_takes_gaps_lists_the_levels_that_fail_it():
    rule = Rule((Condition(Groups(2, ((0,), (1,))), 0, if_missing=True),), needs_all=True)
    model = model_of(Node((5, 5), (), rule, (1, 2), (0, 1)), leaf(5, 0), leaf(0, 5))
    assert 'site != "south" *: ill' in describe(model)
    assert "site is not “south” *" in export(model, "dot")
    paths = explain(model, pd.DataFrame({"site": ["north", "south"]})).path
    assert paths.tolist() == ['(site != "south")', 'not (site != "south")']


@pytest.mark.parametrize(
    ("formula", "note", "is_there"),
    [
        ("weight * height", "a missing operand", True),
        ('weight * (smoker == "no")', "a missing operand", True),
        ("weight^2 + missing(height)", "a missing operand", False),
        ("missing(smoker)", "a level that training never saw", True),
        ("missing(height)", "a level that training never saw", False),
    ],
)
def test_the_notes_cover_the_gaps_that_no_fill_does(formula, note, is_there):
    model = clinic_model(stump(Cut(0, 0.5)), [formula], fills={0: 1.0})
    assert (note in " ".join(describe(model).split())) == is_there
