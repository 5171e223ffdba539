import pytest

from evofeat.evaluation.scores.headline import headline_of
from evofeat.evaluation.scores.statistics import Difference, Interval


def headline(own, rivals, margin=0.02):
    """Each model is its AUC and log loss."""

    def scores(kind, values):
        pairs = zip(["auc", "log_loss"], values, strict=True)
        return {metric: kind(value, value - margin, value + margin) for metric, value in pairs}

    differences = {
        name: scores(Difference, [own[0] - auc, own[1] - loss])
        for name, (auc, loss) in rivals.items()
    }
    rivals = {name: scores(Interval, values) for name, values in rivals.items()}
    return headline_of(scores(Interval, own), rivals, differences, ["auc", "log_loss"])


@pytest.mark.parametrize(
    ("forest", "tone", "words"),
    [
        ((0.75, 0.5), "better", "It beats the usual alternatives: the best of them, forest, has"),
        ((0.81, 0.4), "plain", "clearly better: the best of them, forest, has AUC 0.810 to"),
        ((0.85, 0.4), "worse", "Forest does better: forest has AUC 0.850 to this model's 0.800"),
        ((0.8, 0.3), "worse", "Forest does better: forest has log loss 0.300 to"),
    ],
)
def test_it_says_plainly_who_wins(forest, tone, words):
    found = headline((0.8, 0.4), {"line": (0.7, 0.6), "forest": forest})
    assert found.text.startswith("On new rows, AUC is 0.800 (95% interval 0.780 to 0.820).")
    assert (found.tone, words in found.text) == (tone, True)


def test_beating_models_that_fit_noise_is_no_win():
    assert (
        headline((0.5, 0.69), {"forest": (0.45, 0.8)}).title == "Not clearly better than guessing"
    )
