import numpy as np
import pandas as pd
import pytest

from benchmarks import datasets, store
from benchmarks.accuracy import suites
from benchmarks.classic import gap_runs


@pytest.fixture(autouse=True)
def empty_results(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "RESULTS", tmp_path / "results")


@pytest.fixture
def data_folder(tmp_path, monkeypatch):
    """Made-up tables under the names of the paper's ten. Only `--data` leads to them."""
    monkeypatch.setenv("EVOFEAT_DATA", str(tmp_path / "elsewhere"))
    (tmp_path / "data" / "paper").mkdir(parents=True)
    for seed, name in enumerate(datasets.SUITES["paper"]):
        table = pd.DataFrame(np.random.default_rng(seed).normal(size=(60, 3)), columns=[*"abc"])
        table["class"] = table.a > table.b
        table.to_csv(tmp_path / "data" / "paper" / f"{name}.csv", index=False)
    yield str(tmp_path / "data")
    suites.task_of.cache_clear()
    gap_runs.task_of.cache_clear()
