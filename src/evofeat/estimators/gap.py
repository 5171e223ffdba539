"""Smith and Bull's GAP."""

from typing import Any

import numpy as np

from evofeat.classic.gap.stages import VARIANTS
from evofeat.errors import EvofeatError
from evofeat.estimators.base import FeatureTransformer
from evofeat.estimators.c45 import warn_of_hidden_columns
from evofeat.estimators.parameters import (
    check_choice,
    check_count,
    check_flag,
    check_smoothing,
    is_classifier_instance,
)
from evofeat.estimators.searching import Fit, SearchClassifier
from evofeat.formula.formula import column
from evofeat.model.model import Solution
from evofeat.search.problem import Problem

_AUTO = ("c45", "knn", "bayes")

_SAMPLE_SIZE = 5000
"""Lower than the other searches', since every candidate costs ten trees."""


class GAPClassifier(FeatureTransformer, SearchClassifier):
    """Evolves and selects formula features for a learner, by its cross-validated score.

    This is the method of Smith and Bull, "Genetic Programming with a Genetic Algorithm for
    Feature Construction and Selection", and the defaults are their best variant. Formulas join
    numeric columns with ``+ - * / %``. Categorical columns go to the learner as they are.

    Parameters
    ----------
    learner : {"c45", "knn", "bayes", "cart", "auto"} or classifier, default="c45"
        What the features are evolved for, and what makes the predictions. With "auto" a gene
        chooses among the first three. A scikit-learn classifier is cloned; a model that holds
        one cannot be saved as JSON.
    stages : {"combined", "create-select", "select-create", "select"}, default="combined"
        Whether features are built and selected at once or in turn, or columns only selected.
    init : {"p-leaf", "ramped"}, default="p-leaf"
        How the first formulas are drawn. Ramped half-and-half makes larger ones.
    reorder : bool, default=True
        Whether to draw new folds part-way, so that the search cannot settle on lucky ones.
    population_size : int, default=101
        The candidates in a generation.
    cv : int, splitter or iterable of (train, test), default=10
        The folds that score a candidate. A number gives stratified folds that respect `groups`.
        Other folds are never drawn anew.
    scoring : str or callable, default=None
        A scikit-learn scorer, applied to the pooled held-out predictions. None is accuracy.
    smoothing : float, default=0.0
        Imagined rows of each class that every leaf of the final tree gets, so that none is
        certain. 1 is Laplace's rule. Only for "c45" and "cart".
    sample_size : int or None, default=5000
        With more rows than this, each generation is screened on a new sample of this size and
        its best are confirmed on more. None always uses all rows, as the final fit does.
    class_weight : dict or "balanced", default=None
        A factor on the weight of each class's rows, rescaled to a mean of 1.
    max_time : float, default=None
        Seconds after which the search ends with its best model so far.
    checkpoint : path, default=None
        A file that keeps the search's progress. Fitting again resumes from it.
    n_jobs : int, default=-1
        Threads that score candidates, or joblib workers for a scikit-learn classifier. -1 is
        every core. The model does not depend on it.
    random_state : int, Generator or RandomState, default=None
        One seed gives one model.
    verbose : int, default=0
        If positive, print a line for each generation to standard error.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of `predict_proba`'s columns.
    formulas_ : list of str
        The features that the model uses. `transform` gives all that were selected.
    size_ : int
        The nodes of those formulas, plus the nodes of a tree.
    n_numbers_ : int
        How many fitted numbers it takes to apply the model.
    history_ : list of dict
        For each generation: `stage`, `best_fitness`, `mean_fitness`, `candidates`, `seconds`.
        The search has fitted itself to its folds, so fitness overstates accuracy on new rows.
    n_features_in_ : int
        The number of columns given to `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if they had any.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> GAPClassifier(random_state=0).fit(X, y).score(X, y) > 0.95
    True
    """

    _method = "gap"

    def __init__(
        self,
        learner: Any = "c45",
        *,
        stages: str = "combined",
        init: str = "p-leaf",
        reorder: bool = True,
        population_size: int = 101,
        cv: Any = 10,
        scoring: Any = None,
        smoothing: float = 0.0,
        sample_size: int | None = _SAMPLE_SIZE,
        class_weight: Any = None,
        max_time: float | None = None,
        checkpoint: Any = None,
        n_jobs: int | None = -1,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.learner = learner
        self.stages = stages
        self.init = init
        self.reorder = reorder
        self.population_size = population_size
        self.cv = cv
        self.scoring = scoring
        self.smoothing = smoothing
        self.sample_size = sample_size
        self.class_weight = class_weight
        self.max_time = max_time
        self.checkpoint = checkpoint
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    # The search is imported where it is used, so that loading a model to predict stays quick.

    def _check_parameters(self) -> None:
        from evofeat.classic.gap.learners.kinds import LEARNERS

        if isinstance(self.learner, str):
            check_choice("learner", self.learner, [*LEARNERS, "auto"])
        elif not is_classifier_instance(self.learner):
            raise EvofeatError(
                "learner must be a name, such as 'c45', or an instance of a scikit-learn "
                f"classifier, not {self.learner!r}."
            )
        check_choice("stages", self.stages, VARIANTS)
        check_choice("init", self.init, ["p-leaf", "ramped"])
        check_flag("reorder", self.reorder)
        check_count("population_size", self.population_size, len(_AUTO))
        check_smoothing(self.smoothing)
        trees = [name for name, kind in LEARNERS.items() if kind.grows_trees]
        if self.smoothing and self.learner not in trees:
            raise EvofeatError(
                f"smoothing is for a tree's leaves, so the learner {self.learner!r} cannot honour "
                f"it. Use {' or '.join(map(repr, trees))}, or leave it out."
            )

    def _solve(self, fit: Fit) -> Solution:
        from evofeat.classic.gap.fitness.sampling import Fitness
        from evofeat.classic.gap.search import GapSearch, GapSettings
        from evofeat.classic.gap.solution import solution_of

        problem, fitness_settings = fit.training.problem, self._fitness_settings(fit)
        plan = fit.training.fold_plan(self.cv, fit.seed)
        settings = GapSettings(self.stages, self.init, self.reorder, self.population_size)
        fitness = Fitness(problem, plan, fitness_settings, self.sample_size)
        search = GapSearch(problem, settings, fitness)
        champion = fit.drive(search).state.champion
        self._chosen_learner = champion.learner
        return solution_of(champion, problem, fitness_settings, self.smoothing)

    def _solve_plainly(self, problem: Problem, rng: np.random.Generator) -> Solution:
        """The fitted model's kind of learner, on the plain columns and with no search."""
        from evofeat.classic.gap.learners.foreign import ForeignKind
        from evofeat.classic.gap.learners.kinds import LEARNERS
        from evofeat.classic.gap.solution import fit_features

        columns = tuple(map(column, range(problem.n_columns)))
        if not isinstance(self.learner, str):
            kind = ForeignKind(self.learner, int(rng.integers(2**32)))
            return fit_features(columns, kind, problem, kind.fills(problem))
        name = _AUTO[self._chosen_learner] if self.learner == "auto" else self.learner
        return fit_features(columns, LEARNERS[name], problem, {}, self.smoothing)

    def _fitness_settings(self, fit: Fit) -> Any:
        from evofeat.classic.gap.fitness.validation import FitnessSettings
        from evofeat.classic.gap.learners.foreign import ForeignKind
        from evofeat.classic.gap.learners.kinds import LEARNERS
        from evofeat.classic.scoring import Scoring

        rows, scoring = fit.training.problem, Scoring(self.scoring, fit.training.classes)
        if not isinstance(self.learner, str):
            kind = ForeignKind(self.learner, fit.seed)
            kind.check_weights(rows)
            return FitnessSettings([kind], scoring, kind.fills(rows))
        names = _AUTO if self.learner == "auto" else (self.learner,)
        if "c45" in names:
            warn_of_hidden_columns(fit.training)
        return FitnessSettings([LEARNERS[name] for name in names], scoring)
