import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, precision_score, recall_score

from evofeat.model.scorers.bayes import Bayes, Normal
from evofeat.model.scorers.tree import Cut, Groups, Node, Tree
from evofeat.report import sample
from evofeat.report.features import MOST_POINTS
from evofeat.report.summary import summarise
from evofeat.report.tasks.mistakes import ClassPredictions, mistakes
from tests.export.effect_models import loan_model
from tests.export.models import clinic_model, stump
from tests.report.reports import estimator_of, rows_of


def summary_of(model, X, y, weights=None):
    return summarise(estimator_of(model), rows_of(model, pd.DataFrame(X), y, weights), None)


@pytest.fixture
def held_out():
    rng = np.random.default_rng(0)
    given = rng.random(500)
    labels, proba = (rng.random(500) < given) * 1, np.column_stack([1 - given, given])
    return ClassPredictions(labels, proba, (given >= 0.33) * 1, rng.integers(1, 4, 500) * 1.0)


def test_confusion_and_thresholds_equal_scikit_learns(held_out):
    found, weighted = mistakes(held_out, 1, 0.33), {"sample_weight": held_out.weights}
    expected = confusion_matrix(held_out.labels, held_out.decided, **weighted)
    np.testing.assert_array_equal(found.confusion, expected)
    (in_use,) = [choice for choice in found.choices if choice.is_in_use]
    assert (in_use.missed, in_use.false_alarms) == (expected[1, 0], expected[0, 1])
    for choice in found.choices:
        pair = held_out.labels, held_out.proba[:, 1] >= choice.threshold
        assert choice.sensitivity == pytest.approx(recall_score(*pair, **weighted))
        assert choice.specificity == pytest.approx(recall_score(*pair, pos_label=0, **weighted))
        assert choice.precision == pytest.approx(precision_score(*pair, **weighted))


def test_a_rare_class_gets_low_thresholds_too(held_out):
    rare = ClassPredictions(
        (np.arange(500) < 9) * 1, held_out.proba, held_out.decided, held_out.weights
    )
    assert mistakes(rare, 1, None).choices[0].threshold == 0.005
    assert mistakes(held_out, 1, None).choices[0].threshold == 0.05


def test_fallbacks_and_gaps_are_counted_on_all_rows_though_charts_take_a_sample(monkeypatch):
    monkeypatch.setattr(sample, "MOST_ROWS", 100)
    monkeypatch.setattr(sample, "_BLOCK_ROWS", 300)
    X = {"weight": [np.nan] * 7 + [1.0] * 993, "height": [1e-12, 0.0, -1e-12, 2.0] * 250}
    model = clinic_model(stump(Cut(0, 0.0)), ["weight / height"], fills={0: 1.0})
    summary = summary_of(model, X, ["ill"] * 10 + ["well"] * 990)
    assert (summary.profiles[0].fell_back, summary.profiles[0].n_missing) == (250, 7)
    assert (summary.n_sampled, summary.band_counts) == (100, [990, 10])


def test_codes_and_rows_outside_a_condition_are_counted_and_not_drawn():
    rng = np.random.default_rng(0)
    X = {name: rng.uniform(40, 80, 100) for name in ("bureau_score", "debt", "income", "age")}
    X |= {"job": "fixed", "owner": [1.0] * 30 + [0.0] * 70}
    X["bureau_score"][:8] = [-9] * 5 + [np.nan] * 3
    profiles = summary_of(loan_model(), X, [0, 1] * 50).profiles
    score, age_of_owners = profiles[0], profiles[-1]
    assert (score.n_missing, score.n_apart, age_of_owners.n_apart) == (3, 5, 70)
    assert min(score.distribution.edges[0], age_of_owners.distribution.edges[0]) >= 40


def test_shares_follow_the_weights():
    model = clinic_model(stump(Groups(0, ((0,), (1,)))), ["smoker"])
    X, y = {"smoker": ["no", "yes", None, "yes"]}, ["well", "well", "ill", "ill"]
    summary = summary_of(model, X, y, weights=np.array([3.0, 1, 1, 1]))
    tally = summary.profiles[0].distribution
    assert (summary.n_rows, tally.values) == (4, ["no", "yes", "(missing)"])
    assert tally.shares.tolist() == [[0.75, 0.25, 0], [0, 0.5, 0.5]]


def test_an_outlier_does_not_squeeze_a_histogram():
    X, y = {"weight": [*np.linspace(0, 1, 99), 1e300]}, ["well"] * 50 + ["ill"] * 50
    (profile,) = summary_of(clinic_model(stump(Cut(0, 0.5)), ["weight"]), X, y).profiles
    histogram = profile.distribution
    assert (histogram.is_trimmed, profile.cuts) == (True, [0.5])
    assert histogram.edges[-1] < 2
    np.testing.assert_allclose(histogram.shares.sum(axis=1), 1)
    assert not histogram.shares[0, histogram.edges[:-1] > 0.5].any()


def test_the_strongest_feature_comes_first_and_the_plot_keeps_a_rare_class():
    rng, is_ill = np.random.default_rng(0), np.arange(5000) < 40
    X = {"weight": rng.normal(size=5000), "height": rng.normal(size=5000) + 9 * is_ill}
    weak = Node((50.0, 50.0), (), Cut(0, 0.0), (1, 2), (1.0, 0.0))
    strong = Node((49.0, 50.0), (), Cut(1, 4.0), (3, 4), (1.0, 0.0))
    well, ill = Node((49.0, 0.0), (1.0, 0.0)), Node((0.0, 50.0), (0.0, 1.0))
    tree = Tree((weak, Node((1.0, 0.0), (1.0, 0.0)), strong, well, ill))
    for learner in (tree, Bayes((0.5, 0.5), (Normal(1.0, (0.0, 0.0), (1.0, 1.0)),) * 2)):
        model = clinic_model(learner, ["weight", "height"])
        plot = summary_of(model, X, np.where(is_ill, "ill", "well")).scatter
        assert (plot.x.label, plot.y.label) == ("height", "weight")
        assert np.bincount(plot.labels).tolist() == [MOST_POINTS - 40, 40]
