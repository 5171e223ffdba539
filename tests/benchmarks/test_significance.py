import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.significance import across_sets, is_significant, paired_t, welch_side


@pytest.mark.parametrize("seed", range(10))
def test_the_paired_test_is_scipys(seed):
    first, second = np.random.default_rng(seed).normal([[0.7], [0]], size=(2, 20))
    expected = stats.ttest_rel(first, second)
    assert paired_t(first, second) == pytest.approx(expected.statistic)
    assert is_significant(paired_t(first, second), 20) == (expected.pvalue < 0.05)


def test_significance_depends_on_the_number_of_pairs():
    assert is_significant(-2.0, 200)
    assert not is_significant(-2.0, 20)


def test_differences_without_spread():
    scores = np.array([90.0, 95.0, 100 / 3])
    assert paired_t(scores, scores) == 0
    assert paired_t(scores, scores + 1) == -math.inf
    assert math.isnan(paired_t(scores[:1], scores[1:2]))


def test_a_data_set_counts_once_however_many_splits_it_has():
    index = pd.Index([*"aaaabc"], name="data")
    lead = across_sets(pd.Series([0, 2, 0, 2, 2, 6], index), pd.Series(0, index))
    expected = stats.ttest_1samp([1, 2, 6], 0).confidence_interval()
    assert (lead.value, lead.low, lead.high) == pytest.approx((3, *expected))


def test_welchs_test_gives_the_side_and_does_not_pool_variances():
    steady = np.tile([-0.1, 0.1], 30)
    assert (welch_side(steady + 1, steady), welch_side(steady, steady + 1)) == (1, -1)
    assert welch_side(np.array([-2, 3, 8]), steady) == 0
    assert welch_side(np.ones(5), np.ones(5)) == 0
