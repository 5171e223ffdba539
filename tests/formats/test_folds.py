"""A checkpoint folder of an earlier release must still resume. Never rewrite a sample."""

import json
import shutil
from pathlib import Path

import pytest

from evofeat.evaluation.fits.checkpoint_folder import VERSION
from evofeat.evaluation.fits.job import Job
from tests.cli.program import run

HERE = Path(__file__).parent
OPTIONS = ["--method", "evo", "--set", "max_size=20", "--folds", 2, "--jobs", 1, "--json"]


def compare(sample, folder):
    return run("compare", sample.with_name("rows.csv"), *OPTIONS, "--checkpoint", folder)


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_stored_folds_give_their_scores_without_a_fit(version, tmp_path, monkeypatch):
    sample = HERE / f"v{version}" / "compare.folds"
    monkeypatch.setattr(Job, "run", lambda _: pytest.fail("a stored fold was fitted again"))
    (found,) = compare(sample, shutil.copytree(sample, tmp_path / "kept")).json["data"].values()
    expected = json.loads(sample.with_name("compare.log_loss.json").read_text())
    log_loss = {model: scores["log_loss"] for model, scores in found["scores"].items()}
    assert log_loss == pytest.approx(expected)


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
