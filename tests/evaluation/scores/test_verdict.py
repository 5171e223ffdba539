from itertools import product

import numpy as np
import pytest

import evofeat
from benchmarks.accuracy.verdict import judged, random_table
from evofeat.evaluation.scores.statistics import Difference, Interval
from evofeat.evaluation.scores.verdict import judge


@pytest.mark.parametrize(
    ("metric", "difference", "verdict"),
    [
        ("accuracy", Difference(0.05, 0.01, 0.09), "better"),
        ("accuracy", Difference(-0.05, -0.09, -0.01), "worse"),
        ("log_loss", Difference(0.05, 0.01, 0.09), "worse"),
        ("log_loss", Difference(-0.05, -0.09, -0.01), "better"),
        ("accuracy", Difference(0.05, -0.01, 0.11), "inconclusive"),
        ("accuracy", Difference(0.0, 0.0, 0.0), "inconclusive"),
        ("accuracy", Difference(0.5), "inconclusive"),
        ("auc", None, "inconclusive"),
    ],
)
def test_the_verdict_follows_the_interval(metric, difference, verdict):
    own, other = {metric: Interval(0.8), "auc": Interval(0.8, 0.7, 0.9)}, {metric: Interval(0.8)}
    assert judge(metric, own, other, difference, "C4.5")[0] == verdict


def test_the_sentence_can_say_that_evolution_did_not_help():
    own, other = {"accuracy": Interval(0.8)}, {"accuracy": Interval(0.85)}
    assert judge("accuracy", own, other, Difference(-0.05, -0.09, -0.01), "C4.5")[1] == (
        "Evolution did not help, and made the model worse: held-out accuracy was 80.0%, against "
        "85.0% for C4.5 on the original columns, a difference of -5.0 points (95% interval -9.0 "
        "to -1.0)."
    )


def test_a_model_that_only_guesses_is_not_better_than_one_that_fits_the_noise():
    own = {"accuracy": Interval(0.7), "auc": Interval(0.5, 0.4, 0.6)}
    other, difference = {"accuracy": Interval(0.6)}, Difference(0.1, 0.05, 0.15)
    verdict, sentence = judge("accuracy", own, other, difference, "C4.5")
    assert verdict == "inconclusive"
    assert sentence.endswith("no better than guessing.")


def test_on_random_labels_evolution_is_hardly_ever_better():
    verdicts = [judged("evo", *random_table(seed, 100, 4), seed).verdict for seed in range(20)]
    assert verdicts.count("better") <= 1


def test_on_the_balance_scale_evolution_is_better():
    X = np.array(list(product(range(1, 6), repeat=4)))
    y = np.sign(X[:, 0] * X[:, 1] - X[:, 2] * X[:, 3])
    verdict = evofeat.compare([evofeat.EvoClassifier(n_jobs=1)], X, y).verdicts.loc["evo"]
    assert (verdict.verdict, verdict.metric) == ("better", "log_loss")
    assert "log loss" in verdict.sentence
