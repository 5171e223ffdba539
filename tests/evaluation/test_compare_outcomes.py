"""`compare` and the usual rivals, on outcomes that are no classes."""

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from sklearn.linear_model import LinearRegression, PoissonRegressor
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, cross_validate

from evofeat import C45Classifier, EvofeatError, EvoRegressor, EvoSurvival, compare
from evofeat.evaluation.tasks.choice import checked_rows
from evofeat.evaluation.tasks.survival.baselines import COX, LinearCox
from tests.estimators.outcomes import amounts, counts, survival

NUMERIC = ["dose", "weight"]


def test_the_scores_of_amounts_are_scikit_learns():
    X, y = amounts(90)
    folds = compare([LinearRegression()], X[NUMERIC], y, cv=KFold(3)).folds
    names = {"r2": "r2", "rmse": "neg_root_mean_squared_error", "mae": "neg_mean_absolute_error"}
    expected = cross_validate(LinearRegression(), X[NUMERIC], y, cv=KFold(3), scoring=names)
    for name in names:
        np.testing.assert_allclose(folds[name], np.abs(expected[f"test_{name}"]))


def test_a_regressor_that_takes_no_exposure_learns_the_rate():
    X, y, years = counts(400)
    models = {"evo": EvoRegressor(), "glm": PoissonRegressor(alpha=0)}
    result = compare(models, X[NUMERIC], y, exposure=years, cv=2)
    assert result.metric == "deviance_explained"
    np.testing.assert_allclose(result.scores.observed_to_expected, 1, atol=0.05)
    assert result.scores.deviance_explained.min() > 0.4


def test_survival_models_are_scored_by_their_concordance():
    (X, y), model = survival(200), EvoSurvival(random_state=0)
    folds = compare([model], X, y, cv=KFold(2)).folds.loc["evo"]
    np.testing.assert_allclose(folds.concordance, cross_validate(model, X, y, cv=2)["test_score"])


def test_the_linear_cox_model_is_that_of_lifelines():
    X, y = survival(200)
    X, y = X[NUMERIC], y.assign(time=y.time + np.linspace(0, 0.01, 200))
    # Its penalty is for each row, and for columns of variance 1 by the unbiased estimate.
    peer = CoxPHFitter(penalizer=1 / 199).fit(X.join(y), "time", "event")
    own = LinearCox(COX, None, 0).fit(X, y)
    expected = peer.predict_survival_function(X, [np.sort(y.time)[100]]).T
    np.testing.assert_allclose(own.predict_survival(X, expected.columns), expected, atol=1e-4)


def test_the_rivals_see_every_level():
    rng = np.random.default_rng(0)
    levels = rng.integers(200, size=3000)
    X, y = pd.DataFrame({"shop": [f"s{level}" for level in levels]}), levels % 2
    *rivals, _ = checked_rows(X, y, None, None)[0].target.baselines(0).values()
    for rival in rivals:
        assert roc_auc_score(y, rival.fit(X, y).predict_proba(X)[:, 1]) > 0.999


@pytest.mark.parametrize(
    ("models", "given", "cause"),
    [
        ([C45Classifier(), EvoRegressor()], {}, "must all be classifiers"),
        ([EvoSurvival()], {}, "times and events"),
        ([C45Classifier()], {"exposure": np.ones(30)}, "exposure is for counts"),
        ([EvoRegressor()], {"scoring": "roc_auc"}, "cannot score numbers"),
    ],
)
def test_mistakes_are_named(models, given, cause):
    with pytest.raises(EvofeatError, match=cause):
        compare(models, *amounts(30), **given)
