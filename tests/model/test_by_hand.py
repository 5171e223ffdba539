"""A reader who has only the text of `describe` gets the model's answer."""

import re

import numpy as np
import pandas as pd
import pytest

from evofeat.export.documents.text import describe
from evofeat.formula.formula import column
from evofeat.model.scorers.tree import Cut, Node, Tree
from evofeat.table.schema import Column, Schema
from tests.export.effect_models import LINKS, loan_model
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


def amount_by_hand(cases, value, is_code):
    """`cases` gives the printed number of each label."""
    if is_code and f"code {value:g}" in cases:
        return cases[f"code {value:g}"]
    if is_code or pd.isna(value):
        return cases.get("missing", 0)
    if isinstance(value, str):
        found = [amount for label, amount in cases.items() if value in label.split(", ")]
        return found[0] if found else cases.get("missing", 0)
    for label, amount in cases.items():
        if band := re.fullmatch(r"(?:(\d+) to )?<(\d+)|>=(\d+)", label):
            low, high = float(band[1] or band[3] or "-inf"), float(band[2] or "inf")
            if low <= value < high:
                return amount
    points = {float(label): amount for label, amount in cases.items() if label[0].isdigit()}
    return np.interp(value, list(points), list(points.values()))


def total_by_hand(text, row):
    heading, body, notes = text.split("\n\n")[:3]
    total = float(re.search(r"Start from (\S+)", heading)[1])
    codes = {name: eval(f"[{each}]") for each, name in re.findall(r"([-\d, ]+) in (\w+)", notes)}
    for effect in re.split(r"^\d\. ", body, flags=re.MULTILINE)[1:]:
        head, *cells = re.split(r"\s{2,}", effect.strip())
        cases = {c.split(": ")[0]: float(c.split(": ")[1]) for c in cells if ": " in c}
        formula, flag, level = re.fullmatch(
            r"(.*?)(?:, where (\w+) is (\d))?(?: \(.*)?", head
        ).groups()
        if flag and row[flag] != float(level):
            total += cases["otherwise"]
            continue
        is_code = any(row[name] in codes.get(name, ()) for name in re.findall(r"\w+", formula))
        value = np.nan if is_code and formula not in row else eval(formula, {}, row)
        total += amount_by_hand(cases, value, is_code)
    return total


def test_a_sum_of_effects_with_codes_missing_values_and_new_levels():
    rng, model = np.random.default_rng(0), loan_model(LINKS["identity"])
    choices = {
        "bureau_score": [-9, -8, np.nan, 40, 55, 61, 70, 77, 99],
        "debt": [-9, np.nan, 0, 7, 30, 500],
        "income": [np.nan, 35, 100],
        "age": [np.nan, 20, 30, 49, 50],
        "owner": [np.nan, 0, 1, 1],
        "job": ["fixed", "other", "part-time", "pilot", None],
    }
    rows = pd.DataFrame({name: rng.choice(np.array(each), 200) for name, each in choices.items()})
    text = describe(model)
    by_hand = [total_by_hand(text, row) for row in rows.to_dict("records")]
    np.testing.assert_allclose(by_hand, model.predict(rows), atol=1e-12)
