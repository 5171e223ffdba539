"""What a model keeps of its training rows."""

import json

import numpy as np
import pandas as pd
import pytest

from evofeat import EvoClassifier, EvofeatError, load
from evofeat.estimators.base import model_of
from evofeat.model.characteristics import training_table
from evofeat.model.population import Distribution, Tally
from tests.cli.program import run


def loans(n_rows=600, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "score": rng.normal(70, 10, n_rows).round(),
            "debt": rng.lognormal(0, 0.5, n_rows),
            "job": rng.choice(["fixed", "free", "none"], n_rows),
            "owner": rng.integers(0, 2, n_rows),
        }
    )
    log_odds = (70 - X.score) / 10 + X.debt + 1.5 * (X.job == "none") - 1.5 * X.owner - 1
    X.loc[rng.random(n_rows) < 0.1, "debt"] = np.nan
    X.loc[rng.random(n_rows) < 0.05, "score"] = -9
    return X, pd.Series(log_odds + rng.logistic(size=n_rows) > 0, name="bad").astype(int)


X, Y = loans()


def fitted(X=X, y=Y, sample_weight=None, **settings):
    settings |= {"special_values": [-9], "required": list(X), "random_state": 0, "n_jobs": 1}
    return EvoClassifier(**settings).fit(X, y, sample_weight)


@pytest.fixture(scope="module")
def model():
    return fitted()


def cells(estimator):
    """By column and label."""
    table, name = {}, ""
    for first, label, *texts in training_table(model_of(estimator))[1:]:
        name = first or name
        table[name, label] = texts
    return table


def test_the_characteristics_are_those_that_pandas_gives(model):
    table, parts = cells(model), [X, X[Y == 0], X[Y == 1]]

    def shares(holds):
        return [f"{holds(part).sum()} ({holds(part).mean():.1%})" for part in parts]

    assert table["Rows", ""] == [str(len(part)) for part in parts]
    assert table["job", "none"] == shares(lambda part: part.job == "none")
    assert table["owner", "1"] == shares(lambda part: part.owner == 1)
    assert table["debt", "missing"] == shares(lambda part: part.debt.isna())
    assert table["score", "code -9"] == shares(lambda part: part.score == -9)
    for name in ("score", "debt"):
        known = (part[name][part[name] > 0] for part in parts)
        ends = (np.quantile(x, [0.5, 0.25, 0.75], method="averaged_inverted_cdf") for x in known)
        assert table[name, ""] == ["{:.4g} ({:.4g} to {:.4g})".format(*each) for each in ends]


def test_weights_count_as_repeated_rows_and_class_weights_do_not_count(model):
    counts = np.arange(len(X)) % 3
    rows = X.index.repeat(counts)
    weighted = model_of(fitted(sample_weight=counts)).population
    assert weighted.columns == model_of(fitted(X.loc[rows], Y[rows])).population.columns
    assert cells(fitted(class_weight={1: 9})) == cells(model)


def test_every_document_gives_them(model, tmp_path):
    model.save(tmp_path / "model.json")
    saved, median = load(tmp_path / "model.json"), cells(model)["debt", ""][0].split()[0]
    assert model_of(saved).population == model_of(model).population
    summary = saved.summary()
    assert median in summary.characteristics["Training rows"].str.split().str[0].tolist()
    shown = run("show", tmp_path / "model.json").out
    for text in (repr(summary), summary._repr_html_(), shown, saved.export("latex")):
        assert median in text.partition("Characteristic")[2]


def test_a_smaller_model_has_its_own_record():
    whole = EvoClassifier(random_state=0, n_jobs=1).fit(X, Y)
    small = model_of(whole.at_effects(1))
    assert list(small.population.columns) == small.needed_columns()
    assert small.population.prediction != model_of(whole).population.prediction


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (np.arange(1000.0), [100] * 10),
        ([0.0] * 950 + list(range(1, 51)), [950, 50]),
        (list(range(50)) + [50.0] * 950, [50, 950]),
        ([0.3] * 500 + [0.1 + 0.2] * 100 + [0.0] * 200 + [1.0] * 200, [200, 600, 200]),
    ],
)
def test_bands_are_tenths_as_far_as_ties_allow(values, expected):
    tally = Tally.of(np.array(values), np.ones(1000))
    assert list(Distribution((), tally.cuts(0.0)).counting(tally).rows) == [*expected, 0]


@pytest.mark.parametrize(
    "damage",
    [
        lambda p: p["outcome"]["rows"].pop(),
        lambda p: p["prediction"]["cuts"].reverse(),
        lambda p: p["columns"]["2"].update(values=[0, 1, 7]),
        lambda p: p["columns"].update({"9": p["outcome"]}),
        lambda p: p["by_class"].pop(),
        lambda p: p.update(formulas={"40": p["outcome"]}),
        lambda p: p["outcome"].update(rows=[0, 0, 0, 0]),
    ],
)
def test_a_damaged_record_is_refused(model, damage, tmp_path):
    model.save(path := tmp_path / "model.json")
    content = json.loads(path.read_text())
    damage(content["population"])
    path.write_text(json.dumps(content))
    with pytest.raises(EvofeatError, match="damaged"):
        load(path)


def test_the_plots_histogram_is_highest_where_the_rows_are():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"pressure": rng.normal(130, 15, 2000)})
    y = X.pressure / 15 + rng.logistic(size=2000) > 9
    model = EvoClassifier(random_state=0).fit(X, y)
    first, last = model.effects_["at"].iloc[[0, -1]]
    tallest = max(model.plot().axes[0].patches, key=lambda bar: bar.get_height())
    assert first + tallest.get_center()[0] * (last - first) == pytest.approx(130, abs=8)
