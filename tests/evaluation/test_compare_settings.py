"""`compare` under scikit-learn's settings, and on other kinds of frame."""

import joblib
import numpy as np
import polars as pl
import pytest
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evofeat import C45Classifier, compare

X, Y = load_iris(return_X_y=True, as_frame=True)
WEIGHTS = np.where(Y == 1, 20.0, 1.0)


@pytest.mark.parametrize("back_end", ["threading", "loky"])
def test_set_config_holds_in_the_workers(back_end):
    by_name = make_column_transformer(("passthrough", ["petal width (cm)"]))
    models = [make_pipeline(StandardScaler(), by_name, GaussianNB())]
    with config_context(transform_output="pandas"):
        alone = compare(models, X, Y, cv=2).to_dict()
        with joblib.parallel_config(backend=back_end):
            assert compare(models, X, Y, cv=2, n_jobs=2).to_dict() == alone


@pytest.mark.parametrize("is_requested", [False, True])
def test_a_pipeline_gets_its_weights_under_metadata_routing(is_requested):
    expected = compare([GaussianNB()], X, Y, cv=2, sample_weight=WEIGHTS).scores.to_numpy()
    with config_context(enable_metadata_routing=True):
        scaler, bayes = StandardScaler(), GaussianNB()
        if is_requested:
            scaler.set_fit_request(sample_weight=False)
            bayes.set_fit_request(sample_weight=True)
        found = compare([make_pipeline(scaler, bayes)], X, Y, cv=2, sample_weight=WEIGHTS)
    np.testing.assert_allclose(found.scores.to_numpy(), expected, rtol=1e-5)


def test_a_lazy_frame_is_collected():
    lazy = pl.LazyFrame(X.to_dict("list"))
    found, expected = (compare([C45Classifier()], rows, Y, cv=2) for rows in (lazy, X))
    assert found.to_dict() == expected.to_dict()
