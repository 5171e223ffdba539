"""What every scorer offers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Protocol, Self

import msgspec
import numpy as np

from evofeat.arrays import Floats, Ints
from evofeat.formula.evaluate import Evaluator
from evofeat.formula.formula import Formula, constant
from evofeat.formula.printing import Vocabulary
from evofeat.model.scale import Scale
from evofeat.model.view import Body

Columns = dict[str, Any]


class Context(Protocol):
    """What a scorer asks of its model, to put things in the user's terms."""

    @property
    def features(self) -> tuple[Formula, ...]: ...
    @property
    def classes(self) -> np.ndarray: ...
    @property
    def target(self) -> str | None: ...
    @property
    def positive(self) -> int: ...
    @property
    def vocabulary(self) -> Vocabulary: ...
    @property
    def scale(self) -> Scale: ...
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
    uses_fills: ClassVar[bool] = True
    """If false, it has its own rule for missing values, and fills serve `transform` alone."""
    is_protected: ClassVar[bool] = True
    """Whether an operation with no result gives 0. If not, the row has no prediction."""
    is_one_formula: ClassVar[bool] = False
    """Whether its prediction is the value of its only feature."""
    can_rescale: ClassVar[bool] = False
    """Whether it has an intercept and a slope, for `rescaled` to change."""
    recalls_rows: ClassVar[bool] = False
    """Whether it may answer a training row with that row's own class, as a lookup would."""
    notice: ClassVar[str] = ""
    """A warning that goes with every copy of the model."""

    def least_probability(self) -> float:
        """What each class gets, whatever the scores."""
        return 0.0

    def codes(self) -> Mapping[int, Sequence[float]]:
        """By column, the special values that it does not take for quantities."""
        return {}

    def formulas(self, features: Sequence[Formula]) -> list[Formula]:
        """What exported code must work out for it."""
        return [features[feature] for feature in self.used_features()]

    def read(self, features: Sequence[Formula], data: Floats, fills: Mapping[int, float]) -> Floats:
        """The matrix of values that it takes, from encoded rows."""
        return Evaluator(data, fills).matrix(only(features, self.used_features()))

    def scores(self, values: Floats) -> Floats:
        """What a sum hands to the link, shape (rows, scores)."""
        raise NotImplementedError

    def total_points(self, values: Floats) -> Ints | None:
        """Each row's total, if this is a scorecard."""
        return None

    def predict_proba(self, values: Floats) -> Floats:
        """Class probabilities, shape (rows, classes). Unused features are not read."""
        raise NotImplementedError

    def explain(self, model: Context, values: Floats, decided: Ints | None) -> Columns:
        """The columns of an explanation that give the reasons. `decided` is each row's class."""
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

    def centred(self, values_of: Callable[[int], Floats], weights: Floats) -> Self:
        """The same predictions, with contributions that are 0 on average over the given rows."""
        return self

    def rescaled(self, slope: float, shifts: Sequence[float]) -> Self:
        """Each score becomes its shift plus `slope`, which is above 0, times itself."""
        raise NotImplementedError

    def check(self, n_levels: Sequence[int], n_classes: int) -> None:
        """Raise `ValueError` unless this fits features with those numbers of levels (0: numeric).

        `n_classes` is 0 for an outcome without classes. A scorer that was read from a file and
        passes the checks must predict without an error.
        """
        raise NotImplementedError

    def check_formulas(
        self, features: Sequence[Formula], fills: Mapping[int, float], n_levels: Sequence[int]
    ) -> None:
        """As `check`, for what it asks of the formulas. `n_levels` is by column."""

    def why_no_reasons(self) -> str | None:
        """None if its contributions can be ranked as reasons. Else the message for the user."""
        return (
            "Ranked reasons need an additive, scorecard or linear model. Leave `reasons` out: "
            "an explanation without them already says how this model decided."
        )

    def check_target(self, target: str) -> None:
        """Raise `EvofeatError` if it cannot be written to a "file", or in that language."""


def require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def only(features: Sequence[Formula], used: Iterable[int]) -> list[Formula]:
    """The features, with 0 in place of those that are not used."""
    kept = set(used)
    return [formula if feature in kept else constant(0) for feature, formula in enumerate(features)]


def contributions(
    model: Context,
    start: Floats,
    terms: Iterable[tuple[int, Floats]],
    ranks: Floats,
    decided: Ints | None,
) -> Columns:
    """Each feature's part in the one score, or in the log odds of a class against another.

    Of two classes that is the positive one; of more, `decided` against its strongest rival.
    `terms` holds what each feature adds to the scores, and `ranks` is higher for a likelier
    class. Both have the shape (rows, scores).
    """
    rows, sides = np.arange(len(ranks)), {}
    if decided is not None:
        favoured = np.full(len(rows), model.positive) if len(start) == 2 else decided
        rival = np.where(np.arange(len(start)) == favoured[:, None], -np.inf, ranks).argmax(axis=1)
        sides = {"log_odds_of": model.classes[favoured], "rather_than": model.classes[rival]}

    def compared(added: Floats) -> Floats:
        return added[rows, favoured] - added[rows, rival] if sides else added[:, 0]

    parts = {"baseline": compared(np.broadcast_to(start, ranks.shape))}
    with np.errstate(under="ignore"):
        for feature, added in terms:
            name = f"contribution of {model.text(feature)}"
            parts[name] = parts.get(name, 0.0) + compared(added)
    return {**sides, "log_odds" if sides else "total": sum(parts.values()), **parts}
