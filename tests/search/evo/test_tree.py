import re

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.metrics import log_loss, recall_score, roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from benchmarks.accuracy import planted
from evofeat import EvoClassifier, EvofeatError, EvofeatWarning, load
from evofeat.search.evo.tree import tuning
from evofeat.search.progress import watching


def evo(**settings):
    return EvoClassifier(**{"learner": "tree", "random_state": 0, "n_jobs": 1, **settings})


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


def stages(model):
    return [record["stage"] for record in model.history_]


@pytest.fixture(scope="module")
def wine():
    X, y = load_wine(return_X_y=True, as_frame=True)
    return X, y, evo().fit(X, y)


@parametrize_with_checks([evo()])
def test_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    monkeypatch.setattr(tuning, "MOST_CYCLES", {"columns": 2, "labels": 1, "teacher": 2})
    monkeypatch.setattr(tuning, "ROOT_EFFORT", tuning.EFFORTS["teacher"])
    check(estimator)


@pytest.mark.parametrize("rule", ["ratio", "products", "disc", "shifted xor"])
def test_a_planted_rule_is_found_on_the_labels(rule):
    model, agreement, is_found = planted.try_rule(rule, seed=0, learner="tree")
    assert is_found, (agreement, model.formulas_)
    assert "teacher" not in stages(model)


@pytest.mark.parametrize("shape", [(1000, 12), (100, 500)])
def test_random_labels_give_a_single_leaf_and_say_so(shape):
    rng = np.random.default_rng(0)
    with pytest.warns(EvofeatWarning, match="empty.*better than luck"):
        assert evo().fit(rng.normal(size=shape), rng.integers(2, size=shape[0])).size_ == 1


def test_an_empty_tree_names_too_few_rows_or_too_little_room():
    X, y = patients(600)
    with pytest.warns(EvofeatWarning, match="only 6 rows are of the class 'True'.*`formulas`"):
        evo().fit(X, X.index < 6)
    with pytest.warns(EvofeatWarning, match="3 nodes, and max_size is 2"):
        evo(max_size=2).fit(X, y)


def test_repeated_rows_in_any_order_act_as_their_weight():
    X, y = patients(150)
    counts = np.arange(150) % 3 + 1
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(150), counts))
    weighted, repeated = evo().fit(X, y, counts), evo().fit(X.iloc[rows, ::-1], y[rows])
    assert weighted.size_ == repeated.size_ > 1
    np.testing.assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X))


def test_sampling_weights_are_no_evidence():
    X, y = patients(200)
    plain, survey = evo().fit(X, y), evo(weights="sampling").fit(X, y, np.full(200, 128))
    np.testing.assert_allclose(survey.predict_proba(X), plain.predict_proba(X))
    with pytest.warns(EvofeatWarning, match="--weight-kind sampling"):
        evo(max_time=0).fit(X, y, np.full(200, 128))


def test_levels_beyond_the_commonest_are_used():
    rng = np.random.default_rng(0)
    codes, effects = rng.integers(200, size=12000), rng.normal(0, 1.5, 200)
    X, y = pd.DataFrame({"shop": pd.Categorical(codes)}), effects[codes] > rng.logistic(size=12000)
    proba = evo().fit(X[:6000], y[:6000]).predict_proba(X[6000:])[:, 1]
    assert roc_auc_score(y[6000:], proba) > roc_auc_score(y[6000:], effects[codes[6000:]]) - 0.04


@pytest.mark.parametrize(
    "setting",
    [
        {"max_effects": 2},
        {"monotonic_cst": {"age": 1}},
        {"required": ["age"]},
        {"special_values": [-9]},
        {"missing_effects": False},
        {"max_points": 3},
    ],
    ids=str,
)
def test_what_a_tree_cannot_honour_is_refused(setting):
    with pytest.raises(EvofeatError, match=next(iter(setting))):
        evo(**setting).fit(*patients(50))


@pytest.mark.parametrize("odd", "abc")
def test_only_like_units_are_added(odd):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=[*"abc"])
    units = {name: "kg" if name == odd else "m" for name in X}
    model = evo(units=units, operators=["-"], max_size=9).fit(X, X.a > X.b)
    assert any(" - " in formula for formula in model.formulas_) == (odd == "c")


def test_the_users_functions_are_searched():
    X, _ = patients(500)
    y = X.weight / X.height**2 * X.age > 1300
    model = evo(functions={"burden(w, h, t)": "w / h^2 * t"}, operators=[]).fit(X, y)
    assert model.formulas_ == ["weight / height^2 * age"]


def test_the_smallest_tree_on_the_front_is_the_best_single_split(wine):
    X, y, model = wine
    capped = evo(max_size=3).fit(X, y)
    assert model.at_size(3).front_[-1]["score"] > capped.front_[-1]["score"] - 0.02


def test_a_rule_of_thresholds_is_found_with_short_numbers():
    X, _ = patients(1500)
    y = np.select([X.age > 60, X.weight > 90], ["old", "heavy"], "neither")
    model = evo().fit(X, y)
    assert model.size_ == 5
    cuts = dict(re.findall(r"(\w+) <= ([\d.]{1,5}):?\s", model.describe()))
    assert {name: round(float(cut)) for name, cut in cuts.items()} == {"age": 60, "weight": 90}


def test_a_slanted_boundary_is_one_sum_in_the_users_units():
    X, _ = patients(1000)
    model = evo().fit(X, X.weight - 3 * X.shoe > -50)
    assert (model.formulas_, model.size_) == (["weight - 3 * shoe"], 7)


def test_a_small_table_follows_the_teacher_and_is_never_certain(wine):
    X, y, model = wine
    assert stages(model)[-1] == "teacher"
    assert model.score(X, y) > 0.95
    assert 0 < model.predict_proba(X).min() < model.predict_proba(X).max() < 1


def test_each_tree_on_the_front_has_its_size_and_score(wine):
    X, y, model = wine
    sizes = [entry["size"] for entry in model.front_]
    assert sizes[0] == 1 < sizes[1] < sizes[-1] == model.size_
    for entry in model.front_:
        smaller = model.at_size(entry["size"])
        assert smaller.size_ == entry["size"]
        assert -log_loss(y, smaller.predict_proba(X)) == pytest.approx(entry["score"])


def test_a_search_stopped_on_the_teacher_is_usable_and_resumes_exactly(wine, tmp_path):
    X, y, unbroken = wine

    def interrupt(step, record):
        if record.stage == "teacher":
            raise KeyboardInterrupt

    model = evo(checkpoint=tmp_path / "checkpoint")
    with watching(interrupt), pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    assert model.score(X, y) > 0.85
    assert model.fit(X, y).describe() == unbroken.describe()
    np.testing.assert_array_equal(model.predict_proba(X), unbroken.predict_proba(X))


@pytest.mark.parametrize(("max_size", "accuracy"), [(1, 0.39), (3, 0.6), (5, 0.85), (12, 0.9)])
def test_max_size_holds_and_is_used_well(wine, max_size, accuracy):
    X, y, _ = wine
    model = evo(max_size=max_size).fit(X, y)
    assert model.size_ <= max_size
    assert model.score(X, y) > accuracy


def test_the_users_formulas_are_in_the_tree_at_every_size():
    model = evo(formulas=["weight / height^2", "shoe * age"]).fit(*patients())
    for entry in model.front_:
        assert {"weight / height^2", "shoe * age"} <= set(entry["formulas"])


def test_a_users_formula_without_room_in_the_tree_is_still_a_feature():
    X, y = patients()
    with pytest.warns(EvofeatWarning, match="does not test weight / height"):
        model = evo(formulas=["weight / height^2"], max_size=5).fit(X, y)
    assert model.size_ <= 5
    assert any(np.allclose(v, X.weight / X.height**2) for v in np.asarray(model.transform(X)).T)


def test_the_users_formula_is_built_upon():
    X, _ = patients(1000)
    y = X.weight / X.height**2 + 0.2 * X.age > 36
    model = evo(formulas=["weight / height^2"]).fit(X, y)
    assert any("weight / height^2" in text and "age" in text for text in model.formulas_)


@pytest.mark.parametrize("operators", [[], ["/"], ["+", "*"]])
def test_only_the_chosen_operators_are_used(operators):
    model = evo(operators=operators).fit(*patients())
    signs = re.findall(r" (\W) |(\w+\(|\^)", " and ".join(model.formulas_))
    assert {"".join(sign) for sign in signs} == set(operators)


def test_levels_are_grouped_in_one_node_and_rare_ones_go_with_gaps(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"ward": rng.choice([*"abcdef", None], 600), "dose": rng.random(600)})
    X.loc[:29, "ward"] = [f"rare{number}" for number in range(30)]
    evo().fit(X, X.ward.isin([*"bde"])).save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    assert model.size_ == 3
    assert 'ward in ("b", "d", "e")' in model.describe()
    assert "rare" not in model.describe()
    assert model.predict(X[:3].assign(ward=["new", None, "d"])).tolist() == [False, False, True]


@pytest.mark.parametrize("known", [[1.0, 2.0, 3.0], ["a", "b", "c"], ["a"]])
def test_a_gap_can_be_the_signal(known):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"test": rng.choice(known, 300), "dose": rng.random(300)})
    X["test"] = X.test.mask(rng.random(300) < 0.3)
    model = evo().fit(X, X.test.isna())
    assert model.formulas_ == ["missing(test)"]


def test_weights_decide_what_is_found():
    X = np.random.default_rng(0).normal(size=(400, 2))
    first_half = np.arange(400) < 200
    y = np.where(first_half, X[:, 0], X[:, 1]) > 0.5
    for heavy, name in ((first_half, "x0"), (~first_half, "x1")):
        assert evo().fit(X, y, np.where(heavy, 1, 1e-3)).formulas_ == [name]


def test_a_heavier_class_is_recalled_more():
    X, _ = patients(600)
    y = X.age + np.random.default_rng(1).normal(0, 20, 600) > 85
    recalls = [recall_score(y, evo(class_weight={True: w}).fit(X, y).predict(X)) for w in (1, 8)]
    assert recalls[0] + 0.3 < recalls[1]


def test_a_large_table_is_searched_on_samples_and_counted_whole():
    X, y = planted.draw("ratio", 6000, np.random.default_rng(0))
    model = evo(sample_size=200).fit(X, y)
    assert model.score(*planted.draw("ratio", 6000, np.random.default_rng(1))) > 0.99
    assert sum(map(int, re.findall(r"\d of (\d+)", model.describe()))) == 6000
