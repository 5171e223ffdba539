"""What every fitted estimator offers, written once over the shared model."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from evofeat.arrays import Floats
from evofeat.errors import EvofeatError, warn
from evofeat.estimators.settings import saved_settings
from evofeat.export.documents.text import describe
from evofeat.model.file import save_model
from evofeat.model.model import Model
from evofeat.storage import PathLike
from evofeat.table.frames import as_frame, default_names


class ModelEstimator(BaseEstimator):
    """An estimator, of any outcome, whose `fit` ends by handing a `Model` to `_adopt`."""

    _method: ClassVar[str]
    _model: Model

    def describe(self) -> str:
        """The whole model as text that a person can apply by hand."""
        return describe(model_of(self))

    def explain(self, X: Any, *, reasons: int = 0) -> pd.DataFrame:
        """For each row: the formulas' values, and its path or each term's contribution.

        `reasons` adds that many columns, which name the features that raise the row's score most.
        """
        from evofeat.model.explain import explain

        return explain(model_of(self), self._frame(X), reasons)

    def export(
        self,
        to: str,
        *,
        dialect: str | None = None,
        table: str = "data",
        keep: Sequence[str] = (),
        reasons: int = 0,
    ) -> str:
        """The model as "python", "sql", "latex", "dot" or "calculator".

        The SQL is written in a `dialect`, reads a `table`, passes the columns `keep` through, and
        gives that many `reasons` for each row.
        """
        from evofeat.export.targets import export

        return export(model_of(self), to, dialect, table, keep, reasons)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON for `evofeat.load`. A failure leaves an earlier file whole."""
        save_model(model_of(self), saved_settings(self), path)

    def _takes_dates(self) -> bool:
        return False

    def _has_plain_form(self) -> bool:
        """Whether `_solve_plainly` fits its learner without evolution. An evolved tree has none."""
        return hasattr(self, "_solve_plainly")

    def _adopt(self, model: Model) -> Self:
        self._model = model
        self.formulas_ = [model.text(feature) for feature in model.scorer.used_features()]
        self.size_ = model.solution.size
        self.n_numbers_ = model.count_numbers()
        self.n_features_in_ = len(model.schema.inputs)
        self.__dict__.pop("feature_names_in_", None)
        if list(model.schema.inputs) != default_names(self.n_features_in_):
            self.feature_names_in_ = np.array(model.schema.inputs, dtype=object)
        return self

    def _with_model(self, model: Model) -> Self:
        return copy.copy(self)._adopt(model)

    def _frame(self, X: Any, all_features: bool = False) -> pd.DataFrame:
        """The rows to apply the model to, with a warning of what training never saw."""
        frame, model = self._named(X), self._model
        for sentence in model.schema.surprises(frame, model.needed_columns(all_features)):
            warn(sentence)
        return frame

    def _named(self, X: Any) -> pd.DataFrame:
        """The rows under the names that `fit` saw. Where one side has none, position decides."""
        frame, inputs = as_frame(X), list(self._model.schema.inputs)
        names = frame.columns.tolist()
        is_named = hasattr(X, "columns") and not all(isinstance(c, int) for c in X.columns)
        is_named = is_named or names != default_names(len(names))
        if is_named and (hasattr(self, "feature_names_in_") or set(names) & set(inputs)):
            return frame
        if len(names) != len(inputs):
            raise EvofeatError(
                f"X has {len(names)} features, but {type(self).__name__} is expecting "
                f"{len(inputs)} features as input."
            )
        frame = frame.copy(deep=False)
        frame.columns = inputs
        return frame

    @property
    def _repr_html_(self) -> Callable[[], str]:
        """In a notebook, a fitted estimator shows its model, and another its parameters."""
        if not self.__sklearn_is_fitted__():
            return super()._repr_html_
        from evofeat.export.documents.html import model_html

        return lambda: model_html(self._model)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        html = {"text/html": self._repr_html_()} if hasattr(self, "_repr_html_") else {}
        return {"text/plain": repr(self), **html}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags


class ModelClassifier(ClassifierMixin, ModelEstimator):
    """An estimator whose model predicts classes."""

    def predict(self, X: Any) -> np.ndarray:
        """The class of each row, in the labels' own type. A frame's columns are matched by name."""
        return model_of(self).predict(self._frame(X))

    def predict_proba(self, X: Any) -> Floats:
        """Probabilities of shape (rows, classes), in the order of `classes_`."""
        return model_of(self).predict_proba(self._frame(X))

    def set_threshold(self, threshold: float | None, positive: Any = None) -> Self:
        """Predict the class `positive` wherever its probability is at least `threshold`.

        `positive` defaults to the class named before, or else to the second of two. A threshold
        of None restores the likeliest class. The choice is saved and exported with the model,
        until the next `fit`.
        """
        model = model_of(self)
        if positive is None and model.operating_point is not None:
            positive = model.classes[model.operating_point.positive]
        return self._adopt(model.with_operating_point(positive, threshold))

    def _adopt(self, model: Model) -> Self:
        self.classes_ = model.classes
        return super()._adopt(model)


class FeatureTransformer(TransformerMixin, ModelEstimator):
    """An estimator that also hands its features to any pipeline."""

    def transform(self, X: Any) -> Floats:
        """The values of the search's whole selection. A level is given as its index."""
        return model_of(self).transform(self._frame(X, all_features=True))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The formula of each column of `transform`, as text."""
        model = model_of(self)
        if input_features is not None:
            model = model.renamed(self._checked_names(input_features))
        return np.array([model.text(f) for f in range(len(model.features))], dtype=object)

    def _checked_names(self, input_features: Any) -> list[str]:
        names = [str(name) for name in input_features]
        if names != list(getattr(self, "feature_names_in_", names)):
            raise EvofeatError("input_features is not equal to feature_names_in_.")
        if len(names) != self.n_features_in_:
            raise EvofeatError(
                "input_features should have length equal to number of features "
                f"({self.n_features_in_}), got {len(names)}."
            )
        return names


def model_of(estimator: ModelEstimator) -> Model:
    """The model behind a fitted estimator, for the layers above."""
    if not estimator.__sklearn_is_fitted__():
        raise NotFittedError(f"This {type(estimator).__name__} is not fitted yet. Call fit first.")
    return estimator._model
