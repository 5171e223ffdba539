import numpy as np
import pandas as pd
import pytest

from benchmarks import store
from benchmarks.accuracy import chart, suites
from benchmarks.accuracy.results import by_model, key_of, on_common_splits, stored_fits, summary
from benchmarks.peers import models
from benchmarks.peers.isolation import Unfinished, isolated


@pytest.fixture
def command(data_folder, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["accuracy", "paper", *arguments, "--data", data_folder])
        suites.main()
        return capsys.readouterr().out

    return run


@pytest.fixture
def calls(monkeypatch):
    """The seed of each fit of "slow", which is stopped on split 1."""
    seeds = []

    def slow(X, y, X_test, seed):
        seeds.append(seed)
        if seed == 1:
            raise Unfinished("was stopped after 5 s")
        return models.logistic(X, y, X_test, seed)

    monkeypatch.setitem(suites.CONTENDERS, "slow", slow)
    monkeypatch.setitem(suites.ISOLATED, "slow", slow)
    return seeds


def test_a_run_resumes_unless_it_is_fresh(command, calls):
    assert command("slow", "--splits", "1") == command("slow", "--splits", "1")
    assert len(calls) == 10
    command("slow", "--splits", "1", "--fresh")
    assert len(calls) == 20


def test_a_stopped_model_is_reported_and_not_tried_again(command, calls):
    assert "slow was stopped after 5 s on liver, glass" in command("slow", "--splits", "3")
    assert calls == [0] * 10 + [1] * 10


def test_stored_fits_nothing(command, calls):
    with pytest.raises(SystemExit, match="No fit of slow"):
        command("slow", "--stored")
    assert not calls


def test_a_failed_measurement_leaves_nothing_behind():
    with pytest.raises(ZeroDivisionError):
        store.kept("a/0.1", lambda: {"figure": 1 / 0})
    assert store.kept("a/0.1", lambda: {"figure": 1}) == {"figure": 1}
    assert store.kept("a/0.3", lambda: {"figure": 3}) == {"figure": 3}


@pytest.fixture
def uneven_fits():
    accuracies = {
        "evo": {"a": [60, 70, 0], "b": [90, 0], "c": [0]},
        "ebm": {"a": [50, 60], "b": [70, None], "c": [None]},
    }
    for model, sets in accuracies.items():
        for name, splits in sets.items():
            for split, figure in enumerate(splits):
                figures = (
                    {"unfinished": "failed"} if figure is None else {"accuracy": figure, "size": 5}
                )
                store.kept(key_of(model, name, split), dict, figures)
    return stored_fits("abc", list(accuracies), range(20))


def test_models_meet_only_on_the_splits_that_all_finished(uneven_fits):
    means = by_model(on_common_splits(uneven_fits)).accuracy
    assert means.to_dict() == {"evo": 77.5, "ebm": 62.5}
    text = summary(uneven_fits)
    assert "| ebm | 55.0 | 70.0 | **62.50** |" in text
    assert "| splits | 2 | 1 |" in text
    assert "ebm failed on b, c." in text


def test_the_chart_shows_the_tables_means(uneven_fits):
    (axes,) = chart.chart(on_common_splits(uneven_fits)).axes
    assert [line.get_xydata().tolist() for line in axes.lines] == [[[5, 77.5]], [[5, 62.5]]]
    assert [t.get_text() for t in axes.texts if t.get_visible()] == ["evofeat's default", "EBM"]
    assert axes.get_title() == "Means over 2 data sets, 3 splits in all"


def test_a_peer_answers_the_same_from_its_own_process():
    X = pd.DataFrame({"a": [0, 1, np.nan, 3, 4, 9], "b": [*"xyxyxx"]})
    y = np.array([0, 0, 0, 1, 1, 1])
    apart, here = isolated("logistic", X, y, X, 0), models.logistic(X, y, X, 0)
    np.testing.assert_allclose(apart.proba, here.proba)
    assert (apart.size, apart.numbers) == (here.size, here.numbers)


def test_a_peer_is_stopped_at_its_limit():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(20_000, 4)))
    with pytest.raises(Unfinished, match="stopped after 1 s"):
        isolated("forest", X, rng.integers(2, size=len(X)), X[:1], 0, limit=1)
