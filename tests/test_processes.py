"""What only a new process can show."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evofeat
from tests.estimators.quick import METHODS, quick, table

ROOT = Path(__file__).parent.parent
# The default compiles nothing, and the tree least.
FIT_ONE = """
from tests.estimators.quick import quick, table
from evofeat.jit.compiled import announce_first_compile
announce_first_compile(lambda: print("compiling"))
print(quick("evo").set_params(learner="tree").fit(*table(60)).describe())
"""
LOAD_AND_FIT_ALL = """
import sys, numpy as np, pandas as pd, evofeat
from tests.estimators.quick import METHODS, quick
X, y = pd.read_pickle(f"{sys.argv[1]}/table")
for method in METHODS:
    proba = evofeat.load(f"{sys.argv[1]}/{method}.json").predict_proba(X)
    np.save(f"{sys.argv[1]}/{method}.npy", proba)
    quick(method).fit(X, y).save(f"{sys.argv[1]}/{method}-again.json")
"""


def start(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    environment = {**os.environ, **{name: str(value) for name, value in environment.items()}}
    return subprocess.Popen(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True)


def output(process):
    printed, _ = process.communicate()
    assert process.returncode == 0
    return printed


@pytest.fixture(scope="module")
def description():
    return quick("evo").set_params(learner="tree").fit(*table(60)).describe() + "\n"


@pytest.mark.filterwarnings("ignore::evofeat.EvofeatWarning")
def test_another_process_loads_and_finds_the_same_models(tmp_path):
    X, y = table()
    X = X.assign(a=X.a * 1e-6, b=X.b * 1e6)
    pd.to_pickle((X, y), tmp_path / "table")
    models = {method: quick(method).fit(X, y) for method in METHODS}
    for method, model in models.items():
        model.save(tmp_path / f"{method}.json")
    output(start(LOAD_AND_FIT_ALL, tmp_path, PYTHONHASHSEED=12345, OPENBLAS_NUM_THREADS=2))
    for method, model in models.items():
        np.testing.assert_array_equal(np.load(tmp_path / f"{method}.npy"), model.predict_proba(X))
        again = (tmp_path / f"{method}-again.json").read_text()
        assert again == (tmp_path / f"{method}.json").read_text()


def test_two_first_runs_at_once_leave_a_cache_that_serves_a_third(tmp_path, description):
    first_runs = [start(FIT_ONE, EVOFEAT_CACHE_DIR=tmp_path) for _ in range(2)]
    printed = [output(process) for process in first_runs]
    assert "compiling\n" + description in printed
    assert all(text.endswith(description) for text in printed)
    assert output(start(FIT_ONE, EVOFEAT_CACHE_DIR=tmp_path)) == description


def test_a_read_only_install_without_a_home_compiles_in_memory(tmp_path, description):
    # Files in the place of folders stop even root from writing there.
    package = tmp_path / "evofeat"
    shutil.copytree(Path(evofeat.__file__).parent, package, ignore=shutil.ignore_patterns("__py*"))
    for folder in [package, *filter(Path.is_dir, list(package.rglob("*")))]:
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    before = sorted(tmp_path.rglob("*"))
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], tmp_path / "home")
    code = f"import evofeat; assert evofeat.__file__.startswith({str(tmp_path)!r})\n{FIT_ONE}"
    process = start(code, PYTHONPATH=tmp_path, EVOFEAT_CACHE_DIR="", **nowhere)
    assert output(process) == "compiling\n" + description
    assert sorted(tmp_path.rglob("*")) == before
