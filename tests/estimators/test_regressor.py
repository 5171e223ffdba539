import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import evofeat
from evofeat import EvoClassifier, EvofeatError, EvoRegressor
from tests.estimators.outcomes import amounts, counts


def fitted(X, y, exposure=None, **settings):
    return EvoRegressor(random_state=0, **settings).fit(X, y, exposure=exposure)


def coverage(y, ends):
    return np.mean((ends[:, 0] <= y) & (y <= ends[:, 1]))


@pytest.mark.filterwarnings("ignore::evofeat.EvofeatWarning")
@parametrize_with_checks([EvoRegressor(operators=[], random_state=0)])
def test_scikit_learns_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    check(estimator)


@pytest.mark.parametrize("loss", ["squared_error", "gamma"])
def test_it_finds_the_loss_and_its_intervals_cover_new_rows_also_after_loading(loss, tmp_path):
    model, (X, y) = fitted(*amounts(600, loss=loss)), amounts(4000, 1, loss)
    assert model.loss_ == loss
    assert model.score(X, y) > 0.8
    for share in (0.5, 0.9):
        assert coverage(y, model.predict_interval(X, share)) == pytest.approx(share, abs=0.05)
    model.save(tmp_path / "model.json")
    loaded = evofeat.load(tmp_path / "model.json")
    assert (type(loaded), loaded.loss_) == (EvoRegressor, loss)
    np.testing.assert_array_equal(loaded.predict_interval(X), model.predict_interval(X))


def test_an_exposure_multiplies_the_prediction_and_intervals_allow_for_overdispersion():
    model, (X, y, years) = fitted(*counts(600)), counts(4000, 1)
    predicted = model.predict(X, exposure=years)
    assert model.loss_ == "poisson"
    assert predicted.sum() == pytest.approx(y.sum(), rel=0.05)
    np.testing.assert_allclose(predicted, model.predict(X) * years)
    np.testing.assert_array_equal(model.predict(X.assign(years=years)), predicted)
    np.testing.assert_array_equal(model.explain(X, exposure=years).prediction, predicted)
    assert 0.89 < coverage(y, model.predict_interval(X, exposure=years)) < 0.95


def test_a_smaller_model_has_its_own_wider_intervals():
    X, y = amounts()
    model = fitted(X, y)
    widths = [np.ptp(each.predict_interval(X[:1])) for each in (model, model.at_effects(1))]
    assert widths[0] < widths[1]


def test_settings_with_lists_of_numbers_survive_saving(tmp_path):
    settings = {"special_values": {"dose": [-9, -8.5]}, "monotonic_cst": [1, 0, 0, 0]}
    fitted(*amounts(60), required=("site",), **settings).save(tmp_path / "model.json")
    loaded = evofeat.load(tmp_path / "model.json").get_params()
    assert loaded.items() >= (settings | {"required": ["site"]}).items()


def test_a_checkpoint_resumes_and_is_refused_for_another_outcome_or_exposure(tmp_path):
    X, y, years = counts(100)
    first = fitted(X, y, years, checkpoint=tmp_path / "kept")
    assert fitted(X, y, years, checkpoint=tmp_path / "kept").history_ == first.history_
    for other in [(y + 1, years), (y, years * 2)]:
        with pytest.raises(EvofeatError, match="different data"):
            fitted(X, *other, checkpoint=tmp_path / "kept")


@pytest.mark.parametrize(
    ("y", "exposure", "settings", "message"),
    [
        ([1, 2, "n/k", 4], None, {}, "target is 'n/k' in row 2. It must be a number"),
        (
            pd.Series([1, None, 3, None], list("abcd"), name="cost"),
            None,
            {},
            r"'cost' is missing \(NaN\) in row b \(the first of 2",
        ),
        ([1, 2, 3, np.inf], None, {}, "is inf in row 3"),
        (pd.to_timedelta([1, 2, 3, 4], "D"), None, {}, "such as of days"),
        ([7, 7, 7, 7], None, {}, "is 7 in every row"),
        ([0, 0, 0, 0], [1, 2, 3, 4], {}, "is 0 in every row"),
        ([1, -2, 3, 4], None, {"loss": "poisson"}, "is -2 in row 1. A count cannot be negative"),
        ([1, 2, 0, 4], None, {"loss": "gamma"}, "is 0 in row 2. With loss='gamma'"),
        ([1, 2, 3, 4], [1, 1, 1, 0], {}, "exposure is 0 in row 3"),
        ([1, 2, 3, 4], [1, 1], {}, "exposure has the shape"),
        ([1, 2, 3, 4], [1, 1, 1, 2], {"loss": "gamma"}, "exposure is for counts"),
        ([1, 2, 3, 4], None, {"loss": "poison"}, "Did you mean 'poisson'"),
        ([1, 2, 3, 4], None, {"learner": "tree"}, "only classifies"),
    ],
)
def test_bad_input_is_named(y, exposure, settings, message):
    with pytest.raises(EvofeatError, match=message):
        fitted(np.eye(4), y, exposure, **settings)


def test_what_a_fitted_model_cannot_give_is_refused():
    X, y = amounts(60)
    model = fitted(X, y)
    with pytest.raises(EvofeatError, match="fitted without an exposure"):
        model.predict(X, exposure=2)
    with pytest.raises(EvofeatError, match="between 0 and 1, not 90"):
        model.predict_interval(X, 90)
    with pytest.raises(EvofeatError, match=r"only classifies.*EvoRegressor"):
        EvoClassifier().fit(X, y)
