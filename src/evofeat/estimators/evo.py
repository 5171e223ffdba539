"""The default search."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from evofeat.blas import one_blas_thread
from evofeat.errors import EvofeatError, suggestion, warn
from evofeat.estimators.base import FeatureTransformer, model_of
from evofeat.estimators.effects import ScorecardEstimator
from evofeat.estimators.parameters import check_choice, check_count
from evofeat.estimators.searching import SAMPLE_SIZE, Fit, SearchClassifier
from evofeat.estimators.training import Training
from evofeat.formula.formula import Formula
from evofeat.formula.operators import OPERATORS
from evofeat.formula.parsing import parse
from evofeat.model.model import Model, Solution, vocabulary_of
from evofeat.search.problem import Problem

if TYPE_CHECKING:
    from evofeat.search.evo.space import Space

# These come with the columns, whatever the choice of operators.
_ALWAYS_THERE = ("eq", "missing")
_OPERATOR_OF = {
    spelling: name
    for name, operator in reversed(OPERATORS.items())
    if name not in _ALWAYS_THERE and operator.arity <= 2
    for spelling in (name, operator.symbol)
}


class EvoClassifier(FeatureTransformer, ScorecardEstimator, SearchClassifier):
    """Evolves a few formulas, and a logistic model or a tree that fits on a screen.

    Parameters
    ----------
    learner : {"linear", "tree"}, default="linear"
        A logistic model over columns and formulas, or a small decision tree over them.
    max_size : int, default=100
        A hard limit on `size_`.
    operators : list of str, default=None
        What new formulas are built with, by sign or name, as in ``["+", "/", "log"]``. None is
        ``+ - * / ^2 > <= abs log max min sqrt``. An empty list only selects columns.
    formulas : list of str, default=None
        Your own formulas, such as ``["weight / height^2"]``. They are kept, and built upon.
    sample_size : int or None, default=10000
        With more rows than this, each cycle screens formulas on a new sample of this size, and
        confirms the best on more rows. None always uses all rows, as the final fit does.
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
        The features that the model uses; for the linear model, the most important first.
    size_ : int
        The nodes of those formulas, plus the nodes of a tree.
    n_numbers_ : int
        How many fitted numbers `describe` prints.
    front_ : list of dict
        The best model found at each size, from the smallest to this one: its `size`,
        `n_numbers`, `formulas` and `score`. The score is the negative log loss on the training
        rows, so it overstates how the model does on new ones.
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
        learner: str = "linear",
        max_size: int = 100,
        operators: Sequence[str] | None = None,
        formulas: Sequence[str] | None = None,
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
        self.operators = operators
        self.formulas = formulas
        self.sample_size = sample_size
        self.class_weight = class_weight
        self.max_time = max_time
        self.checkpoint = checkpoint
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def at_size(self, size: int) -> Self:
        """The best model on `front_` that is no larger than `size`, as a fitted estimator."""
        point = model_of(self).operating_point
        if not hasattr(self, "_front"):
            raise EvofeatError("A saved model holds one size. Call at_size before save.")
        check_count("size", size, self.front_[0]["size"])
        count = sum(entry["size"] <= size for entry in self.front_)
        smaller = self._with_model(self._front[count - 1])
        if point is not None:
            smaller.set_threshold(point.threshold, self.classes_[point.positive])
        smaller._front, smaller.front_ = self._front[:count], self.front_[:count]
        return smaller

    def _check_parameters(self) -> None:
        check_choice("learner", self.learner, ["linear", "tree"])
        check_count("max_size", self.max_size, 1)

    # Kernels are imported where they are used, so that loading a model to predict stays quick.

    def _solve(self, fit: Fit) -> Solution:
        training = fit.training
        space = self._space(training.problem, self._given_formulas(training))
        search = self._search(training.problem, space)
        with one_blas_thread():
            front = search.front(fit.drive(search).state)
        self._front = [training.model(self._method, point.solution) for point in front]
        self.front_ = [_entry(m, point.score) for m, point in zip(self._front, front, strict=True)]
        _warn_of_unused(space.given, self._front[-1])
        return front[-1].solution

    def _search(self, problem: Problem, space: "Space") -> Any:
        if self.learner == "tree":
            from evofeat.search.evo.tree.search import TreeSearch

            return TreeSearch(problem, space, self.sample_size)
        from evofeat.search.evo.linear import LinearSearch

        return LinearSearch(problem, space, self.sample_size)

    def _has_plain_form(self) -> bool:
        return self.learner == "linear"

    def _solve_plainly(self, problem: Problem, rng: np.random.Generator) -> Solution:
        """The logistic model on the plain columns, without a search."""
        from evofeat.search.evo.linear import plain_solution

        with one_blas_thread():
            return plain_solution(problem, self._space(problem, ()))

    def _space(self, problem: Problem, given: tuple[Formula, ...]) -> "Space":
        from evofeat.search.evo.atoms import find_atoms
        from evofeat.search.evo.space import Space
        from evofeat.search.evo.templates import default_operators

        if self.operators is None:
            operators = default_operators()
        else:
            operators = sorted({_operator(name) for name in _texts("operators", self.operators)})
        return Space(find_atoms(problem), tuple(operators), given, self.max_size)

    def _given_formulas(self, training: Training) -> tuple[Formula, ...]:
        vocabulary = vocabulary_of(training.schema)
        texts = [] if self.formulas is None else _texts("formulas", self.formulas)
        formulas = {parse(text, vocabulary): text for text in texts}
        for formula, text in formulas.items():
            if not formula.columns():
                raise EvofeatError(f"The formula {text!r} uses no column. Leave it out.")
            if formula.is_column and training.problem.n_levels[formula.index]:
                raise EvofeatError(
                    f'The column {text} is categorical. Name a level, as in {text} == "level".'
                )
        if (size := sum(formula.size for formula in formulas)) > self.max_size:
            raise EvofeatError(
                f"The given formulas alone have {size} nodes, but max_size is {self.max_size}. "
                "Raise max_size, or give fewer."
            )
        return tuple(formulas)


def _warn_of_unused(given: tuple[Formula, ...], model: Model) -> None:
    used = model.scorer.used_features()
    for index, formula in enumerate(model.solution.features):
        if formula in given and index not in used:
            warn(
                f"The tree does not test {model.text(index)}: it is constant, or max_size leaves "
                "no room for its split. transform still gives it."
            )


def _texts(name: str, value: Any) -> list[str]:
    texts = [value] if isinstance(value, str) else value
    if not isinstance(texts, list | tuple | np.ndarray) or not all(
        isinstance(t, str) for t in texts
    ):
        raise EvofeatError(f"{name} must be a list of texts, not {value!r}.")
    return list(texts)


def _operator(spelling: str) -> str:
    if spelling not in _OPERATOR_OF:
        listed = " ".join(
            dict.fromkeys(OPERATORS[name].symbol for name in reversed(_OPERATOR_OF.values()))
        )
        hint = suggestion(spelling, _OPERATOR_OF)
        raise EvofeatError(f"There is no operator {spelling!r}. Choose among: {listed}.{hint}")
    return _OPERATOR_OF[spelling]


def _entry(model: Model, score: float) -> dict[str, Any]:
    return {
        "size": model.solution.size,
        "n_numbers": model.count_numbers(),
        "score": score,
        "formulas": [model.text(feature) for feature in model.scorer.used_features()],
    }
