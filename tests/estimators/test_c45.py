import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.datasets import load_iris, load_wine
from sklearn.utils.estimator_checks import parametrize_with_checks

from evofeat import C45Classifier, EvofeatError, EvofeatWarning


@parametrize_with_checks([C45Classifier()])
def test_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # Without it one check skips.
    check(estimator)


def test_iris_gives_the_well_known_tree():
    model = C45Classifier().fit(*load_iris(return_X_y=True, as_frame=True))
    assert (model.size_, model.n_numbers_) == (9, 4)
    assert "`petal width (cm)` <= 0.6" in model.describe()


def test_weights_equal_repeated_rows():
    X, y = load_wine(return_X_y=True)
    weights = np.random.default_rng(0).integers(4, size=len(y))
    repeated = C45Classifier().fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert C45Classifier().fit(X, y, sample_weight=weights).describe() == repeated.describe()


def test_a_column_of_tiny_values_is_named_in_a_warning():
    X = pd.DataFrame({"moles": np.arange(40) * 1e-9, "age": np.arange(40) % 7})
    with pytest.warns(EvofeatWarning, match=r"can hardly use 'moles'\. "):
        C45Classifier().fit(X, X["moles"] > 2e-8)


@pytest.mark.parametrize(
    "setting", [{"confidence": 0}, {"confidence": 0.6}, {"min_leaf": 0}, {"prune": "no"}], ids=str
)
def test_a_bad_parameter_is_named(setting):
    with pytest.raises(EvofeatError, match=f"{next(iter(setting))} must be"):
        C45Classifier(**setting).fit(*load_iris(return_X_y=True))


@pytest.mark.parametrize(("display", "kinds"), [("text", []), ("diagram", ["text/html"])])
def test_an_unfitted_estimator_shows_as_scikit_learn_is_set(display, kinds):
    with config_context(display=display):
        assert list(C45Classifier()._repr_mimebundle_()) == ["text/plain", *kinds]
        assert hasattr(C45Classifier(), "_repr_html_") == bool(kinds)
