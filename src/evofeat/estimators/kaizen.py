"""De Melo and Banzhaf's Kaizen Programming."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from evofeat.errors import EvofeatError, warn
from evofeat.estimators.base import FeatureTransformer
from evofeat.estimators.parameters import (
    check_choice,
    check_count,
    check_flag,
    check_number,
    check_smoothing,
)
from evofeat.estimators.searching import SAMPLE_SIZE, Fit, SearchClassifier
from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import Formula, column
from evofeat.model.model import Solution
from evofeat.search.folds import FoldPlan
from evofeat.search.problem import Problem

_FOLDS = 10


class KaizenClassifier(FeatureTransformer, SearchClassifier):
    """Improves a team of formula features in plan-do-check-act cycles, and fits CART on them.

    This is the method of de Melo and Banzhaf, "Kaizen Programming for Feature Construction for
    Classification", and the defaults are their settings. An *idea* is a formula over the numeric
    columns, and the *standard* is the current team of ideas. Categorical columns go to the tree
    as they are.

    Parameters
    ----------
    n_experts : int, default=10
        The ideas in a team.
    ideas_per_expert : int, default=5
        Each cycle proposes this many variations for each expert.
    cycles : int, default=2000
        The length of the search. On a large table the default takes minutes: see `max_time`.
    stagnation : float, default=0.025
        After more than this share of `cycles` without a gain, a new team starts from random
        ideas. The best team ever is kept. 1 never restarts.
    expansion : float, default=0.0
        Each restart adds this share of `n_experts`, rounded up, to the team.
    rescore : bool, default=False
        If False, as the source prints it, a new team must beat the score with which the standard
        won its place, and cycles without a gain add up across gains. If True, the standard is
        scored again on each cycle's folds, and a gain starts the count anew.
    features : {"new", "both"}, default="new"
        Whether the final tree gets the ideas alone, or the original numeric columns as well.
    max_depth : int or None, default=5
        The most tests on a path of a tree, in the search and in the final model.
    min_leaf : int, default=10
        The fewest rows, by weight, in a leaf of those trees.
    prune : bool or "one-se", default=True
        Whether the final tree is pruned, by cost complexity, to the subtree that does best on the
        folds of `cv`. "one-se" takes the smallest within one standard error of that.
    smoothing : float, default=0.0
        Imagined rows of each class that every leaf of the final tree gets, so that none is
        certain. 1 is Laplace's rule.
    cv : int, splitter or iterable of (train, test), default=10
        The folds that rank ideas and score teams. A number gives stratified folds that respect
        `groups` and are drawn anew in each cycle. Other folds are never drawn anew.
    scoring : str or callable, default=None
        A scikit-learn scorer, applied to the pooled held-out predictions. None is accuracy.
    sample_size : int or None, default=10000
        With more rows than this, each cycle works on a new sample of this size, and a gain is
        confirmed on a larger one. None always uses all rows, as the final fit does.
    class_weight : dict or "balanced", default=None
        A factor on the weight of each class's rows, rescaled to a mean of 1.
    max_time : float, default=None
        Seconds after which the search ends with its best team so far.
    checkpoint : path, default=None
        A file that keeps the search's progress. Fitting again resumes from it.
    n_jobs : int, default=-1
        Threads that share the folds. -1 is every core. The model does not depend on it.
    random_state : int, Generator or RandomState, default=None
        One seed gives one model.
    verbose : int, default=0
        If positive, print a line for each cycle to standard error.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of `predict_proba`'s columns.
    formulas_ : list of str
        The features that the tree tests. `transform` gives all that it could choose from.
    size_ : int
        The nodes of those formulas, plus the nodes of the tree.
    n_numbers_ : int
        How many fitted numbers it takes to apply the model.
    history_ : list of dict
        For each cycle: `stage`, `best_fitness`, `mean_fitness`, `candidates`, `seconds`. The
        ideas were chosen on these very rows, so fitness overstates accuracy on new rows.
    n_features_in_ : int
        The number of columns given to `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if they had any.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> KaizenClassifier(cycles=200, random_state=0).fit(X, y).score(X, y) > 0.95
    True
    """

    _method = "kaizen"

    def __init__(
        self,
        *,
        n_experts: int = 10,
        ideas_per_expert: int = 5,
        cycles: int = 2000,
        stagnation: float = 0.025,
        expansion: float = 0.0,
        rescore: bool = False,
        features: str = "new",
        max_depth: int | None = 5,
        min_leaf: int = 10,
        prune: bool | str = True,
        smoothing: float = 0.0,
        cv: Any = _FOLDS,
        scoring: Any = None,
        sample_size: int | None = SAMPLE_SIZE,
        class_weight: Any = None,
        max_time: float | None = None,
        checkpoint: Any = None,
        n_jobs: int | None = -1,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.n_experts = n_experts
        self.ideas_per_expert = ideas_per_expert
        self.cycles = cycles
        self.stagnation = stagnation
        self.expansion = expansion
        self.rescore = rescore
        self.features = features
        self.max_depth = max_depth
        self.min_leaf = min_leaf
        self.prune = prune
        self.smoothing = smoothing
        self.cv = cv
        self.scoring = scoring
        self.sample_size = sample_size
        self.class_weight = class_weight
        self.max_time = max_time
        self.checkpoint = checkpoint
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _check_parameters(self) -> None:
        for name in ("n_experts", "ideas_per_expert", "cycles", "min_leaf"):
            check_count(name, getattr(self, name), 1)
        if self.max_depth is not None:
            check_count("max_depth", self.max_depth, 1)
        check_number("stagnation", self.stagnation, 0, 1)
        check_number("expansion", self.expansion, 0, 10)
        check_smoothing(self.smoothing)
        check_flag("rescore", self.rescore)
        check_choice("features", self.features, ["new", "both"])
        if not isinstance(self.prune, bool | np.bool_) and self.prune != "one-se":
            raise EvofeatError(f"prune must be True, False or 'one-se', not {self.prune!r}.")

    # Kernels are imported where they are used, so that loading a model to predict stays quick.

    def _solve(self, fit: Fit) -> Solution:
        from evofeat.classic.cart.fit import CartSettings
        from evofeat.classic.kaizen.cycles import KaizenSearch, KaizenSettings
        from evofeat.classic.kaizen.ideas import trimmed
        from evofeat.classic.scoring import Scoring

        problem, plan = fit.training.problem, fit.training.fold_plan(self.cv, fit.seed)
        self._warn_of_few_rows(problem)
        settings = KaizenSettings(
            self.n_experts,
            self.ideas_per_expert,
            self.cycles,
            self.stagnation,
            self.expansion,
            self.rescore,
            CartSettings(self.max_depth, self.min_leaf),
            self.sample_size,
        )
        scoring = Scoring(self.scoring, fit.training.classes)
        outcome = fit.drive(KaizenSearch(problem, plan, scoring, settings))
        plain = (
            range(problem.n_columns) if self.features == "both" else problem.categorical_columns()
        )
        features = [*map(column, plain), *trimmed(outcome.state.best.ideas, problem.data)]
        return self._tree_on(features, problem, plan, outcome.final_rng())

    def _solve_plainly(self, problem: Problem, rng: np.random.Generator) -> Solution:
        """The final tree on the plain columns, without a search."""
        return self._tree_on(map(column, range(problem.n_columns)), problem, FoldPlan(_FOLDS), rng)

    def _tree_on(
        self, formulas: Iterable[Formula], rows: Problem, plan: FoldPlan, rng: np.random.Generator
    ) -> Solution:
        from evofeat.classic.cart.fit import CartSettings, fit_cart
        from evofeat.classic.column_store import feature_levels

        # Smallest first, since the first feature wins a tie.
        features = tuple(sorted(set(formulas)))
        values = Evaluator(rows.data).matrix(features)
        n_levels = feature_levels(rows, features)
        how = CartSettings(self.max_depth, self.min_leaf), self._pruning(rows, plan, rng)
        tree = fit_cart(values, n_levels, rows.labels, rows.n_classes, rows.weights, *how)
        return Solution(features, tree.smoothed(self.smoothing))

    def _pruning(self, problem: Problem, plan: FoldPlan, rng: np.random.Generator) -> Any:
        from evofeat.classic.cart.fit import CostComplexityPruning
        from evofeat.classic.cart.prune import squared_error, wrong_class

        if not self.prune:
            return None
        standard_errors = 1.0 if self.prune == "one-se" else 0.0
        # Counting errors would prune away what another score wants, such as a rare class's leaves.
        loss = wrong_class if self.scoring in (None, "accuracy") else squared_error
        return CostComplexityPruning(plan.draw(problem, rng), standard_errors, loss)

    def _warn_of_few_rows(self, problem: Problem) -> None:
        if (weight := problem.weights.sum()) < 2 * self.min_leaf - 1e-6:
            warn(
                f"{weight:.3g} rows are too few for two leaves of min_leaf={self.min_leaf}, so "
                "the tree has no test. Lower min_leaf."
            )
