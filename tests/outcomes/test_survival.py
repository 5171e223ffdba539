import lifelines
import numpy as np
import pandas as pd
import pytest
from lifelines.utils import concordance_index

from evofeat.outcomes.concordance import Concordance
from evofeat.outcomes.proportionality import trends
from evofeat.outcomes.survival_curves import breslow, kaplan_meier, round_horizons
from tests.naive import survival as naive


def tied_rows(seed, n_rows=120):
    rng = np.random.default_rng(seed)
    risks = rng.normal(size=n_rows).round(1)
    times = np.ceil(rng.exponential(5 * np.exp(-risks)))
    return times, rng.random(n_rows) < 0.7, risks, rng.integers(1, 4, n_rows) * 1.0


@pytest.mark.parametrize("seed", range(4))
def test_concordance_equals_lifelines_and_a_count_of_weighted_pairs(seed):
    times, events, risks, weights = tied_rows(seed)
    of = Concordance(times, events, risks)
    assert of(np.ones(120)) == pytest.approx(concordance_index(times, -risks, events))
    assert of(weights - 1) == pytest.approx(naive.concordance(times, events, risks, weights - 1))


def test_concordance_of_equal_risks_and_of_no_pair():
    times, events, _, weights = tied_rows(0)
    assert Concordance(times, events, np.zeros(120))(weights) == pytest.approx(0.5)
    assert np.isnan(Concordance(times, events & False, times)(weights))
    assert np.isnan(Concordance(times * 0, events | True, times)(weights))


def test_kaplan_meier_equals_lifelines():
    times, events, _, weights = tied_rows(1)
    at = np.array([0, 1, 2.5, 7, 1000])
    expected = lifelines.KaplanMeierFitter().fit(times, events, weights=weights).predict(at)
    np.testing.assert_allclose(kaplan_meier(times, events, weights).at(at), expected)


def test_breslows_baseline_equals_lifelines():
    times, events, risks, weights = tied_rows(2)
    rows = pd.DataFrame({"time": times, "event": events, "x": risks}).loc[
        np.repeat(range(120), weights.astype(int))
    ]
    fitted = lifelines.CoxPHFitter().fit(rows.reset_index(drop=True), "time", "event")
    scores = fitted.params_["x"] * (risks - rows.x.mean())
    expected = fitted.baseline_cumulative_hazard_.iloc[:, 0]
    np.testing.assert_allclose(breslow(times, events, weights, scores), [expected.index, expected])


@pytest.mark.parametrize(
    ("longest", "horizons"),
    [(2000, (500, 1000, 2000)), (52, (10, 20, 50)), (10, (3, 6, 9)), (0.7, (0.2, 0.4, 0.6))],
)
def test_horizons_are_round_and_within_the_follow_up(longest, horizons):
    assert round_horizons(np.full(10, longest * 1.0)) == horizons


def trend_of(rng, late_effect):
    """A log hazard ratio of 1 up to the time 0.5, and `late_effect` after it."""
    x, draws = rng.integers(2, size=1000) * 1.0, rng.exponential(size=1000)
    by_then = 0.5 * np.exp(x)
    times = np.where(
        draws < by_then, draws / np.exp(x), 0.5 + (draws - by_then) / np.exp(late_effect * x)
    )
    events = times < 2
    rows = pd.DataFrame({"time": times.clip(0, 2), "event": events, "x": x})
    fitted = lifelines.CoxPHFitter().fit(rows, "time", "event")
    scores = fitted.params_["x"] * x
    (trend,) = trends(rows.time.to_numpy(), events, np.ones(1000), scores, [scores])
    return trend, lifelines.statistics.proportional_hazard_test(fitted, rows, "rank").p_value[0]


def test_proportional_hazards_get_about_the_p_value_of_lifelines_and_a_fading_effect_is_plain():
    rng = np.random.default_rng(0)
    trend, p_value = trend_of(rng, late_effect=1.0)
    assert trend.p_value == pytest.approx(p_value, abs=0.05)
    assert not trend.is_plain(1)
    trend, _ = trend_of(rng, late_effect=-0.3)
    assert trend.is_plain(5)
    assert trend.change < 0
