"""A reader who has only the text of `describe` gets the model's answer."""

import re

import numpy as np
import pandas as pd
import pytest

from evofeat.export.documents.text import describe
from evofeat.formula.formula import column
from evofeat.model.scorers.tree import Cut, Node, Tree
from evofeat.table.schema import Column, Schema
from tests.export.models import CATEGORICAL, SCHEMA, hard_rows, model_from, random_tree

PLAIN = Schema(
    tuple(
        Column(f"c{place}", each.levels and tuple("uvwxyz"[: len(each.levels)]))
        for place, each in enumerate(SCHEMA.columns)
    ),
    tuple(f"c{place}" for place in range(len(SCHEMA.columns))),
)


def read_tree(text):
    """Nested lists of (condition, class or None, branches)."""
    above = {0: []}
    for line in text.split("\n\n")[0].splitlines()[1:]:
        depth, (condition, _, leaf) = line.count("|"), line.strip("| ").partition(": ")
        above[depth + 1] = []
        above[depth].append((condition, leaf.split(" ")[0] or None, above[depth + 1]))
    return above[0]


def holds(test, row, listed):
    name, sign, rest = re.fullmatch(r"(\w+) (not in|\S+) (.*?)(?: \*)?", test).groups()
    value = row[name]
    if pd.isna(value) or (isinstance(value, str) and f'"{value}"' not in listed):
        return test.endswith("*")
    if sign in ("<=", ">"):
        return (value > float(rest)) == (sign == ">")
    return (f'"{value}"' in rest) == (sign in ("==", "in"))


def class_by_hand(branches, row):
    is_rule = branches[-1][0] == "otherwise"
    siblings = " ".join(condition for condition, _, _ in branches)
    for condition, label, below in branches:
        tests, joined = re.split(" and | or ", condition), any if " or " in condition else all
        if condition == "otherwise" or joined(
            holds(test, row, test if is_rule else siblings) for test in tests
        ):
            return label or class_by_hand(below, row)
    raise AssertionError(f"no branch takes the row: {siblings}")


@pytest.mark.parametrize("seed", range(8))
def test_a_tree_with_rules_gaps_and_unlisted_levels(seed):
    rng, features = np.random.default_rng(seed), [column(0), *map(column, CATEGORICAL)]
    tree = random_tree(rng, features, 3, 12, spread=False)
    model = model_from(features, tree, 3, schema=PLAIN, classes=["a", "b", "c"])
    rows = hard_rows(rng).set_axis(PLAIN.inputs, axis=1)
    for place in CATEGORICAL:
        rows[f"c{place}"] = rng.choice(np.array([*"uvwxyzq", None]), len(rows))
    branches = read_tree(describe(model))
    by_hand = [class_by_hand(branches, row) for row in rows.to_dict("records")]
    assert by_hand == model.predict(rows).tolist()


def test_leaves_that_a_gap_adds_up_give_every_class():
    leaves = Node((6.0, 0.0, 4.0), (0.6, 0.0, 0.4)), Node((0.0, 6.0, 4.0), (0.0, 0.6, 0.4))
    tree = Tree((Node((6.0, 6.0, 8.0), (), Cut(0, 1.0), (1, 2), (0.5, 0.5)), *leaves))
    model = model_from([column(0)], tree, 3, schema=PLAIN, classes=["a", "b", "c"])
    assert model.predict(pd.DataFrame({"c0": [np.nan]})).tolist() == ["c"]
    assert "  c0 <= 1: a (6 of 10; c 40%)\n  c0 > 1: b (6 of 10; c 40%)" in describe(model)
