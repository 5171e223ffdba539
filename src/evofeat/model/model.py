"""The fitted model: a schema, formulas over its columns, a scorer on their values, and a link."""

from collections.abc import Callable, Sequence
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
from evofeat.formula.formula import Formula
from evofeat.formula.printing import Vocabulary, to_text
from evofeat.model.population import Population, Recalibration
from evofeat.model.scale import Scale, class_scale, link_scale
from evofeat.model.scorers.base import Scorer, only
from evofeat.outcomes.links import Link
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

    def read(self, data: Floats) -> Floats:
        """What the scorer takes, shape (rows, features), from encoded rows."""
        return self.scorer.read(self.features, data, self.fills)

    def scores(self, data: Floats) -> Floats:
        """Of a sum: shape (rows, scores), from encoded rows."""
        return self._by_blocks(self.scorer.scores, data)

    def predict_proba(self, data: Floats) -> Floats:
        """Shape (rows, classes), from encoded rows."""
        return self._by_blocks(self.scorer.predict_proba, data)

    def centred(self, data: Floats, weights: Floats) -> "Solution":
        """The same predictions, with contributions that are 0 on average over these rows."""
        values = Evaluator(data, self.fills).values
        return replace(
            self, scorer=self.scorer.centred(lambda f: values(self.features[f]), weights)
        )

    def _by_blocks(self, compute: Callable[[Floats], Floats], data: Floats) -> Floats:
        starts = range(0, max(len(data), 1), _BLOCK_ROWS)
        return np.concatenate([compute(self.read(data[s : s + _BLOCK_ROWS])) for s in starts])


@dataclass(frozen=True)
class OperatingPoint:
    """Predict class `positive` where its probability is at least `threshold`.

    Without a threshold the likeliest class wins, and `positive` only says which one matters.
    """

    positive: int
    threshold: float | None = None


@dataclass(frozen=True, eq=False)
class Model:
    """`ranges` holds the least and greatest training value of the features' numeric columns.

    An outcome without classes has an empty array for them, and a `link`. `population` describes
    the training rows; a file of version 1 has none.
    """

    method: str
    schema: Schema
    classes: np.ndarray
    solution: Solution
    ranges: dict[int, tuple[float, float]]
    target: str | None = None
    operating_point: OperatingPoint | None = None
    link: Link | None = None
    population: Population | None = None
    recalibration: Recalibration | None = None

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
        """Those that predictions use."""
        return self.solution.fills if self.scorer.uses_fills else {}

    @cached_property
    def scale(self) -> Scale:
        if self.link is None:
            return class_scale(self.target, self.class_names, self.positive)
        return link_scale(self.target, self.link)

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

    def used_formulas(self) -> list[int]:
        """The features in use that are more than a plain column."""
        return [f for f in self.scorer.used_features() if not self.features[f].is_column]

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
        """Shape (rows, features), from encoded rows. Unused features are 0 unless asked for.

        Fills stand in for missing values and codes.
        """
        fills, codes = self.solution.fills, self.scorer.codes()
        data = data.copy(order="F") if codes else data
        for column, values in codes.items():
            data[np.isin(data[:, column], values), column] = fills.get(column, np.nan)
        return Evaluator(data, fills).matrix(self._formulas(all_features))

    def transform(self, frame: pd.DataFrame) -> Floats:
        if not self.scorer.is_protected:
            return self.solution.read(self.encode(frame))
        values = self.feature_values(self.encode(frame, all_features=True), all_features=True)
        return values if self.scorer.uses_fills else np.nan_to_num(values, copy=False, nan=-1.0)

    def scores(self, frame: pd.DataFrame) -> Floats:
        """Of an outcome without classes: each row's total, before the link. Shape (rows,)."""
        return self.solution.scores(self.encode(frame))[:, 0]

    def points(self, frame: pd.DataFrame) -> Ints | None:
        """Each row's total, if this is a scorecard."""
        if not self.is_scorecard:
            return None
        return self.scorer.total_points(self.solution.read(self.encode(frame)))

    @property
    def is_scorecard(self) -> bool:
        return self.scorer.total_points(np.empty((0, len(self.features)))) is not None

    def predict_proba(self, frame: pd.DataFrame) -> Floats:
        if not len(frame):
            return np.empty((len(self.encode(frame)), len(self.classes)))
        return self.solution.predict_proba(self.encode(frame))

    def decide(self, proba: Floats) -> Ints:
        """The index of each row's predicted class. The first of equally likely classes wins."""
        point = self.operating_point
        if point is None or point.threshold is None:
            return proba.argmax(axis=1)
        others = proba.copy()
        others[:, point.positive] = -1.0
        is_positive = proba[:, point.positive] >= point.threshold
        return np.where(is_positive, point.positive, others.argmax(axis=1))

    def predict(self, frame: pd.DataFrame, exposure: Floats | None = None) -> np.ndarray:
        if self.link is not None:
            return self.link.outputs(self.scores(frame), exposure)["prediction"]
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
        features = self.features
        return list(features) if all_features else only(features, self.scorer.used_features())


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
    numeric = [c for c in columns if schema.columns[c].levels is None and c not in schema.dates]
    codes, ranges = solution.scorer.codes(), {}
    for c in numeric:
        values = data[~np.isin(data[:, c], codes[c]), c] if c in codes else data[:, c]
        low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
        if low <= high:
            ranges[c] = float(low), float(high)
    return ranges
