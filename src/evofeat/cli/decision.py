"""`--positive` and `--threshold`: which class to detect, and from what probability."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs

from evofeat.errors import EvofeatError
from evofeat.estimators.base import model_of
from evofeat.estimators.survival import hazards_of
from evofeat.evaluation.tasks.base import Target
from evofeat.evaluation.tasks.classes.scorers import aim_scoring, check_scoring
from evofeat.evaluation.tasks.classes.target import Classes
from evofeat.model.model import class_index
from evofeat.table.levels import level_text, match_levels


@dataclass(frozen=True)
class Decision:
    positive: str | None
    threshold: float | None

    def is_of_first_class(self, target: Target) -> bool:
        if not isinstance(target, Classes) or len(target.classes) != 2:
            return False
        return bool(self._label(target.classes) == target.classes.tolist()[0])

    def prepare(self, estimator: Any, target: Target) -> Callable[[], Any]:
        """Check the options and aim the search. Returns what to call once it is fitted."""
        if isinstance(target, Classes):
            return self._for_classes(estimator, target)
        if self.threshold is not None:
            raise EvofeatError(f"--threshold is for classes, but the task is {target.task}.")
        if self.positive is None:
            return lambda: None
        if target.task != "survival":
            raise EvofeatError(f"--positive names a class, but the task is {target.task}.")
        return lambda: _record_event(estimator, self.positive)

    def _for_classes(self, estimator: Any, target: Classes) -> Callable[[], Any]:
        label = self._label(target.classes)
        check_scoring(getattr(estimator, "scoring", None))
        if label is not None or len(target.classes) == 2:
            aim_scoring(estimator, label)
        _refuse_weightless_classes(estimator)
        return lambda: estimator.set_threshold(self.threshold, label)

    def _label(self, classes: np.ndarray) -> Any:
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise EvofeatError(
                f"--threshold is a probability, from 0 to 1, not {self.threshold:g}."
            )
        if self.positive is None:
            if self.threshold is not None and len(classes) > 2:
                raise EvofeatError(
                    "With more than two classes, --threshold needs --positive as well."
                )
            return None
        labels = classes.tolist()
        position = match_levels([self.positive], [level_text(label) for label in labels])[0]
        return labels[position if position >= 0 else class_index(classes, self.positive)]


def _record_event(estimator: Any, label: str | None) -> None:
    """So that `evaluate` reads a later file's events in the same way."""
    model = model_of(estimator)
    link = structs.replace(hazards_of(model), event=label)
    estimator._model = replace(model, link=link)


def _refuse_weightless_classes(estimator: Any) -> None:
    """The model would lack a class that the estimate and the report count."""
    by_class = getattr(estimator, "class_weight", None)
    if isinstance(by_class, dict) and 0 in by_class.values():
        raise EvofeatError(
            "Each class_weight must be above 0. To leave a class out, remove its rows, or give "
            "them a --weight of 0."
        )
