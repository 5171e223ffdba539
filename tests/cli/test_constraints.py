"""The options that say what a model may be."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

import evofeat
from tests.cli.program import patients, run, written

MODEL = "run/model.json"


def test_each_option_reaches_the_model(fit):
    table = patients(200)
    table.loc[:19, "weight"] = -9
    options = "--max-effects 2 --require SITE --special weight=-9 --decreasing dose --folds 0"
    summary = fit(*options.split(), "--json", table=table).json
    expected = {"max_effects": 2, "required": ["site"], "monotonic_cst": {"dose": -1}}
    expected["special_values"] = {"weight": [-9]}
    assert evofeat.load(MODEL).get_params().items() >= expected.items()
    assert len(summary["formulas"]) == 2
    assert "site" in summary["formulas"]


@pytest.mark.parametrize(("positive", "rises"), [("ill", True), ("well", False)])
def test_a_direction_is_that_of_the_positive_class(fit, positive, rises):
    """A higher dose makes ill, so it can have no effect if it must make well."""
    fit("--increasing", "dose", "--positive", positive, "--folds", 0, table=patients(200))
    rows = pd.DataFrame({"dose": np.linspace(-5, 20, 30), "weight": 4, "site": "north"})
    model = evofeat.load(MODEL)
    steps = np.diff(model.predict_proba(rows)[:, list(model.classes_).index(positive)])
    assert steps.min() >= 0
    assert (steps.sum() > 0.5) == rises


def test_large_weights_are_pointed_to_their_kind(fit):
    options, table = ["--weight", "n", "--folds", 0], patients().assign(n=100)
    assert "--weight-kind sampling" in fit(*options, table=table).err
    sampled = fit(*options, "--weight-kind", "sampling", "--json", table=table)
    assert "--weight-kind" not in sampled.err
    assert sampled.json["formulas"] == fit("--folds", 0, "--json").json["formulas"]


def coded_table():
    rng = np.random.default_rng(0)

    def with_codes(codes, low, high):
        return np.where(rng.random(200) < 0.1, rng.choice(codes, 200), rng.integers(low, high, 200))

    return patients(200).assign(
        **{"months late": with_codes([-7], 0, 40)},
        score=with_codes([-9, -8], 300, 800),
        age=with_codes([999], 20, 80),
        celsius=rng.integers(-9, 30, 200),
        rating=rng.integers(-2, 3, 200),
    )


def test_likely_codes_are_pointed_out_and_the_advice_works_when_pasted(tmp_path):
    data = written(coded_table(), tmp_path / "data.csv")
    command = ["inspect", data, "--target", "state", "--json"]
    warnings = " ".join(run(*command).json["warnings"])
    advice = shlex.split(" ".join(re.findall(r"--special (?:'.*?'|\S*\d)", warnings)))
    assert sorted(advice[1::2]) == ["age=999", "months late=-7", "score=-8", "score=-9"]
    assert run(*command, *advice).json["warnings"] == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--increasing dose --decreasing dose", "cannot be both"),
        ("--increasing dos", "Did you mean 'dose'"),
        ("--increasing site", "categorical"),
        ("--require state", "the role of 'state' is 'target'"),
        ("--require dose --require site --max-effects 1", "alone are 2 effects"),
        ("--special site=-9", "'site' is categorical"),
        ("--special none", "takes a number"),
        ("--weight-kind sampling", "needs --weight"),
        ("--weight weight --weight-kind survey", "'frequency', 'sampling'"),
        ("--method gap --require dose", "cannot honour --require"),
        ("--learner linear --special -9", "cannot honour"),
        ("--max-effects 2 --set max_effects=3", "not both"),
    ],
)
def test_mistakes_are_named(fit, options, cause):
    assert cause in fit(*options.split()).error


def test_on_the_demo_table_the_ratio_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr("evofeat.report.page.report_html", lambda *_, **__: "blank")
    command = ["fit", "example:loans", "--special", "bureau_score=-9", "--out", tmp_path]
    summary = run(*command, "--folds", 0, "--json").json
    truth = ["bureau_score", "job", "late_payments", "monthly_debt / monthly_income"]
    assert (sorted(summary["formulas"]), summary["warnings"]) == (truth, [])
