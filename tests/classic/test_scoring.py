import numpy as np
import pytest
from sklearn import metrics

from evofeat import EvofeatError
from evofeat.classic.scoring import Scoring

CLASSES = np.array(["sick", "well"])
RNG = np.random.default_rng(0)
PROBA = RNG.dirichlet([1, 1], size=(3, 40))
LABELS = (RNG.random(40) < 0.3).astype(np.int64)
WEIGHTS = RNG.uniform(0.5, 2, 40)


def scores(scoring):
    return Scoring(scoring, CLASSES).scores(PROBA, LABELS, WEIGHTS, lambda i: np.zeros((40, i)))


@pytest.mark.parametrize(
    ("scoring", "metric"),
    [
        (None, metrics.accuracy_score),
        ("balanced_accuracy", metrics.balanced_accuracy_score),
        ("matthews_corrcoef", metrics.matthews_corrcoef),
        (metrics.make_scorer(metrics.recall_score, pos_label="well"), metrics.recall_score),
    ],
)
def test_scores_of_predicted_classes(scoring, metric):
    expected = [metric(LABELS, own.argmax(axis=1), sample_weight=WEIGHTS) for own in PROBA]
    np.testing.assert_allclose(scores(scoring), expected)


def test_scores_of_probabilities():
    expected = [metrics.roc_auc_score(LABELS, own[:, 1], sample_weight=WEIGHTS) for own in PROBA]
    np.testing.assert_allclose(scores("roc_auc"), expected)


def test_a_callable_sees_the_features_and_nan_is_the_worst_score():
    assert scores(lambda _, X, y: X.shape[1] or np.nan).tolist() == [-np.inf, 1, 2]


@pytest.mark.parametrize(
    ("scoring", "message"),
    [
        ("acuracy", "Did you mean 'accuracy'"),
        (["accuracy", "f1"], "one scorer"),
        (metrics.accuracy_score, "make_scorer"),
        ("f1", "cannot score these classes"),
    ],
)
def test_an_unusable_scorer_is_explained(scoring, message):
    with pytest.raises(EvofeatError, match=message):
        scores(scoring)
