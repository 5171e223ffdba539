import numpy as np
import pytest
from sklearn import metrics as reference
from statsmodels import api as sm

from evofeat import EvofeatError
from evofeat.evaluation.tasks.base import Answers
from evofeat.evaluation.tasks.numbers.target import Amounts, Counts
from evofeat.evaluation.tasks.survival.target import Survival
from evofeat.outcomes.survival_curves import kaplan_meier

RNG = np.random.default_rng(0)
X, EXPOSURE, WEIGHTS = RNG.normal(size=200), RNG.uniform(1, 5, 200), RNG.integers(0, 4, 200) * 1.0
COUNTS = RNG.poisson(np.exp(X / 2) * EXPOSURE) * 1.0


def scores(target, answers, weights, scoring=None):
    return target.metric_set(scoring).of(target, answers)(weights)


def test_those_of_amounts_equal_scikit_learns():
    pair, weighted = (COUNTS, 3 + X), {"sample_weight": WEIGHTS}
    assert scores(Amounts(COUNTS), Answers(3 + X), WEIGHTS, "explained_variance") == pytest.approx(
        {
            "r2": reference.r2_score(*pair, **weighted),
            "rmse": reference.root_mean_squared_error(*pair, **weighted),
            "mae": reference.mean_absolute_error(*pair, **weighted),
            "mean_error": np.average(COUNTS - 3 - X, weights=WEIGHTS),
            "calibration_slope": sm.WLS(COUNTS, sm.add_constant(3 + X), WEIGHTS).fit().params[1],
            "explained_variance": reference.explained_variance_score(*pair, **weighted),
        }
    )


def test_a_constant_outcome_has_no_r2():
    assert np.isnan(scores(Amounts(np.full(200, 0.1)), Answers(X), WEIGHTS)["r2"])


def test_the_deviance_explained_equals_statsmodels_with_an_exposure_and_weights():
    counts, exposure, x = (a.repeat(WEIGHTS.astype(int)) for a in (COUNTS, EXPOSURE, X))
    fitted = sm.GLM(counts, sm.add_constant(x), sm.families.Poisson(), exposure=exposure).fit()
    means = fitted.predict(sm.add_constant(X), exposure=EXPOSURE)
    found = scores(Counts(COUNTS, EXPOSURE), Answers(means), WEIGHTS)
    assert found["deviance_explained"] == pytest.approx(1 - fitted.deviance / fitted.null_deviance)
    assert found["observed_to_expected"] == pytest.approx(1)


def test_the_slope_of_counts_equals_statsmodels():
    found = scores(Counts(COUNTS, EXPOSURE), Answers(np.exp(X) * EXPOSURE), WEIGHTS)
    given = {"exposure": EXPOSURE, "freq_weights": WEIGHTS}
    fitted = sm.GLM(COUNTS, sm.add_constant(X), sm.families.Poisson(), **given).fit()
    assert found["calibration_slope"] == pytest.approx(fitted.params[1], rel=1e-6)


def test_the_slope_of_survival_equals_statsmodels_with_ties():
    times, events = (EXPOSURE * np.exp(-X / 2)).round(1), COUNTS > 1
    answers = Answers(X, 0.7 ** np.exp(X)[:, None])
    found = scores(Survival(times, events, (2.0,)), answers, np.ones(200))
    fitted = sm.PHReg(times, X[:, None], events, ties="efron").fit()
    assert found["calibration_slope"] == pytest.approx(fitted.params[0], rel=1e-5)


def test_a_scoring_of_classes_is_refused():
    with pytest.raises(EvofeatError, match="cannot score numbers"):
        Amounts(COUNTS).metric_set("accuracy").check()


def test_the_brier_score_by_hand():
    # The row that is censored at 2 leaves its weight to the three that are followed further.
    target = Survival(np.arange(1.0, 6), np.array([1, 0, 1, 0, 1]) > 0, (3.5,))
    risks = np.array([0.9, 0.5, 0.6, 0.2, 0.3])
    found = scores(target, Answers(risks, 1 - risks[:, None]), np.ones(5))
    assert found["brier"] == pytest.approx((0.1**2 + 4 / 3 * (0.4**2 + 0.2**2 + 0.3**2)) / 5)
    assert found["observed_to_expected"] == pytest.approx((1 - 4 / 5 * 2 / 3) / 0.5)


@pytest.mark.parametrize("horizon", [2.0, 2.5, COUNTS.max()])
def test_with_ties_and_weights_the_observed_risk_is_kaplan_meiers(horizon):
    target, weights = Survival(COUNTS, X > 0, (horizon,)), WEIGHTS + 1
    risk = 1 - kaplan_meier(COUNTS, X > 0, weights).at(horizon)
    found = scores(target, Answers(X, np.full((200, 1), 0.5)), weights)
    assert found["observed_to_expected"] == pytest.approx(risk / 0.5)


def test_rows_that_are_all_censored_before_the_horizon_give_no_brier_score():
    target = Survival(np.arange(1.0, 4), np.array([True, True, False]), (9.0,))
    found = scores(target, Answers(-target.times, np.full((3, 1), 0.5)), np.ones(3))
    assert np.isnan(found["brier"])
    assert found["concordance"] == 1
