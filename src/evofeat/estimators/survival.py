"""The default search, for the time to an event."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from msgspec import structs
from sklearn.utils import Tags

from evofeat.arrays import Floats
from evofeat.errors import warn
from evofeat.estimators.base import model_of
from evofeat.estimators.evo_base import Point
from evofeat.estimators.linked import LinkedEstimator
from evofeat.estimators.searching import SAMPLE_SIZE
from evofeat.estimators.targets import (
    checked_times,
    horizons_for,
    prepare_survival,
    survival_columns,
)
from evofeat.estimators.training import Training, checked_weights
from evofeat.model.model import Model
from evofeat.outcomes.concordance import Concordance
from evofeat.outcomes.links import Hazards
from evofeat.outcomes.proportionality import trends
from evofeat.outcomes.survival_curves import breslow
from evofeat.search.problem import Problem
from evofeat.table.frames import as_frame
from evofeat.table.targets import events_in, times_in

_MOST_STEPS = 2000


class EvoSurvival(LinkedEstimator):
    """Evolves a short sum of effects on the hazard of an event: a Cox model.

    Parameters
    ----------
    learner : {"additive", "linear"}, default="additive"
        Effects that may bend, or straight lines only.
    horizons : list of float, default=None
        The times at which `describe` and the exports give the survival. None is three round ones.
    max_size : int, default=100
        A hard limit on `size_`.
    max_effects : int, default=None
        A hard limit on the number of effects.
    operators : list of str, default=None
        What new formulas are built with, by sign or name. An empty list only selects columns.
    formulas : list of str, default=None
        Your own formulas, such as ``["weight / height^2"]``. They are kept, and built upon.
    functions : dict, default=None
        Your own operators, such as ``{"bmi(w, h)": "w / h^2"}``, for the search and `formulas`.
    units : dict, default=None
        By column, such as ``{"dose": "mg/kg"}``. No formula then adds unlike quantities.
    monotonic_cst : dict, default=None
        By column, 1 if the risk must never fall as it rises, and -1 for the reverse.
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
    effects_ : DataFrame
        A row for each point, band, level, missing value or code of each effect.
    formulas_, size_, n_numbers_, front_, history_, n_features_in_, feature_names_in_
        As for `EvoClassifier`.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(30, 90)})
    >>> y = pd.DataFrame({"time": 100 - X.age, "event": X.age % 3 > 0})
    >>> EvoSurvival(random_state=0).fit(X, y).predict_survival(X, [20, 40]).shape
    (60, 2)
    """

    def __init__(
        self,
        *,
        learner: str = "additive",
        horizons: Sequence[float] | None = None,
        max_size: int = 100,
        max_effects: int | None = None,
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
        max_time: float | None = None,
        checkpoint: Any = None,
        n_jobs: int | None = -1,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.learner = learner
        self.horizons = horizons
        self.max_size = max_size
        self.max_effects = max_effects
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
        self.max_time = max_time
        self.checkpoint = checkpoint
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search for a model. `sample_weight`, `groups` and Ctrl-C are as for `EvoClassifier`.

        `y` is a frame with the columns `time` and `event`, or scikit-survival's structured array.
        A row without the event is censored at its time.
        """
        training = prepare_survival(as_frame(X), y, sample_weight, groups, self._takes_dates())
        self._horizons(training.problem)  # A wrong one should not cost a search.
        self._search_on(lambda: training)
        self._cautions = list(self._unproportional(training.problem))
        for caution in self._cautions:
            warn(caution)
        return self

    def predict(self, X: Any) -> Floats:
        """Each row's risk score: the logarithm of its hazard over that of the usual row."""
        return model_of(self).predict(self._frame(X))

    def predict_survival(self, X: Any, times: Any) -> Floats:
        """Shape (rows, times): the chance that the event has not happened by each time."""
        hazards, times = hazards_of(model_of(self)), checked_times("times", times)
        if times.max() > hazards.times[-1]:
            warn(
                f"No training row was followed beyond {hazards.times[-1]:g}, so the survival to "
                "a later time is given as it stood then, which is too high."
            )
        return hazards.survival(self.predict(X), times)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Harrell's C: 0.5 for guessing, and 1 if the higher risk always has its event first."""
        risks = self.predict(X)
        times, events = survival_columns(y, len(risks))
        weights = checked_weights(sample_weight, self._named(X))
        return Concordance(times_in(times), events_in(events), risks)(weights)

    def _family(self) -> str:
        return "cox"

    def _horizons(self, problem: Problem) -> tuple[float, ...]:
        assert problem.values is not None
        return horizons_for(problem.values, self.horizons)

    def _link(self, training: Training, point: Point, scores: Floats) -> Hazards:
        hazards = baseline_hazard(training.problem, scores, self._horizons(training.problem))
        return structs.replace(hazards, follow_up=training.beside)

    def _unproportional(self, problem: Problem) -> Iterator[str]:
        assert problem.values is not None
        model = model_of(self)
        scorer, values = model.scorer, model.solution.read(problem.data)
        weights = problem.weights / (problem.weights.mean() if self.weights == "sampling" else 1)
        scores, used = scorer.scores(values)[:, 0], scorer.used_features()
        parts = scorer.explain(model, values, None)
        effects = (parts[f"contribution of {model.text(feature)}"] for feature in used)
        found = trends(problem.values, problem.labels > 0, weights, scores, effects)
        for feature, trend in zip(used, found, strict=True):
            if trend.is_plain(len(used)):
                yield (
                    f"The hazards of {model.text(feature)} are not proportional: its effect "
                    f"{'grows' if trend.change > 0 else 'fades'} with time, and the model gives "
                    "its average. Check the calibration at your horizon, or censor the rows there."
                )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def baseline_hazard(problem: Problem, scores: Floats, horizons: tuple[float, ...] = ()) -> Hazards:
    """Breslow's, up to the end of follow-up. Of very many steps it keeps some, and the horizons."""
    assert problem.values is not None
    times, cumulative = breslow(problem.values, problem.labels > 0, problem.weights, scores)
    steps = np.flatnonzero(np.diff(cumulative, prepend=0))
    ends = np.searchsorted(times[steps], horizons, side="right") - 1
    thinned = steps[:: 1 + len(steps) // _MOST_STEPS]
    kept = np.unique([*thinned, *steps[ends[ends >= 0]], len(times) - 1])
    return Hazards(tuple(times[kept].tolist()), tuple(cumulative[kept].tolist()), horizons)


def hazards_of(model: Model) -> Hazards:
    assert isinstance(model.link, Hazards)
    return model.link
