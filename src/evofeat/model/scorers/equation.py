"""One closed formula for the outcome."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from evofeat.arrays import Floats
from evofeat.formula.evaluate import unprotected
from evofeat.formula.formula import Formula
from evofeat.model.scorers.base import Context, Scorer, require
from evofeat.model.view import Law


class Equation(Scorer, frozen=True, tag="equation", omit_defaults=True):
    """The score is the model's one feature, never clipped, and NaN where that has no value.

    `units` has the unit of the target and of the columns that have one, by their names, and
    `constants` each constant that has a unit, with that unit. A `caution` says that no law fits.
    """

    is_sum: ClassVar[bool] = True
    is_protected: ClassVar[bool] = False
    is_one_formula: ClassVar[bool] = True

    units: tuple[tuple[str, str], ...] = ()
    constants: tuple[tuple[float, str], ...] = ()
    caution: str = ""

    def read(self, features: Sequence[Formula], data: Floats, fills: Mapping[int, float]) -> Floats:
        return unprotected(features[0], data)[:, None]

    def scores(self, values: Floats) -> Floats:
        return values

    def view(self, model: Context) -> Law:
        return Law(model.target or "y", self.units, self.constants, self.caution)

    def used_features(self) -> list[int]:
        return [0]

    def count_numbers(self) -> int:
        return 0

    def check(self, n_levels: Sequence[int], n_classes: int) -> None:
        require(list(n_levels) == [0] and not n_classes, "an equation is one formula for a number")

    def check_formulas(
        self, features: Sequence[Formula], fills: Mapping[int, float], n_levels: Sequence[int]
    ) -> None:
        require(not fills, "an equation fills in no missing values")
