import io

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import evofeat
from evofeat.cli import pacing
from evofeat.estimators.searching import SearchClassifier
from evofeat.evaluation.held_out import HeldOut
from tests.cli.program import QUICK_GAP, patients, run, written

BASELINES = ["logistic regression", "random forest", "gradient boosting", "majority class"]


def test_the_default_fit_prints_a_model_scores_and_a_verdict_and_writes_a_report(tmp_path):
    ending = run("fit", written(patients(), tmp_path / "data.csv"), "--out", tmp_path, "--jobs", 1)
    assert ending.status == 0, ending.err
    assert "last column, 'state'" in ending.err
    shown = run("show", tmp_path / "model.json").out
    assert shown.split("\n\n")[:4] == ending.out.split("\n\n")[:4]
    assert all(f"\n{name}  " in ending.out for name in ["evo", "without evolution", *BASELINES])
    assert "\nEvolution " in ending.out
    assert "fitness" not in ending.out
    assert max(map(len, ending.out.partition("Held-out")[2].splitlines()[:-1])) <= 80
    assert "held-out log loss" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_saved_model_is_the_librarys(fit):
    summary = fit(*QUICK_GAP, "--folds", 0, "--seed", 3, "--json").json
    table = evofeat.read_table("data.csv")
    X, y = table.drop(columns="state"), table.state
    own = evofeat.GAPClassifier(population_size=8, random_state=3).fit(X, y)
    predicted = pd.read_csv(io.StringIO(run("predict", "run/model.json", "data.csv").out))
    assert predicted.prediction.tolist() == own.predict(X).tolist()
    assert (summary["formulas"], summary["size"]) == (own.formulas_, own.size_)
    assert (summary["scores"], summary["verdict"], summary["positive"]) == ({}, None, "well")


def test_the_estimate_repeats_the_whole_search_on_the_folds_of_compare(fit):
    summary = fit(*QUICK_GAP, "--folds", 2, "--json").json
    table = evofeat.read_table("data.csv")
    models = [evofeat.GAPClassifier(population_size=8), evofeat.C45Classifier()]
    result = evofeat.compare(models, table.drop(columns="state"), table.state, cv=2)
    scores = result.to_dict()["data"][""]["scores"]
    assert list(summary["scores"]) == ["gap", "without evolution", *BASELINES]
    assert summary["scores"]["gap"] == scores["gap"]
    assert summary["scores"]["without evolution"] == scores["c45"]
    assert (summary["verdict"], summary["metric"]) == (result.verdicts.verdict.item(), "accuracy")
    assert [evidence["formula"] for evidence in summary["evidence"]] == summary["formulas"]


def test_a_test_file_scores_the_saved_model_and_never_shapes_it(fit, tmp_path):
    test = patients(50, seed=1)
    written(test[test.columns[::-1]], "test.csv")
    fit(*QUICK_GAP, "--folds", 0)
    alone = (tmp_path / "run/model.json").read_bytes()
    summary = fit(*QUICK_GAP, "--test", "test.csv", "--json").json
    assert (tmp_path / "run/model.json").read_bytes() == alone
    evaluated = run("evaluate", "run/model.json", "test.csv", "--json").json
    assert summary["scores"]["gap"] == evaluated["scores"]


def test_test_rows_that_were_trained_on_get_a_warning(fit):
    test = written(pd.concat([patients()[:7], patients(20, seed=1)]), "test.csv")
    assert "equal a training row: 7 of 27" in fit("--method", "c45", "--test", test).err


def test_patients_in_both_files_get_a_warning_that_stays_with_the_result(fit):
    table = patients().assign(patient=[f"P{n // 3}" for n in range(90)])
    options = ["--method", "c45", "--target", "state", "--group", "patient", "--json"]
    for first, expected in [(28, ["both files: 2 of 10, with 4 of the 20 test rows"]), (30, [])]:
        test = patients(20, seed=1).assign(patient=[f"p{first + n // 2}" for n in range(20)])
        ending = fit(*options, "--test", written(test, "test.csv"), table=table)
        for part, warning in zip(expected, ending.json["warnings"], strict=True):
            assert part in warning
            assert warning in ending.err


def test_the_operating_point_is_saved_and_scored(fit):
    options = ["--method", "c45", "--folds", 1, "--positive", "ILL", "--threshold", 0]
    summary = fit(*options, "--json").json
    assert (summary["positive"], summary["verdict"]) == ("ill", None)
    for name in ("c45", "random forest"):
        assert (summary["scores"][name]["sensitivity"], summary["scores"][name]["specificity"]) == (
            1,
            0,
        )
    assert summary["scores"]["majority class"]["sensitivity"] == 0
    assert set(evofeat.load("run/model.json").predict(patients())) == {"ill"}


@pytest.mark.parametrize(
    ("scoring", "labels"), [("average_precision", ["ill", "well"]), ("f1", [0, 1])]
)
def test_a_scoring_of_one_class_is_that_of_the_positive_class(fit, scoring, labels):
    table = patients().assign(state=lambda rows: np.where(rows.state == "ill", *labels))
    options = ["--set", f"scoring={scoring}", "--positive", labels[0], "--test", "data.csv"]
    summary = fit(*QUICK_GAP, *options, "--json", table=table).json
    X, y, function = table.drop(columns="state"), table.state, getattr(metrics, f"{scoring}_score")
    method = "predict" if scoring == "f1" else "predict_proba"
    scorer = metrics.make_scorer(function, response_method=method, pos_label=labels[0])
    own = evofeat.GAPClassifier(population_size=8, scoring=scorer, random_state=0).fit(X, y)
    assert (summary["metric"], summary["formulas"]) == (scoring, own.formulas_)
    assert summary["scores"]["gap"][scoring] == pytest.approx(scorer(own, X, y))


def test_labels_that_are_random_by_patient_give_chance(fit):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(80, 3)), columns=list("abc"))
    table = table.assign(patient=table.index, state=rng.integers(2, size=80))
    summary = fit(
        *QUICK_GAP, "--group", "patient", "--folds", 2, "--json", table=pd.concat([table] * 4)
    ).json
    assert max(scores["accuracy"] for scores in summary["scores"].values()) < 0.66
    assert any("beats guessing" in note for note in summary["notes"])


def test_weights_count_in_a_test_file_that_has_them(fit):
    table = patients().assign(n=lambda rows: np.where(rows.state == "ill", 5, 1))
    ill = table.state == "ill"
    for test, share in [(table, table.n[ill].sum() / table.n.sum()), (patients(), ill.mean())]:
        options = ["--method", "c45", "--weight", "n", "--test", written(test, "test.csv")]
        scores = fit(*options, "--json", table=table).json["scores"]
        assert scores["majority class"]["accuracy"] == pytest.approx(share)


def test_a_class_weight_may_name_a_class_that_a_fold_lacks(fit):
    table = patients()
    table.loc[0, "state"] = "rare"
    options = ["--set", 'class_weight={"rare": 3}', "--folds", 2, "--json"]
    assert len(fit(*QUICK_GAP, *options, table=table).json["scores"]) == 6


def test_a_large_table_has_one_held_out_part(fit, monkeypatch):
    monkeypatch.setattr(pacing, "_MOST_ROWS_FOR_FOLDS", 89)
    assert fit("--method", "c45", "--json").json["design"].startswith("18 of 90 rows")


@pytest.mark.parametrize(("options", "folds"), [([], 1), (["--checkpoint", "state"], 5)])
def test_so_has_one_too_wide_for_its_budget_unless_it_may_be_resumed(
    fit, options, folds, monkeypatch
):
    monkeypatch.setattr(pacing, "_MOST_COLUMNS_A_SECOND", 1)
    assert fit("--method", "c45", "--time", 2, *options, "--json").json["folds"] == folds


def test_the_budget_is_shared_by_all_searches(fit, monkeypatch):
    limits, search = [], SearchClassifier.fit

    def noting(self, *arguments, **options):
        limits.append(self.max_time)
        return search(self, *arguments, **options)

    monkeypatch.setattr(SearchClassifier, "fit", noting)
    options = ["--method", "kaizen", "--set", "cycles=1000000", "--folds", 2, "--time", 0.4]
    summary = fit(*options, "--json").json
    assert len(limits) == 3
    assert limits[0] == pytest.approx(0.4 / 2 / 3)
    assert all(0.49 * limits[0] < limit < 1.01 * limits[0] for limit in limits[1:])
    assert any("cut short" in note for note in summary["notes"])


def test_a_budget_shows_only_where_it_ends_the_search(fit, tmp_path):
    def outcome(*budget):
        ending = fit(*QUICK_GAP, "--folds", 0, *budget)
        return (tmp_path / "run/model.json").read_bytes(), "budget ended the search" in ending.err

    assert outcome("--time", 3600) == outcome()
    assert outcome("--time", 0)[1]


def test_a_baseline_that_has_no_time_is_left_out_and_named(fit, monkeypatch):
    monkeypatch.setattr("evofeat.evaluation.fits.budget._LEAST_SECONDS_FOR_BASELINES", 0)
    summary = fit(*QUICK_GAP, "--time", 0, "--folds", 2, "--json").json
    assert list(summary["scores"]) == ["gap", "without evolution", "majority class"]
    assert summary["notes"][-1].endswith(f"no time for {', '.join(BASELINES[:3])}.")


def test_ctrl_c_in_the_estimate_loses_only_the_estimate(fit, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(HeldOut, "estimate", interrupt)
    ending = fit(*QUICK_GAP)
    assert ending.status == 130
    assert run("show", "run/model.json").out.startswith(ending.out.partition("Saved")[0])


def test_the_model_is_saved_before_the_estimate_and_outlives_its_failure(
    fit, monkeypatch, tmp_path
):
    def fail(*_):
        raise evofeat.EvofeatError("No luck.")

    fit("--method", "c45", "--folds", 0)
    monkeypatch.setattr(HeldOut, "estimate", fail)
    assert "The model is saved in" in fit(*QUICK_GAP).error
    assert isinstance(evofeat.load("run/model.json"), evofeat.GAPClassifier)
    assert not (tmp_path / "run/report.html").exists()


def test_a_run_whose_model_was_replaced_meanwhile_keeps_its_two_files_together(
    fit, monkeypatch, tmp_path
):
    def report_of(estimator, *_, **__):
        if isinstance(estimator, evofeat.GAPClassifier):
            assert fit("--method", "c45", "--folds", 0).status == 0
        return type(estimator).__name__

    monkeypatch.setattr("evofeat.report.page.report_html", report_of)
    ending = fit(*QUICK_GAP, "--folds", 0, "--json")
    assert "Another run has written to run" in ending.err
    assert isinstance(evofeat.load(ending.json["model_file"]), evofeat.GAPClassifier)
    pairs = [
        (type(evofeat.load(path)).__name__, path.with_name("report.html").read_text())
        for path in tmp_path.glob("run/**/model.json")
    ]
    assert sorted(pairs) == [("C45Classifier",) * 2, ("GAPClassifier",) * 2]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--method", "kaisen"], "Did you mean 'kaizen'"),
        (["--method", "c45", "--learner", "knn"], "no setting 'learner'"),
        (["--learner", "knn"], "'linear', 'tree'"),
        (["--positive", "il"], "Did you mean 'ill'"),
        (["--threshold", 30], "from 0 to 1"),
        (["--threshold", "nan"], "from 0 to 1"),
        (["--time", -1], "at least 0"),
        (["--drop", "dose,site"], "its own --drop"),
        (["--set", 'class_weight={"ill": 0}'], "above 0"),
        (["--jobs", 0], "number of cores"),
        (["--folds", 3, "--test", "data.csv"], "not both"),
        (["--test", "absent.csv"], "absent.csv"),
        (["--out", "data.csv"], "is a file"),
        (["--out", "data.csv/run"], "Cannot write"),
        (["--checkpoint", "data.csv/state"], "Cannot write"),
        (["--checkpoint", "run/model.json"], "one of the outputs"),
        (["--method", "gap", "--set", "scoring=acuracy"], "Did you mean 'accuracy'"),
        (["--cluster", ""], "scheduler's address"),
    ],
)
def test_mistakes_are_refused_before_the_search(fit, options, cause):
    ending = fit(*options)
    assert cause in ending.error
    assert "Searching" not in ending.err


def test_a_log_loss_that_certain_leaves_spoil_is_explained_and_smoothing_mends_it(fit):
    options = ["--method", "c45", "--set", "prune=false", "--set", "min_leaf=1", "--folds", 2]
    plain, smoothed = (fit(*options, "--set", f"smoothing={n}", "--json").json for n in (0, 1))
    assert any("--set smoothing=1" in note for note in plain["notes"])
    assert not any("smoothing" in note for note in smoothed["notes"])
    assert smoothed["scores"]["c45"]["log_loss"] < plain["scores"]["c45"]["log_loss"] / 2
    assert smoothed["formulas"] == plain["formulas"]
    assert "smoothing=1" in run("compare", "data.csv", *options, "--no-baselines", "--jobs", 1).out
