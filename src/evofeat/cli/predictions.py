"""The columns that `evofeat predict` prints."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs

from evofeat.arrays import Floats
from evofeat.errors import EvofeatError
from evofeat.model.explain import explain
from evofeat.model.model import Model
from evofeat.outcomes.links import Identity, Log, task_of
from evofeat.table.schema import Column, Schema
from evofeat.table.targets import refuse

Columns = list[tuple[str, Any]]

_REASONS = 4


@dataclass(frozen=True)
class Predictions:
    model: Model
    has_proba: bool
    coverage: float | None
    has_explanation: bool

    def __post_init__(self) -> None:
        task = task_of(self.model.link)
        if self.has_proba and task != "classes":
            raise EvofeatError(f"--proba is for classes, but this model's task is {task}.")
        if self.coverage is not None and task not in ("regression", "counts"):
            raise EvofeatError(f"--interval is for numbers, but this model's task is {task}.")
        if self.coverage is not None and not 0 < self.coverage < 1:
            raise EvofeatError(f"--interval is a share, such as 0.9, not {self.coverage:g}.")

    def inputs(self) -> tuple[Schema, list[int]]:
        """The model's schema with its exposure, and the positions of the columns to read."""
        schema, needed = self.model.schema, self.model.needed_columns()
        if (exposure := self.model.scale.exposure) is None:
            return schema, needed
        if exposure not in schema.names:
            columns = (*schema.columns, Column(exposure, None))
            inputs = tuple(dict.fromkeys([*schema.inputs, exposure]))
            schema = structs.replace(schema, columns=columns, inputs=inputs)
        return schema, sorted({*needed, schema.names.index(exposure)})

    def compute(self, frame: pd.DataFrame) -> Columns:
        model, exposure = self.model, self._exposure(frame)
        columns = self._of_classes(frame) if model.link is None else self._of_link(frame, exposure)
        if self.has_explanation:
            reasons = 0 if model.scorer.why_no_reasons() else min(_REASONS, len(model.features))
            explained = explain(model, frame, reasons, exposure)
            own = ["prediction", *getattr(model.link, "horizon_names", ())]
            columns += explained.drop(columns=own).items()
        return columns

    def _of_classes(self, frame: pd.DataFrame) -> Columns:
        model, shares = self.model, self.model.predict_proba(frame)
        columns: Columns = [("prediction", model.classes[model.decide(shares)])]
        if self.has_proba:
            columns += zip([f"p_{name}" for name in model.class_names], shares.T, strict=True)
        if model.is_scorecard and not self.has_explanation:
            columns.append(("points", model.points(frame)))
        return columns

    def _of_link(self, frame: pd.DataFrame, exposure: Floats | None) -> Columns:
        link = self.model.link
        assert link is not None
        outputs = link.outputs(self.model.scores(frame), exposure)
        if self.coverage is not None and isinstance(link, Identity | Log):
            from evofeat.outcomes.intervals import prediction_interval

            ends = prediction_interval(link, outputs["prediction"], self.coverage)
            outputs |= {"low": ends[:, 0], "high": ends[:, 1]}
        if not self.model.scorer.is_protected and not self.has_explanation:
            return [*outputs.items(), ("undefined", np.isnan(outputs["prediction"]))]
        return list(outputs.items())

    def _exposure(self, frame: pd.DataFrame) -> Floats | None:
        """A row without one gets no prediction."""
        if (name := self.model.scale.exposure) is None:
            return None
        refuse(frame[name], frame[name] < 0, "exposure", "is {}", "It cannot be negative")
        return frame[name].to_numpy(np.float64)
