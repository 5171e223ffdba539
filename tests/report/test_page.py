from dataclasses import replace

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier

from evofeat.formula.formula import column
from evofeat.model.model import Solution
from evofeat.model.scorers.foreign import Foreign
from evofeat.model.scorers.linear import Linear, Term
from evofeat.report.page import report_html
from tests.cli.program import run
from tests.export.models import clinic_model, hard_rows, random_model
from tests.export.test_views import Fragment
from tests.report.reports import estimator_of, report_on, rows_of

MODEL = clinic_model(
    Linear((0.0, -1.0), (Term(0, (0.0, 1.0)), Term(1, (0.0, 0.5)))),
    ["weight / height", "weight * height"],
)


def table(n_rows):
    rng = np.random.default_rng(0)
    return pd.DataFrame({"weight": rng.normal(size=n_rows), "height": np.arange(n_rows) % 20})


def test_the_verdict_comes_first_and_each_formula_has_its_evidence():
    model = MODEL.with_operating_point("ill", 0.35)
    text = Fragment(report_on(model, table(100), command="evofeat fit x.csv", seed=41)).text
    in_order = [
        "On new rows, accuracy is 90.0% (95% interval 85.0% to 95.0%).",
        "The sentence of the verdict. A note on the estimate.",
        "this model 90.0% 85.0 to 95.0 0.250",
        "Logistic model",
        "accuracy is 3.2 points worse. Found again in 4 of 5 folds",
        "Fell back to 0 in 5 rows (5.0%)",
        "accuracy is at most 3.2 points worse†. Found again in 0 of 5 folds",
        "The classes on the two strongest features",
        "True against predicted class",
        "0.35 (in use)",
        "Commandevofeat fit x.csv Seed41",
    ]
    places = [text.index(part) for part in in_order]
    assert places == sorted(places)


def test_without_an_estimate_no_figure_passes_for_accuracy():
    estimator = estimator_of(MODEL)
    fitness = [-np.inf, 0.5, 0.9, 0.99]
    estimator.history_ = [
        {"stage": "create" if f < 0.6 else "select", "best_fitness": f, "mean_fitness": f / 2}
        for f in fitness
    ]
    estimator.front_ = [
        {"size": size, "n_numbers": 2, "score": -1 / size, "formulas": ["weight"]}
        for size in (1, 6)
    ]
    text = Fragment(report_html(estimator, rows_of(MODEL, table(40), ["well", "ill"] * 20))).text
    for part in ["Not tested on new rows", "are not the accuracy", "Size against score", "select"]:
        assert part in text
    assert "Where it goes wrong" not in text


@pytest.mark.parametrize("kind", ["spreading tree", "linear", "bayes", "knn"])
@pytest.mark.filterwarnings("error")
def test_extreme_values_gaps_and_awkward_names(kind):
    html = report_on(random_model(kind, 2), hard_rows(np.random.default_rng(0)))
    assert "</script" not in html
    assert not {"nan", "inf", "nan%", "None%"} & set(Fragment(html).text.split())


@pytest.mark.filterwarnings("error")
def test_forty_classes_with_weights_and_a_foreign_learner_on_a_constant_feature():
    X, y, weights = table(41).assign(height=7.0), np.arange(41) % 40, np.linspace(0.1, 2, 41)
    foreign = Foreign(DummyClassifier().fit(X, y), 1, 40)
    model = replace(MODEL, classes=np.arange(40), solution=Solution((column(1),), foreign))
    text = Fragment(report_on(model, X, y, weights=weights)).text
    for part in ["DummyClassifier", "30 commonest classes", "1 taken for 0", "10 rarer ones"]:
        assert part in text


def test_a_comparison_is_yes_or_no_and_nearly_all_is_not_all():
    model = clinic_model(MODEL.scorer, ["height > 0", "weight > 9"])
    X = pd.DataFrame({"height": np.arange(1000.0), "weight": 0.0})
    text = Fragment(report_on(model, X)).text
    assert "no<1% yes>99%100%" in text
    assert "height > 0" in text.split("two strongest features")[1]


def test_the_size_does_not_grow_with_the_rows():
    small, large = (len(report_on(MODEL, table(n_rows))) for n_rows in (2000, 120_000))
    assert large < 1.05 * small < 400_000


def test_one_model_gives_one_report_whatever_the_users_chart_style():
    first = report_on(MODEL, table(50))
    with mpl.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        assert report_on(MODEL, table(50)) == first
        assert mpl.rcParams["text.usetex"]


def test_it_holds_no_value_of_a_dropped_or_group_column(tmp_path):
    lines = [f"SECRET{n % 3},SECRET{n % 5},{n},{'ab'[n > 14]}\n" for n in range(30)]
    options = ["--method", "c45", "--folds", 0, "--drop", "name", "--group", "ward"]
    run("fit", "-", *options, "--out", tmp_path, stdin="name,ward,x,class\n" + "".join(lines))
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "ward" in html
    assert "SECRET" not in html


def test_a_test_file_with_a_new_class_and_the_warnings_on_reading(tmp_path):
    rows = "".join(f"{n + 1},{n % 7},{'ab'[n % 7 > 2]}\n" for n in range(40))
    (tmp_path / "train.csv").write_text("id,x,class\n" + rows)
    (tmp_path / "test.csv").write_text("id,x,class\n" + rows + "41,1,novel\n")
    options = ["--method", "c45", "--jobs", 1, "--test", tmp_path / "test.csv", "--out", tmp_path]
    assert run("fit", tmp_path / "train.csv", *options).status == 0
    text = Fragment((tmp_path / "report.html").read_text(encoding="utf-8")).text
    assert "41 rows of a separate test file" in text
    assert "novel 1 0 0 0%" in text
    assert "'id'" in text.split("How the data were read")[1]
    assert "again in" not in text
