import numpy as np
import pytest
from scipy import stats

from evofeat.evaluation.rows import Part, Rows
from evofeat.evaluation.scores.paired import PairedScores
from evofeat.evaluation.scores.statistics import holm
from evofeat.evaluation.tasks.base import Answers
from evofeat.evaluation.tasks.classes.metrics import ClassMetricSet
from evofeat.evaluation.tasks.classes.target import Classes

CLASSES = np.arange(2)


def paired_scores(is_right, n_parts=1, groups=None):
    """Models that are right on the given rows, which are cut into equal parts."""
    n_rows = len(next(iter(is_right.values())))
    labels = np.arange(n_rows) % 2
    rows = Rows(None, Classes(labels, CLASSES), groups=groups)
    pieces = np.split(np.arange(n_rows), n_parts)
    answers = {
        name: [Answers(np.where(right, labels, 1 - labels)[piece], None) for piece in pieces]
        for name, right in is_right.items()
    }
    parts = [Part(rows, piece) for piece in pieces]
    return PairedScores(parts, answers, ClassMetricSet(CLASSES, 1), 1 / max(1, n_parts - 1))


def right_in_folds(counts, size=20):
    return np.concatenate([np.arange(size) < count for count in counts])


def test_differences_across_folds_have_the_nadeau_bengio_interval():
    first, second = [18, 17, 19, 16, 20], [15, 16, 15, 16, 17]
    paired = paired_scores({"a": right_in_folds(first), "b": right_in_folds(second)}, 5)
    difference = paired.differences("a", "b")["accuracy"]
    by_fold = np.subtract(first, second) / 20
    error = np.sqrt((1 / 5 + 1 / 4) * by_fold.var(ddof=1))
    assert difference.value == pytest.approx(0.11)
    assert (difference.low, difference.high) == pytest.approx(
        stats.t.interval(0.95, 4, 0.11, error)
    )
    assert difference.p_value == pytest.approx(2 * stats.t.sf(0.11 / error, 4))


def test_folds_that_happen_to_agree_do_not_give_certainty():
    first = np.tile([True] * 17 + [False] * 3, 5)
    second = np.tile([False] * 4 + [True] * 16, 5)
    difference = paired_scores({"a": first, "b": second}, 5).differences("a", "b")["accuracy"]
    assert difference.low < 0 < difference.value < difference.high


def test_equal_models_tie():
    right = right_in_folds([18, 12])
    difference = paired_scores({"a": right, "b": right}, 2).differences("a", "b")["accuracy"]
    assert (difference.low, difference.high, difference.p_value) == (0, 0, 1)


@pytest.mark.parametrize("right", [0, 37, 120])
def test_a_share_of_one_part_has_wilsons_interval(right):
    score = paired_scores({"a": np.arange(120) < right}).scores("a")["accuracy"]
    expected = stats.binomtest(right, 120).proportion_ci(method="wilson")
    assert (score.low, score.high) == pytest.approx(tuple(expected))


def test_copies_within_groups_do_not_narrow_an_interval():
    right = np.random.default_rng(0).random(40) < 0.7
    copies, groups = np.repeat(right, 10), np.repeat(np.arange(40), 10)
    each = (
        paired_scores({"a": right}),
        paired_scores({"a": copies}, groups=groups),
        paired_scores({"a": copies}),
    )
    alone, grouped, blind = (b.scores("a")["accuracy"] for b in each)
    assert grouped.high - grouped.low == pytest.approx(alone.high - alone.low, rel=0.1)
    assert blind.high - blind.low < (alone.high - alone.low) / 2


def test_intervals_of_one_part_cover_the_truth():
    rng, labels = np.random.default_rng(0), np.arange(100) % 2
    part, truth = Part.whole(Rows(None, Classes(labels, CLASSES))), stats.norm.cdf(1 / np.sqrt(2))
    covered, widths = 0, []
    for _ in range(100):
        chance = stats.norm.cdf(rng.normal(labels))
        answers = {"a": [Answers(1 * (chance > 0.5), np.column_stack([1 - chance, chance]))]}
        auc = PairedScores([part], answers, ClassMetricSet(CLASSES)).scores("a")["auc"]
        covered += auc.low <= truth <= auc.high
        widths.append(auc.high - auc.low)
    assert covered >= 90
    assert np.mean(widths) < 0.21


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


def test_a_difference_of_shares_stays_within_what_is_possible():
    paired = paired_scores({"a": right_in_folds([20, 5]), "b": right_in_folds([10, 10])}, 2)
    difference = paired.differences("a", "b")["accuracy"]
    assert (difference.low, difference.high) == (-1, 1)


def test_a_perfect_auc_in_every_fold_has_an_interval_though_the_pooled_one_is_lower():
    labels, pieces = np.arange(100) % 2, np.split(np.arange(100), 5)
    risks = 0.1 + 0.2 * labels + 0.15 * (np.arange(100) // 20)
    rows = Rows(None, Classes(labels, CLASSES))
    answers = [Answers(labels[p], np.column_stack([1 - risks, risks])[p]) for p in pieces]
    parts = [Part(rows, piece) for piece in pieces]
    auc = PairedScores(parts, {"a": answers}, ClassMetricSet(CLASSES, 1), 0.25).scores("a")["auc"]
    assert 0.9 < auc.low < auc.value == 1
