import numpy as np
import pytest
from scipy.special import logit
from statsmodels import api as sm

from evofeat import load
from tests.cli.outcomes import OPTIONS, cohort, fitted_to
from tests.cli.program import run, written
from tests.cli.test_validate import FORMATS

NEW = cohort("classes", 1, shift=-1, slope=0.6)


def recalibrate(model, table, *options):
    data, out = written(table, model.with_name("new.csv")), model.with_name("new.json")
    return run("recalibrate", model, data, "--out", out, *options), out


def scores(model):
    return run("evaluate", model, model.with_name("new.csv"), "--json").json["scores"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return fitted_to("classes", tmp_path_factory.mktemp("model"))


@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize("learner", ["additive", "scorecard", "credit", "linear"])
def test_the_new_risks_are_statsmodels_on_the_old_log_odds(learner, positive, tmp_path):
    credit = ["--learner", "scorecard", "--set", 'scaling={"score": 600, "odds": 50, "double": 20}']
    options = credit if learner == "credit" else ["--learner", learner]
    path = fitted_to("classes", tmp_path, *options, "--positive", positive)
    old, new = load(path), load(recalibrate(path, NEW)[1])
    expected = sm.Logit(NEW.y, sm.add_constant(logit(old.predict_proba(NEW)[:, 1]))).fit(disp=0)
    np.testing.assert_allclose(new.predict_proba(NEW)[:, 1], expected.predict(), atol=2e-3)
    assert new.formulas_ == old.formulas_
    assert "Recalibrated on 800 other rows" in new.describe()
    if learner in ("scorecard", "credit"):
        assert (new.points(NEW) == old.points(NEW)).all()
        assert new.describe().split(".")[0] == old.describe().split(".")[0]


@pytest.mark.parametrize("task", OPTIONS)
def test_every_outcome_ends_calibrated_and_its_drift_is_unchanged(task, tmp_path):
    path = fitted_to(task, tmp_path)
    out = recalibrate(path, cohort(task, 1, shift=-1, slope=0.6))[1]
    before, after = (run("evaluate", m, tmp_path / "new.csv", "--json").json for m in (path, out))
    assert before["scores"]["calibration_slope"] < 0.8
    assert after["scores"]["calibration_slope"] == pytest.approx(1, abs=0.005)
    assert after["observed"] == pytest.approx(after["predicted"], rel=0.03)
    assert after["drift"] == pytest.approx(before["drift"])


def test_an_amount_under_a_log_link_gets_its_total_right(tmp_path):
    old, new = (t.assign(y=np.exp(t.y / 3)) for t in (cohort("regression", s, s) for s in (0, 1)))
    out = recalibrate(fitted_to("classes", tmp_path, "--set", "loss=gamma", table=old), new)[1]
    assert load(out).predict(new).sum() == pytest.approx(new.y.sum(), rel=1e-3)
    low, high = load(out).predict_interval(new).T
    assert new.y.between(low, high).mean() == pytest.approx(0.9, abs=0.02)


def test_three_classes_get_their_shares(tmp_path):
    tables = (cohort("regression", seed, seed) for seed in (0, 1))
    old, new = (table.assign(y=np.digitize(table.y, [-0.5, 1])) for table in tables)
    out = recalibrate(fitted_to("classes", tmp_path, table=old), new)[1]
    shares = np.bincount(new.y) / len(new)
    np.testing.assert_allclose(load(out).predict_proba(new).mean(axis=0), shares, atol=1e-3)


def test_keeping_the_slope_keeps_the_odds_ratios(model):
    out = recalibrate(model, NEW, "--keep-slope")[1]
    assert load(out).summary().equals(load(model).summary())
    assert scores(out)["observed_to_expected"] == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (NEW[:5], "at least 10 rows"),
        (NEW[NEW.y == 0], "No row has the class 1"),
        (NEW.assign(y=1 - NEW.y), "reverse every effect"),
        (NEW.assign(x=1.0, site="A"), "--keep-slope"),
        (NEW.assign(y=NEW.y.mask(NEW.index < 3, 2)), "no class '2'"),
    ],
)
def test_rows_that_cannot_serve_are_refused(model, table, cause):
    assert cause in recalibrate(model, table)[0].error


def test_no_input_is_replaced_and_a_tree_is_refused(model, tmp_path):
    data, before = written(NEW, tmp_path / "new.csv"), model.read_bytes()
    assert "is an input" in run("recalibrate", model, data, "--out", model).error
    assert model.read_bytes() == before
    tree = FORMATS / "v1" / "c45.model.json"
    assert "Only a sum" in run("recalibrate", tree, data, "--out", tmp_path / "r.json").error


def test_a_model_of_version_1(tmp_path):
    files = FORMATS / "v1" / "evo.model.json", FORMATS / "v1" / "rows.csv"
    ending = run("recalibrate", *files, "--target", "class", "--out", tmp_path / "r.json")
    assert ending.status == 0, ending.err
    assert load(tmp_path / "r.json").formulas_ == load(files[0]).formulas_
