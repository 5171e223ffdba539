import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.tree import DecisionTreeClassifier

from evofeat.classic.cart.fit import CartPredictor, CartSettings, fit_cart
from evofeat.classic.cart.prune import pruning_path
from evofeat.classic.columns import make_folds, sorted_columns, whole_fold
from evofeat.model.scorers.tree import Cut, Groups, Rule
from tests.naive import cart as naive

UNLIMITED = CartSettings(None, 1)


def fit(values, labels, settings=UNLIMITED, weights=None, n_levels=None):
    values = np.asarray(values, dtype=float).reshape(len(labels), -1)
    labels = np.asarray(labels)
    weights = np.ones(len(labels)) if weights is None else weights
    n_levels = np.zeros(values.shape[1], int) if n_levels is None else np.array(n_levels)
    tree = fit_cart(values, n_levels, labels, labels.max() + 1, weights, settings)
    tree.check(n_levels, labels.max() + 1)
    return tree


def nodes_with_rows(tree, values):
    """Each node, its depth, and the rows that the finished tree sends there."""
    depths = {0: 0}
    for index, rows, _ in tree.route(values):
        depths.update(dict.fromkeys(tree.nodes[index].children, depths[index] + 1))
        yield tree.nodes[index], depths[index], rows


def risk_after(tree, node):
    counts = np.array([tree.nodes[child].counts for child in node.children])
    return (counts.sum(axis=1) - (counts**2).sum(axis=1) / counts.sum(axis=1)).sum()


def awkward_table(seed):
    """Ties, gaps, categories and weights, in every combination over the seeds."""
    rng = np.random.default_rng(seed)
    n_rows, n_levels = rng.integers(5, 70), rng.choice([0, 0, 2, 5], rng.integers(1, 4))
    spans = [levels or rng.choice([3, 1000]) for levels in n_levels]
    values = rng.integers(0, spans, (n_rows, len(spans))).astype(float)
    values[rng.random(values.shape) < rng.choice([0, 0, 0.2, 0.9], len(spans))] = np.nan
    labels = rng.integers(0, rng.integers(2, 5), n_rows)
    weights = np.ones(n_rows) if seed % 2 else rng.uniform(0.2, 3, n_rows)
    return values, n_levels, labels, weights


def assert_every_split_is_best(values, n_levels, labels, weights, settings):
    tree = fit(values, labels, settings, weights, n_levels)
    for node, depth, rows in nodes_with_rows(tree, values):
        assert node.counts == pytest.approx(
            np.bincount(labels[rows], weights[rows], len(node.counts))
        )
        least = naive.least_risk(
            values[rows], n_levels, labels[rows], weights[rows], settings.min_leaf
        )
        must_stop = least is None or depth == settings.max_depth or len(set(labels[rows])) == 1
        assert (node.test is None) == must_stop
        if node.test is not None:
            assert risk_after(tree, node) == pytest.approx(least, abs=1e-9)


@pytest.mark.parametrize("seed", range(60))
def test_every_split_is_the_best_by_brute_force(seed):
    settings = CartSettings([None, 2, 4][seed % 3], [1, 1, 2, 3, 5][seed % 5])
    assert_every_split_is_best(*awkward_table(seed), settings)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("class_weights", [(1.0, 1.0), (0.3, 2.7)])
def test_skipping_words_of_ranks_loses_no_cut(seed, class_weights):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, [8, 60, 150], (700, 3)).astype(float)
    labels = (np.sin(values[:, 1] / 5) + rng.normal(size=700) * seed > 0.5).astype(int)
    weights = np.array(class_weights)[labels]
    assert_every_split_is_best(values, [0, 0, 0], labels, weights, CartSettings(4, 1 + 9 * seed))


def test_sorting_many_levels_finds_the_best_division_of_two_classes():
    rng = np.random.default_rng(0)
    values = rng.integers(0, 10, (300, 1)).astype(float)
    labels = (rng.random(300) < rng.random(10)[values[:, 0].astype(int)]).astype(int)
    values[:30] = np.nan
    assert_every_split_is_best(values, [10], labels, np.ones(300), CartSettings(2, 1))


def test_many_levels_of_many_classes_are_grouped_by_class():
    levels = np.arange(600) % 60
    tree = fit(levels, levels % 3, n_levels=[60])
    leaves = sorted(node.counts for node in tree.nodes if node.test is None)
    assert leaves == [(0, 0, 200), (0, 200, 0), (200, 0, 0)]


@pytest.mark.parametrize("load", [load_breast_cancer, load_wine, load_digits])
@pytest.mark.parametrize(("min_leaf", "gap_share"), [(1, 0), (10, 0), (5, 0.15)])
def test_every_split_has_the_impurity_of_scikit_learns(load, min_leaf, gap_share):
    values, labels = (part[:600] for part in load(return_X_y=True))
    values = values.astype(np.float32).astype(float)
    values[np.random.default_rng(0).random(values.shape) < gap_share] = np.nan
    tree = fit(values, labels, CartSettings(None, min_leaf))
    assert len(tree.nodes) > 5
    for node, _, rows in nodes_with_rows(tree, values):
        stump = DecisionTreeClassifier(max_depth=1, min_samples_leaf=min_leaf, random_state=0)
        theirs = stump.fit(values[rows], labels[rows]).tree_
        assert theirs.node_count == 1 + len(node.children)
        if node.children:
            their_risk = theirs.impurity[1:] @ theirs.weighted_n_node_samples[1:]
            assert risk_after(tree, node) == pytest.approx(their_risk, abs=1e-9)


@pytest.mark.parametrize(("n_classes", "weighted"), [(2, False), (2, True), (4, False), (4, True)])
def test_importances_and_pruning_path_are_scikit_learns(n_classes, weighted):
    rng = np.random.default_rng(1)
    values = rng.normal(size=(3000, 6)).astype(np.float32).astype(float)
    signal = values[:, 0] * values[:, 1] + values[:, 2] + 2 * rng.normal(size=3000)
    labels = signal.argsort().argsort() * n_classes // 3000
    weights = rng.uniform(0.5, 2, 3000) if weighted else np.ones(3000)
    columns = sorted_columns(values, np.zeros(6, int))
    ours = CartPredictor(columns, labels, n_classes, 0, CartSettings(5, 40))
    ours.fit(np.arange(6), whole_fold(labels, weights))
    theirs = DecisionTreeClassifier(
        max_depth=5, min_weight_fraction_leaf=39.9999 / weights.sum(), random_state=0
    ).fit(values, labels, weights)
    path = pruning_path(ours.grown())
    their_path = theirs.cost_complexity_pruning_path(values, labels, weights)
    assert len(path.alphas) > 10
    assert ours.importances() == pytest.approx(theirs.feature_importances_, abs=1e-10)
    assert path.alphas == pytest.approx(their_path.ccp_alphas, abs=1e-12)
    assert path.impurities == pytest.approx(their_path.impurities, abs=1e-12)
    assert ours.last_tree().predict_proba(values) == pytest.approx(theirs.predict_proba(values))


@pytest.mark.parametrize("seed", range(1, 20, 2))
def test_weights_are_frequencies(seed):
    values, n_levels, labels, _ = awkward_table(seed)
    repeats = np.random.default_rng(seed).integers(1, 4, len(labels))
    settings = CartSettings(None, 3)
    weighted = fit(values, labels, settings, repeats.astype(float), n_levels)
    repeated = fit(values.repeat(repeats, axis=0), labels.repeat(repeats), settings, None, n_levels)
    assert weighted == repeated


@pytest.mark.parametrize("seed", range(30))
def test_the_kernel_predicts_a_fold_as_its_finished_tree_does(seed):
    values, n_levels, labels, weights = awkward_table(seed)
    # Held-out rows take training values, where a short threshold and the midpoint agree.
    values = np.where(n_levels > 0, values, values % 2)
    train, test = np.split(np.arange(len(labels)), [len(labels) // 2])
    cart = CartPredictor(sorted_columns(values, n_levels), labels, 4, 5, UNLIMITED)
    slots, fold = np.arange(len(n_levels)), next(make_folds([(train, test)], labels, weights))
    first, whole = cart.predict(np.append(0, slots), np.array([0, 1, 1 + len(slots)]), fold)
    assert whole == pytest.approx(cart.last_tree().predict_proba(values[test]))
    assert first == pytest.approx(cart.fit_predict(slots[:1], fold))


@pytest.mark.parametrize("scale", [1e-300, 1e-9, 1, 1e300])
def test_the_scale_of_a_column_does_not_matter(scale):
    values = np.array([[-1.0], [1.0], [1.00001], [1.5]]) * scale
    assert fit(values, [0, 0, 1, 1]).predict_proba(values)[:, 1].tolist() == [0, 0, 1, 1]


def test_rounding_noise_is_never_cut():
    assert len(fit([0.1 + 0.2, 0.3], [0, 1]).nodes) == 1


def test_thresholds_are_short():
    assert fit([1.2345, 2.8765], [0, 1]).nodes[0].test == Cut(0, 2.0)


def test_a_split_without_gain_opens_the_way_to_exclusive_or():
    values = np.array([[0, 0], [0, 1], [1, 0], [1, 1.0]])
    assert fit(values, [0, 1, 1, 0]).predict_proba(values)[:, 1].tolist() == [0, 1, 1, 0]


def test_gaps_and_levels_unseen_in_training_take_the_heavier_branch():
    numeric = fit([0, 0, 0, 1], [0, 0, 0, 1])
    categorical = fit([0, 1, 1, 1], [0, 1, 1, 1], n_levels=[3])
    assert categorical.nodes[0].test == Groups(0, ((0,), (1,)))
    assert numeric.predict_proba(np.array([[np.nan]])).tolist() == [[1, 0]]
    assert categorical.predict_proba(np.array([[np.nan], [2]])).tolist() == [[0, 1], [0, 1]]


@pytest.mark.parametrize(("n_levels", "gap_class"), [(0, 1), (12, 0), (12, 1)])
def test_being_missing_can_be_the_signal(n_levels, gap_class):
    labels = [1 - gap_class] * 12 + [gap_class] * 2
    tree = fit([*range(12), np.nan, np.nan], labels, n_levels=[n_levels])
    new = np.array([[np.nan], [3.0 if n_levels else 1e9]])
    assert isinstance(tree.nodes[0].test, Rule)
    assert tree.predict_proba(new)[:, gap_class].tolist() == [1, 0]


def test_without_columns_the_tree_is_a_leaf():
    tree = fit_cart(np.empty((3, 0)), np.zeros(0, int), np.array([0, 1, 1]), 2, np.ones(3))
    assert [node.counts for node in tree.nodes] == [(1, 2)]


@pytest.mark.parametrize("most_bytes", [0, 2**24])
def test_marks_kept_from_earlier_trees_change_no_tree(most_bytes, monkeypatch):
    monkeypatch.setattr("evofeat.classic.cart.marks._MOST_BYTES", most_bytes)
    rng = np.random.default_rng(0)
    values, weights = rng.normal(size=(1500, 5)), np.ones(1500)
    labels = (values[:, 0] * values[:, 1] + rng.normal(size=1500) > 0).astype(int)
    columns, settings = sorted_columns(values, np.zeros(5, int)), CartSettings(7, 3)
    cart = CartPredictor(columns, labels, 2, 0, settings)
    for slots in ([0, 1, 2], [0, 1, 2], [1, 0, 2, 4]):
        train, test = np.split(rng.permutation(1500), [1200])
        (fold,) = make_folds([(train, test)], labels, weights)
        # A third class, which has no row, turns the keeping off.
        afresh = CartPredictor(columns, labels, 3, 0, settings).fit_predict(np.array(slots), fold)
        assert (cart.fit_predict(np.array(slots), fold) == afresh[:, :2]).all()
