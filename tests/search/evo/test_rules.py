import itertools

import numpy as np
import pandas as pd
import pytest

from evofeat import EvoClassifier
from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import apply, column, constant
from evofeat.search.evo.conditions import Conditions
from evofeat.search.evo.rule_scan import Binned, Residuals, grow_rule


def meets(bins, rule):
    return np.all([(bins[:, feature] > cut) == above for feature, cut, above in rule], axis=0)


def naive_gain(residuals, rows):
    slope, curvature = residuals.rows[rows].sum(axis=0)
    information = curvature * (1 - curvature / residuals.total_curvature)
    return slope**2 / (information + residuals.ridge) / 2


@pytest.mark.parametrize("seed", range(10))
def test_no_other_first_condition_suits_the_rest_of_a_grown_rule_better(seed):
    rng = np.random.default_rng(seed)
    bins = rng.integers(6, size=(150, 4)).astype(np.uint8)
    rows = np.column_stack([rng.normal(size=150), rng.uniform(0.05, 0.25, 150)])
    residuals = Residuals(rows, rows[:, 1].sum(), 0.3)
    may_be_low = np.array([True, True, False, True])
    rules, gains = grow_rule(Binned(bins, may_be_low), residuals, (0, 2, True), 3)
    for last in (1, 2):
        rule = rules[last, : last + 1]
        rest = meets(bins, rule[1:])
        rivals = [
            rest & meets(bins, [condition])
            for condition in itertools.product(range(4), range(6), (0, 1))
            if condition[2] or may_be_low[condition[0]]
        ]
        best = max(naive_gain(residuals, r) for r in rivals if 0 < r.sum() < rest.sum())
        assert gains[last] == pytest.approx(best)
        assert gains[last] == pytest.approx(naive_gain(residuals, meets(bins, rule)))


@pytest.mark.parametrize("n_rows", [30, 2000])
def test_a_condition_selects_the_rows_that_its_bins_do(n_rows):
    rng = np.random.default_rng(0)
    numbers = np.maximum(rng.normal(size=n_rows), 0)
    evaluator = Evaluator(np.column_stack([numbers, rng.integers(2, size=n_rows)]))
    for atom in (column(0), apply("eq", column(1), constant(1))):
        conditions = Conditions.on(atom, evaluator)
        assert len(conditions.below)
        for cut, is_above in itertools.product(range(len(conditions.below)), (False, True)):
            selected = evaluator.values(conditions.formula(cut, is_above))
            np.testing.assert_array_equal(selected, (conditions.bins > cut) == is_above)


def test_a_rule_of_three_conditions_is_found_as_one_term():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(100, size=(3000, 6)), columns=["age", "dose", *"abcd"])
    X["smoker"] = rng.choice(["no", "yes"], len(X))
    holds = (X.age > 60) & (X.dose <= 45) & (X.smoker == "yes")
    y = holds ^ (rng.random(len(X)) < 0.05)
    model = EvoClassifier(random_state=0).fit(X[:1000], y[:1000])
    assert model.score(X[1000:], holds[1000:]) > 0.995
    assert [formula.count("*") for formula in model.formulas_] == [2]
