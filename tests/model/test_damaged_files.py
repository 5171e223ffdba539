"""A damaged model file is refused with the package's error, or else works."""

import copy
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evofeat
from evofeat import EvofeatError
from evofeat.export.documents.text import describe
from evofeat.export.targets import export
from evofeat.model.effect_tables import summary_table
from evofeat.model.explain import explain
from evofeat.model.file import load_model, save_model
from evofeat.model.wording import view_of
from tests.export.effect_models import LINKS, LOAN_ROWS, loan_card, loan_model
from tests.table.test_properties import damaged

ODD_VALUES = [None, True, -1, 0, 1, 2, 10**6, 2**63, 0.5, -1e308, 1e308, "", "x", "(" * 500, [], {}]
GAP = {"population_size": 6, "random_state": 0, "n_jobs": 1, "cv": 2}
ESTIMATORS = {
    "tree": lambda: evofeat.C45Classifier(),
    "linear": lambda: evofeat.EvoClassifier(learner="linear", random_state=0, n_jobs=1),
    "bayes": lambda: evofeat.GAPClassifier(learner="bayes", **GAP),
    "knn": lambda: evofeat.GAPClassifier(learner="knn", **GAP),
}


def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=40), "b": rng.uniform(1, 2, 40)})
    X["c"] = rng.choice(["u", "v", "w"], 40)
    y = np.where(X["c"] == "u", "low", np.where(X["a"] * X["b"] > 0, "mid", "high"))
    return X.mask(rng.random(X.shape) < 0.05), y


@pytest.fixture(scope="module", params=ESTIMATORS)
def content(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model.json"
    ESTIMATORS[request.param]().fit(*table()).save(path)
    return path.read_bytes()


def edited(document, rng, part="learner"):
    """The document with one value, at any depth, replaced, removed or repeated."""
    parent = document = copy.deepcopy(document)
    key = part if rng.random() < 0.5 else list(document)[rng.integers(len(document))]
    while isinstance(parent[key], list | dict) and parent[key] and rng.random() < 0.9:
        parent = parent[key]
        keys = list(parent) if isinstance(parent, dict) else range(len(parent))
        key = keys[rng.integers(len(keys))]
    action = rng.random()
    if action < 0.15:
        del parent[key]
    elif action < 0.3 and isinstance(parent, list):
        parent.append(parent[key])
    else:
        parent[key] = ODD_VALUES[rng.integers(len(ODD_VALUES))]
    return document


def is_usable(path, X):
    try:
        model = evofeat.load(path)
        proba = model.predict_proba(X)
        model.predict(X)
        model.describe()
        model.explain(X)
        model.export("python")
    except EvofeatError:
        return False
    assert np.allclose(proba.sum(axis=1), 1)
    assert (proba >= 0).all()
    return True


def test_damaged_bytes(content, tmp_path):
    rng, path, X = np.random.default_rng(0), tmp_path / "model.json", table()[0][:8]
    outcomes = []
    for _ in range(100):
        path.write_bytes(damaged(content, rng))
        outcomes.append(is_usable(path, X))
    assert not all(outcomes)


def test_damaged_values(content, tmp_path):
    rng, path, X = np.random.default_rng(0), tmp_path / "model.json", table()[0][:8]
    document, outcomes = json.loads(content), set()
    for _ in range(150):
        path.write_text(json.dumps(edited(document, rng)))
        outcomes.add(is_usable(path, X))
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b'"version": 1', b'"version": "1"', "version"),
        (b'"method": "', b'"method": "\xff', "UTF-8|utf-8"),
        (b'"method": "', rb'"method": "\u001b[2J', "method"),
        (b'"counts": [', b'"counts": [-', "counts"),
        (b'"class_type": "', b'"class_type": "int8,', "type of its classes"),
    ],
)
def test_the_message_names_the_damage_once(old, new, cause, tmp_path):
    sample = (Path(__file__).parents[1] / "formats" / "v1" / "c45.model.json").read_bytes()
    sample = json.dumps(json.loads(sample)).encode()
    (tmp_path / "model.json").write_bytes(sample.replace(old, new))
    with pytest.raises(EvofeatError, match=f"is damaged: .*({cause})") as caught:
        evofeat.load(tmp_path / "model.json")
    assert str(caught.value).count("is damaged") == 1


def test_a_later_version_of_any_shape_asks_for_an_upgrade(tmp_path):
    later = {"classes": {}, "learner": {"kind": "forest"}, "version": 3, "format": "evofeat-model"}
    (tmp_path / "model.json").write_text(json.dumps(later))
    with pytest.raises(EvofeatError, match=r"format version 3.*Upgrade evofeat"):
        evofeat.load(tmp_path / "model.json")


def sum_is_usable(path):
    try:
        model = load_model(path)[0]
        numbers = explain(model, LOAN_ROWS, 2).filter(regex="^contribution|^survival|^probability")
        describe(model)
        summary_table(view_of(model))
        export(model, "python")
    except EvofeatError:
        return False
    assert np.isfinite(numbers.to_numpy(float)).all()
    return True


@pytest.mark.parametrize("model", [loan_card(), loan_model(), *map(loan_model, LINKS.values())])
def test_damaged_values_of_a_sum_of_effects(model, tmp_path):
    rng, path, outcomes = np.random.default_rng(0), tmp_path / "model.json", set()
    save_model(model, {}, path)
    assert describe(load_model(path)[0]) == describe(model)
    document = json.loads(path.read_bytes())
    for trial in range(120):
        part = "link" if model.link and trial % 2 else "learner"
        path.write_text(json.dumps(edited(document, rng, part)))
        outcomes.add(sum_is_usable(path))
    assert outcomes == {True, False}
