"""What earlier releases stored must still open. Never rewrite a sample: add a folder."""

import json
import re
import shutil
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pytest

from evofeat import EvofeatError, load
from evofeat.estimators.methods import METHODS
from evofeat.formula.operators import OPERATORS
from evofeat.model import file
from evofeat.search.checkpoint import VERSION as CHECKPOINT_VERSION
from evofeat.search.progress import watching
from tests.formats.stored import CHECKPOINTS, search_of

HERE = Path(__file__).parent


def samples(pattern):
    paths = sorted(HERE.glob(pattern))
    return pytest.mark.parametrize("path", paths, ids=[f"{p.parent.name}/{p.name}" for p in paths])


def words_of_the_format():
    """Every key and every kind that a model file can hold."""
    schema = msgspec.json.schema(file._File)["$defs"].values()
    fields = [field for struct in schema for field in struct["properties"].items()]
    return {word for key, rule in fields for word in (key, *rule.get("enum", ()))}


def test_the_samples_hold_every_method_key_kind_and_operator():
    paths = list(HERE.glob(f"v{file.VERSION}/*.model.json"))
    models = [file.load_model(path)[0] for path in paths]
    assert {model.method for model in models} == METHODS.keys()
    words = set(re.findall(r'"(\w+)"', "".join(path.read_text() for path in paths)))
    assert words_of_the_format() <= words
    used = [model.features[f] for model in models for f in model.learner.used_features()]
    assert OPERATORS.keys() <= {part.op for formula in used for part in formula.walk()}
    assert {path.stem for path in HERE.glob(f"v{CHECKPOINT_VERSION}/*.checkpoint")} == CHECKPOINTS


def test_the_manual_names_every_key_and_kind():
    manual = (HERE.parents[1] / "docs" / "model-file.md").read_text(encoding="utf-8")
    assert words_of_the_format() <= set(re.findall(r"`(\w+)`", manual))


@pytest.mark.filterwarnings("ignore::evofeat.EvofeatWarning")
@samples("v*/*.model.json")
def test_a_stored_model_predicts_as_it_did(path):
    expected = json.loads(path.with_name("expected.json").read_text())[path.name]
    model, X = load(path), pd.read_csv(path.with_name("new_rows.csv"))
    if "outputs" in expected:
        fitted = file.load_model(path)[0]
        outputs = pd.DataFrame(fitted.link.outputs(fitted.scores(X)))
        np.testing.assert_allclose(outputs, pd.DataFrame(expected["outputs"]), rtol=1e-9, atol=1e-9)
        return
    assert model.predict(X).astype(str).tolist() == expected["classes"]
    np.testing.assert_allclose(model.predict_proba(X), expected["proba"], rtol=0, atol=1e-9)


@samples(f"v{file.VERSION}/*.model.json")
def test_a_stored_model_is_written_as_it_was(path, tmp_path):
    load(path).save(tmp_path / "again.json")
    old, new = (json.loads(each.read_bytes()) for each in (path, tmp_path / "again.json"))
    for key in old.keys() - {"written_by", "settings"}:
        assert new[key] == old[key], key


@samples("v*/*.checkpoint")
def test_a_stored_search_goes_on_from_its_step(path, tmp_path):
    model, X, y = search_of(path, shutil.copy(path, tmp_path))
    steps = []
    with watching(lambda step, _: steps.append(step)):
        model.fit(X, y)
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
