"""What one model on one fold gives. Checkpoint folders store it, so its fields are a format."""

from typing import Any

import msgspec
import numpy as np
import pandas as pd

from evofeat.arrays import Floats, Ints
from evofeat.evaluation.tasks.base import Answers
from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import Formula
from evofeat.model.model import Model
from evofeat.table.frames import as_frame
from evofeat.table.schema import Schema


class Found(msgspec.Struct, frozen=True):
    """The features that a model uses, and what it takes to evaluate them."""

    schema: Schema
    features: list[Formula]
    fills: dict[int, float]
    size: int
    is_linear: bool
    codes: dict[int, tuple[float, ...]] = {}

    @classmethod
    def of(cls, model: Model) -> "Found":
        used = [model.features[feature] for feature in model.scorer.used_features()]
        codes = {column: tuple(values) for column, values in model.scorer.codes().items()}
        return cls(model.schema, used, model.fills, model.solution.size, model.scorer.is_sum, codes)

    @property
    def n_levels(self) -> Ints:
        levels = self.schema.n_levels
        return np.array([levels[f.index] if f.is_column else 0 for f in self.features], np.int64)

    def values(self, X: Any) -> Floats:
        """Shape (rows, features). A special code counts as a missing value."""
        needed = {column for formula in self.features for column in formula.columns()}
        data = self.schema.encode(as_frame(X), needed)
        for column, codes in self.codes.items():
            data[np.isin(data[:, column], codes), column] = np.nan
        return Evaluator(data, self.fills).matrix(self.features)

    def frame(self, X: Any) -> pd.DataFrame:
        """The features as the columns of a table."""
        columns = {
            f"f{f}": pd.Categorical(values, categories=range(count)) if count else values
            for f, (values, count) in enumerate(zip(self.values(X).T, self.n_levels, strict=True))
        }
        return pd.DataFrame(columns)


class Result(msgspec.Struct, frozen=True):
    """A model's answers on a fold's test rows and, for a search, those of its learner alone."""

    answers: Answers
    unevolved: Answers | None = None
    found: Found | None = None
    is_cut_short: bool = False
    warnings: list[str] = []
