"""The fitted model: a schema, formulas over its columns, and a scorer on their values."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs

from evofeat.arrays import Floats, Ints
from evofeat.errors import EvofeatError, suggestion
from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import Formula, constant
from evofeat.formula.printing import Vocabulary, to_text
from evofeat.model.scorers.base import Scorer
from evofeat.table.levels import level_text
from evofeat.table.schema import Schema

_BLOCK_ROWS = 16384


@dataclass(frozen=True)
class Solution:
    """What a method finds. `fills` stands in for columns' missing values in the features."""

    features: tuple[Formula, ...]
    scorer: Scorer
    fills: dict[int, float] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return self.scorer.size([self.features[f] for f in self.scorer.used_features()])

    def predict_proba(self, data: Floats) -> Floats:
        """Shape (rows, classes), from encoded rows."""
        return self.scorer.predict_proba(Evaluator(data, self.fills).matrix(self.features))


@dataclass(frozen=True)
class OperatingPoint:
    """Predict class `positive` where its probability is at least `threshold`.

    Without a threshold the likeliest class wins, and `positive` only says which one matters.
    """

    positive: int
    threshold: float | None = None


@dataclass(frozen=True, eq=False)
class Model:
    """`ranges` holds the least and greatest training value of the features' numeric columns."""

    method: str
    schema: Schema
    classes: np.ndarray
    solution: Solution
    ranges: dict[int, tuple[float, float]]
    target: str | None = None
    operating_point: OperatingPoint | None = None

    @property
    def features(self) -> tuple[Formula, ...]:
        """The search's whole selection; the scorer may use only some."""
        return self.solution.features

    @property
    def scorer(self) -> Scorer:
        return self.solution.scorer

    learner = scorer  # Its name in the model file.

    @property
    def fills(self) -> dict[int, float]:
        return self.solution.fills

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return vocabulary_of(self.schema)

    @property
    def class_names(self) -> list[str]:
        return [str(label) for label in self.classes]

    @property
    def positive(self) -> int:
        """The class that matters, of two."""
        return self.operating_point.positive if self.operating_point else 1

    def can_be_missing(self, feature: int) -> bool:
        formula = self.features[feature]
        return formula.is_column and formula.index not in self.fills

    def text(self, feature: int) -> str:
        return to_text(self.features[feature], self.vocabulary)

    def levels(self, feature: int) -> tuple[str, ...] | None:
        """The levels of a feature that is a plain categorical column."""
        formula = self.features[feature]
        return self.schema.columns[formula.index].levels if formula.is_column else None

    def needed_columns(self, all_features: bool = False) -> list[int]:
        """The positions in the schema of the columns that predicting, or transforming, reads."""
        return sorted({c for formula in self._formulas(all_features) for c in formula.columns()})

    def count_numbers(self) -> int:
        constants = sum(self.features[f].count_numbers() for f in self.scorer.used_features())
        fills = len(self.fills.keys() & self.needed_columns())
        return constants + fills + self.scorer.count_numbers()

    def encode(self, frame: pd.DataFrame, all_features: bool = False) -> Floats:
        return self.schema.encode(frame, self.needed_columns(all_features))

    def feature_values(self, data: Floats, all_features: bool = False) -> Floats:
        """Shape (rows, features), from encoded rows. Unused features are 0 unless asked for."""
        return Evaluator(data, self.fills).matrix(self._formulas(all_features))

    def transform(self, frame: pd.DataFrame) -> Floats:
        return self.feature_values(self.encode(frame, all_features=True), all_features=True)

    def predict_proba(self, frame: pd.DataFrame) -> Floats:
        data = self.encode(frame)
        proba = np.empty((len(data), len(self.classes)))
        for start in range(0, len(data), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            proba[rows] = self.scorer.predict_proba(self.feature_values(data[rows]))
        return proba

    def decide(self, proba: Floats) -> Ints:
        """The index of each row's predicted class. The first of equally likely classes wins."""
        point = self.operating_point
        if point is None or point.threshold is None:
            return proba.argmax(axis=1)
        others = proba.copy()
        others[:, point.positive] = -1.0
        is_positive = proba[:, point.positive] >= point.threshold
        return np.where(is_positive, point.positive, others.argmax(axis=1))

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        return self.classes[self.decide(self.predict_proba(frame))]

    def with_operating_point(self, positive: Any, threshold: float | None) -> "Model":
        """`positive` is a label, or None for the second of two classes."""
        if threshold is not None:
            threshold = _probability(threshold)
        if positive is None and threshold is None:
            return replace(self, operating_point=None)
        point = OperatingPoint(class_index(self.classes, positive), threshold)
        solution = replace(self.solution, scorer=self.scorer.speaking_of(point.positive))
        return replace(self, solution=solution, operating_point=point)

    def renamed(self, inputs: Sequence[str]) -> "Model":
        """The same model, with other names for the schema's inputs."""
        name_of = dict(zip(self.schema.inputs, inputs, strict=True))
        columns = tuple(structs.replace(c, name=name_of[c.name]) for c in self.schema.columns)
        schema = structs.replace(self.schema, columns=columns, inputs=tuple(inputs))
        return replace(self, schema=schema)

    def _formulas(self, all_features: bool) -> list[Formula]:
        used = set(self.scorer.used_features())
        return [
            formula if all_features or feature in used else constant(0)
            for feature, formula in enumerate(self.features)
        ]


def _probability(threshold: Any) -> float:
    is_number = isinstance(threshold, Real) and not isinstance(threshold, bool)
    if not is_number or not 0 <= threshold <= 1:
        raise EvofeatError(f"The threshold is a probability, from 0 to 1, not {threshold!r}.")
    return float(threshold)


def vocabulary_of(schema: Schema) -> Vocabulary:
    return Vocabulary(schema.names, [column.levels for column in schema.columns])


def class_index(classes: np.ndarray, positive: Any) -> int:
    """The position of a label, also when typed as text. None means the second of two classes."""
    names = [level_text(label) for label in classes.tolist()]
    if positive is None:
        if len(names) != 2:
            raise EvofeatError("With more than two classes, name the positive class as well.")
        return 1
    wanted = level_text(positive)
    if wanted not in names:
        listed = ", ".join(map(repr, names[:20]))
        raise EvofeatError(
            f"There is no class {wanted!r}. The classes are {listed}.{suggestion(wanted, names)}"
        )
    return names.index(wanted)


def training_ranges(solution: Solution, data: Floats, schema: Schema) -> dict[int, Any]:
    columns = sorted({c for formula in solution.features for c in formula.columns()})
    numeric = [c for c in columns if schema.columns[c].levels is None]
    ranges = {c: (np.fmin.reduce(data[:, c]), np.fmax.reduce(data[:, c])) for c in numeric}
    return {c: (float(low), float(high)) for c, (low, high) in ranges.items() if low <= high}
