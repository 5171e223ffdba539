"""The promised names that no signature shows. Add to them, and never change or remove one."""

import io
import re

import numpy as np
import pandas as pd
import pytest

from evofeat import EvoClassifier, EvoRegressor, EvoSurvival
from tests.cli.program import run, written

READING = "separator decimal encoding header no-header header-rows skip sheet missing dates"
READING += " categorical"
ROLES = "target task exposure follow-up positive special drop group weight json"
STEERING = "method learner set horizon max-effects increasing decreasing require unit function"
STEERING += " weight-kind folds seed jobs time checkpoint cluster"
OPTIONS = {
    "fit": f"{READING} {ROLES} {STEERING} threshold test split-by out",
    "compare": f"{READING} {ROLES} {STEERING} baselines no-baselines repeats",
    "inspect": f"{READING} {ROLES}",
    "predict": f"{READING} proba interval explain keep",
    "transform": f"{READING} keep",
    "evaluate": f"{READING} by target group weight out json",
    "recalibrate": f"{READING} out keep-slope target weight",
    "export": "to dialect table keep reasons",
    "show": "",
}

EFFECTS = ["feature", "shape", "at", "contribution", "rows"]
SUMMARY = ["feature", "at", "reference", "measure", "estimate", "low", "high"]

OF_CLASSES = "accuracy balanced_accuracy auc gini ks log_loss brier sensitivity specificity"
OF_CLASSES += " precision average_precision observed_to_expected calibration_slope"
# The options of `fit`, its own JSON keys, the metrics, and what `predict` prints.
TASKS = {
    "classes": (
        "--target event --learner scorecard",
        "classes positive threshold",
        OF_CLASSES,
        "prediction points",
    ),
    "regression": (
        "--target amount",
        "loss exposure",
        "r2 rmse mae mean_error calibration_slope",
        "prediction",
    ),
    "counts": (
        "--target visits --exposure time",
        "loss exposure",
        "deviance_explained observed_to_expected calibration_slope r2 rmse mae",
        "prediction",
    ),
    "survival": (
        "--target event --follow-up time --horizon 1",
        "follow_up horizons horizon",
        "concordance brier observed_to_expected calibration_slope",
        "prediction survival_at_1",
    ),
}


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.normal(size=150)})
    time = rng.exponential(np.exp(-2 * table.a))
    table = table.assign(amount=np.exp(table.a), time=time.clip(0.1, 2), event=(time < 2) * 1)
    return table.assign(visits=rng.poisson(table.time * np.exp(1 + table.a)))


@pytest.mark.parametrize("command", OPTIONS)
def test_the_options_of_each_command(command):
    options = set(re.findall(r"(?:^  |/ )--([a-z-]+)", run(command, "--help").out, re.M))
    assert options == set(OPTIONS[command].split())


@pytest.mark.parametrize(
    ("estimator", "target", "further"),
    [
        (EvoClassifier(), "event", []),
        (EvoClassifier(learner="scorecard"), "event", ["points"]),
        (EvoClassifier(), "band", ["class"]),
        (EvoRegressor(loss="squared_error"), "amount", []),
        (EvoRegressor(loss="gamma"), "amount", []),
        (EvoRegressor(loss="poisson"), "visits", []),
        (EvoSurvival(), ["time", "event"], []),
    ],
    ids=str,
)
def test_the_frames_of_a_sum_of_effects(estimator, target, further, rows):
    X, y = rows[["a"]], rows.assign(band=np.digitize(rows.a, [-0.5, 0.5]))[target]
    model = estimator.set_params(required=["a"], random_state=0).fit(X, y)
    assert sorted(model.effects_) == sorted([*EFFECTS, *further])
    assert sorted(model.summary()) == sorted([*SUMMARY, *({"class"} & {*further})])
    assert len(model.summary().characteristics) > 1
    assert {"reason_1", "reason_2"} <= set(model.explain(X, reasons=2))
    assert model.export("calculator").startswith("<!DOCTYPE html>")


@pytest.mark.parametrize("task", TASKS)
def test_the_keys_and_columns_of_each_task(task, rows, tmp_path):
    options, keys, metrics, columns = (text.split() for text in TASKS[task])
    data = written(rows[["a", *(name for name in rows if name in options)]], tmp_path / "data.csv")
    options += ["--require", "a", "--folds", 1, "--jobs", 1, "--out", tmp_path, "--json"]
    fit, model = run("fit", data, *options).json, tmp_path / "model.json"
    evaluation = run("evaluate", model, data, "--json").json
    assert fit["task"] == task
    assert {*keys, "headline", "verdict", "groups"} <= fit.keys()
    assert fit["scores"]["evo"].keys() == evaluation["scores"].keys() == {*metrics}
    assert evaluation["drift"].keys() == {"prediction", "a"}
    assert list(pd.read_csv(io.StringIO(run("predict", model, data).out))) == columns
