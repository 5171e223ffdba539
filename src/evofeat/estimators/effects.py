"""What an estimator offers when its model is a sum of effects."""

from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from evofeat.arrays import Ints
from evofeat.errors import EvofeatError
from evofeat.estimators.base import ModelEstimator, model_of
from evofeat.model.characteristics import training_table
from evofeat.model.effect_tables import effects_frame, summary_frame
from evofeat.model.model import Model
from evofeat.model.wording import view_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class EffectsEstimator(ModelEstimator):
    """With another kind of model, `effects_` is absent and the methods raise `EvofeatError`."""

    def summary(self) -> pd.DataFrame:
        """The table for a paper: ratios or differences against a reference, with 95% intervals.

        Its attribute `characteristics` is the table that describes the training rows.
        """
        frame = summary_frame(view_of(model_of(self)))
        frame.attrs["characteristics"] = training_table(model_of(self))
        return frame

    def plot(self) -> "Figure":
        """A panel for each effect, on one scale, with its intervals and where the rows lie."""
        from evofeat.export.documents.plot import effects_figure

        model = model_of(self)
        return effects_figure(view_of(model), model.population)

    def _adopt(self, model: Model) -> Self:
        self.__dict__.pop("effects_", None)
        if model.scorer.is_sum and (frame := effects_frame(view_of(model))) is not None:
            self.effects_ = frame
        return super()._adopt(model)


class ScorecardEstimator(EffectsEstimator):
    """One whose sum of effects may be in whole points."""

    def points(self, X: Any) -> Ints:
        """Each row's total on a scorecard."""
        totals = model_of(self).points(self._frame(X))
        if totals is None:
            raise EvofeatError("Only a scorecard has points. Fit with learner='scorecard'.")
        return totals
