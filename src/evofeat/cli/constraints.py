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
    "units": "--unit",
    "target_unit": "--unit for the target",
    "functions": "--function",
}


@dataclass(frozen=True)
class Constraints:
    max_effects: int | None
    increasing: Sequence[str] | None
    decreasing: Sequence[str] | None
    require: Sequence[str] | None
    weight_kind: str | None
    horizons: Sequence[float] | None
    units: Sequence[str] | None
    functions: Sequence[str] | None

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
            "functions": _pairs(self.functions, "--function", "'half(x) = x / 2'") or None,
            **_units(self.units, table),
        }
        return {name: value for name, value in settings.items() if value is not None}


def _pairs(given: Sequence[str] | None, option: str, example: str) -> dict[str, str]:
    """A column's name may hold an equals sign, and so may a function's formula."""
    pairs: dict[str, str] = {}
    for text in given or ():
        name, equals, value = text.rpartition("=") if option == "--unit" else text.partition("=")
        if not equals:
            raise EvofeatError(f"{option} takes the form {example}, not {text!r}.")
        if pairs.setdefault(name.strip(), value.strip()) != value.strip():
            raise EvofeatError(f"{option} gives {name.strip()!r} twice. Keep one.")
    return pairs


def _units(given: Sequence[str] | None, table: TrainingTable) -> dict[str, Any]:
    role_of = {column.name: column.role for column in table.account.columns}
    units, target_unit = {}, None
    for name, unit in _pairs(given, "--unit", "speed=m/s").items():
        if role_of[find_column(name, list(role_of), "--unit")] == "target":
            target_unit = unit
        else:
            units[_columns([name], table, "--unit")[0]] = unit
    return {"units": units or None, "target_unit": target_unit}


def _columns(given: Sequence[str] | None, table: TrainingTable, option: str) -> list[str]:
    role_of = {column.name: column.role for column in table.account.columns}
    names = list(dict.fromkeys(find_column(name, list(role_of), option) for name in given or ()))
    for name in names:
        if (role := role_of[name]) != "feature":
            raise EvofeatError(f"{option} needs a feature, but the role of {name!r} is {role!r}.")
    return names
