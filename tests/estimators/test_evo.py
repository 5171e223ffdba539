import math
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.metrics import log_loss, recall_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from benchmarks.accuracy import planted
from evofeat import EvoClassifier, EvofeatError, EvofeatWarning, load
from evofeat.search.progress import watching


def evo(**settings):
    return EvoClassifier(**{"random_state": 0, "n_jobs": 1, **settings})


def patients(n_rows=400, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "weight": rng.normal(78, 14, n_rows),
            "height": rng.normal(1.72, 0.1, n_rows),
            "age": rng.uniform(20, 80, n_rows),
            "shoe": rng.normal(42, 3, n_rows),
        }
    )
    return X, X.weight / X.height**2 + 0.08 * X.age + rng.logistic(0, 0.6, n_rows) > 30


@pytest.fixture(scope="module")
def wine():
    X, y = load_wine(return_X_y=True, as_frame=True)
    return X, y, evo().fit(X, y)


@pytest.mark.filterwarnings("ignore::evofeat.EvofeatWarning")
@parametrize_with_checks([evo(), evo(learner="linear")])
def test_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    check(estimator)


@pytest.mark.parametrize("rule", ["ratio", "products", "shifted disc", "shifted xor", "binary xor"])
def test_a_planted_rule_is_found_whole(rule):
    model, agreement, is_found = planted.try_rule(rule, seed=0)
    assert is_found, (agreement, model.formulas_)


@pytest.mark.filterwarnings("ignore:The model is empty")
def test_random_labels_give_no_formula():
    assert [planted.try_random_labels(seed).formulas_ for seed in range(3)] == [[], [], []]


def by_hand(description, row):
    """The probability of the second class, from nothing but the printed text."""
    fills = dict(re.findall(r"(\w+)=(\S+?)[,.]\s", description + "\n"))
    names = {
        name: float(fills[name]) if pd.isna(v) and name in fills else v for name, v in row.items()
    }
    names |= {"log": lambda a: math.log(abs(a)), "sqrt": math.sqrt}
    lines = [line for line in description.splitlines() if re.match(r"    [+-] ", line)]
    score = eval(" ".join(lines).replace("^", "**").strip(), names)
    rule = re.search(r"Probability of .* = (.*)\.", description)[1]
    return eval(rule, {"exp": math.exp, "score": score})


@pytest.mark.parametrize("flipped", [0, 0.1])
def test_a_calculator_gets_the_same_answer(flipped):
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    X = X.iloc[:, 20:].rename(columns=lambda name: name.replace(" ", "_"))
    rng = np.random.default_rng(0)
    model = evo(learner="linear").fit(X, y ^ (rng.random(len(y)) < flipped))
    new = (X[:60] * rng.uniform(0.3, 3, X[:60].shape)).mask(rng.random(X[:60].shape) < 0.2)
    expected = [by_hand(model.describe(), row) for _, row in new.iterrows()]
    np.testing.assert_allclose(model.predict_proba(new)[:, 1], expected, atol=1e-12)
    sums_and_fills = re.findall(r"^    [+-] .*|=[-\d.]+", model.describe().replace("^2", ""), re.M)
    numbers = re.findall(r"\d[\d.]*(?:e[-+]\d+)?", " ".join(sums_and_fills))
    assert len(numbers) + ("allows for" in model.describe()) == model.n_numbers_


def test_a_class_has_only_the_terms_that_it_needs(wine):
    model = evo(learner="linear").fit(*wine[:2])
    lines = [line for line in model.describe().splitlines() if re.match(r"    [+-] .* \* ", line)]
    assert 0 < len(lines) < 0.8 * 3 * len(model.formulas_)


def test_dropped_columns_need_not_be_collected():
    X, y = patients()
    model = evo().fit(X, y)
    assert "shoe" not in model.describe()
    np.testing.assert_array_equal(model.predict(X.drop(columns="shoe")), model.predict(X))


def test_each_score_on_the_front_can_be_recomputed_and_none_is_dominated(wine):
    X, y, model = wine
    for entry in model.front_:
        smaller = model.at_size(entry["size"])
        assert (smaller.size_, smaller.formulas_) == (entry["size"], entry["formulas"])
        assert -log_loss(y, smaller.predict_proba(X)) == pytest.approx(entry["score"])
    for key in ("size", "score"):
        assert (np.diff([entry[key] for entry in model.front_]) > 0).all()
    assert len(model.front_) > 5
    assert model.front_[-1]["formulas"] == model.formulas_


def test_a_smaller_model_is_saved_like_any_other(wine, tmp_path):
    X, _, model = wine
    model.at_size(4).save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert loaded.size_ <= 4 < model.size_
    np.testing.assert_array_equal(loaded.predict_proba(X), model.at_size(4).predict_proba(X))
    with pytest.raises(EvofeatError, match="before save"):
        loaded.at_size(2)


@pytest.mark.parametrize("max_size", [1, 7])
def test_max_size_holds_on_thousands_of_columns(max_size):
    X = np.random.default_rng(0).normal(size=(300, 2000))
    model = evo(max_size=max_size).fit(X, X[:, -12:] @ np.linspace(0.2, 2, 12) > 0)
    assert 0 < model.size_ <= max_size
    assert all(int(index) >= 1988 for index in re.findall(r"x(\d+)", model.formulas_[0]))


def test_the_users_formulas_are_kept_at_every_size():
    model = evo(formulas=["weight / height^2", "shoe * age"]).fit(*patients())
    for entry in model.front_:
        assert {"weight / height^2", "shoe * age"} <= set(entry["formulas"])


def test_the_users_formula_is_built_upon():
    X, _ = patients(800)
    y = X.weight / X.height**2 * X.age > 1300
    model = evo(formulas=["weight / height^2"]).fit(X, y)
    assert any({"weight", "height", "age"} <= set(re.findall(r"\w+", f)) for f in model.formulas_)
    assert model.score(X, y) > 0.97


@pytest.mark.filterwarnings("ignore:The model is empty")
@pytest.mark.parametrize("operators", [[], ["/"], ["*"]])
def test_only_the_chosen_operators_are_used(operators):
    X = np.random.default_rng(0).normal(size=(400, 3))
    model = evo(operators=operators).fit(X, X[:, 0] * X[:, 1] > 0)
    assert set(re.sub(r"x\d|[() ]", "", "".join(model.formulas_))) == set(operators)


def test_levels_and_gaps_are_terms_and_rare_levels_are_pooled():
    rng = np.random.default_rng(0)
    ward = rng.choice(["a", "b", "c"], 600).astype(object)
    ward[:30] = [f"rare{number}" for number in range(30)]
    X = pd.DataFrame(
        {"ward": ward, "dose": np.where(rng.random(600) < 0.3, np.nan, rng.random(600))}
    )
    y = (X.ward == "b") | X.dose.isna()
    model = evo(learner="linear").fit(X, y)
    text = " ".join(model.formulas_)
    assert 'ward == "b"' in text
    assert "missing(dose)" in text
    assert "rare" not in text
    assert model.score(X, y) == 1


def test_weights_decide_what_is_found():
    X = np.random.default_rng(0).normal(size=(400, 2))
    first_half = np.arange(400) < 200
    y = np.where(first_half, X[:, 0], X[:, 1]) > 0
    for heavy, name in ((first_half, "x0"), (~first_half, "x1")):
        model = evo().fit(X, y, np.where(heavy, 1, 1e-3))
        assert set(re.findall(r"x\d", " ".join(model.formulas_))) == {name}


def test_weights_that_sum_to_one_get_a_warning():
    with pytest.warns(EvofeatWarning, match="count as only 1,"):
        evo().fit(*patients(50), sample_weight=np.full(50, 1 / 50))


def test_balanced_classes_recall_more_of_a_rare_one():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(800, 3))
    y = X[:, 0] + rng.normal(size=800) > 2.2
    plain, balanced = (evo(class_weight=w).fit(X, y).predict(X) for w in (None, "balanced"))
    assert recall_score(y, balanced) > recall_score(y, plain) + 0.3


def test_its_features_help_another_model():
    X, y = planted.draw("signed products", 500, np.random.default_rng(0))
    tree = DecisionTreeClassifier(max_depth=4, random_state=0)
    alone, helped = (
        cross_val_score(m, X, y, cv=2).mean() for m in (tree, make_pipeline(evo(), tree))
    )
    assert helped > alone + 0.15


def test_a_large_table_is_fitted_on_all_its_rows():
    X, y = planted.draw("ratio", 6000, np.random.default_rng(0))
    model = evo(sample_size=200).fit(X, y)
    assert model.score(*planted.draw("ratio", 6000, np.random.default_rng(1))) > 0.995
    assert model.front_[-1]["score"] == pytest.approx(-log_loss(y, model.predict_proba(X)))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"learner": "forest"}, "'linear', 'tree'"),
        ({"max_size": 0}, "max_size"),
        ({"operators": ["sqr"]}, "Did you mean 'sqrt'"),
        ({"formulas": ["wieght / 2"]}, "Did you mean 'weight'"),
        ({"formulas": ["__import__('os')"]}, "no function"),
        ({"formulas": ["1 + 2"]}, "uses no column"),
        ({"formulas": [3]}, "list of texts"),
        ({"formulas": ["weight / height^2"], "max_size": 3}, "alone have 4 nodes"),
    ],
)
def test_a_bad_parameter_is_explained(settings, message):
    with pytest.raises(EvofeatError, match=message):
        evo(**settings).fit(*patients(30))


def test_the_description_speaks_of_the_positive_class():
    X, y = patients()
    model = evo(learner="linear").fit(X, np.where(y, "died", "survived"))
    before = model.predict_proba(X)
    model.set_threshold(None, positive="died")
    np.testing.assert_array_equal(model.predict_proba(X), before)
    assert "Probability of died" in model.at_size(5).describe()
    assert "odds of died" in model._repr_html_()
    assert by_hand(model.describe(), X.iloc[0]) == pytest.approx(before[0, 0])


@pytest.mark.parametrize("values", [[1, 2, 3, 4, 5, 6, np.nan, np.nan], list("aaabbbcc")])
def test_a_gap_or_level_in_few_heavy_rows_is_a_term(values):
    X, y = pd.DataFrame({"x": values}), [0] * 6 + [1] * 2
    assert evo().fit(X, y, sample_weight=[100] * 8).score(X, y) == 1


def test_a_search_stopped_as_the_teacher_takes_over_resumes_exactly(tmp_path):
    X, y = load_wine(return_X_y=True)
    X = X + np.random.default_rng(0).normal(size=X.shape) * X.std(axis=0)
    whole = evo().fit(X, y)

    def interrupt(step, record):
        if record.stage == "taught":
            raise KeyboardInterrupt

    model = evo(checkpoint=tmp_path / "checkpoint")
    with watching(interrupt), pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    assert model.score(X, y) > 0.75
    assert model.fit(X, y).describe() == whole.describe()
