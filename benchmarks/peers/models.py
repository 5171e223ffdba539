"""Other people's models. Each takes training rows, test rows and a seed, and gives an `Outcome`.

Nothing here imports evofeat, so that a peer can run in an environment of its own.
"""

import time
from dataclasses import dataclass

import numpy as np
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier


@dataclass(frozen=True)
class Outcome:
    """`proba` is for the test rows. `size` counts nodes, `numbers` fitted numbers."""

    classes: np.ndarray
    proba: np.ndarray
    seconds: float
    size: float
    numbers: float | None = None


def timed(model, X, y, X_test, measure):
    started = time.process_time()
    model.fit(X, y)
    seconds = time.process_time() - started
    return Outcome(model.classes_, model.predict_proba(X_test), seconds, *measure(model))


def encoder():
    """Gaps in numbers take the training median, and each level gets a column."""
    numeric = SimpleImputer(strategy="median"), make_column_selector(dtype_include="number")
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer(numeric, remainder=levels)


def _encoded(steps, X, y, X_test, measure):
    return timed(make_pipeline(encoder(), *steps), X, y, X_test, measure)


def logistic(X, y, X_test, seed):
    def measure(model):
        return model[-1].coef_.shape[1], model[-1].coef_.size + model[-1].intercept_.size

    return _encoded([StandardScaler(), LogisticRegression(max_iter=2000)], X, y, X_test, measure)


def forest(X, y, X_test, seed):
    def measure(model):
        return (sum(tree.tree_.node_count for tree in model[-1].estimators_),)

    return _encoded([RandomForestClassifier(300, random_state=seed)], X, y, X_test, measure)


def lightgbm(X, y, X_test, seed):
    from lightgbm import LGBMClassifier

    def measure(model):
        trees = model[-1].booster_.dump_model()["tree_info"]
        return (sum(2 * tree["num_leaves"] - 1 for tree in trees),)

    booster = LGBMClassifier(random_state=seed, n_jobs=1, verbose=-1)
    return _encoded([booster], X, y, X_test, measure)


def gplearn(X, y, X_test, seed):
    """A tree on ten evolved columns and the plain ones. Formulas that it never tests are free."""
    from gplearn.genetic import SymbolicTransformer

    evolver = SymbolicTransformer(population_size=500, generations=10, random_state=seed)

    def measure(model):
        tree, programs = model[-1].tree_, model[-2].transformer_list[0][1]
        lengths = [program.length_ for i, program in enumerate(programs) if i in tree.feature]
        return (tree.node_count + sum(length for length in lengths if length > 1),)

    steps = [make_union(evolver, "passthrough"), DecisionTreeClassifier(random_state=seed)]
    return _encoded(steps, X, y, X_test, measure)


def ebm(X, y, X_test, seed):
    """Its size is the cells of its look-up tables, without those for gaps and unseen values."""
    from interpret.glassbox import ExplainableBoostingClassifier

    def measure(model):
        terms = zip(model[-1].term_features_, model[-1].term_scores_, strict=True)
        shapes = (np.array(scores.shape[: len(columns)]) for columns, scores in terms)
        return (sum(int(np.prod(shape - 2)) for shape in shapes),)

    booster = ExplainableBoostingClassifier(random_state=seed, n_jobs=1)
    return _encoded([booster], X, y, X_test, measure)


def autofeat(X, y, X_test, seed):
    """Its size is the nodes of the features that its logistic regression uses."""
    from autofeat import AutoFeatClassifier

    def measure(model):
        formulas, linear = model[-1].feature_formulas_, model[-1].prediction_model_
        size = sum(_count_nodes(formulas[name]) for name in model[-1].good_cols_)
        return size, linear.coef_.size + linear.intercept_.size

    np.random.seed(seed)  # noqa: NPY002 (it takes no seed of its own)
    # It fails on a constant column.
    return _encoded([VarianceThreshold(), AutoFeatClassifier()], X, y, X_test, measure)


def _count_nodes(expression):
    """As for our formulas, an operator with its constant is one node: `x**2` has two."""
    operands = [operand for operand in expression.args if not operand.is_number]
    if expression.is_Mul and any(_is_reciprocal(operand) for operand in operands):
        # SymPy holds `a / b` as `a * b**-1`.
        plain = [operand.base if _is_reciprocal(operand) else operand for operand in operands]
        joins = len(plain) - (not all(map(_is_reciprocal, operands)))
        return joins + sum(map(_count_nodes, plain))
    return max(1, len(operands) - 1) + sum(map(_count_nodes, operands))


def _is_reciprocal(expression):
    return expression.is_Pow and expression.exp == -1
