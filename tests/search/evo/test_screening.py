import numpy as np
import pytest

from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import apply, column
from evofeat.formula.operators import OPERATORS
from evofeat.search.evo.atoms import find_atoms
from evofeat.search.evo.proposals import Parents
from evofeat.search.evo.pruning import Elimination
from evofeat.search.evo.scaling import standardise
from evofeat.search.evo.screening import Screen
from evofeat.search.evo.space import Space
from evofeat.search.evo.workbench import Prices, Workbench
from evofeat.search.problem import Problem

A, B, C = map(column, range(3))


@pytest.fixture(scope="module")
def bench():
    rng = np.random.default_rng(0)
    data = np.asfortranarray(rng.normal(size=(3000, 3)))
    score = data @ [0.8, 0.2, 0] + 0.15 * data[:, 0] * data[:, 1] + rng.logistic(size=3000)
    problem = Problem(data, np.zeros(3, int), (score > 0) * 1, 2, rng.uniform(0.5, 1.5, 3000))
    operators = tuple(sorted(OPERATORS.keys() - {"eq", "missing", "mean3"}))
    return Workbench.of_labels(
        problem, Space(find_atoms(problem), operators, (), 100), Prices(0, 0, 0)
    )


def fitted(bench, *terms):
    return bench.fit(bench.fit(bench.fresh_draft(terms)).draft())


@pytest.mark.parametrize("formula", [apply("mul", A, B), apply("add", B, C), apply("abs", C)])
def test_the_screen_foresees_the_fit(bench, formula):
    model = fitted(bench, A, B)
    screen = Screen(model.posterior)
    added, swapped = screen.estimate(screen.products(bench.values(formula)[None]))
    assert added[0, 0] == pytest.approx(fitted(bench, A, B, formula).score - model.score, abs=0.5)
    assert swapped[0, 2] == pytest.approx(fitted(bench, A, formula).score - model.score, abs=0.5)


def test_elimination_foresees_the_fit(bench):
    model = fitted(bench, A, B, C)
    plan = Elimination(bench, model)
    assert plan.remove_idle()
    assert not plan.remove_idle()
    assert plan.draft().without_idle_terms().terms == (A, B)
    assert plan.gain == pytest.approx(fitted(bench, A, B).score - model.score, abs=0.1)


def test_a_proposal_is_built_as_it_was_screened(bench):
    parents = Parents(dict.fromkeys([A, B, apply("div", A, C)], 1.0), bench.evaluator, bench.space)
    batches = [make() for make in parents.propose(300, [(A, B)], np.random.default_rng(0))]
    assert sum(len(batch.sizes) for batch in batches) > 200
    for batch in batches:
        for which, values in enumerate(batch.values):
            formula = batch.formula(which)
            # Only the rounding of its constants may differ.
            built = Evaluator(bench.data).values(formula)
            assert np.isclose(built, values, rtol=0.15, atol=0.15).mean() > 0.8, formula
            assert formula.size <= batch.sizes[which]


def test_standardising_equals_a_naive_reference():
    rng = np.random.default_rng(0)
    rare = np.arange(400) < 2
    values = np.vstack([rng.standard_cauchy(400), 1e9 + rng.random(400), rare, np.full(400, 3.0)])
    weights = rng.uniform(1, 2, 400)
    result = values.copy()
    scalings = standardise(result, weights / weights.sum(), margin=0.25)
    for row, standardised, scaling in zip(values[:3], result, scalings, strict=False):
        lower, upper = np.sort(row)[[4, -5]]
        lower, upper = (lower, upper) if lower < upper else (row.min(), row.max())
        lower, upper = lower - (upper - lower) / 4, upper + (upper - lower) / 4
        clipped = row.clip(lower, upper)
        centre = np.average(clipped, weights=weights)
        scale = max(
            np.average((clipped - centre) ** 2, weights=weights) ** 0.5, 0.1 * (upper - lower)
        )
        np.testing.assert_allclose(scaling, [lower, upper, centre, scale])
        np.testing.assert_allclose(standardised, (clipped - centre) / scale, atol=1e-5)
    assert not result[3].any()
