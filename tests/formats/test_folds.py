"""A checkpoint folder of an earlier release must still resume. Never rewrite a sample."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

from evofeat.evaluation.fits.checkpoint_folder import VERSION
from evofeat.evaluation.fits.job import Job
from tests.formats.stored import compare

HERE = Path(__file__).parent
SAMPLES = sorted(HERE.glob("v*/*.folds"))


def test_every_version_has_a_sample():
    plans = [msgspec.msgpack.decode((sample / "plan").read_bytes()) for sample in SAMPLES]
    assert {plan["version"] for plan in plans} == {*range(1, VERSION + 1)}


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_stored_folds_give_their_scores_without_a_fit(sample, tmp_path, monkeypatch):
    monkeypatch.setattr(Job, "run", lambda _: pytest.fail("a stored fold was fitted again"))
    (found,) = compare(sample, shutil.copytree(sample, tmp_path / "kept")).json["data"].values()
    (expected,) = sample.parent.glob(f"{sample.stem}.*.json")
    metric = expected.name.split(".")[1]
    scores = {model: each[metric] for model, each in found["scores"].items()}
    assert scores == pytest.approx(json.loads(expected.read_text()))


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("plan", lambda content: content.replace(b"version\x01", b"version\x63"), "newer"),
        ("3.result", lambda content: content[:-5], "3.result is damaged"),
    ],
)
def test_a_newer_or_damaged_folder_is_told_apart(name, change, message, tmp_path):
    sample = HERE / "v1" / "compare.folds"
    path = shutil.copytree(sample, tmp_path / "kept") / name
    path.write_bytes(change(path.read_bytes()))
    assert message in compare(sample, path.parent).error
