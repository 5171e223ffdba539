"""The parts of a scorecard's finishing, against brute force."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from evofeat.formula.formula import column
from evofeat.outcomes.binomial import Binomial
from evofeat.rounding import as_doubles
from evofeat.search.evo.effects.gate import Constraints
from evofeat.search.evo.effects.task import Task
from evofeat.search.evo.effects.tuning import SCORECARD
from evofeat.search.evo.scorecard.bands import along_trend
from evofeat.search.evo.scorecard.card import Card
from evofeat.search.evo.scorecard.conditions import Conditions
from evofeat.search.evo.scorecard.points import PointSearch, Quadratic
from evofeat.search.evo.scorecard.settings import CARD, CardTuning
from evofeat.search.evo.scorecard.thresholds import lengths, off_edges, round_thresholds
from evofeat.search.problem import Problem


@given(st.sets(st.integers(-300, 300), min_size=3), st.sampled_from([1, 3, 10, 100, 1e9]))
def test_thresholds_part_the_values_alike_in_either_precision(numbers, divisor):
    values = np.array(sorted(numbers)) / divisor
    cuts = off_edges(round_thresholds(values, np.ones(len(values)), 8), values, allows_ties=True)
    places = np.searchsorted(values, cuts)
    assert len(places)
    assert (np.diff([0, *places, len(values)]) > 0).all()
    np.testing.assert_array_equal(np.searchsorted(as_doubles(values.astype("f")), cuts), places)


@pytest.mark.parametrize(
    ("values", "allows_ties", "expected"),
    [
        ([0.6, 0.7, 0.8], True, [0.65, 0.8]),
        ([0.6, 0.7, 0.8], False, [0.65, 0.75]),
        ([0.6, 0.69999999, 0.8], True, [0.65, 0.8]),
        ([0.6, 0.71, 0.9], False, [0.7, 0.8]),
        ([0.7, 0.75, 0.9], True, [0.8]),
        ([0.6999, 0.7, 0.9], False, [0.7, 0.8]),
    ],
)
def test_a_threshold_on_an_edge_moves_into_the_gap_below(values, allows_ties, expected):
    assert off_edges(np.array([0.7, 0.8]), np.array(values), allows_ties).tolist() == expected


def test_a_rounder_threshold_costs_less():
    ages = np.arange(20.0, 90)
    sixty, sixty_five, sixty_seven = lengths(np.array([60.0, 65, 67]), ages, np.ones(70))
    assert 0 == sixty < sixty_five < sixty_seven


def test_the_search_for_points_comes_close_to_the_best_of_all():
    signs = [np.array([0.0, 1, 1]), np.array([0.0, -1]), np.array([0.0, 0])]
    every = np.array(list(product(range(4), repeat=7)), float)
    every = every[(np.diff(every) * np.concatenate(signs)[1:] >= 0).all(axis=1)]
    shares = []
    for rng in map(np.random.default_rng, range(20)):
        design = np.hstack([np.eye(len(each))[rng.integers(len(each), size=60)] for each in signs])
        curvature = 20 * np.cov(design.T)
        heights = np.concatenate(
            [np.sort(rng.random(3)) * 3, -np.sort(rng.random(2)), rng.random(2)]
        )
        shape = Quadratic(curvature @ heights, curvature)
        gains = (every @ shape.pull).clip(0) ** 2 / ((every @ curvature * every).sum(1) + 1e-9) / 2
        score, points = PointSearch(shape, signs, 3, 0.0).best(heights)[0]
        assert score == pytest.approx(gains[(every == points).all(axis=1)].item())
        shares.append(score / gains.max())
    assert min(shares) > 0.99
    assert np.median(shares) == pytest.approx(1)


@pytest.fixture(scope="module")
def banded():
    """A fitter, the labels, and the finest bands of a number with gaps and of a level."""
    rng = np.random.default_rng(0)
    data = np.asfortranarray(np.column_stack([rng.normal(size=300), rng.integers(4, size=300)]))
    labels = (data[:, 0] + data[:, 1] / 2 + rng.logistic(size=300) > 1).astype(np.int64)
    data[:30, 0] = np.nan
    problem = Problem(data, np.array([0, 4]), labels, 2, rng.uniform(1, 2, 300))
    task = Task(problem, Constraints(("x", "level")), SCORECARD, None)
    family = Binomial(task.whole.labels.astype(float), task.whole.weights)
    bands = [along_trend(column(at), task.fitter.sample, family.shares, 0, 4) for at in (0, 1)]
    return task.fitter, family, [bands[0].only(slice(None), [0]), bands[1]]


def test_running_sums_agree_with_the_conditions_columns(banded):
    fitter, family, bands = banded
    conditions = Conditions(bands, fitter, family, CARD)
    design = np.array([conditions.column(at) for at in range(len(conditions.owner))])
    by_row = np.random.default_rng(1).random((len(family.weights), 2))
    assert len(design) == 8
    np.testing.assert_allclose(conditions.products(by_row), design @ by_row)
    np.testing.assert_allclose(conditions.squares(by_row[:, 0]), design**2 @ by_row[:, 0])


def test_a_card_with_a_flat_prior_is_logistic_regression_on_its_bands(banded):
    fitter, family, bands = banded
    bands = [bands[0].only([1], [0]), bands[1].only([1], [])]
    card = Card(bands, fitter.sample, family, CardTuning(step_scale=1e3))
    dummies = np.hstack([item.cells[:, None] == item.entries[1:] for item in card.items])
    peer = LogisticRegression(C=1e9, tol=1e-9).fit(dummies, family.shares, family.weights)
    np.testing.assert_allclose(card.posterior.scores[0], peer.decision_function(dummies), atol=0.02)
