import math

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import ks_2samp
from sklearn import metrics as reference
from statsmodels import api as sm

from evofeat.evaluation.tasks.base import Answers
from evofeat.evaluation.tasks.classes.metrics import ClassMetrics, ClassMetricSet


def tied_predictions(seed, n_classes):
    rng = np.random.default_rng(seed)
    counts = rng.integers(0, 4, (80, n_classes)) + np.eye(n_classes)[0]
    proba = counts / counts.sum(axis=1, keepdims=True)
    return (
        rng.integers(n_classes, size=80),
        Answers(proba.argmax(axis=1), proba),
        rng.uniform(0.1, 3, 80),
    )


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("seed", range(3))
def test_metrics_equal_scikit_learns_with_ties_zeros_and_weights(seed, n_classes):
    labels, answers, weights = tied_predictions(seed, n_classes)
    decided, proba, weighted = answers.predicted, answers.proba, {"sample_weight": weights}
    truth, called = labels == 0, decided == 0
    areas = [reference.roc_auc_score(labels == c, proba[:, c], **weighted) for c in set(labels)]
    expected = {
        "accuracy": reference.accuracy_score(labels, decided, **weighted),
        "balanced_accuracy": reference.balanced_accuracy_score(labels, decided, **weighted),
        "auc": np.mean(areas),
        "log_loss": reference.log_loss(labels, proba, **weighted),
        "sensitivity": reference.recall_score(truth, called, **weighted),
        "specificity": reference.recall_score(~truth, ~called, **weighted),
        "precision": reference.precision_score(truth, called, **weighted),
        "average_precision": reference.average_precision_score(truth, proba[:, 0], **weighted),
    }
    scores = ClassMetrics(labels, answers, ClassMetricSet(np.arange(n_classes), positive=0))(
        weights
    )
    expected |= {
        "gini": 2 * expected["auc"] - 1,
        "brier": reference.brier_score_loss(truth, proba[:, 0], **weighted),
        "observed_to_expected": (weights @ truth) / (weights @ proba[:, 0]),
    }
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_ks_equals_scipys_and_the_slope_statsmodels_on_repeated_rows(seed):
    rng = np.random.default_rng(seed)
    log_odds, counts = rng.normal(-2, 1.5, 300).round(1), rng.integers(0, 4, 300)
    labels, risks = (0.6 * log_odds + rng.logistic(size=300) > 0) * 1, expit(log_odds)
    answers = Answers((risks > 0.5) * 1, np.column_stack([1 - risks, risks]))
    scores = ClassMetrics(labels, answers, ClassMetricSet(np.arange(2), 1))(counts * 1.0)
    y, x = labels.repeat(counts), log_odds.repeat(counts)
    assert scores["ks"] == pytest.approx(ks_2samp(x[y == 1], x[y == 0]).statistic)
    slope = sm.Logit(y, sm.add_constant(x)).fit(disp=0).params[1]
    assert scores["calibration_slope"] == pytest.approx(slope, rel=1e-6)


def test_without_a_positive_class_calibration_is_of_the_likeliest():
    labels, answers, weights = tied_predictions(0, 4)
    scores = ClassMetrics(labels, answers, ClassMetricSet(np.arange(4)))(weights)
    brier = reference.brier_score_loss(labels, answers.proba, sample_weight=weights)
    confidence = np.average(answers.proba.max(axis=1), weights=weights)
    assert scores["brier"] == pytest.approx(brier)
    assert scores["observed_to_expected"] == pytest.approx(scores["accuracy"] / confidence)


def test_rows_of_one_class_leave_some_metrics_undefined():
    answers = Answers(np.array([0, 0]), np.array([[0.9, 0.1], [0.8, 0.2]]))
    scores = ClassMetrics(np.array([0, 0]), answers, ClassMetricSet(np.arange(2), 1))(np.ones(2))
    defined = {name for name, value in scores.items() if not math.isnan(value)}
    assert defined == {"accuracy", "log_loss", "specificity", "brier", "observed_to_expected"}


@pytest.mark.parametrize(
    ("classes", "positive", "scoring", "name", "scored_class"),
    [
        (["a", "b"], 1, "f1", "f1", 1),
        (["a", "b"], 0, "f1", "f1", 0),
        ([1, 2], 1, "f1", "f1", 0),
        ([0, 1], 1, "recall", "sensitivity", 1),
        ([1, 2], 1, "precision", "precision_of_class_1", 0),
    ],
)
def test_a_named_scorer_scores_the_right_class(classes, positive, scoring, name, scored_class):
    labels, answers, weights = tied_predictions(0, 2)
    metric_set = ClassMetricSet(np.array(classes), positive, scoring)
    expected = getattr(reference, f"{scoring}_score")(
        labels, answers.predicted, pos_label=scored_class, sample_weight=weights
    )
    assert metric_set.scoring_name == name
    assert ClassMetrics(labels, answers, metric_set)(weights)[name] == pytest.approx(expected)
