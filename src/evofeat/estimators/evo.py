"""The default search, for classes."""

from collections.abc import Mapping, Sequence
from typing import Any

from sklearn.utils import Tags

from evofeat.blas import one_blas_thread
from evofeat.errors import warn
from evofeat.estimators.base import FeatureTransformer
from evofeat.estimators.effects import ScorecardEstimator
from evofeat.estimators.evo_base import EvoSearch, Point
from evofeat.estimators.parameters import check_choice
from evofeat.estimators.scorecards import MAX_POINTS, check_points, check_two_classes, limits_of
from evofeat.estimators.searching import SAMPLE_SIZE, Fit, SearchClassifier
from evofeat.estimators.training import Training
from evofeat.formula.printing import to_text
from evofeat.model.model import Model, vocabulary_of
from evofeat.search.evo.effects.gate import Constraints


class EvoClassifier(EvoSearch, FeatureTransformer, ScorecardEstimator, SearchClassifier):
    """Evolves a few formulas, and a model on them that an expert can check line by line.

    Parameters
    ----------
    learner : {"additive", "scorecard", "linear", "tree"}, default="additive"
        A short sum of effects, each a line, a curve or a table of levels; for two classes, such a
        sum in bands worth whole points; a logistic model, which may be longer; or a small tree.
    max_size : int, default=100
        A hard limit on `size_`.
    max_effects : int, default=None
        A hard limit on the number of effects.
    max_points : int, default=5
        On a scorecard, each effect is worth from 0 to this many points.
    scaling : dict, default=None
        A credit scorecard instead, where more points mean less risk. With ``{"score": 600, "odds":
        50, "double": 20}``, 600 is 50 to 1 against the positive class, and 620 is 100 to 1.
    operators : list of str, default=None
        What new formulas are built with, by sign or name, as in ``["+", "/", "log"]``. None is
        ``+ - * / ^2 > <= abs log max min sqrt``. An empty list only selects columns.
    formulas : list of str, default=None
        Your own formulas, such as ``["weight / height^2"]``. They are kept, and built upon.
    functions : dict, default=None
        Your own operators, such as ``{"bmi(w, h)": "w / h^2"}``, for the search and `formulas`.
    units : dict, default=None
        By column, such as ``{"dose": "mg/kg"}``. No formula then adds unlike quantities.
    monotonic_cst : dict, default=None
        1 or -1 by column: the second class's probability never falls, or never rises, with it.
    required : list of str, default=None
        Columns that are always an effect of their own.
    special_values : dict or list, default=None
        Codes such as -9, by column or for all. Each gets its own row, and is never a quantity.
    missing_effects : bool, default=True
        If false, a missing value says nothing: it adds what the usual row does.
    weights : {"frequency", "sampling"}, default="frequency"
        Whether `sample_weight` counts rows, or says whom a row stands for, as in a survey.
    sample_size : int or None, default=10000
        With more rows than this, formulas are screened on a sample of this size, and the best
        are confirmed on more rows. None always uses all rows, as the final fit does.
    class_weight : dict or "balanced", default=None
        A factor on the weight of each class's rows, rescaled to a mean of 1.
    max_time : float, default=None
        Seconds after which the search ends with its best model so far.
    checkpoint : path, default=None
        A file that keeps the search's progress. Fitting again resumes from it.
    n_jobs : int, default=-1
        Threads that screen formulas on large tables. The model does not depend on it.
    random_state : int, Generator or RandomState, default=None
        One seed gives one model.
    verbose : int, default=0
        If positive, print a line for each cycle to standard error.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of `predict_proba`'s columns.
    formulas_ : list of str
        The features that the model uses: for a sum, one an effect, the most important first.
    effects_ : DataFrame
        Of a sum of effects: a row for each point, group of levels, missing value or code.
    size_ : int
        The nodes of those formulas, plus a tree's, or each band beyond an effect's second.
    n_numbers_ : int
        How many fitted numbers `describe` prints.
    front_ : list of dict
        The best model found at each size, from the smallest to this one: its `size`,
        `effects`, `n_numbers`, `formulas` and `score`. The score is the negative log loss on the
        training rows, so it overstates how the model does on new ones.
    history_ : list of dict
        For each cycle: `stage`, `best_fitness`, `mean_fitness`, `candidates`, `seconds`.
    n_features_in_ : int
        The number of columns given to `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if they had any.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> EvoClassifier(random_state=0).fit(X, y).at_size(5).size_ <= 5
    True
    """

    _method = "evo"

    def __init__(
        self,
        *,
        learner: str = "additive",
        max_size: int = 100,
        max_effects: int | None = None,
        max_points: int = MAX_POINTS,
        scaling: Mapping[str, float] | None = None,
        operators: Sequence[str] | None = None,
        formulas: Sequence[str] | None = None,
        functions: Any = None,
        units: Any = None,
        monotonic_cst: Any = None,
        required: Sequence[str] | None = None,
        special_values: Any = None,
        missing_effects: bool = True,
        weights: str = "frequency",
        sample_size: int | None = SAMPLE_SIZE,
        class_weight: Any = None,
        max_time: float | None = None,
        checkpoint: Any = None,
        n_jobs: int | None = -1,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.learner = learner
        self.max_size = max_size
        self.max_effects = max_effects
        self.max_points = max_points
        self.scaling = scaling
        self.operators = operators
        self.formulas = formulas
        self.functions = functions
        self.units = units
        self.monotonic_cst = monotonic_cst
        self.required = required
        self.special_values = special_values
        self.missing_effects = missing_effects
        self.weights = weights
        self.sample_size = sample_size
        self.class_weight = class_weight
        self.max_time = max_time
        self.checkpoint = checkpoint
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _check_parameters(self) -> None:
        check_choice("learner", self.learner, ["additive", "scorecard", "linear", "tree"])
        check_points(self.learner, self.max_points, self.scaling)
        super()._check_parameters()

    def _family(self) -> str:
        return "classes"

    def _has_plain_form(self) -> bool:
        return self.learner != "tree"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.learner != "scorecard"
        return tags

    def _plain_model(self, training: Training) -> Model:
        if self.learner != "scorecard":
            return super()._plain_model(training)
        from evofeat.search.evo.scorecard.solutions import plain_card

        with one_blas_thread():
            solution = plain_card(self._plain_search(training), limits_of(self))
        return training.model(self._method, solution)

    def _cards(self, fit: Fit, constraints: Constraints) -> list[Point]:
        from evofeat.search.evo.scorecard.solutions import cards, unlimited

        training = fit.training
        check_two_classes(len(training.classes))
        search = self._search(training.problem, unlimited(constraints), self._evidence(training))
        return cards(search, fit.drive(search).state, limits_of(self))

    def _points(self, fit: Fit, constraints: Constraints) -> list[Point]:
        if self.learner == "scorecard":
            return self._cards(fit, constraints)
        if self.learner != "tree":
            return super()._points(fit, constraints)
        from evofeat.search.evo.tree.search import TreeSearch
        from evofeat.search.evo.tree.space import Space

        space = Space(fit.training.problem, constraints, self._evidence(fit.training))
        search = TreeSearch(space, self.sample_size)
        front = search.front(fit.drive(search).state)
        solution = front[-1].solution
        for index, formula in enumerate(solution.features):
            if formula in constraints.kept and index not in solution.scorer.used_features():
                warn(
                    f"The tree does not test {to_text(formula, vocabulary_of(fit.training.schema))}"
                    ": it is constant, or max_size leaves no room for its split. transform still "
                    "gives it."
                )
        return front
