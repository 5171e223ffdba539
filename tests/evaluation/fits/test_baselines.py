import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from evofeat.evaluation.fits.baselines import BOOSTING, FOREST, OutOfTime
from evofeat.evaluation.tasks.classes.baselines import (
    LOGISTIC,
    MAJORITY,
    ClassBaseline,
    class_baselines,
)


def awkward(rng, rows):
    y = rng.integers(2, size=rows)
    X = pd.DataFrame(
        {
            "tiny": (y + rng.normal(0, 0.2, rows)) * 1e-300,
            "huge": rng.choice([1e300, -1e300, 0.0, np.nan], rows),
            "empty": np.nan,
            "constant": 1.0,
            "level": rng.choice(["a", "b", None], rows),
        }
    )
    return X, y


@pytest.mark.parametrize("kind", [name for name in class_baselines(0) if name != MAJORITY])
def test_baselines_learn_from_awkward_columns(kind):
    rng = np.random.default_rng(0)
    model = ClassBaseline(kind, None, 0).fit(*awkward(rng, 60))
    X, y = awkward(rng, 60)
    proba = model.predict_proba(X.assign(level="unseen", empty=1e300, constant=-1.0))
    assert np.isfinite(proba).all()
    assert (model.predict_proba(X).argmax(axis=1) == y).mean() > 0.9


def test_class_weights_reach_all_but_the_majority_class():
    X, y = np.zeros((40, 1)), np.arange(40) < 4
    models = class_baselines(0, "balanced")
    assert models[LOGISTIC].fit(X, y).predict_proba(X)[0, 1] == pytest.approx(0.5, abs=0.01)
    assert models[MAJORITY].fit(X, y).predict_proba(X)[0, 1] == pytest.approx(0.1)


def test_without_time_a_large_table_is_sampled():
    X = np.repeat([[0.0], [1.0]], 5000, axis=0)
    assert ClassBaseline(LOGISTIC, None, 0, max_time=0).fit(X, X[:, 0]).is_sampled_
    assert not ClassBaseline(LOGISTIC, None, 0, max_time=1000).fit(X, X[:, 0]).is_sampled_


@pytest.mark.parametrize("kind", [FOREST, BOOSTING])
def test_a_budget_gives_the_whole_ensemble_or_none(kind):
    X, y = awkward(np.random.default_rng(0), 60)
    free, timed = (ClassBaseline(kind, None, 0, seconds).fit(X, y) for seconds in (None, 1000))
    np.testing.assert_array_equal(timed.predict_proba(X), free.predict_proba(X))
    with pytest.raises(OutOfTime):
        ClassBaseline(kind, None, 0, max_time=0).fit(X, y)


def test_boosting_gives_up_before_it_bins_all_of_a_wide_table(monkeypatch):
    widths = []
    monkeypatch.setattr(
        HistGradientBoostingClassifier, "fit", lambda _, X, *others: widths.append(X.shape[1])
    )
    with pytest.raises(OutOfTime):
        ClassBaseline(BOOSTING, None, 0, max_time=0).fit(np.eye(10, 300), np.arange(10) % 2)
    assert widths == [100]
