"""The curves and bands of the validation report."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.calibration import calibration_curve as binned
from sklearn.metrics import roc_curve
from statsmodels import api as sm
from statsmodels.stats.proportion import proportion_confint

from evofeat.evaluation.validation.risks import Risks
from evofeat.outcomes.calibration import calibration_curve

RNG = np.random.default_rng(0)
RISKS = expit(RNG.normal(-1, 1.2, 1000))
HAPPENED, ONES = RNG.random(1000) < RISKS**1.3, np.ones(1000)


def test_the_roc_curve_equals_scikit_learns_with_ties_and_weights():
    weights = RNG.uniform(0.1, 2, 1000)
    roc = Risks(HAPPENED, RISKS.round(2), weights).roc()
    expected = roc_curve(HAPPENED, RISKS.round(2), sample_weight=weights, drop_intermediate=False)
    np.testing.assert_allclose([roc.others, roc.events, roc.thresholds], expected)


def test_the_net_benefit_of_vickers_and_elkins_example():
    # "Decision curve analysis": of 902 men, 87 have the event. At 10%, 65 are found at the price
    # of 225 false alarms, and the net benefit is 0.0443.
    happened, risks = np.array([1, 0, 1, 0]) > 0, np.array([0.1, 0.1, 0.05, 0.05])
    own, of_all = Risks(happened, risks, np.array([65.0, 225, 22, 590])).net_benefit(risks[:1])
    assert own[0] == pytest.approx(0.0443, abs=5e-5)
    assert of_all[0] == pytest.approx(87 / 902 - 815 / 902 / 9)


def test_the_bands_equal_scikit_learns_tenths_with_wilsons_intervals():
    bands = Risks(HAPPENED, RISKS, ONES).bands()
    observed, predicted = binned(HAPPENED, RISKS, n_bins=10, strategy="quantile")
    np.testing.assert_allclose([band.predicted for band in bands], predicted)
    np.testing.assert_allclose([band.observed.value for band in bands], observed)
    ends = proportion_confint(observed * 100, 100, method="wilson")
    found = [(band.observed.low, band.observed.high) for band in bands]
    np.testing.assert_allclose(np.transpose(found), ends, atol=1e-12)


def test_the_smooth_curve_equals_a_natural_spline_of_statsmodels():
    grid, fitted, low, high = calibration_curve(HAPPENED, RISKS, ONES)
    knots = np.quantile(logit(RISKS), [0.05, 0.35, 0.65, 0.95], method="inverted_cdf").tolist()
    spline = f"cr(x, knots={knots[1:3]}, lower_bound={knots[0]}, upper_bound={knots[3]})"
    table = pd.DataFrame({"y": HAPPENED * 1, "x": logit(RISKS)})
    glm = sm.GLM.from_formula(f"y ~ {spline} - 1", table, family=sm.families.Binomial()).fit()
    expected = glm.get_prediction(pd.DataFrame({"x": logit(grid)})).summary_frame()
    columns = expected[["mean", "mean_ci_lower", "mean_ci_upper"]]
    np.testing.assert_allclose([fitted, low, high], columns.T, rtol=1e-3)
