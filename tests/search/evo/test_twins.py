import numpy as np
from scipy.special import expit

from evofeat.fitting.logistic import Targets
from evofeat.formula.formula import apply, column, constant
from evofeat.search.evo.atoms import find_atoms
from evofeat.search.evo.pruning import prune
from evofeat.search.evo.space import Space
from evofeat.search.evo.twins import without_twins
from evofeat.search.evo.workbench import Prices, Workbench
from evofeat.search.problem import Problem

DOSE = column(0)
LOG_DOSE = apply("log", DOSE)
DOSES = np.linspace(2, 6, 400)


def pruned_model(scores, terms, given=(), data=DOSES[:, None]):
    problem = Problem(data, np.zeros(data.shape[1], int), (scores > 0) * 1, 2, np.ones(400), None)
    targets = Targets(expit(np.array([-scores, scores])), np.full(400, 25.0))
    space = Space(find_atoms(problem), (), given, 100)
    bench = Workbench(data, targets, space, Prices(0.8, 1.35, 0.0))
    model = prune(bench, bench.fit(bench.fresh_draft(terms, precision=4.0)))
    assert model.terms == terms
    return bench, model


def test_terms_that_only_share_the_ridge_become_one_with_the_same_answers():
    bench, model = pruned_model(5 * (DOSES - 4), (DOSE, LOG_DOSE))
    _, merged = without_twins(bench, model)
    assert len(merged.terms) == 1
    before, after = (each.posterior.likelihood.softmax for each in (model, merged))
    np.testing.assert_allclose(after, before, atol=0.02)


def test_a_real_bend_keeps_both_terms():
    hinge = apply("min", DOSE, constant(5.0))
    assert np.corrcoef(DOSES, np.minimum(DOSES, 5))[0, 1] > 0.95
    scores = 2 * (DOSES - 4) - 6 * np.maximum(DOSES - 5, 0)
    bench, model = pruned_model(scores, (DOSE, hinge))
    assert without_twins(bench, model)[1] is model


def test_the_users_formula_outlives_its_twin():
    bench, model = pruned_model(5 * (DOSES - 4), (DOSE, LOG_DOSE), given=(LOG_DOSE,))
    assert without_twins(bench, model)[1].terms == (LOG_DOSE,)


def test_two_measurements_are_no_twins_however_alike():
    data = np.asfortranarray(DOSES[:, None] + np.random.default_rng(0).normal(0, 0.1, (400, 2)))
    bench, model = pruned_model(5 * (DOSES - 4), (DOSE, column(1)), data=data)
    assert without_twins(bench, model)[1] is model
