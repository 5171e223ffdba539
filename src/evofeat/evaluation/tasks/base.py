"""What a task supplies, so that folds, fits, intervals and reports need not know the outcome."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Self

import msgspec
import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.estimators.training import Training
from evofeat.evaluation.scores.statistics import Interval
from evofeat.model.model import Model


class Answers(msgspec.Struct, frozen=True):
    """What a model predicts for each row, and any probabilities, of shape (rows, columns).

    For classes these are a position among the classes, and a column for each class.
    """

    predicted: np.ndarray = msgspec.field(name="decided")
    proba: np.ndarray | None = None

    @classmethod
    def joined(cls, parts: list["Answers"]) -> "Answers":
        probas = [part.proba for part in parts if part.proba is not None]
        proba = np.concatenate(probas) if len(probas) == len(parts) else None
        return cls(np.concatenate([part.predicted for part in parts]), proba)

    def take(self, positions: Ints) -> "Answers":
        proba = None if self.proba is None else self.proba[positions]
        return Answers(self.predicted[positions], proba)


def undefined_notes(answers: Answers) -> list[str]:
    count = np.isnan(answers.predicted).sum()
    note = f"{count:,} of the scored rows have no prediction. Each counts as a guess of their mean."
    return [note] if count else []


class FitInputs(NamedTuple):
    y: Any
    weights: Floats | None
    further: Mapping[str, Any] = {}


class Metrics(ABC):
    """One model's answers on some rows, made ready to be scored under many weightings."""

    @abstractmethod
    def __call__(self, weights: Floats) -> dict[str, float]:
        """Each metric, or NaN where these rows leave it undefined."""

    def rows_behind(self, metric: str) -> Any:
        """Which rows bound the certainty of a metric from 0 to 1, as a mask."""
        return True


class MetricSet(ABC):
    """What to measure. `overall` names the columns of a table of scores."""

    overall: tuple[str, ...]

    @abstractmethod
    def of(self, target: Any, answers: Answers) -> Metrics: ...

    @abstractmethod
    def main_metric(self, is_linear: bool = False) -> str:
        """The metric by which models are compared: the user's choice, or the task's own."""

    def lead_metric(self) -> str:
        """The metric that says how good a model is, in the headline."""
        return self.main_metric()

    def check(self) -> None:  # noqa: B027
        """Refuse, before any fit, a choice of metric that cannot work."""

    def facts(self) -> dict[str, Any]:
        """What the scores depend on, as JSON values."""
        return {}

    def caption(self) -> str:
        """The same as a sentence, or nothing."""
        return ""

    def further_text(self, scores: Mapping[str, Mapping[str, Interval]]) -> list[str]:
        """Paragraphs on the metrics that are not `overall`. The user's model is the first."""
        return []


class Target(ABC):
    """The observed outcome of some rows.

    `guess` names the baseline that reads no column.
    """

    task: ClassVar[str]
    guess: ClassVar[str]

    @abstractmethod
    def fit_inputs(self, estimator: Any, weights: Floats | None) -> FitInputs:
        """These rows in the form that the estimator's `fit` takes."""

    @property
    @abstractmethod
    def strata(self) -> Ints:
        """Folds and samples take an even share of the rows with each of these numbers."""

    @property
    @abstractmethod
    def is_constant(self) -> bool:
        """Whether there is nothing to learn, so that `fit` would refuse these rows."""

    @abstractmethod
    def take(self, positions: Ints) -> Self: ...

    @abstractmethod
    def identity(self) -> list[Any]:
        """The values by which a checkpoint knows this target."""

    @abstractmethod
    def bands(self) -> tuple[Ints, list[str]]:
        """A few named sets of rows for charts to tell apart, and each row's position among them."""

    @abstractmethod
    def training(self, estimator: Any, X: Any, weights: Any, groups: Any) -> Training:
        """What the estimator's `fit` would make of these rows."""

    @abstractmethod
    def baselines(self, seed: int, class_weight: Any = None) -> dict[str, Any]:
        """The usual alternatives by name, the cheapest first, and then the `guess`."""

    @abstractmethod
    def answers(self, estimator: Any, X: Any) -> Answers:
        """What a fitted estimator, evofeat's or another's, predicts for these rows."""

    @abstractmethod
    def model_answers(self, model: Model, X: Any) -> Answers: ...

    @abstractmethod
    def constant_answers(self, n_rows: int) -> Answers:
        """What any model would predict after learning a target that `is_constant`."""

    @abstractmethod
    def metric_set(self, scoring: Any = None, model: Model | None = None) -> MetricSet:
        """`scoring` is scikit-learn's. A `model` brings the choices that were saved with it."""

    def adapt(self, estimator: Any) -> None:  # noqa: B027
        """Change those of an unfitted estimator's settings that these rows cannot honour."""

    def as_decided(self, model: Model, answers: Answers) -> Answers:
        """Another model's answers under this one's rule for deciding."""
        return answers

    def facts(self, model: Model) -> dict[str, Any]:
        """What describes the target, as JSON values."""
        return {}

    def notes(self, model: Model, class_weight: Any = None) -> list[str]:
        """What a reader of the scores should know, given the `class_weight` of the model's fit."""
        return []


def weighted_mean(values: np.ndarray, weights: np.ndarray) -> float:
    total = weights.sum()
    return float((values * weights).sum() / total) if total > 0 else np.nan
