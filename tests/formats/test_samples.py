"""What earlier releases stored must still open. Never rewrite a sample: add a folder."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evofeat import EvofeatError, load
from evofeat.model.file import VERSION
from evofeat.search.checkpoint import VERSION as CHECKPOINT_VERSION
from evofeat.search.progress import watching
from tests.estimators.quick import quick

HERE = Path(__file__).parent


def samples(pattern):
    return pytest.mark.parametrize("path", sorted(HERE.glob(pattern)), ids=lambda path: path.name)


def rows_beside(path):
    table = pd.read_csv(path.with_name("rows.csv"))
    return table.drop(columns="class"), table["class"]


def test_the_current_versions_have_samples():
    assert len(list(HERE.glob(f"v{VERSION}/*.model.json"))) >= 8
    assert len(list(HERE.glob(f"v{CHECKPOINT_VERSION}/*.checkpoint"))) >= 7


@samples("v*/*.model.json")
def test_a_stored_model_predicts_as_it_did(path):
    expected = json.loads(path.with_name("expected.json").read_text())[path.name]
    model, X = load(path), rows_beside(path)[0][: len(expected["classes"])]
    assert model.predict(X).tolist() == expected["classes"]
    np.testing.assert_allclose(model.predict_proba(X), expected["proba"], atol=1e-9)


@samples("v*/*.checkpoint")
def test_a_stored_search_goes_on_from_its_step(path, tmp_path):
    X, y = rows_beside(path)
    steps = []
    with watching(lambda step, _: steps.append(step)):
        model = quick(path.stem, checkpoint=shutil.copy(path, tmp_path)).fit(X, y)
    assert steps[0] == 4
    assert model.score(X, y) > 0.7


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace('"version": 1', '"version": 99'), "version 99.*Upgrade"),
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: '{"model": "of another program"}', "not an evofeat model"),
    ],
)
def test_a_newer_damaged_or_foreign_file_is_told_apart(change, message, tmp_path):
    (tmp_path / "model.json").write_text(change((HERE / "v1" / "evo.model.json").read_text()))
    with pytest.raises(EvofeatError, match=message):
        load(tmp_path / "model.json")
