"""What the estimators of the default search share, whatever their outcome."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from evofeat.blas import one_blas_thread
from evofeat.errors import EvofeatError, warn
from evofeat.estimators.base import model_of
from evofeat.estimators.constraints import codes_of, constraints_of, operators_of
from evofeat.estimators.parameters import check_choice, check_count, check_flag
from evofeat.estimators.searching import Fit, SearchEstimator
from evofeat.estimators.training import Training
from evofeat.model.model import Model, Solution
from evofeat.search.evo.effects.gate import Constraints
from evofeat.search.evo.effects.tuning import TUNINGS, Tuning
from evofeat.search.evo.front import Point
from evofeat.search.problem import Problem

if TYPE_CHECKING:
    from evofeat.search.evo.effects.search import EffectSearch

__all__ = ["EvoSearch", "Point"]

_DEFAULTS = {
    "max_effects": None,
    "monotonic_cst": None,
    "required": None,
    "special_values": None,
    "missing_effects": True,
}
_REFUSED = {"linear": ["special_values"], "tree": list(_DEFAULTS), "equation": list(_DEFAULTS)}
LEARNERS_OF_DATES = ("additive", "scorecard")
_MOST_MEAN_WEIGHT = 5.0
_FEW_EVENTS = 25


class EvoSearch(SearchEstimator):
    """A subclass takes the parameters below in its own `__init__`, and writes `_family`.

    `_front` holds the models of `front_`, and `_smaller` every model that the search met.
    """

    _tunings: ClassVar[dict[str, Tuning]] = TUNINGS
    learner: str
    max_size: int
    max_effects: int | None
    operators: Any
    missing_effects: bool
    weights: str

    def at_size(self, size: int) -> Self:
        """The best model on `front_` that is no larger than `size`, as a fitted estimator."""
        return self._within("size", size, lambda model: model.solution.size)

    def at_effects(self, count: int) -> Self:
        """The best model that the search met with at most `count` effects, likewise."""
        return self._within("count", count, lambda model: len(model.scorer.used_features()))

    def _within(self, name: str, limit: int, measure: Callable[[Model], int]) -> Self:
        point = model_of(self).operating_point
        if not hasattr(self, "_front"):
            raise EvofeatError("A saved model holds one size. Choose a smaller one before save.")
        check_count(name, limit, min(measure(model) for model, _ in self._smaller))
        allowed = [pair for pair in self._smaller if measure(pair[0]) <= limit]
        if allowed[-1] is not self._smaller[-1]:
            allowed.sort(key=lambda pair: pair[1])
        model = allowed[-1][0]
        if point is not None:
            model = model.with_operating_point(model.classes[point.positive], point.threshold)
        smaller = self._with_model(model)
        smaller._set_front(allowed)
        return smaller

    def _set_front(self, scored: list[tuple[Model, float]]) -> None:
        """The last is the final model, and the front ends with it."""
        (final, best), size = scored[-1], scored[-1][0].solution.size
        front: list[tuple[Model, float]] = []
        for model, score in sorted(scored[:-1], key=lambda pair: (pair[0].solution.size, -pair[1])):
            if model.solution.size < size and score < best and (not front or score > front[-1][1]):
                front.append((model, score))
        front.append((final, best))
        self._smaller, self._front = scored, [model for model, _ in front]
        self.front_ = [_entry(model, score) for model, score in front]

    def _check_parameters(self) -> None:
        check_count("max_size", self.max_size, 1)
        if self.max_effects is not None:
            check_count("max_effects", self.max_effects, 1)
        check_flag("missing_effects", self.missing_effects)
        check_choice("weights", self.weights, ["frequency", "sampling"])
        operators_of(self.operators)
        for name in _REFUSED.get(self.learner, ()):
            value = getattr(self, name)
            if bool(value) != _DEFAULTS[name] if name == "missing_effects" else value is not None:
                raise EvofeatError(
                    f"The learner {self.learner!r} cannot honour {name}. Use 'additive', or leave "
                    "it out."
                )

    def _has_plain_form(self) -> bool:
        return True

    def _takes_dates(self) -> bool:
        return self.learner in LEARNERS_OF_DATES

    def _family(self) -> str:
        """The name of a family, or "classes", or "auto"."""
        raise NotImplementedError

    def _model_of(self, training: Training, point: Point) -> Model:
        return training.model(self._method, point.solution)

    def _final_model(self, training: Training, solution: Solution) -> Model:
        return self._front[-1]

    def _solve(self, fit: Fit) -> Solution:
        training = fit.training
        with one_blas_thread():
            found = self._points(fit, constraints_of(self, training))
        models = (training.recorded(self._model_of(training, p), p is found[-1]) for p in found)
        self._set_front([(model, point.score) for model, point in zip(models, found, strict=True)])
        self._chosen_family = found[-1].family
        if not found[-1].solution.scorer.used_features() and self._is_whole(fit):
            warn(_why_empty(training, self.learner, self.max_size))
        return found[-1].solution

    # The search is imported where it is used, so that loading a model to predict stays quick.

    def _points(self, fit: Fit, constraints: Constraints) -> list[Point]:
        from evofeat.search.evo.effects.solutions import points
        from evofeat.search.evo.effects.taught import TaughtSearch

        training = fit.training
        search = TaughtSearch(self._search(training.problem, constraints, self._evidence(training)))
        return points(search, fit.drive(search).state)

    def _plain_model(self, training: Training) -> Model:
        """The same kind of model on all the plain columns, without a search."""
        from evofeat.search.evo.effects.solutions import plain_solution

        with one_blas_thread():
            solution = plain_solution(self._plain_search(training), self._chosen_family)
        return self._model_of(training, Point(solution, 0.0, self._chosen_family, 1.0))

    def _plain_search(self, training: Training) -> "EffectSearch":
        learner = "linear" if self.learner == "linear" else "additive"
        problem, schema = training.problem, training.schema
        plain = Constraints(schema.names, learner, operators=frozenset(), dates=schema.dates)
        if learner == "additive" and schema.inputs == model_of(self).schema.inputs:
            # Else evolution would get the credit for knowing the codes.
            plain = replace(plain, codes=codes_of(self.special_values, schema))
        evidence = _sampling_evidence(problem) if self.weights == "sampling" else 1.0
        return self._search(replace(problem, groups=None), plain, evidence)

    def _search(
        self, problem: Problem, constraints: Constraints, evidence: float
    ) -> "EffectSearch":
        from evofeat.search.evo.effects.search import EffectSearch
        from evofeat.search.evo.effects.task import Task

        tuning = self._tunings[constraints.learner]
        task = Task(problem, constraints, tuning, self.sample_size, evidence)
        return EffectSearch(task, self._family())

    def _evidence(self, training: Training) -> float:
        """How many rows a unit of weight is worth."""
        if self.weights == "sampling":
            return _sampling_evidence(training.problem)
        mean = float(training.problem.weights.mean())
        if mean > _MOST_MEAN_WEIGHT:
            warn(
                f"Weights are frequencies, so each row counts as {mean:.3g} on average, and the "
                "model will take noise for evidence unless they are. If they say whom a row stands "
                "for, as in a survey, set weights='sampling' (--weight-kind sampling)."
            )
        if getattr(self, "class_weight", None) is None:
            return 1.0
        # A class that is given more weight has no more rows for that.
        by_class = training.problem.class_totals() / np.bincount(training.problem.labels)
        return float(mean / np.average(by_class, weights=training.problem.class_totals()))

    @staticmethod
    def _is_whole(fit: Fit) -> bool:
        return fit.outcome is not None and fit.outcome.ending == "finished"


def _sampling_evidence(problem: Problem) -> float:
    """So that the weights add up to Kish's effective number of rows."""
    shares = problem.weights / problem.weights.sum()
    return float(1 / (shares @ problem.weights))


def _why_empty(training: Training, learner: str, max_size: int) -> str:
    problem = training.problem
    start = "The model is empty, and predicts the same for every row: "
    if learner == "tree" and max_size < 3:
        return f"{start}a tree with one split has 3 nodes, and max_size is {max_size}."
    keeping = "`formulas`" if learner == "tree" else "`required` (--require)"
    counts = np.bincount(problem.labels)
    if problem.values is not None:
        rare, what = counts[-1], "rows have the event" if len(counts) > 1 else "rows were given"
    else:
        rare, what = (
            counts.min(),
            f"rows are of the class {str(training.classes[counts.argmin()])!r}",
        )
    if rare < _FEW_EVENTS:
        return (
            f"{start}only {rare} {what}, too few to tell an effect from luck among "
            f"{problem.n_columns} columns. Give more rows, or keep known factors in with {keeping}."
        )
    return f"{start}no column or formula predicts the outcome better than luck would."


def _entry(model: Model, score: float) -> dict[str, Any]:
    used = model.scorer.used_features()
    return {
        "size": model.solution.size,
        "effects": len(used),
        "n_numbers": model.count_numbers(),
        "score": float(score),
        "formulas": [model.text(feature) for feature in used],
    }
