import numpy as np
import pytest
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeClassifier

from evofeat.classic.cart.fit import CartPredictor, CartSettings, CostComplexityPruning, fit_cart
from evofeat.classic.cart.prune import pruning_path, squared_error, wrong_class
from evofeat.classic.columns import sorted_columns, whole_fold
from tests.naive import cart as naive

NUMERIC = np.zeros(3, int)


def noisy_table(seed, n_rows, noise=1.0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n_rows, 3)).astype(np.float32).astype(float)
    return values, (values[:, 0] + values[:, 1] + noise * rng.normal(size=n_rows) > 0).astype(int)


@pytest.mark.parametrize("seed", range(8))
def test_the_path_holds_the_cheapest_subtree_at_every_alpha(seed):
    values, labels = noisy_table(seed, 150)
    columns = sorted_columns(values.round(seed % 2), NUMERIC)
    cart = CartPredictor(columns, labels, 2, 0, CartSettings(None, 1))
    cart.fit(np.arange(3), whole_fold(labels, np.ones(150)))
    tree = cart.grown()
    path = pruning_path(tree)
    for alpha in [*(path.alphas + 1e-9), *(path.alphas[path.alphas > 1e-9] - 1e-9)]:
        cost, leaves = naive.cheapest_leaves(tree.first_child, tree.counts, alpha)
        ours = np.flatnonzero((path.leaf_from <= alpha) & (alpha < path.gone_from))
        assert ours.tolist() == sorted(leaves)
        impurity = path.impurities[path.alphas <= alpha][-1]
        assert impurity + alpha * len(leaves) == pytest.approx(cost)


def leaves_by_refitting(values, labels, folds, standard_errors, row_loss):
    """Breiman's procedure, with one scikit-learn tree for each alpha and fold."""

    def tree(alpha):
        return DecisionTreeClassifier(max_depth=4, min_samples_leaf=30, ccp_alpha=alpha)

    starts = tree(0.0).cost_complexity_pruning_path(values, labels).ccp_alphas
    alphas = [*np.sqrt(starts[:-1] * starts[1:]), 1.0]
    losses = np.empty((len(alphas), len(labels)))
    for row, alpha in zip(losses, alphas, strict=True):
        for train, test in folds:
            proba = tree(alpha).fit(values[train], labels[train]).predict_proba(values[test])
            row[test] = row_loss(labels[test], proba[:, 1])
    means = losses.mean(axis=1)
    bar = means.min() + standard_errors * losses[means.argmin()].std() / np.sqrt(len(labels))
    return tree(alphas[np.flatnonzero(means <= bar + 1e-12)[-1]]).fit(values, labels).get_n_leaves()


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("standard_errors", [0, 1])
@pytest.mark.parametrize(
    ("loss", "row_loss"),
    [(wrong_class, lambda y, p: y != (p > 0.5)), (squared_error, lambda y, p: (y - p) ** 2)],
)
def test_cross_validation_picks_the_subtree_that_refitting_picks(
    seed, standard_errors, loss, row_loss
):
    values, labels = noisy_table(seed, 900, noise=2)
    folds = list(KFold(4).split(values))
    pruning = CostComplexityPruning(folds, standard_errors, loss)
    tree = fit_cart(values, NUMERIC, labels, 2, np.ones(900), CartSettings(4, 30), pruning)
    expected = leaves_by_refitting(values, labels, folds, standard_errors, row_loss)
    assert sum(node.test is None for node in tree.nodes) == expected


def test_the_one_standard_error_rule_leaves_nothing_of_pure_noise():
    values, labels = noisy_table(0, 500, noise=1e9)
    data = values, NUMERIC, labels, 2, np.ones(500), CartSettings(None, 2)
    assert len(fit_cart(*data).nodes) > 100
    assert (
        len(fit_cart(*data, CostComplexityPruning(list(KFold(10).split(values)), 1.0)).nodes) == 1
    )


def test_repeating_the_folds_does_not_shrink_the_standard_error():
    values, labels = noisy_table(1, 400)
    data = values, NUMERIC, labels, 2, np.ones(400), CartSettings(None, 2)
    folds = list(KFold(5).split(values))
    once = fit_cart(*data, CostComplexityPruning(folds, 1.0))
    assert fit_cart(*data, CostComplexityPruning(folds * 20, 1.0)) == once
    assert len(once.nodes) < len(fit_cart(*data, CostComplexityPruning(folds)).nodes)
