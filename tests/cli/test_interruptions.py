import json
import os
import signal
import sys

import pytest

import evofeat
from tests.cli.program import QUICK_GAP, patients, run, started, wait_until, written

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("evofeat.report.page.report_html", lambda *_, **__: "blank")
    return written(patients(), "data.csv")


def test_ctrl_c_saves_the_best_model(data, tmp_path):
    endless = ["--method", "kaizen", "--set", "cycles=1000000000"]
    with started("fit", data, *endless, "--checkpoint", "state", "--out", ".", "--json") as process:
        wait_until((tmp_path / "state").exists, process)
        os.killpg(process.pid, signal.SIGINT)
        out, err = process.communicate(timeout=300)
    assert process.returncode == 130
    assert "Traceback" not in err
    assert json.loads(out)["interrupted"]
    assert evofeat.load("model.json").formulas_ == json.loads(out)["formulas"]


def test_ctrl_c_ends_the_worker_processes_quietly(data, tmp_path):
    endless = ["--method", "kaizen", "--set", "cycles=1000000000", "--jobs", 2]
    with started("compare", data, *endless, "--checkpoint", "kept") as process:
        wait_until(lambda: len(list(tmp_path.glob("kept/*.search"))) == 2, process)
        os.killpg(process.pid, signal.SIGINT)
        # The pipes close only when the worker processes have ended too.
        out, err = process.communicate(timeout=300)
    assert (process.returncode, out) == (130, "")
    assert "Traceback" not in err


def test_after_a_kill_in_the_search_and_one_in_the_folds_fit_ends_as_if_unbroken(data, tmp_path):
    command = ["fit", data, "--method", "kaizen", "--set", "cycles=30", "--folds", 2]
    command += ["--jobs", 1, "--out", ".", "--json"]
    unbroken, model = run(*command).json, (tmp_path / "model.json").read_bytes()
    (tmp_path / "model.json").unlink()
    command += ["--checkpoint", "state"]
    for sign in ("state", "state.folds/1.*"):
        with started(*command) as process:
            wait_until(lambda sign=sign: any(tmp_path.glob(sign)), process)
        assert process.returncode == -signal.SIGKILL
    first_fold = (tmp_path / "state.folds/0.result").stat()
    assert run(*command).json == unbroken
    assert (tmp_path / "model.json").read_bytes() == model
    assert (tmp_path / "state.folds/0.result").stat().st_ino == first_fold.st_ino
    assert "different" in run(*command, "--seed", 1).error


def test_a_killed_compare_leaves_no_process_and_keeps_its_folds(data, tmp_path):
    command = ["compare", data, *QUICK_GAP, "--no-baselines", "--repeats", 3, "--json"]
    with started(*command, "--jobs", 2, "--checkpoint", "kept") as process:
        wait_until(lambda: any(tmp_path.glob("kept/*.result")), process)
        process.kill()
        # The pipes close only when the worker processes have ended too.
        process.communicate(timeout=60)
    kept = {path: path.stat().st_ino for path in tmp_path.glob("kept/*.result")}
    resumed = run(*command, "--jobs", 1, "--checkpoint", "kept").json
    assert 0 < len(kept) < 15
    assert {path: path.stat().st_ino for path in kept} == kept
    assert resumed == run(*command, "--jobs", 1).json
