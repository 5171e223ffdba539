import warnings

import numpy as np
import pandas as pd
import pytest
from lifelines.utils import concordance_index
from sklearn.model_selection import cross_val_score

import evofeat
from evofeat import EvofeatError, EvofeatWarning, EvoSurvival
from evofeat.estimators import survival as module
from tests.estimators.outcomes import signal, survival


def fitted(X, y, **settings):
    return EvoSurvival(random_state=0, **settings).fit(X, y)


@pytest.mark.parametrize("learner", ["additive", "linear"])
def test_survival_is_near_the_truth_and_the_same_after_loading(learner, tmp_path):
    with warnings.catch_warnings(action="error"):
        model = fitted(*survival(1500), learner=learner, horizons=[5, 2])
    X, y = survival(500, 1)
    truth = np.exp(-np.outer(np.exp(signal(X)), [0, 2, 5]) / 20)
    assert np.abs(model.predict_survival(X, [0, 2, 5]) - truth).mean() < 0.025
    assert model.score(X, y) == pytest.approx(concordance_index(y.time, -model.predict(X), y.event))
    model.save(tmp_path / "model.json")
    loaded = evofeat.load(tmp_path / "model.json")
    assert (type(loaded), loaded.horizons) == (EvoSurvival, [5, 2])
    np.testing.assert_array_equal(
        loaded.explain(X).survival_at_5, model.predict_survival(X, 5)[:, 0]
    )


def test_every_form_of_y_gives_one_model_and_cross_validation_works():
    X, y = survival(120)
    array = y[["event", "time"]].set_axis(["died", "days"], axis=1).to_records(index=False)
    swapped = y.set_axis(["days", "died"], axis=1).to_records(index=False)
    forms = [y.assign(event=y.event * 1), array, swapped]
    for form in forms:
        np.testing.assert_array_equal(fitted(X, form).predict(X), fitted(X, y).predict(X))
    assert "Hazard of died" in fitted(X, array).describe()
    assert cross_val_score(EvoSurvival(random_state=0), X, array, cv=2).mean() > 0.55


def test_a_thinned_baseline_is_exact_at_the_horizons(monkeypatch):
    X, y = survival()
    whole = fitted(X, y, horizons=[3.3]).predict_survival(X, 3.3)
    monkeypatch.setattr(module, "_MOST_STEPS", 5)
    thinned = fitted(X, y, horizons=[3.3])
    assert len(thinned._model.link.times) <= 7
    np.testing.assert_array_equal(thinned.predict_survival(X, 3.3), whole)


def test_it_warns_of_a_fading_effect_and_of_a_time_beyond_the_follow_up():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"surgery": rng.integers(2, size=800)})
    is_early = (X.surgery == 1) & (rng.random(800) < 0.5)
    y = pd.DataFrame({"time": rng.exponential(np.where(is_early, 0.05, 1)), "event": True})
    with pytest.warns(EvofeatWarning, match="hazards of surgery are not proportional.*fades"):
        model = fitted(X, y)
    with pytest.warns(EvofeatWarning, match="No training row was followed beyond"):
        model.predict_survival(X, [100])


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        ({"time": [1, -2, 3, 4]}, {}, "time 'time' is -2 in row 1. A time cannot be negative"),
        ({"time": [1, 2, None, 4]}, {}, r"missing \(NaN\) in row 2"),
        ({"event": [1, 2, 2, 1]}, {}, "event is 2 in row 1"),
        ({"event": 0}, {}, "happens in no row"),
        ({}, {"horizons": [365]}, "horizon 365; the longest time is 4"),
        ({}, {"horizons": ["a year"]}, "horizons must be"),
        ({}, {"learner": "tree"}, "only classifies"),
    ],
)
def test_bad_input_is_named(change, settings, message):
    y = pd.DataFrame({"time": [1, 2, 3, 4], "event": [1, 0, 1, 1]}).assign(**change)
    with pytest.raises(EvofeatError, match=message):
        fitted(np.eye(4), y, **settings)


def test_times_alone_are_refused():
    with pytest.raises(EvofeatError, match="columns 'time' and 'event'"):
        fitted(np.eye(4), [1, 2, 3, 4])
