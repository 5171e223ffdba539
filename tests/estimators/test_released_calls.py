"""Calls that were written for the first release's default, a linear model, work with today's."""

import shutil
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pytest

from evofeat import EvoClassifier, load
from evofeat.search.checkpoint import Snapshot, _File, _unpack_array
from evofeat.search.evo.effects.tuning import TUNINGS
from evofeat.search.evo.first_version import FirstState
from tests.estimators.quick import table

FIRST_VERSION = Path(__file__).parents[1] / "formats" / "v1"
OPERATORS = "+ - * / % ^ ^2 ^3 > >= < <= neg log slog sqrt abs sin cos tan tanh sigmoid max min"
OPERATORS += " hypot mean"


def used(model, X, folder):
    """Calls every member that the first release had."""
    proba = model.predict_proba(X)
    np.testing.assert_allclose(proba.sum(axis=1), 1)
    assert model.transform(X).shape == (len(X), len(model.get_feature_names_out()))
    assert np.asarray(model.transform(X)).dtype == np.float64
    assert list(model.explain(X).prediction) == list(model.predict(X))
    assert all(model.export(to) for to in ("python", "sql", "latex", "dot"))
    assert model.describe()
    assert model.size_ == model.front_[-1]["size"] <= model.max_size
    for entry in model.front_:
        smaller = model.at_size(entry["size"])
        assert (smaller.formulas_, smaller.n_numbers_) == (entry["formulas"], entry["n_numbers"])
    model.set_threshold(0.3, model.classes_[0]).save(folder / "model.json")
    np.testing.assert_array_equal(load(folder / "model.json").predict(X), model.predict(X))
    return model


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "settings",
    [
        {"operators": OPERATORS.split()},
        {"operators": ["sin", "%", "^"]},
        {"operators": "+"},
        {"operators": [], "class_weight": "balanced"},
        {"class_weight": {"ill": 5, "well": 0.5}, "max_size": 1},
        {"formulas": ["a > 0", "(a > 0) * (b < 1)", 'site == "west"', "missing(c)", "mean(a,b,c)"]},
        {"formulas": ["a + b", "b + a", "2 * (a + b)", "a", "b", "a - a", "missing(a)"]},
        {"formulas": "c^2", "max_size": 2},
        {"formulas": ["a / b", "-a", 'c * (site == "north")'], "operators": [], "max_size": 10},
    ],
    ids=str,
)
def test_any_settings_give_a_model_with_every_member(settings, n_classes, tmp_path):
    X, y = table()
    y = np.where((X.c > 0.8) & (n_classes == 3), "odd", y)
    X.loc[::7, "c"] = np.nan
    model = used(EvoClassifier(random_state=0, **settings).fit(X, y), X, tmp_path)
    given = np.atleast_1d(settings.get("formulas", []))
    assert len(model.formulas_) >= max(len(given), 1)


@pytest.mark.parametrize("settings", [{}, {"learner": "linear"}], ids=str)
def test_a_checkpoint_keeps_its_history_and_formulas(settings, tmp_path):
    path, rows = FIRST_VERSION / "evo.checkpoint", pd.read_csv(FIRST_VERSION / "rows.csv")
    packed = msgspec.msgpack.decode(path.read_bytes(), type=_File).snapshot
    old = msgspec.msgpack.decode(packed, type=Snapshot[FirstState], dec_hook=_unpack_array)
    model = EvoClassifier(random_state=0, checkpoint=shutil.copy(path, tmp_path), **settings)
    model.fit(rows.drop(columns="class"), rows["class"])
    assert model.history_[: old.steps] == list(map(msgspec.structs.asdict, old.history))
    assert "site" in " ".join(model.formulas_)


@pytest.mark.parametrize("settings", [{}, {"learner": "linear"}], ids=str)
def test_a_checkpoints_formulas_open_the_search(settings, tmp_path, monkeypatch):
    # On 60 rows, a formula that paid its whole price would be dropped again.
    free = {name: replace(tuning, description=0.0) for name, tuning in TUNINGS.items()}
    monkeypatch.setattr(EvoClassifier, "_tunings", free)
    path, rows = FIRST_VERSION / "evo.checkpoint", pd.read_csv(FIRST_VERSION / "rows.csv")
    model = EvoClassifier(random_state=0, checkpoint=shutil.copy(path, tmp_path), **settings)
    model.set_params(max_time=0).fit(rows.drop(columns="class"), rows["class"])
    assert 'c * (site == "west")' in model.formulas_
