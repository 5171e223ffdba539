"""The report on amounts, counts and times to an event."""

from types import SimpleNamespace

import numpy as np
import pytest
from lifelines import KaplanMeierFitter

from evofeat.evaluation.tasks.base import Answers
from evofeat.evaluation.tasks.survival.target import Survival
from evofeat.report.tasks.numbers import groups_of
from evofeat.report.tasks.survival import risk_groups
from tests.cli.program import run, written
from tests.cli.test_tasks import SURVIVAL, claims, costs, deaths
from tests.estimators.outcomes import signal, survival
from tests.export.test_views import Fragment


def with_a_slip():
    table = costs()
    table.loc[40, "cost"] = 1234.5
    return table


@pytest.mark.parametrize(
    ("table", "options", "in_order"),
    [
        (with_a_slip(), [], ["line 42 (1234.5", "Each effect", "Residuals"]),
        (claims(), ["--exposure", "years"], ["Poisson regression", "Each effect", "observed rate"]),
        (
            deaths(),
            [*SURVIVAL, "--horizon", 4],
            ["the time to “status”", "linear Cox model", "Survival by risk group", "risk by 4"],
        ),
    ],
    ids=["regression", "counts", "survival"],
)
def test_each_task_has_its_parts_and_no_word_of_classes(table, options, in_order, tmp_path):
    data = written(table, tmp_path / "data.csv")
    assert run("fit", data, *options, "--folds", 1, "--jobs", 1, "--out", tmp_path).status == 0
    text = Fragment((tmp_path / "report.html").read_text(encoding="utf-8")).text
    places = [text.index(part) for part in in_order]
    assert places == sorted(places)
    assert "class" not in text[places[0] : text.rindex("This run")].lower()


def test_a_groups_rate_is_its_counts_over_its_exposure():
    counts, exposure = np.array([0.0, 9, 4, 4]), np.array([1.0, 9, 1, 3])
    low, high = groups_of(np.array([1.0, 1, 3, 3]), counts / exposure, np.ones(4), exposure)
    assert (low.observed, high.observed, high.predicted) == pytest.approx((0.9, 2, 3))


def test_the_observed_risks_are_kaplan_and_meiers_and_hold_the_true_ones():
    X, y = survival(2000)
    chances = np.exp(-np.outer(np.exp(signal(X)), [2, 5]) / 20)
    target = Survival(y.time.to_numpy(), y.event.to_numpy(), (2, 5))
    answers, weights = Answers(signal(X).to_numpy(), chances), np.ones(2000)
    groups = risk_groups(SimpleNamespace(target=target, answers=answers, weights=weights))
    safest = y.iloc[np.argsort(-chances[:, 1])[: int(groups[0].weight)]]
    expected = 1 - KaplanMeierFitter().fit(safest.time, safest.event).predict([2, 5])
    assert [risk.observed.value for risk in groups[0].risks] == pytest.approx(list(expected))
    risks = [risk for group in groups for risk in group.risks]
    assert sum(r.observed.low <= r.predicted <= r.observed.high for r in risks) >= 7
