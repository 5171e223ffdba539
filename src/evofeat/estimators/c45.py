"""C4.5 alone."""

from typing import Any, Self

from evofeat.errors import warn
from evofeat.estimators.base import ModelClassifier
from evofeat.estimators.parameters import check_count, check_flag, check_number, check_smoothing
from evofeat.estimators.training import Training, prepare
from evofeat.formula.formula import column
from evofeat.model.model import Solution
from evofeat.search.problem import Problem
from evofeat.table.frames import as_frame

_MOST_NAMED = 5


class C45Classifier(ModelClassifier):
    """Quinlan's C4.5 decision tree, with the same tree and predictions as Weka's J48.

    A numeric column is cut in two, a categorical column gets a branch for each level, and a row
    with a missing value goes down every branch in part.

    Parameters
    ----------
    confidence : float, default=0.25
        The confidence level of pruning, above 0 and at most 0.5. Lower values prune more.
    min_leaf : int, default=2
        A test must send at least this many rows, by weight, down two of its branches.
    prune : bool, default=True
        Whether to prune. Subtrees that correct no training error are removed in any case.
    smoothing : float, default=0.0
        Imagined rows of each class that every leaf of the final tree gets, so that none is
        certain. 1 is Laplace's rule.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of `predict_proba`'s columns.
    formulas_ : list of str
        The columns that the tree tests.
    size_ : int
        The number of nodes, leaves included.
    n_numbers_ : int
        The number of thresholds.
    n_features_in_ : int
        The number of columns given to `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if they had any.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> C45Classifier().fit(*load_iris(return_X_y=True)).size_
    9
    """

    _method = "c45"

    def __init__(
        self,
        *,
        confidence: float = 0.25,
        min_leaf: int = 2,
        prune: bool = True,
        smoothing: float = 0.0,
    ) -> None:
        self.confidence = confidence
        self.min_leaf = min_leaf
        self.prune = prune
        self.smoothing = smoothing

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow and prune the tree. `sample_weight` holds frequencies: 2 is a row given twice."""
        check_number("confidence", self.confidence, 1e-12, 0.5)
        check_count("min_leaf", self.min_leaf, 1)
        check_flag("prune", self.prune)
        check_smoothing(self.smoothing)
        training = prepare(as_frame(X), y, sample_weight, None, None)
        training.warn_of_mistakes()
        warn_of_hidden_columns(training)
        model = training.model(self._method, self._solve_plainly(training.problem))
        return self._adopt(training.recorded(model))

    def _solve_plainly(self, rows: Problem, rng: Any = None) -> Solution:
        # Imported here, so that loading a model to predict does not load numba.
        from evofeat.classic.c45.fit import C45Settings, fit_c45

        settings = C45Settings(self.confidence, self.min_leaf, self.prune)
        tree = fit_c45(
            rows.data, rows.n_levels, rows.labels, rows.n_classes, rows.weights, settings
        )
        return Solution(tuple(map(column, range(rows.n_columns))), tree.smoothed(self.smoothing))


def warn_of_hidden_columns(training: Training) -> None:
    from evofeat.classic.c45.fit import hidden_columns

    hidden = hidden_columns(training.problem.data, training.problem.n_levels)
    if names := [training.schema.names[index] for index in hidden]:
        listed = ", ".join(map(repr, names[:_MOST_NAMED]))
        others = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        warn(
            "C4.5 never cuts between values that differ by 1e-5 or less, so it can hardly use "
            f"{listed}{others}. Multiply such a column by a large number, or use another learner."
        )
