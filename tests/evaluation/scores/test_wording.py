import pytest

from evofeat.evaluation.scores.wording import change_text


@pytest.mark.parametrize(
    ("metric", "change", "text"),
    [
        ("accuracy", 0.031, "+3.1"),
        ("accuracy", -0.0002, "-0.02"),
        ("accuracy", 0.3 - 0.1 - 0.2, "+0.0"),
        ("log_loss", 0.00004, "+0.00004"),
        ("log_loss", 0.1 + 0.2 - 0.3, "+0.000"),
    ],
)
def test_a_small_change_shows_its_sign_unless_it_is_rounding(metric, change, text):
    assert change_text(metric, change) == text
