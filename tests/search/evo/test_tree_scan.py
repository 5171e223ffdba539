import numpy as np
import pytest

from evofeat.search.evo.tree.scan import binned_gains, ordered_gains
from tests.naive import cuts

KINDS = ["two classes", "five classes", "probabilities", "leanings"]


def stats_of(kind, signal, rng):
    """Rows' statistics that follow the signal, and whether they are for routing."""
    noisy, weights = signal + rng.normal(0, 0.5, len(signal)), rng.uniform(0.1, 3, (len(signal), 1))
    if kind == "leanings":
        return weights * noisy[:, None], True
    if kind == "probabilities":
        scores = np.exp(np.outer(noisy, [-1, 0, 1]))
        return weights * scores / scores.sum(axis=1, keepdims=True), False
    edges = [0] if kind == "two classes" else [-1, 0, 0.5, 1]
    return weights * np.eye(len(edges) + 1)[np.digitize(noisy, edges)], False


@pytest.mark.parametrize("kind", KINDS)
def test_ordered_gains_are_those_of_the_definition(kind):
    rng = np.random.default_rng(0)
    stats, routing = stats_of(kind, rng.normal(size=40), rng)
    order = rng.permutation(40)
    rows = stats[order].tolist()
    expected = [cuts.gain(rows[:count], rows[count:], routing) for count in range(1, 40)]
    np.testing.assert_allclose(ordered_gains(order, stats, routing), expected, atol=1e-9)


@pytest.mark.parametrize("kind", KINDS)
def test_binned_gains_lie_just_below_the_best_whatever_the_scale_and_tails(kind):
    rng = np.random.default_rng(1)
    signal = rng.normal(size=150)
    stats, routing = stats_of(kind, signal, rng)
    values = np.array([signal, np.sinh(3 * signal), 1e9 + signal, signal * 1e-200, signal * 1e307])
    best = cuts.best_gain(signal.tolist(), stats.tolist(), routing)
    gains = binned_gains(values, stats, routing)
    assert (gains <= best + 1e-9).all()
    assert (gains >= 0.9 * best).all()


@pytest.mark.parametrize("kind", KINDS)
def test_binned_gains_are_exact_on_rare_events_and_nothing_on_a_constant(kind):
    rng = np.random.default_rng(2)
    stats, routing = stats_of(kind, rng.normal(size=100), rng)
    rare = np.isin(np.arange(100), [1, 2, 50]) * 1.0
    values = np.array([rare, 1 - rare, np.full(100, 7.0)])
    expected = [cuts.best_gain(row.tolist(), stats.tolist(), routing) for row in values]
    np.testing.assert_allclose(binned_gains(values, stats, routing), expected, atol=1e-9)
