"""What the estimators for outcomes without classes share."""

from dataclasses import replace
from typing import ClassVar, Self

from evofeat.arrays import Floats
from evofeat.errors import EvofeatError
from evofeat.estimators.base import FeatureTransformer
from evofeat.estimators.effects import EffectsEstimator
from evofeat.estimators.evo_base import EvoSearch, Point
from evofeat.estimators.parameters import check_choice
from evofeat.estimators.training import Training
from evofeat.model.model import Model
from evofeat.outcomes.links import Link


class LinkedEstimator(FeatureTransformer, EffectsEstimator, EvoSearch):
    """A sum of effects with one score, which a link turns into the prediction.

    `_cautions` holds what the last fit found doubtful about its rows.
    """

    _method = "evo"
    _learners: ClassVar[tuple[str, ...]] = ("additive", "linear")

    def _link(self, training: Training, point: Point, scores: Floats) -> Link:
        """From the `scores` of the point's solution on the training rows."""
        raise NotImplementedError

    def _check_parameters(self) -> None:
        if self.learner in ("tree", "scorecard"):
            raise EvofeatError(
                f"The learner {self.learner!r} only classifies. For this outcome, choose "
                f"{' or '.join(map(repr, self._learners))}."
            )
        check_choice("learner", self.learner, self._learners)
        super()._check_parameters()

    def _model_of(self, training: Training, point: Point) -> Model:
        scores = point.solution.scores(training.problem.data)[:, 0]
        model = training.model(self._method, point.solution)
        return replace(model, link=self._link(training, point, scores))

    def _adopt(self, model: Model) -> Self:
        self._cautions: list[str] = []
        return super()._adopt(model)
