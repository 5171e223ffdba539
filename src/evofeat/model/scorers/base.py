"""What every scorer offers."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Protocol, Self

import msgspec
import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.formula.formula import Formula
from evofeat.model.view import Body

Columns = dict[str, Any]


class Context(Protocol):
    """What a scorer asks of its model, to put things in the user's terms."""

    @property
    def features(self) -> tuple[Formula, ...]: ...
    @property
    def classes(self) -> np.ndarray: ...
    @property
    def positive(self) -> int: ...
    def text(self, feature: int) -> str: ...
    def levels(self, feature: int) -> tuple[str, ...] | None: ...
    def can_be_missing(self, feature: int) -> bool: ...
    def decide(self, proba: Floats) -> Ints: ...


class Scorer(msgspec.Struct, frozen=True, tag_field="kind"):
    """The fitted part of a model, as plain data: its fields are its part of the model file.

    It reads a matrix of feature values, shape (rows, features). NaN is a missing value, and a
    categorical feature holds the index of its level.
    """

    is_sum: ClassVar[bool] = False
    """Whether it adds up terms, which it lists once each, in order of importance."""
    notice: ClassVar[str] = ""
    """A warning that goes with every copy of the model."""

    def predict_proba(self, values: Floats) -> Floats:
        """Class probabilities, shape (rows, classes). Unused features are not read."""
        raise NotImplementedError

    def explain(self, model: Context, values: Floats, decided: Ints) -> Columns:
        """The columns of an explanation that say why each row got the class `decided`."""
        return {}

    def view(self, model: Context) -> Body:
        """All that a reader is shown of the scorer."""
        raise NotImplementedError

    def used_features(self) -> list[int]:
        """The features that predictions depend on, in ascending order."""
        raise NotImplementedError

    def strongest_first(self) -> list[int] | None:
        """The used features in order of importance, if the scorer can tell it."""
        return None

    def thresholds(self, feature: int) -> list[float]:
        """Where it cuts a numeric feature."""
        return []

    def count_numbers(self) -> int:
        """How many fitted numbers a person needs to apply the scorer."""
        raise NotImplementedError

    def size(self, used: Sequence[Formula]) -> int:
        """The size of the model, given the formulas of the used features."""
        return sum(formula.size for formula in used)

    def speaking_of(self, label: int) -> Self:
        """The same probabilities, in a form whose signs are about that class."""
        return self

    def check(self, n_levels: Sequence[int], n_classes: int) -> None:
        """Raise `ValueError` unless this fits features with those numbers of levels (0: numeric).

        A scorer that was read from a file and passes this must predict without an error.
        """
        raise NotImplementedError

    def check_target(self, target: str) -> None:
        """Raise `EvofeatError` if it cannot be written to a "file", or in that language."""


def require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def contributions(
    model: Context, start: Floats, terms: Iterable[tuple[int, Floats]], ranks: Floats, decided: Ints
) -> Columns:
    """Each feature's part in the log odds of the positive class, or of `decided` over its rival.

    `terms` holds what each feature adds to the scores, and `ranks` is higher for a likelier
    class. Both have the shape (rows, classes).
    """
    rows = np.arange(len(decided))
    favoured = np.full(len(rows), model.positive) if len(start) == 2 else decided
    rival = np.where(np.arange(len(start)) == favoured[:, None], -np.inf, ranks).argmax(axis=1)
    parts = {"baseline": start[favoured] - start[rival]}
    with np.errstate(under="ignore"):
        for feature, added in terms:
            name = f"contribution of {model.text(feature)}"
            parts[name] = parts.get(name, 0.0) + added[rows, favoured] - added[rows, rival]
    sides = {"log_odds_of": model.classes[favoured], "rather_than": model.classes[rival]}
    return {**sides, "log_odds": sum(parts.values()), **parts}
