"""The exports of a fitted model of each family give the estimator's own numbers."""

import numpy as np
import pytest

from evofeat import EvoRegressor, EvoSurvival
from tests.estimators.outcomes import amounts, counts, survival
from tests.export.test_sums import assert_same, in_python, in_sql


@pytest.fixture(scope="module", params=["additive", "linear"])
def learner(request):
    return request.param


@pytest.fixture(scope="module", params=["squared_error", "gamma", "poisson", "cox"])
def case(request, learner):
    """A model, new rows with gaps, far values and a new level, and what it predicts for them."""
    rows, _, years = counts(40, 1)
    rows.loc[:2, "dose"], rows.loc[3, "site"] = [np.nan, 0, 1e6], "east"
    if request.param == "cox":
        fitted = EvoSurvival(learner=learner, horizons=[2, 7.5], random_state=0).fit(*survival())
        by_horizon = fitted.predict_survival(rows, [2, 7.5]).T
        further = dict(zip(["survival_at_2", "survival_at_7.5"], by_horizon, strict=True))
    else:
        fitted, further = EvoRegressor(learner=learner, loss=request.param, random_state=0), {}
        if request.param == "poisson":
            X, y, exposure = counts()
            fitted, rows = fitted.fit(X, y, exposure=exposure), rows.assign(years=years)
        else:
            fitted.fit(*amounts(loss=request.param))
    return fitted._model, rows, {"prediction": fitted.predict(rows), **further}


def test_in_python(case):
    model, rows, expected = case
    assert_same(in_python(model, rows), expected)


def test_in_sql(database, case):
    model, rows, expected = case
    assert_same(in_sql(database, model, rows), expected)
