import json
import threading
import time
import warnings
from typing import ClassVar

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn.dummy
from scipy import stats
from scipy.sparse import csr_matrix
from sklearn.datasets import load_iris
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    LeaveOneGroupOut,
    StratifiedKFold,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import ExtraTreeClassifier

from evofeat import C45Classifier, EvofeatError, EvofeatWarning, GAPClassifier, compare
from evofeat.search.folds import FoldPlan
from tests.estimators.quick import quick, table

X, Y = load_iris(return_X_y=True)


class Spy(DummyClassifier):
    """Notes the first column of the rows that it is fitted on, and their groups."""

    fits: ClassVar[list] = []

    def fit(self, X, y, groups=None):
        self.fits.append((set(X[:, 0]), groups))
        return super().fit(X, y)


@pytest.fixture
def spy():
    Spy.fits.clear()
    return Spy()


def test_scores_on_given_folds_equal_scikit_learns():
    cv = StratifiedKFold(4, shuffle=True, random_state=0)
    models = {"tree": C45Classifier(), "bayes": make_pipeline(StandardScaler(), GaussianNB())}
    result = compare(models, X, Y, cv=cv, scoring="f1_macro")
    scorers = {"accuracy": "accuracy", "auc": "roc_auc_ovr", "f1_macro": "f1_macro"}
    for name, model in models.items():
        expected = cross_validate(model, X, Y, cv=cv, scoring=scorers)
        for metric in scorers:
            by_fold = expected[f"test_{metric}"]
            assert result.folds.loc[name, metric].tolist() == pytest.approx(by_fold)
            assert result.scores.loc[name, metric] == pytest.approx(by_fold.mean())
    difference = result.differences.xs(("tree", "bayes", "accuracy")).value
    assert difference == pytest.approx(-result.scores.accuracy.diff().iloc[1])
    assert "f1 macro" in str(result)


def test_a_search_is_judged_against_its_own_learner_in_its_own_scoring():
    models = [GAPClassifier(population_size=6, scoring="f1_macro", n_jobs=1), C45Classifier()]
    result = compare(models, X, Y, cv=3)
    scores = result.scores.drop(columns="size")
    assert scores.loc["gap without evolution"].equals(scores.loc["c45"])
    assert result.verdicts.metric.to_dict() == {"gap": "f1_macro"}


def test_groups_stay_whole_and_reach_the_estimator(spy):
    groups = np.arange(150) // 5
    compare([spy], np.column_stack([groups, X]), Y, groups=groups)
    held_out = [set(groups) - seen for seen, _ in spy.fits]
    assert sorted(group for part in held_out for group in part) == list(range(30))
    assert all(len(set(given)) == len(seen) for seen, given in spy.fits)


def test_labels_that_are_random_by_group_give_chance():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), 4)
    rows, labels = rng.normal(size=(100, 3))[groups], rng.integers(2, size=100)[groups]
    nearest = {"knn": KNeighborsClassifier(1)}
    assert compare(nearest, rows, labels).scores.accuracy.item() > 0.95
    assert compare(nearest, rows, labels, groups=groups).scores.accuracy.item() < 0.62


def test_weights_count_in_fitting_and_scoring():
    weights = np.select([Y == 2, Y == 1], [3.0, 1.0], 0.0)
    result = compare([DummyClassifier()], X, Y, sample_weight=weights)
    assert result.scores.accuracy.item() == pytest.approx(0.75)


def test_a_classifier_without_probabilities_gets_the_other_metrics():
    scorer = make_scorer(f1_score, pos_label="yes")
    labels = np.where(Y == 0, "yes", "no")
    result = compare([RidgeClassifier(), GaussianNB()], X, labels, scoring=scorer)
    assert result.scores.auc.isna().tolist() == [True, False]
    assert result.scores.scoring.tolist() == [1, 1]
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["metric"] == "scoring"


@pytest.mark.parametrize("labels", [[0, 1], [0, 0, 0, 1], ["a", "b", "c", "a", "b", "a"]])
def test_folds_shrink_to_tiny_tables_and_rare_classes(labels):
    rows = pd.DataFrame({"x": range(len(labels))})
    result = compare([C45Classifier(), C45Classifier()], rows, labels)
    assert result.scores.index.tolist() == ["c45", "c45 2"]
    assert len(result.folds.loc["c45"]) == min(5, len(labels))


def test_data_sets_are_paired_by_wilcoxons_test():
    sets = {f"columns {a} and {b}": (X[:, [a, b]], Y) for a in range(4) for b in range(a)}
    result = compare({"bayes": GaussianNB(), "guess": DummyClassifier()}, sets, cv=2)
    means = result.scores.accuracy.unstack()
    pair = result.overall.loc["bayes", "guess"]
    assert (pair.wins, pair.ties, pair.losses) == (6, 0, 0)
    assert pair.p_value == pytest.approx(stats.wilcoxon(means.bayes, means.guess).pvalue)


def test_one_seed_gives_one_result_on_any_back_end():
    models = [ExtraTreeClassifier(), GAPClassifier(population_size=6)]
    alone = compare(models, X, Y, cv=2).to_dict()
    with joblib.parallel_config(backend="threading", n_jobs=2):
        assert compare(models, X, Y, cv=2).to_dict() == alone
    assert compare(models[:1], X, Y, cv=2, random_state=1).to_dict() != alone
    assert models[0].random_state is None


def test_a_checkpoint_keeps_finished_folds(tmp_path, spy):
    first = compare([spy], X, Y, checkpoint=tmp_path)
    (tmp_path / "3.result").unlink()
    assert compare([spy], X, Y, checkpoint=tmp_path).to_dict() == first.to_dict()
    assert len(spy.fits) == 5 + 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"X": X + 1}, "different data"),
        ({"cv": 3}, "different folds"),
        ({"estimators": [GaussianNB(var_smoothing=1)]}, "different settings"),
    ],
)
def test_a_checkpoint_of_another_comparison_is_refused(tmp_path, change, cause):
    arguments = {"estimators": [GaussianNB()], "X": X, "y": Y, "checkpoint": tmp_path}
    compare(**arguments)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(EvofeatError, match=cause):
        compare(**arguments | change)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"estimators": []}, "at least one"),
        ({"estimators": [GaussianNB(), LinearRegression()]}, "must all be classifiers"),
        ({"estimators": [GaussianNB]}, "not an instance"),
        ({"y": Y[:-1]}, "inconsistent numbers"),
        ({"X": {"iris": X}}, "several data sets"),
        ({"cv": 1}, "at least 2"),
        ({"cv": [(range(150), range(150))]}, "trains on"),
        ({"scoring": "f1"}, "cannot score these 3 classes"),
        ({"scoring": "acuracy"}, "Did you mean 'accuracy'"),
        ({"sample_weight": Y + 1, "estimators": [KNeighborsClassifier()]}, "no sample_weight"),
    ],
)
def test_mistakes_are_named(change, cause):
    with pytest.raises(EvofeatError, match=cause):
        compare(**{"estimators": [GaussianNB()], "X": X, "y": Y} | change)


def test_folds_that_split_groups_get_a_warning():
    with pytest.warns(EvofeatWarning, match="splits some groups"):
        compare([GaussianNB()], X, Y, cv=list(KFold(2).split(X)), groups=np.arange(150) % 10)


def test_folds_of_one_class_each_do_not_make_guessing_look_precise():
    patients = np.arange(150) // 25
    result = compare([DummyClassifier()], X, Y == 2, cv=LeaveOneGroupOut(), groups=patients)
    assert result.scores.average_precision.item() == pytest.approx(1 / 3)


def test_a_fold_does_not_learn_of_levels_that_only_its_test_rows_have():
    rows, _ = table(60)
    labels = rows.site == "north"
    rows.loc[50:, "site"] = list("abcdefghij")
    models, cv = [quick("c45"), quick("gap-bayes")], [(range(50), range(50, 60))]
    as_text, as_levels = (
        compare(models, rows.astype({"site": dtype}), labels, cv=cv).to_dict()
        for dtype in (object, "category")
    )
    assert as_levels == as_text


def test_a_given_formula_may_name_a_level_that_a_fold_lacks():
    rows, labels = table(60)
    rows.loc[0, "site"] = "east"
    model = quick("evo", formulas=['site == "east"'])
    result = compare([model], rows.astype({"site": "category"}), labels, cv=2)
    assert result.scores.accuracy.min() > 0.7


def test_groups_hold_in_the_pruning_folds_of_the_learner_without_evolution(monkeypatch):
    have_groups, draw = set(), FoldPlan.draw

    def noting(self, problem, *arguments):
        have_groups.add(problem.groups is not None)
        return draw(self, problem, *arguments)

    monkeypatch.setattr(FoldPlan, "draw", noting)
    compare([quick("kaizen", cycles=2)], X, Y, cv=2, groups=np.arange(150) // 5)
    assert have_groups == {True}


def test_weights_reach_the_estimator_within_a_grid_search():
    grid = GridSearchCV(DummyClassifier(), {"strategy": ["prior"]}, cv=2)
    result = compare([grid], X, Y, sample_weight=np.where(Y == 2, 8, 1))
    assert result.scores.accuracy.item() == pytest.approx(0.8)


@pytest.mark.parametrize(
    "holder",
    [
        csr_matrix,
        pl.DataFrame,
        lambda X: X.tolist(),
        lambda X: X.astype(object),
        lambda X: pd.DataFrame(X).astype(str),
        lambda X: pd.DataFrame(X).astype("category"),
        lambda X: pd.DataFrame(X).astype("Float64"),
    ],
)
def test_a_folder_knows_its_table_by_the_cells(tmp_path, holder):
    edited = X.copy()
    edited[70, 2] = X[0, 2]
    for _ in range(2):
        compare([DummyClassifier()], holder(X), Y, cv=2, checkpoint=tmp_path)
    with pytest.raises(EvofeatError, match="different data"):
        compare([DummyClassifier()], holder(edited), Y, cv=2, checkpoint=tmp_path)


def test_a_folder_outlasts_an_upgrade(tmp_path):
    class DummyClassifier(sklearn.dummy.DummyClassifier):
        def __init__(self, random_state=None, added_in_a_later_release=0):
            super().__init__(random_state=random_state)
            self.added_in_a_later_release = added_in_a_later_release

        def fit(self, X, y):
            pytest.fail("a stored fold was fitted again")

    def table(gap, zero, texts):
        return pd.DataFrame({"a": [gap, zero] * 75, "b": pd.Series(["u", None] * 75, dtype=texts)})

    settings = {"y": Y, "cv": 2, "n_jobs": 1, "checkpoint": tmp_path}
    before = compare([sklearn.dummy.DummyClassifier()], table(np.nan, 0.0, object), **settings)
    after = compare([DummyClassifier()], table(-np.nan, -0.0, "string"), **settings)
    assert after.scores.equals(before.scores)


def test_folds_that_had_another_max_time_are_refused(tmp_path):
    compare([quick("gap", max_time=0)], X, Y, cv=2, checkpoint=tmp_path)
    with pytest.raises(EvofeatError, match="different settings"):
        compare([quick("gap", max_time=60)], X, Y, cv=2, checkpoint=tmp_path)


def test_warnings_still_show_after_fits_in_overlapping_threads():
    both_fitting = threading.Barrier(2, timeout=60)

    class FirstInFirstOut(DummyClassifier):
        def fit(self, X, y):
            if both_fitting.wait():
                time.sleep(0.2)
            return super().fit(X, y)

    with pytest.warns(UserWarning, match="later"), joblib.parallel_config("threading", n_jobs=2):  # noqa: PT031
        compare([FirstInFirstOut()], X, Y, cv=2)
        warnings.warn("later", stacklevel=1)


def test_the_frames_keep_their_columns_when_they_have_nothing_to_hold():
    result = compare([GaussianNB()], X, Y, cv=2, scoring="f1_macro")
    assert result.scores["size"].isna().all()
    assert list(result.differences) == ["value", "low", "high", "p_value"]
    assert list(result.verdicts) == ["verdict", "metric", "sentence"]
    assert "macro" in str(result)
