"""A marker of a gap holds in the command, the library and every export."""

import json

import numpy as np
import pandas as pd
import pytest

from evofeat import load
from evofeat.estimators.base import model_of
from tests.cli.program import fit, run
from tests.export.engines import assert_agrees

# As a number, -9 would be among the low scores, which are all bad.
ROWS = [(score, "bad" if score < 10 else "good") for score in range(40)] + [(-9, "good")] * 5
TEXT = "score,y\n" + "".join(f"{score},{y}\n" for score, y in ROWS)
NEW = pd.DataFrame({"score": [-9.0, -10.0, np.nan]})


@pytest.fixture(scope="module", params=["-9", "score=-9"])
def path(request, tmp_path_factory):
    return fit(tmp_path_factory.mktemp("marked"), TEXT, "--missing", request.param)


def test_the_command_and_the_library(path):
    printed = run("predict", path, "-", stdin="score\n-9\n-10\n?\n").columns["prediction"]
    assert printed == load(path).predict(NEW).tolist() == ["good", "bad", "good"]


def test_the_exports(path, engine):
    model = model_of(load(path))
    assert [row[0] for row in engine.predictions(model, NEW)] == ["good", "bad", "good"]
    assert_agrees(engine, model, NEW)


def test_a_file_of_version_1(engine, request, tmp_path):
    folder = request.config.rootpath / "tests/formats/v1"
    stored = json.loads((folder / "c45.model.json").read_text(encoding="utf-8"))
    stored["schema"].setdefault("origin", {})["missing"] = ["-9"]
    (tmp_path / "model.json").write_text(json.dumps(stored))
    model = model_of(load(tmp_path / "model.json"))
    rows = pd.read_csv(folder / "rows.csv").head(20)
    numeric = [column.name for column in model.schema.columns if not column.levels]
    marked, empty = (rows.assign(**dict.fromkeys(numeric, value)) for value in (-9.0, np.nan))
    np.testing.assert_array_equal(model.predict_proba(marked), model.predict_proba(empty))
    assert_agrees(engine, model, marked)
