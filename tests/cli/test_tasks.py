"""Every command on amounts, counts and times to an event."""

import numpy as np
import pandas as pd
import pytest
from lifelines.utils import concordance_index
from sklearn import metrics

import evofeat
from tests.cli.program import patients, run, written
from tests.estimators.outcomes import amounts, counts, survival

MODEL = "run/model.json"


def costs(n_rows=120, seed=0):
    return pd.concat(amounts(n_rows, seed), axis=1)


def claims(n_rows=120, seed=0):
    return pd.concat(counts(n_rows, seed), axis=1)


def deaths(n_rows=200, seed=0):
    X, y = survival(n_rows, seed)
    return X.assign(status=np.where(y.event, "dead", "living"), days=y.time)


SURVIVAL = ["--follow-up", "days", "--positive", "dead"]
TASKS = {
    "regression": (costs, [], "r2", ["linear regression", "random forest", "gradient boosting"]),
    "counts": (claims, ["--exposure", "years"], "deviance_explained", ["Poisson regression"]),
    "survival": (deaths, SURVIVAL, "concordance", ["linear Cox model", "Kaplan-Meier"]),
}


def numbers(columns, name):
    return np.array(columns[name], dtype=float)


@pytest.mark.parametrize("task", TASKS)
def test_the_task_is_told_and_a_test_file_scores_as_evaluate_does(fit, task):
    table, options, metric, rivals = TASKS[task]
    test = written(table(seed=1), "test.csv")
    ending = fit(*options, "--test", test, "--json", table=table())
    summary = ending.json
    assert f"Task: {task} (" in ending.err
    assert (summary["task"], summary["metric"]) == (task, metric)
    assert {"evo", "without evolution", *rivals} <= summary["scores"].keys()
    assert summary["scores"]["evo"] == run("evaluate", MODEL, test, "--json").json["scores"]
    assert run("inspect", "data.csv", *options, "--json").json["task"] == task
    assert f"({task}, " in run("show", MODEL).out
    assert list(run("transform", MODEL, test).columns) == summary["formulas"]


def test_amounts_are_predicted_and_scored_as_in_the_library(fit):
    fit("--folds", 0, table=costs())
    model, (X, y) = evofeat.EvoRegressor(random_state=0).fit(*amounts(120)), amounts(50, 1)
    new = written(costs(50, 1), "new.csv")
    columns = run("predict", MODEL, new, "--interval", 0.8, "--explain").columns
    np.testing.assert_allclose(numbers(columns, "prediction"), model.predict(X))
    ends = np.array([columns["low"], columns["high"]], dtype=float).T
    np.testing.assert_allclose(ends, model.predict_interval(X, 0.8))
    scores = run("evaluate", MODEL, new, "--json").json["scores"]
    assert scores["r2"] == pytest.approx(metrics.r2_score(y, model.predict(X)))
    assert scores["mae"] == pytest.approx(metrics.mean_absolute_error(y, model.predict(X)))
    assert "--proba is for classes" in run("predict", MODEL, new, "--proba").error


def test_a_count_is_predicted_for_its_rows_exposure(fit):
    fit("--exposure", "years", "--folds", 0, table=claims())
    X, _, years = counts(50, 1)
    columns = run("predict", MODEL, written(X.assign(years=years), "new.csv")).columns
    rates = evofeat.load(MODEL).predict(X)
    np.testing.assert_allclose(numbers(columns, "prediction"), rates * years)
    assert "'years'" in run("predict", MODEL, written(X, "new.csv")).error


def test_survival_is_printed_at_each_horizon_and_the_events_label_is_remembered(fit):
    ending = fit(*SURVIVAL, "--horizon", 5, "--horizon", 2.5, "--folds", 0, table=deaths())
    model, (X, y) = evofeat.load(MODEL), survival(80, 1)
    (printed,) = (line for line in ending.out.splitlines() if line.startswith("  baseline"))
    by_hand = np.array(printed.split()[-2:], dtype=float) ** np.exp(model.predict(X))[:, None]
    columns = run("predict", MODEL, written(X, "new.csv")).columns
    given = np.array([columns["survival_at_2.5"], columns["survival_at_5"]], dtype=float).T
    np.testing.assert_allclose(given, model.predict_survival(X, [2.5, 5]))
    np.testing.assert_allclose(given, by_hand, atol=2e-4)
    scores = run("evaluate", MODEL, written(deaths(80, 1), "new.csv"), "--json").json["scores"]
    expected = concordance_index(y.time, -model.predict(X), y.event)
    assert scores["concordance"] == pytest.approx(expected)


def test_a_few_whole_numbers_stay_classes_unless_a_task_or_loss_says_otherwise(fit):
    table = costs().assign(cost=lambda rows: rows.cost.round().astype(int))
    asked = [[], ["--task", "regression"], ["--task", "counts"], ["--set", "loss=poisson"]]
    tasks = [fit(*options, "--folds", 0, "--json", table=table).json["task"] for options in asked]
    assert tasks == ["classes", "regression", "counts", "counts"]


@pytest.mark.parametrize("task", TASKS)
def test_compare_sets_the_search_against_the_tasks_rivals(task, tmp_path):
    table, options, metric, rivals = TASKS[task]
    data = written(table(), tmp_path / "data.csv")
    result = run("compare", data, *options, "--folds", 1, "--jobs", 1, "--json").json
    scores = result["data"][str(data)]["scores"]
    assert result["metric"] == metric
    assert {"evo", "evo without evolution", *rivals} <= scores.keys()
    assert scores["evo"][metric] > list(scores.values())[-1][metric] + 0.05


def test_a_wild_outcome_is_named_by_its_line(fit):
    table = costs()
    table.loc[40, "cost"] = 1234.5
    (warning,) = fit("--folds", 0, "--json", table=table).json["warnings"]
    assert "line 42 (1234.5, predicted " in warning


def test_a_classifier_on_the_follow_up_time_is_pointed_to_survival(fit):
    rng = np.random.default_rng(0)
    times = rng.exponential(30, 200).round(1)
    table = patients(200).assign(stay=times.clip(0, 36), state=(times < 36) * 1)
    options = ["--target", "state", "--folds", 0]
    assert "--follow-up stay" in fit(*options, table=table).err
    assert "--follow-up" not in fit(*options, "--drop", "stay", table=table).err


def changed(table, column, value):
    table = table.astype({column: object})
    table.loc[5, column] = value
    return table


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (changed(costs(), "cost", "see notes"), [], "'see notes'"),
        (changed(costs(), "cost", "see notes"), ["--task", "regression"], "Line 7, column 'cost'"),
        (costs().assign(cost=2.5), ["--task", "regression"], "2.5 in every row"),
        (changed(claims(), "claims", -1), ["--exposure", "years"], "is -1 in line 7"),
        (changed(claims(), "years", 0), ["--exposure", "years"], "'years' is 0 in line 7"),
        (changed(claims(), "years", None), ["--exposure", "years"], "(NaN) in line 7"),
        (changed(deaths(), "days", -3), SURVIVAL, "'days' is -3 in line 7"),
        (deaths(), ["--follow-up", "days"], "with --positive"),
        (deaths().assign(status=0), ["--follow-up", "days"], "happens in no row"),
        (deaths(), ["--follow-up", "days", "--positive", "died"], "holds 'dead', 'living'"),
        (deaths(), [*SURVIVAL, "--horizon", 365], "the longest time is"),
        (deaths(), ["--task", "survival"], "needs --follow-up"),
        (deaths(), [*SURVIVAL, "--exposure", "dose"], "--follow-up is for survival"),
        (deaths(), [*SURVIVAL, "--method", "gap"], "only classifies"),
        (costs(), ["--method", "kaizen"], "only classifies"),
        (costs(), ["--learner", "tree"], "only classifies"),
        (costs(), ["--task", "regresion"], "Did you mean 'regression'"),
        (costs(), ["--horizon", 5], "--horizon is for survival"),
        (costs(), ["--threshold", 0.5], "--threshold is for classes"),
        (costs(), ["--set", "class_weight=balanced"], "no setting 'class_weight' for regression"),
    ],
)
def test_mistakes_are_refused_before_the_search(fit, table, options, cause):
    ending = fit(*options, table=table)
    assert cause in ending.error
    assert "Searching" not in ending.err


def test_a_zero_under_the_gamma_loss_is_named(fit):
    assert "is 0 in line 7" in fit("--set", "loss=gamma", table=changed(costs(), "cost", 0)).error
