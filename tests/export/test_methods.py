"""From `fit` to every export, for every method."""

from functools import cache

import numpy as np
import pytest

import evofeat
from evofeat.estimators.base import model_of
from tests.export.engines import Python, assert_agrees
from tests.export.models import LEVELS, NUMERIC, hard_rows

_GAP = {"population_size": 6, "cv": 2, "stages": "create-select"}
METHODS = {
    "c45": ("C45Classifier", {}),
    "evo additive": ("EvoClassifier", {"max_size": 12, "special_values": [-3]}),
    "evo linear": ("EvoClassifier", {"max_size": 12, "learner": "linear"}),
    "evo tree": ("EvoClassifier", {"max_size": 12, "learner": "tree"}),
    "gap c45": ("GAPClassifier", _GAP),
    "gap cart": ("GAPClassifier", {**_GAP, "learner": "cart"}),
    "gap bayes": ("GAPClassifier", {**_GAP, "learner": "bayes"}),
    "gap knn": ("GAPClassifier", {**_GAP, "learner": "knn"}),
    "kaizen": ("KaizenClassifier", {"cycles": 3, "cv": 2, "features": "both", "prune": False}),
    "genetic-tree": ("GeneticTreeClassifier", {"population_size": 30, "generations": 10}),
}


def awkward_table(seed, n_rows):
    """The class depends on `dose-mg`, on `select` and on a level. Extremes come only later."""
    X = hard_rows(np.random.default_rng(seed), n_rows)
    X[NUMERIC] = X[NUMERIC].clip(-4, 4).round(2)
    is_high = X["dose-mg"] + X["select"].fillna(0) > 0
    is_marked = X["</script>"].isin(LEVELS["</script>"][:2])
    return X, np.where(is_marked, "it's", np.where(is_high, "<high>", "low"))


@cache
def fitted(method):
    name, settings = METHODS[method]
    seeded = {} if method == "c45" else {"random_state": 0, "n_jobs": 1}
    return getattr(evofeat, name)(**settings, **seeded).fit(*awkward_table(0, 200))


def new_rows():
    rows = hard_rows(np.random.default_rng(1))
    rows.iloc[1:9, len(NUMERIC) :] = "never seen"
    return rows


@pytest.mark.parametrize("method", [method for method in METHODS if method != "gap knn"])
def test_exports_predict_as_the_estimator_does(engine, method):
    assert fitted(method).formulas_
    assert_agrees(engine, model_of(fitted(method)), new_rows())


def test_nearest_neighbour_predicts_alike_and_says_that_it_holds_rows():
    assert_agrees(Python(), model_of(fitted("gap knn")), new_rows())
    assert "holds its training rows" in fitted("gap knn").export("python")


@pytest.mark.parametrize("method", METHODS)
def test_a_loaded_model_exports_explains_and_shows_the_same(method, tmp_path):
    estimator, rows = fitted(method), new_rows()
    estimator.save(tmp_path / "model.json")
    loaded = evofeat.load(tmp_path / "model.json")
    for target in (
        ["python"] if method == "gap knn" else ["python", "sql", "latex", "dot", "calculator"]
    ):
        assert loaded.export(target) == estimator.export(target)
    assert loaded._repr_html_() == estimator._repr_html_()
    assert loaded.explain(rows)["prediction"].tolist() == estimator.predict(rows).tolist()
