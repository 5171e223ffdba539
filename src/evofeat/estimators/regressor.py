"""The default search, for an amount or a count."""

from collections.abc import Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.utils import Tags

from evofeat.arrays import Floats
from evofeat.blas import one_blas_thread
from evofeat.errors import EvofeatError, warn
from evofeat.estimators.base import model_of
from evofeat.estimators.constraints import constraints_of
from evofeat.estimators.evo_base import Point
from evofeat.estimators.linked import LinkedEstimator
from evofeat.estimators.parameters import check_choice, check_count
from evofeat.estimators.searching import SAMPLE_SIZE, Fit
from evofeat.estimators.targets import as_column, prepare_amounts
from evofeat.estimators.training import Training
from evofeat.model.model import Model, Solution
from evofeat.outcomes.intervals import prediction_interval, residual_quantiles
from evofeat.outcomes.links import Identity, Log
from evofeat.outcomes.wild import wild_outcomes
from evofeat.table.frames import as_frame
from evofeat.table.targets import exposures_in

if TYPE_CHECKING:
    from evofeat.estimators.equations import Front

_LOSSES = ("auto", "squared_error", "gamma", "poisson")


class EvoRegressor(RegressorMixin, LinkedEstimator):
    """Evolves a short sum of effects, or one equation, that predicts an amount or a count.

    Parameters
    ----------
    learner : {"additive", "linear", "equation"}, default="additive"
        Effects that may bend, straight lines only, or one closed formula that is never clipped.
    loss : {"auto", "squared_error", "gamma", "poisson"}, default="auto"
        Under the last two, effects multiply the prediction. "auto" takes the likelier of the
        first two, or "poisson" if `fit` is given an exposure. For an equation, "squared_error"
        says that errors are absolute, and "gamma" that they are relative.
    max_size : int, default=100
        A hard limit on `size_`.
    max_effects : int, default=None
        A hard limit on the number of effects.
    operators : list of str, default=None
        What new formulas are built with, by sign or name. An empty list only selects columns.
    formulas : list of str, default=None
        Your own formulas, such as ``["weight / height^2"]``. They are kept, and built upon.
        For an equation they are only starting points.
    functions : dict, default=None
        Your own operators, such as ``{"bmi(w, h)": "w / h^2"}``, for the search and `formulas`.
    units : dict, default=None
        By column, such as ``{"dose": "mg/kg"}``. No formula then adds unlike quantities.
    target_unit : str, default=None
        With it, an equation prefers pure numbers, and prints the unit of any other constant.
    monotonic_cst : dict, default=None
        By column, 1 if the prediction must never fall as it rises, and -1 for the reverse.
    required : list of str, default=None
        Columns that always have an effect of their own.
    special_values : dict or list, default=None
        Codes that are no quantities, by column or for all columns. Each gets its own row.
    missing_effects : bool, default=True
        If false, a missing value contributes what the usual row does.
    weights : {"frequency", "sampling"}, default="frequency"
        Whether `sample_weight` counts repeats of a row, or says whom the row stands for.
    sample_size : int or None, default=10000
        With more rows than this, formulas are screened on a sample of this size.
    max_time : float, default=None
        Seconds after which the search ends with its best model so far.
    checkpoint : path, default=None
        A file that keeps the search's progress. Fitting again resumes from it.
    n_jobs : int, default=-1
        Threads for large tables. The model does not depend on it.
    random_state : int, Generator or RandomState, default=None
        One seed gives one model.
    verbose : int, default=0
        If positive, print a line for each cycle to standard error.

    Attributes
    ----------
    loss_ : str
        The loss that was used.
    effects_ : DataFrame
        A row for each point, band, level, missing value or code of each effect.
    formulas_, size_, n_numbers_, front_, history_, n_features_in_, feature_names_in_
        As for `EvoClassifier`. An equation's `front_` may go on past the chosen one, and has
        each member's `rmse` and its description `length` in nats.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> EvoRegressor(random_state=0).fit(X, y).predict_interval(X).shape
    (442, 2)
    """

    _learners = ("additive", "linear", "equation")

    def __init__(
        self,
        *,
        learner: str = "additive",
        loss: str = "auto",
        max_size: int = 100,
        max_effects: int | None = None,
        operators: Sequence[str] | None = None,
        formulas: Sequence[str] | None = None,
        functions: Any = None,
        units: Any = None,
        target_unit: str | None = None,
        monotonic_cst: Any = None,
        required: Sequence[str] | None = None,
        special_values: Any = None,
        missing_effects: bool = True,
        weights: str = "frequency",
        sample_size: int | None = SAMPLE_SIZE,
        max_time: float | None = None,
        checkpoint: Any = None,
        n_jobs: int | None = -1,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.learner = learner
        self.loss = loss
        self.max_size = max_size
        self.max_effects = max_effects
        self.operators = operators
        self.formulas = formulas
        self.functions = functions
        self.units = units
        self.target_unit = target_unit
        self.monotonic_cst = monotonic_cst
        self.required = required
        self.special_values = special_values
        self.missing_effects = missing_effects
        self.weights = weights
        self.sample_size = sample_size
        self.max_time = max_time
        self.checkpoint = checkpoint
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, exposure: Any = None
    ) -> Self:
        """Search for a model. `sample_weight`, `groups` and Ctrl-C are as for `EvoClassifier`.

        `exposure` is how long, or how many, were at risk for each row's count. For an equation,
        `sample_weight` is 1 / error², and only its proportions matter.
        """
        self._check_parameters()
        if self.learner == "equation" and exposure is not None:
            raise EvofeatError("An equation takes no exposure. Give it as a column of X.")
        if exposure is not None and self.loss not in ("auto", "poisson"):
            raise EvofeatError(f"An exposure is for counts: use loss='poisson', not {self.loss!r}.")
        self._asked_loss = self.loss if exposure is None else "poisson"
        frame = as_frame(X)
        training = prepare_amounts(
            frame, y, sample_weight, groups, self._asked_loss, exposure, self._takes_dates()
        )
        self._search_on(lambda: training)
        if self.learner == "equation":
            return self
        rows = y.index[training.kept] if isinstance(y, pd.Series) else pd.Index(training.kept)
        self._cautions = self._wild_outcomes(training, rows)
        return self

    def predict(self, X: Any, exposure: Any = None) -> Floats:
        """The mean outcome of each row. A frame's columns are matched by name.

        A model that was fitted with an exposure takes it from `exposure`, or else from the column
        of `X` with its name. With neither, it predicts for one unit of exposure. Where an equation
        is undefined the prediction is NaN, with a warning.
        """
        model, frame = model_of(self), self._frame(X)
        predicted = model.predict(frame, exposure_for(model, frame, exposure))
        if not model.scorer.is_protected and (count := np.isnan(predicted).sum()):
            warn(f"The equation is undefined on {count:,} of these rows, which get NaN.")
        return predicted

    def predict_interval(self, X: Any, coverage: float = 0.9, exposure: Any = None) -> Floats:
        """Shape (rows, 2): the ends between which that share of new rows' own outcomes fall."""
        if not isinstance(coverage, Real) or not 0 < float(coverage) < 1:
            raise EvofeatError(f"coverage is a share between 0 and 1, not {coverage!r}.")
        return prediction_interval(_link_of(model_of(self)), self.predict(X, exposure), coverage)

    def explain(self, X: Any, *, reasons: int = 0, exposure: Any = None) -> pd.DataFrame:
        """For each row: the formulas' values, and each effect's contribution.

        `reasons` adds that many columns, which name the features that raise the prediction most.
        """
        from evofeat.model.explain import explain

        model, frame = model_of(self), self._frame(X)
        return explain(model, frame, reasons, exposure_for(model, frame, exposure))

    def score(self, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None) -> float:
        """R², the share of the variance that the predictions explain.

        A row without a prediction counts as a guess of the mean of `y`.
        """
        from sklearn.metrics import r2_score

        predicted = self.predict(X, exposure)
        if np.isnan(predicted).any():
            predicted = np.nan_to_num(predicted, nan=np.average(y, weights=sample_weight))
        return float(r2_score(y, predicted, sample_weight=sample_weight))

    def to_sympy(self) -> Any:
        """An equation as a SymPy expression, with a symbol for each column that it uses."""
        from evofeat.formula.symbolic import to_sympy

        model = model_of(self)
        if not model.scorer.is_one_formula:
            raise EvofeatError("Only an equation has a SymPy form. Fit with learner='equation'.")
        return to_sympy(model.features[0], model.vocabulary)

    def at_size(self, size: int) -> Self:
        """The best model on `front_` that is no larger than `size`, as a fitted estimator."""
        if (front := getattr(self, "_equations", None)) is None:
            return super().at_size(size)
        check_count("size", size, front.entries[0]["size"])
        front = front.within(size)
        smaller = self._with_model(front.models[-1])
        smaller._set_equations(front)
        return smaller

    def at_effects(self, count: int) -> Self:
        """The best model that the search met with at most `count` effects, likewise."""
        if model_of(self).scorer.is_one_formula:
            raise EvofeatError("An equation has no effects to count. Use at_size.")
        return super().at_effects(count)

    def _solve(self, fit: Fit) -> Solution:
        self.__dict__.pop("_equations", None)
        if self.learner != "equation":
            return super()._solve(fit)
        from evofeat.estimators.equations import equations

        with one_blas_thread():
            front = equations(fit, constraints_of(self, fit.training), self)
        self._set_equations(front)
        # That of the additive model with which the equation is compared.
        self._chosen_family = "squared_error" if self.loss == "auto" else self.loss
        return front.models[front.chosen].solution

    def _set_equations(self, front: "Front") -> None:
        self._equations, self.front_ = front, front.entries
        self._front = front.models[: front.chosen + 1]

    def _has_frequencies(self) -> bool:
        return self.learner != "equation" and super()._has_frequencies()

    def _check_parameters(self) -> None:
        check_choice("loss", self.loss, _LOSSES)
        if self.learner == "equation" and (self.loss == "poisson" or self.weights == "sampling"):
            setting = "loss='poisson'" if self.loss == "poisson" else "weights='sampling'"
            raise EvofeatError(f"The learner 'equation' cannot honour {setting}. Use 'additive'.")
        super()._check_parameters()

    def _family(self) -> str:
        return getattr(self, "_asked_loss", self.loss)

    def _link(self, training: Training, point: Point, scores: Floats) -> Identity | Log:
        if point.family == "poisson":
            return Log("poisson", point.dispersion, (), training.beside)
        problem, is_gamma = training.problem, point.family == "gamma"
        assert problem.values is not None
        residuals = (np.log(problem.values) if is_gamma else problem.values) - scores
        weights = problem.weights / (problem.weights.mean() if self.weights == "sampling" else 1)
        n_fitted = point.solution.scorer.count_numbers()
        quantiles = residual_quantiles(residuals, weights, n_fitted)
        if is_gamma:
            return Log("gamma", point.dispersion, quantiles)
        return Identity("squared_error", point.dispersion, quantiles)

    def _wild_outcomes(self, training: Training, rows: pd.Index) -> list[str]:
        problem, model = training.problem, model_of(self)
        assert problem.values is not None
        exposure = None if problem.offset is None else np.exp(problem.offset)
        scores = model.solution.scores(problem.data)[:, 0]
        predicted = _link_of(model).outputs(scores, exposure)["prediction"]
        return wild_outcomes(self.loss_, problem.values, predicted, problem.weights, rows)

    def _adopt(self, model: Model) -> Self:
        self.loss_ = _link_of(model).family
        return super()._adopt(model)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.loss in ("gamma", "poisson")
        return tags


def exposure_for(model: Model, frame: pd.DataFrame, given: Any) -> Floats | None:
    name = model.scale.exposure
    if name is None and given is not None:
        raise EvofeatError("The model was fitted without an exposure, so it cannot use one.")
    if given is None and name in frame:
        given = frame[name]
    if given is None:
        return None
    return exposures_in(as_column(given, "exposure", len(frame)), allows_zero=True)


def _link_of(model: Model) -> Identity | Log:
    assert isinstance(model.link, Identity | Log)
    return model.link
