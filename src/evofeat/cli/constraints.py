"""The options that say what a model may be, as settings of an estimator."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from evofeat.errors import EvofeatError
from evofeat.table.datasets.training import TrainingTable
from evofeat.table.read import find_column

OPTION_OF = {
    "max_effects": "--max-effects",
    "monotonic_cst": "--increasing or --decreasing",
    "required": "--require",
    "special_values": "--special",
    "weights": "--weight-kind",
    "horizons": "--horizon",
}


@dataclass(frozen=True)
class Constraints:
    max_effects: int | None
    increasing: Sequence[str] | None
    decreasing: Sequence[str] | None
    require: Sequence[str] | None
    weight_kind: str | None
    horizons: Sequence[float] | None

    def settings(self, table: TrainingTable, is_reversed: bool = False) -> dict[str, Any]:
        """If `is_reversed`, the positive class is the first; the library speaks of the second."""
        if self.weight_kind is not None and table.weights is None:
            raise EvofeatError("--weight-kind needs --weight, the column of the weights.")
        if self.horizons and table.outcome.task != "survival":
            raise EvofeatError("--horizon is for survival. Name the times with --follow-up.")
        rising = _columns(self.increasing, table, "--increasing")
        falling = _columns(self.decreasing, table, "--decreasing")
        if both := [name for name in rising if name in falling]:
            raise EvofeatError(f"Column {both[0]!r} cannot be both --increasing and --decreasing.")
        up = -1 if is_reversed else 1
        settings = {
            "max_effects": self.max_effects,
            "monotonic_cst": dict.fromkeys(rising, up) | dict.fromkeys(falling, -up) or None,
            "required": _columns(self.require, table, "--require") or None,
            "special_values": table.codes or None,
            "weights": self.weight_kind,
            "horizons": self.horizons or None,
        }
        return {name: value for name, value in settings.items() if value is not None}


def _columns(given: Sequence[str] | None, table: TrainingTable, option: str) -> list[str]:
    role_of = {column.name: column.role for column in table.account.columns}
    names = list(dict.fromkeys(find_column(name, list(role_of), option) for name in given or ()))
    for name in names:
        if (role := role_of[name]) != "feature":
            raise EvofeatError(f"{option} needs a feature, but the role of {name!r} is {role!r}.")
    return names
