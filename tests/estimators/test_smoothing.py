import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from evofeat import C45Classifier, EvofeatError, load
from tests.estimators.quick import quick, table

TREES = ["c45", "gap", "kaizen", "genetic-tree"]


@pytest.mark.parametrize("method", TREES)
def test_smoothing_changes_only_the_probabilities(method, tmp_path):
    (X, y), (new, truth) = table(100), table(500, seed=1)
    plain = quick(method).fit(X, y)
    quick(method).set_params(smoothing=1).fit(X, y).save(tmp_path / "model.json")
    smooth = load(tmp_path / "model.json")
    assert (smooth.formulas_, smooth.size_) == (plain.formulas_, plain.size_)
    assert smooth.predict(new).tolist() == plain.predict(new).tolist()
    assert plain.predict_proba(new).min() == 0 < smooth.predict_proba(new).min()
    assert log_loss(truth, smooth.predict_proba(new)) < log_loss(truth, plain.predict_proba(new))


def test_a_leaf_gets_the_imagined_rows_and_an_empty_one_its_parents():
    X = pd.DataFrame({"ward": pd.Categorical([*"aaaaaabbbb"], categories=[*"abc"])})
    model = C45Classifier(smoothing=0.5).fit(X, [0] * 5 + [1] * 5)
    proba = model.predict_proba(pd.DataFrame({"ward": [*"abc"]}))
    np.testing.assert_allclose(proba[:, 1], [1.5 / 7, 4.5 / 5, 5.5 / 11])


@pytest.mark.parametrize("method", TREES)
@pytest.mark.parametrize("value", [-1, float("nan"), "laplace"])
def test_a_bad_amount_is_refused(method, value):
    with pytest.raises(EvofeatError, match="smoothing"):
        quick(method).set_params(smoothing=value).fit(*table(40))


@pytest.mark.parametrize("learner", ["knn", "bayes", "auto", C45Classifier()])
def test_gap_refuses_it_where_the_model_may_be_no_tree(learner):
    with pytest.raises(EvofeatError, match=r"cannot honour it\. Use 'c45' or 'cart'"):
        quick("gap", learner=learner, smoothing=1).fit(*table(40))
