import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.utils.estimator_checks import check_estimator

from benchmarks.classic.genetic_trees import chessboard, multiplexer, noisy_disc
from evofeat import EvofeatError, EvofeatWarning, GeneticTreeClassifier, load
from evofeat.classic.genetic_tree import rows as search_rows
from evofeat.estimators.base import model_of
from evofeat.model.scorers.tree import Groups, Rule
from evofeat.search.progress import watching
from evofeat.search.run import Run, Stopped

SCHEDULES = ["steady", "shrink", "grow"]
NOT_REPEATED_ROWS = "repeating rows changes what a randomised search draws"


def quick(schedule="steady", **parameters):
    size, generations = {"steady": (8, 300), "shrink": (100, None), "grow": (20, 10)}[schedule]
    defaults = {"population_size": size, "generations": generations, "random_state": 0}
    return GeneticTreeClassifier(schedule, **{**defaults, **parameters})


def nodes_of(model):
    return model_of(model).scorer.nodes


def depth_of(nodes, index=0):
    return max((1 + depth_of(nodes, child) for child in nodes[index].children), default=0)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("schedule", ["steady", "shrink"])
def test_estimator_checks(schedule):
    expected = {
        "check_sample_weight_equivalence_on_dense_data": NOT_REPEATED_ROWS,
        "check_sample_weight_equivalence_on_sparse_data": NOT_REPEATED_ROWS,
    }
    if schedule == "shrink":
        expected["check_class_weight_classifiers"] = "size is free, so light rows get leaves too"
    model = quick(schedule, population_size=20, generations=10)
    results = check_estimator(model, expected_failed_checks=expected, on_fail=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


def test_solves_a_chessboard_among_irrelevant_columns():
    model = GeneticTreeClassifier(random_state=0).fit(*chessboard(2000, 0))
    assert model.score(*chessboard(5000, 1)) > 0.98
    assert model.formulas_ == ["x0", "x1"]


def test_solves_the_multiplexer():
    X, y = multiplexer()
    train, test = np.split(np.random.default_rng(0).permutation(len(y)), [1024])
    model = GeneticTreeClassifier(random_state=0).fit(X[train], y[train])
    assert model.score(X[test], y[test]) == 1
    assert model.size_ <= 31


def test_random_labels_give_next_to_no_tree():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 5)), rng.integers(2, size=300)
    assert quick().fit(X, y).size_ < quick(size_penalty=0.1).fit(X, y).size_ / 4


def test_thresholds_are_exact_beyond_the_grid():
    X = np.random.default_rng(0).random((4000, 2))
    y = (X[:, 0] > 0.3) ^ (X[:, 1] > 0.6)
    assert quick(max_conditions=1).fit(X, y).score(X, y) == 1


def test_a_node_has_a_branch_for_each_group_of_levels():
    X = pd.DataFrame({"colour": np.resize(list("abcdef"), 120)})
    y = X["colour"].map({"a": 0, "d": 0, "b": 1, "e": 1, "c": 2, "f": 2})
    model = quick(max_depth=1).fit(X, y)
    assert nodes_of(model)[0].test == Groups(0, ((0, 3), (1, 4), (2, 5)))
    assert model.size_ == 4


@pytest.mark.parametrize(("join", "word"), [(np.all, "and"), (np.any, "or")])
def test_a_node_holds_an_and_or_an_or(join, word):
    X = (np.random.default_rng(0).random((1000, 6)) < (0.6 if join is np.all else 0.15)) * 1
    model = quick().fit(X, join(X[:, :3], axis=1))
    assert f"x0 > 0.5{' *' * (join is np.all)} {word} x1 > 0.5" in model.describe()
    assert model.size_ == 5


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize(("max_depth", "max_conditions"), [(1, 1), (3, 1), (2, 2)])
def test_limits_hold(schedule, max_depth, max_conditions):
    model = quick(schedule, max_depth=max_depth, max_conditions=max_conditions)
    nodes = nodes_of(model.fit(*noisy_disc(600, 3)))
    assert 1 <= depth_of(nodes) <= max_depth
    assert all(len(n.test.conditions) <= max_conditions for n in nodes if isinstance(n.test, Rule))


@pytest.mark.parametrize("values", [[1.0, 2.0, 3.0], ["a", "b", "c"], ["yes"], [7.0]])
def test_a_gap_can_be_the_signal(values):
    X = pd.DataFrame({"x": [*values, None] * 30})
    assert quick().fit(X, X["x"].isna()).score(X, X["x"].isna()) == 1


def test_unseen_levels_and_new_gaps_go_with_the_most_rows():
    X = pd.DataFrame({"level": ["a"] * 30 + ["b"] * 70})
    model = quick().fit(X, X["level"])
    assert model.predict(pd.DataFrame({"level": ["a", "z", None]})).tolist() == ["a", "b", "b"]


def test_rare_levels_beyond_the_bits_of_a_word():
    levels = np.concatenate([np.repeat(np.arange(10), 60), np.repeat(np.arange(10, 200), 2)])
    X, y = pd.DataFrame({"level": pd.Categorical(levels)}), np.isin(levels, [2, 7])
    assert quick().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_columns_that_tell_nothing_give_a_leaf(schedule):
    X = pd.DataFrame({"constant": [1.0] * 10, "empty": [np.nan] * 10})
    model = quick(schedule).fit(X, [0] * 7 + [1] * 3)
    assert model.predict_proba(X[:1]).tolist() == [[0.7, 0.3]]


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_the_scale_of_a_column_does_not_matter(scale):
    X, y = load_wine(return_X_y=True)
    expected = quick().fit(X, y).predict(X)
    assert np.array_equal(quick().fit(X * scale, y).predict(X * scale), expected)


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_weights_decide_which_column_is_tested(schedule):
    X = np.tile([[0, 0], [1, 1], [0, 1], [1, 0]], (50, 1))
    y, first_half = np.resize([0, 1, 0, 1], 200), np.arange(200) < 100
    y[~first_half] = X[~first_half, 1]
    model = quick(schedule, max_depth=1, max_conditions=1)
    assert model.fit(X, y, np.where(first_half, 9, 1)).formulas_ == ["x0"]
    assert model.fit(X, y, np.where(first_half, 1, 9)).formulas_ == ["x1"]


def test_balanced_classes_recall_more_of_a_rare_one():
    rng = np.random.default_rng(0)
    y = rng.random(2000) < 0.05
    X = rng.normal(size=(2000, 1)) + y[:, None]
    assert quick().fit(X, y).predict(X[y]).mean() < 0.2
    assert quick(class_weight="balanced").fit(X, y).predict(X[y]).mean() > 0.5


def test_sparse_input_gives_the_same_model():
    X, y = multiplexer()
    assert quick().fit(sparse.csr_array(X), y).describe() == quick().fit(X, y).describe()


@pytest.mark.parametrize("stop_at", [1, 12])
def test_the_pool_shrinks_to_its_last_size_and_gets_fitter(stop_at):
    model = quick("shrink", stop_at=stop_at).fit(*load_wine(return_X_y=True))
    history = pd.DataFrame(model.history_)
    # A generation scores as many children as the pool before it held trees.
    assert history.candidates[:3].tolist() == [100, 100, 90]
    assert history.candidates.iloc[-1] == stop_at + 1
    assert (history.candidates[1:].diff().dropna() < 0).all()
    assert history.best_fitness.is_monotonic_increasing
    assert history.mean_fitness.iloc[-1] > history.mean_fitness[0] + 0.1


def test_the_pool_grows_tenfold():
    history = pd.DataFrame(quick("grow").fit(*load_wine(return_X_y=True)).history_)
    assert history.candidates[1:].tolist() == np.geomspace(20, 200, 11)[:-1].round().tolist()


def test_validation_rows_choose_but_do_not_train(monkeypatch):
    X = np.tile([[0, 0], [1, 1]], (50, 1))
    y, held = X[:, 0].copy(), np.arange(60, 100)
    monkeypatch.setattr(search_rows, "hold_out", lambda *_: (np.arange(60), held))
    histories = []
    for spoilt, sound in [(0, "x1"), (1, "x0")]:
        rows = X.copy()
        rows[held, spoilt] = 1 - rows[held, spoilt]
        model = quick("shrink", stop_at=50, max_depth=1, max_conditions=1).fit(rows, y)
        assert model.formulas_ == [sound]
        histories.append([record["mean_fitness"] for record in model.history_])
    assert histories[0] == histories[1]


def test_groups_reach_the_validation_split():
    model, (X, y) = quick("shrink"), noisy_disc(300, 3)
    grouped = model.fit(X, y, groups=np.arange(300) // 30).history_[0]["mean_fitness"]
    assert grouped != model.fit(X, y).history_[0]["mean_fitness"]


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_large_table_is_searched_on_new_samples_and_fitted_on_all(schedule, monkeypatch):
    packed, pack = [], search_rows.pack
    monkeypatch.setattr(search_rows, "pack", lambda *given: packed.append(given[1]) or pack(*given))
    model = quick(schedule, sample_size=500).fit(*noisy_disc(20_000, 2))
    samples = {rows.tobytes() for rows in packed if abs(len(rows) - 500) <= 1}
    assert len(samples) == len(model.history_)
    assert max(map(len, packed)) <= 2501
    assert sum(nodes_of(model)[0].counts) == 20_000
    assert model.score(*noisy_disc(2000, 2, seed=1)) > 0.8


@pytest.mark.parametrize("sample_size", [None, 100])
@pytest.mark.parametrize("schedule", SCHEDULES)
def test_one_model_whether_threaded_or_resumed(schedule, sample_size, tmp_path):
    X, y = noisy_disc(900, 4)
    unbroken = quick(schedule, sample_size=sample_size).fit(X, y)
    assert nodes_of(quick(schedule, sample_size=sample_size, n_jobs=3).fit(X, y)) == nodes_of(
        unbroken
    )

    def interrupt(step, _):
        if step == 2:
            raise KeyboardInterrupt

    model = quick(schedule, sample_size=sample_size, checkpoint=tmp_path / "checkpoint")
    with watching(interrupt), pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    assert len(model.history_) == 2
    assert model.size_ > 1
    steps = []
    with watching(lambda step, _: steps.append(step)):
        assert nodes_of(model.fit(X, y)) == nodes_of(unbroken)
    assert steps[0] == 3


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("n_checks", [0, 3, 150])
@pytest.mark.filterwarnings("ignore:Time ran out")
def test_a_search_that_is_stopped_anywhere_gives_a_model(schedule, n_checks, monkeypatch):
    left = iter(range(n_checks))
    X, y = load_wine(return_X_y=True)

    def check(run):
        if np.isfinite(run._deadline) and next(left, None) is None:
            raise Stopped

    monkeypatch.setattr(Run, "check", check)
    model = quick(schedule, generations=10**4, max_time=1000).fit(X, y)
    assert model.score(X, y) > (0.6 if n_checks == 150 else 0.39)


def test_a_saved_model_is_the_same(tmp_path):
    X, y = load_wine(return_X_y=True, as_frame=True)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.3)
    model = quick().fit(X, y)
    model.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert isinstance(loaded, GeneticTreeClassifier)
    assert np.array_equal(loaded.predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("schedule", "shrinking"),
        ("population_size", 1),
        ("generations", 0),
        ("max_depth", 0),
        ("max_conditions", 1.5),
        ("size_penalty", -1),
        ("second_chance", 2),
        ("stop_at", 0),
        ("validation_fraction", 1),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(EvofeatError, match=name):
        GeneticTreeClassifier(**{name: value}).fit([[0], [1]], [0, 1])


def test_a_budget_too_short_for_any_tree_gets_a_warning():
    with pytest.warns(EvofeatWarning, match="one leaf"):
        assert quick(max_time=0).fit(*multiplexer()).size_ == 1
